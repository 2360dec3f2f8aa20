package aws_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

// The driver fails each of these tests if a call makes AWS choose an instance to end.

func (w world) protected() (ids []string) {
	out, err := autoscaling.NewFromConfig(w.sim.Config()).DescribeAutoScalingGroups(w.t.Context(),
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{group}})
	must(w.t, err)
	for _, instance := range out.AutoScalingGroups[0].Instances {
		if *instance.ProtectedFromScaleIn {
			ids = append(ids, *instance.InstanceId)
		}
	}
	return ids
}

func TestEachInstanceOfUnevenZonesGoesForwardAndBack(t *testing.T) {
	for _, n := range []int{4, 5} {
		for _, s := range []setup{{}, {limits: []int{n, n}}, {limits: []int{n, n + 1}}, {settings: awssim.Settings{LoadBalancer: true}}} {
			s.size = n
			s.run(t, func(t *testing.T, w world) {
				w.Poll = 3 * time.Second
				for _, then := range []providers.Goal{providers.RollBack, providers.Retire} {
					for _, id := range w.Members() {
						r := w.Begin(id, providers.Surge)
						w.reach(providers.Surge, r)
						w.reach(then, r)
					}
				}
				w.wantSettled(n)
				if lo, hi := w.sim.Limits(group); s.limits != nil && (lo != s.limits[0] || hi != s.limits[1]) || w.protected() != nil {
					t.Errorf("the limits are %d to %d, and were %v; %v are protected", lo, hi, s.limits, w.protected())
				}
			})
		}
	}
}

func TestAZoneWithNoCapacityTurnsTheSurgeBack(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{FullZones: []string{"us-east-1a"}}}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		wantError(t, w.Finish(t.Context(), r), providers.Blocked, "leaves us-east-1a two instances behind")
		w.reach(providers.RollBack, r)
		w.sim.Configure(group, func(s *awssim.Settings) { s.FullZones = nil })
		w.rounds(30)
		w.wantSettled(size)
	})
}

// shifted returns a surge whose replacement is in another zone than its old instance, in
// a group that has grown since. Undoing it would leave the zones at 1 and 3.
func shifted(w world) *drive.Replacement {
	first := w.begin(1)[0]
	w.sim.Configure(group, func(s *awssim.Settings) { s.FullZones = []string{"us-east-1a"} })
	w.reach(providers.Surge, first)
	w.sim.Configure(group, func(s *awssim.Settings) { s.FullZones = nil })
	w.sim.Grow(group, 1)
	w.rounds(15)
	return first
}

func TestAnotherNewInstanceGoesIfThatKeepsTheZonesEven(t *testing.T) {
	setup{timing: slow, size: 3, zones: 2}.run(t, func(t *testing.T, w world) {
		r := shifted(w)
		replacement := r.New
		w.reach(providers.RollBack, r)
		w.wantSettled(4)
		if !slices.Contains(w.Members(), replacement) || !slices.Contains(w.Members(), r.Old.ID) {
			t.Errorf("the members are %v, want %s and %s among them", w.Members(), r.Old.ID, replacement)
		}
	})
}

func TestBothStayIfNoRemovalKeepsTheZonesEven(t *testing.T) {
	setup{timing: slow, size: 3, zones: 2, settings: awssim.Settings{ProtectNewInstances: true}}.run(t, func(t *testing.T, w world) {
		r := shifted(w)
		w.Aim(r, providers.RollBack)
		wantError(t, w.Finish(t.Context(), r), providers.Blocked, "both are left in service")
		w.wantSettled(5)
	})
}

func TestARetirementFromTheEmptierZoneIsRefilledFirst(t *testing.T) {
	setup{timing: slow, size: 4, zones: 2, settings: awssim.Settings{LoadBalancer: true}}.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(released))
		r := w.Begin(w.Members()[1], providers.Surge)
		w.reach(providers.Surge, r)
		w.sim.Grow(group, 2) // to 4 and 3
		w.rounds(15)
		w.reach(providers.Retire, r)
		w.wantSettled(6)
	})
}

// The launch that was failing succeeds just as its place is withdrawn.
func TestAWithdrawalThatIsRacedCostsNoInstanceInService(t *testing.T) {
	for _, protectNew := range []bool{false, true} {
		s := setup{timing: cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Second}, zones: 1, size: 60}
		s.run(t, func(t *testing.T, w world) {
			before := w.Members()
			w.sim.Configure(group, func(s *awssim.Settings) { s.ProtectNewInstances = protectNew })
			w.sim.FailLaunches(group, "no stock")
			r := w.begin(1)[0]
			w.rounds(10)
			w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
				if call.Name == "SetDesiredCapacity" {
					w.sim.FailLaunches(group, "")
					if time.Sleep(2 * time.Second); protectNew {
						time.Sleep(10 * time.Second)
					}
				}
				return cloudsim.NoFault
			})
			w.Aim(r, providers.RollBack)
			want, protected := 60, 0
			if err := w.Finish(t.Context(), r); protectNew {
				wantError(t, err, providers.Blocked, "every instance was kept")
				want, protected = 61, 1
			} else {
				must(t, err)
			}
			w.wantSettled(want)
			if !slices.Equal(w.Members()[:60], before) || len(w.protected()) != protected {
				t.Errorf("the members are %v, and %v are protected", w.Members(), w.protected())
			}
		})
	}
}

func TestAnInstanceThatDiesOnStandbyIsNoMember(t *testing.T) {
	setup{timing: slow}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		w.sim.Kill(r.Old.ID)
		w.rounds(70)
		if m, listed := w.Group.Members[r.Old.ID]; listed {
			t.Errorf("it is listed as %+v", m)
		}
		w.reach(providers.RollBack, r)
		w.wantSettled(size)
		if calls := strings.Join(w.calls(cloudsim.Mutation), " "); calls != "EnterStandby TerminateInstanceInAutoScalingGroup" {
			t.Errorf("made the calls %s, want the listing cleared and the replacement kept", calls)
		}
	})
}

func TestCapacityRebalancingIsNotTakenForARefill(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{SpotPercent: 100, CapacityRebalance: true}}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.rounds(1)
		w.sim.Interrupt(w.Members()[1])
		w.reach(providers.Surge, r)
		w.reach(providers.Retire, r)
		w.wantSettled(size)
	})
}

func TestAWeightedGroupIsReplacedInUnits(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{Weights: []int{1, 4, 2}, Suspended: []string{"AZRebalance"}}}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		wantError(t, w.Finish(t.Context(), r), providers.Blocked, "use the strategy TerminateFirst")
		w.reach(providers.RollBack, r)
		for _, id := range w.Members() {
			w.reach(providers.Replace, w.Begin(id, providers.Replace))
			for _, m := range w.Group.Members {
				if m.State != providers.InService {
					t.Errorf("%s is replaced, but %+v is not in service", id, m)
				}
			}
		}
		outdated := slices.ContainsFunc(w.sim.Machines(), func(m cloudsim.Machine) bool { return m.Image == "v1" })
		if actual, want := w.sim.Size(group); actual != want || outdated {
			t.Errorf("the size is %d, want %d, with the machines %+v", actual, want, w.sim.Machines())
		}
	})
}

func TestAnAbandonedLaunchGivesItsReason(t *testing.T) {
	setup{timing: cloudsim.Timing{Transition: 30 * time.Second}, zones: 1}.run(t, func(t *testing.T, w world) {
		w.sim.Configure(group, func(s *awssim.Settings) { s.StuckLaunchHook = true })
		w.Poll, w.Patience = 5*time.Second, 2*time.Hour
		r := w.begin(1)[0]
		must(t, w.Until(t.Context(), func() bool { return r.New != "" }))
		time.Sleep(59 * time.Minute)
		must(t, w.Until(t.Context(), func() bool { return strings.Contains(r.Last.Message, "Lifecycle Action was abandoned") }))
	})
}

// These States are in the first release's format, from rollbacks that its stored fixtures do not reach.
func TestAWriteOfASizeThatWasUnderWayIsFinished(t *testing.T) {
	const start = `{"version":1,"provider":"aws","calls":{"move OLD to standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:04Z"},`
	for name, tc := range map[string]struct {
		state  string
		vacant bool
	}{
		"Raised": {state: `"raise MaxSize to 7":{"open":1,"at":"2000-01-01T00:00:20Z"}},` +
			`"record":{"mechanism":"standby","new":"NEW","seen":true,"parked":true,"raised":{"from":6,"to":7}}}`},
		"Lowering": {vacant: true, state: `"move OLD out of standby":{"open":1,"ok":true,"at":"2000-01-01T00:00:18Z"},` +
			`"lower the desired capacity from 7":{"open":1,"at":"2000-01-01T00:00:20Z"}},"announced":"lower the desired capacity from 7",` +
			`"record":{"mechanism":"standby","vacant":true,"parked":true,"unparked":true,"raised":{"from":6,"to":7},"lowering":{"from":7}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			setup{timing: slow, limits: []int{size, size}}.run(t, func(t *testing.T, w world) {
				if tc.vacant {
					w.sim.FailLaunches(group, "no stock")
				}
				r := w.begin(1)[0]
				w.rounds(15)
				if w.sim.SetLimits(group, size, size+1); tc.vacant {
					_, err := autoscaling.NewFromConfig(w.sim.Config()).ExitStandby(t.Context(),
						&autoscaling.ExitStandbyInput{AutoScalingGroupName: &w.Group.ID, InstanceIds: []string{r.Old.ID}})
					must(t, err)
				}
				time.Sleep(5 * time.Second)
				r.State = providers.State(strings.NewReplacer("OLD", r.Old.ID, "NEW", r.New).Replace(start + tc.state))
				w.reach(providers.RollBack, r)
				w.sim.FailLaunches(group, "")
				w.wantSettled(size)
				if _, maxSize := w.sim.Limits(group); maxSize != size || w.protected() != nil {
					t.Errorf("MaxSize is %d, and %v are protected", maxSize, w.protected())
				}
			})
		})
	}
}

func TestAnInstanceStaysOnStandbyIfAScaleUpTakesItsZone(t *testing.T) {
	setup{timing: slow, size: 3, zones: 2}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		w.Aim(r, providers.RollBack)
		must(t, w.Until(t.Context(), func() bool { return len(w.calls(cloudsim.Mutation)) == 3 }))
		w.sim.Grow(group, 1)
		time.Sleep(5 * time.Second)
		wantError(t, w.Finish(t.Context(), r), providers.Blocked, r.Old.ID+" runs on standby")
		if _, want := w.sim.Size(group); len(w.sim.Machines()) != want {
			t.Errorf("the machines are %+v, want %d", w.sim.Machines(), want)
		}
	})
}

func TestTerminateFirstTakesNoSecondInstanceFromAZoneWithNoCapacity(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{FullZones: []string{"us-east-1a"}}}.run(t, func(t *testing.T, w world) {
		ids := slices.DeleteFunc(w.Members(), func(id string) bool { return w.Group.Members[id].Zone != "us-east-1a" })
		w.reach(providers.Replace, w.Begin(ids[0], providers.Replace))
		wantError(t, w.Finish(t.Context(), w.Begin(ids[1], providers.Replace)), providers.Blocked, "us-east-1a is two instances behind")
		if calls := w.calls(cloudsim.Mutation); len(calls) != 1 {
			t.Errorf("made the calls %v", calls)
		}
	})
}

func TestAWriteOfASizeWaitsForInstancesThatCannotBeProtected(t *testing.T) {
	setup{timing: cloudsim.Timing{Boot: 4 * time.Minute, Transition: time.Second}, zones: 1}.run(t, func(t *testing.T, w world) {
		w.sim.Grow(group, 1)
		w.rounds(3)
		w.sim.FailLaunches(group, "no stock")
		r := w.begin(1)[0]
		w.rounds(10)
		w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
			if call.Name == "SetDesiredCapacity" && slices.ContainsFunc(w.Members(), func(id string) bool { return w.Group.Members[id].State == providers.Pending }) {
				t.Error("the size was written beside a Pending instance")
			}
			return cloudsim.NoFault
		})
		w.reach(providers.RollBack, r)
		if !slices.Contains(w.calls(cloudsim.Mutation), "SetDesiredCapacity") {
			t.Error("the size was never written")
		}
		w.wantSettled(size + 1)
	})
}
