package aws_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
	"github.com/cyclekit/kit/providers/internal/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, kind providers.Kind, text string) {
	t.Helper()
	if providers.KindOf(err) != kind || err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v (kind %q), want kind %q and %q", err, providers.KindOf(err), kind, text)
	}
}

const (
	group = "workers"
	size  = 6
)

var slow = cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Second, ReadLag: 2500 * time.Millisecond}

// setup is a group of six outdated instances in three zones.
type setup struct {
	timing   cloudsim.Timing
	settings awssim.Settings
	// limits are MinSize and MaxSize, if set.
	limits []int
	opts   []aws.Option
	// size, zones and current make it another group.
	size, zones int
	current     bool
	// tap, if set, comes between the provider and the simulator.
	tap *tap
}

type world struct {
	*drive.Driver
	t        *testing.T
	sim      *awssim.Cloud
	provider *aws.Provider
	// ownersPause is set if the group began with AZRebalance suspended.
	ownersPause bool
}

func (s setup) run(t *testing.T, test func(*testing.T, world)) {
	synctest.Test(t, func(t *testing.T) {
		s.settings.VendorDefaults = true
		if s.settings.DeregistrationDelay == 0 {
			s.settings.DeregistrationDelay = -1
		}
		sim := awssim.New(s.timing, awssim.WithSettings(s.settings))
		defer sim.Close()
		sim.AddGroup(cloudsim.GroupSpec{Name: group, Size: cmp.Or(s.size, size), Zones: cmp.Or(s.zones, 3)})
		if !s.current {
			sim.Publish(group, "v2")
		}
		if s.limits != nil {
			sim.SetLimits(group, s.limits[0], s.limits[1])
			time.Sleep(s.timing.ReadLag)
		}
		cfg := sim.Config()
		if s.tap != nil {
			s.tap.sim, cfg.HTTPClient = sim, wire.Client(s.tap)
		}
		provider := aws.New(cfg, s.opts...)
		d, err := drive.New(t.Context(), provider, sim, group)
		must(t, err)
		defer d.Close()
		test(t, world{d, t, sim, provider, slices.Contains(s.settings.Suspended, "AZRebalance")})
	})
}

func (w world) begin(n int) (started []*drive.Replacement) {
	for _, id := range w.Members()[:n] {
		started = append(started, w.Begin(id, providers.Surge))
	}
	return started
}

func (w world) reach(goal providers.Goal, replacements ...*drive.Replacement) {
	w.t.Helper()
	for _, r := range replacements {
		w.Aim(r, goal)
	}
	must(w.t, w.Finish(w.t.Context(), replacements...))
}

func (w world) rounds(n int) {
	w.t.Helper()
	must(w.t, w.Until(w.t.Context(), func() bool { n--; return n <= 0 }))
}

func (w world) wantSettled(want int) {
	w.t.Helper()
	time.Sleep(time.Minute)
	machines := w.sim.Machines()
	if actual, _ := w.sim.Size(group); actual != want || len(machines) != want ||
		slices.ContainsFunc(machines, func(m cloudsim.Machine) bool { return m.Parked }) {
		w.t.Fatalf("size %d with machines %+v, want %d in service", actual, machines, want)
	}
	if got := w.suspended(); got != w.ownersPause {
		w.t.Fatalf("AZRebalance is suspended: %t, and was: %t", got, w.ownersPause)
	}
}

func (w world) suspended() (is bool) {
	w.sim.Configure(group, func(s *awssim.Settings) { is = slices.Contains(s.Suspended, "AZRebalance") })
	return is
}

func (w world) calls(kind cloudsim.CallKind) (names []string) {
	for _, call := range w.sim.Calls() {
		if call.Kind == kind {
			names = append(names, call.Name)
		}
	}
	return names
}

func TestCallsOfOneReplacement(t *testing.T) {
	const terminate, suspend, resume = "TerminateInstanceInAutoScalingGroup", "SuspendProcesses", "ResumeProcesses"
	for name, tc := range map[string]struct {
		setup
		then providers.Goal
		want []string
	}{
		"Standby":         {then: providers.Retire, want: []string{"EnterStandby", terminate}},
		"Launch":          {setup{settings: awssim.Settings{LoadBalancer: true}}, providers.Retire, []string{suspend, "LaunchInstances", "EnterStandby", terminate, resume}},
		"LaunchInOneZone": {setup{settings: awssim.Settings{LoadBalancer: true}, zones: 1}, providers.Retire, []string{"LaunchInstances", "EnterStandby", terminate}},
		"LaunchWithAZRebalanceSuspended": {setup{settings: awssim.Settings{LoadBalancer: true, Suspended: []string{"AZRebalance"}}},
			providers.Retire, []string{"LaunchInstances", "EnterStandby", terminate}},
		"Pinned":   {setup{limits: []int{size, size}}, providers.Retire, []string{"EnterStandby", terminate}},
		"RollBack": {then: providers.RollBack, want: []string{"EnterStandby", suspend, "ExitStandby", "EnterStandby", terminate, resume}},
		"PinnedRollBack": {setup{limits: []int{size, size}}, providers.RollBack,
			[]string{"EnterStandby", suspend, "UpdateAutoScalingGroup", "EnterStandby", "ExitStandby", "UpdateAutoScalingGroup", terminate, resume}},
		"RollBackAtMaxSize": {setup{limits: []int{0, size}}, providers.RollBack, []string{"EnterStandby", suspend, "EnterStandby", "ExitStandby", terminate, resume}},
		"FallbackAtMaxSize": {setup{settings: awssim.Settings{LoadBalancer: true}, limits: []int{0, size}, opts: []aws.Option{aws.WithStandbyFallback()}},
			providers.Retire, []string{"EnterStandby", terminate}},
	} {
		t.Run(name, func(t *testing.T) {
			tc.timing = slow
			tc.run(t, func(t *testing.T, w world) {
				r := w.begin(1)[0]
				w.reach(providers.Surge, r)
				w.reach(tc.then, r)
				w.wantSettled(size)
				if diff := gocmp.Diff(tc.want, w.calls(cloudsim.Mutation)); diff != "" {
					t.Errorf("lagging reads must not cause repeats (-want +got):\n%s", diff)
				}
				if lo, hi := w.sim.Limits(group); tc.limits != nil && (lo != tc.limits[0] || hi != tc.limits[1]) {
					t.Errorf("limits are %d to %d, want %v", lo, hi, tc.limits)
				}
			})
		})
	}
}

func TestReplacementsStayInTheirZones(t *testing.T) {
	for _, balanced := range []bool{false, true} {
		setup{settings: awssim.Settings{LoadBalancer: balanced, Suspended: []string{"AZRebalance"}}}.run(t, func(t *testing.T, w world) {
			started := w.begin(size)
			w.reach(providers.Surge, started...)
			for _, r := range started {
				if zone := w.Group.Members[r.New].Zone; zone != r.Old.Zone {
					t.Errorf("%s in %s was replaced in %s", r.Old.ID, r.Old.Zone, zone)
				}
			}
			if slices.Contains(w.calls(cloudsim.OtherRead), "DescribeScalingActivities") {
				t.Error("activities were read although nothing was late")
			}
		})
	}
}

func TestLaunchesShareTheRoomUnderMaxSize(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{LoadBalancer: true}, limits: []int{size, size + 1}}.run(t, func(t *testing.T, w world) {
		started := w.begin(3)
		must(t, w.Until(t.Context(), func() bool {
			finished := 0
			for _, r := range started {
				if r.Done() && r.Goal == providers.Surge {
					w.Aim(r, providers.Retire)
				} else if r.Done() {
					finished++
				}
			}
			return finished == len(started)
		}))
		w.wantSettled(size)
	})
}

func TestALaunchAtMaxSizeWaitsForRoom(t *testing.T) {
	setup{settings: awssim.Settings{LoadBalancer: true}, limits: []int{0, size}}.run(t, func(t *testing.T, w world) {
		started := w.begin(1)
		w.rounds(5)
		if calls := w.calls(cloudsim.Mutation); calls != nil || !strings.Contains(w.Group.Full, "raise MaxSize") || started[0].Last.Message != w.Group.Full {
			t.Errorf("made the calls %v, and said %q", calls, started[0].Last.Message)
		}
		w.sim.SetLimits(group, 0, size+1)
		w.reach(providers.Surge, started...)
	})
}

func TestLaunchesAreSpacedForClusterAutoscaler(t *testing.T) {
	setup{settings: awssim.Settings{LoadBalancer: true, Autoscaled: true}}.run(t, func(t *testing.T, w world) {
		w.reach(providers.Surge, w.begin(2)...)
		launches := slices.DeleteFunc(w.sim.Calls(), func(c cloudsim.Call) bool { return c.Name != "LaunchInstances" })
		if len(launches) != 2 || launches[1].At.Sub(launches[0].At) < 90*time.Second {
			t.Errorf("got %+v, want two launches 90s apart", launches)
		}
	})
}

func loseMutations(fault cloudsim.Fault) func(cloudsim.Call) cloudsim.Fault {
	return func(call cloudsim.Call) cloudsim.Fault {
		if call.Kind == cloudsim.Mutation {
			return fault
		}
		return cloudsim.NoFault
	}
}

func TestAnExpiredTokenIsNotRepeated(t *testing.T) {
	for _, fault := range []cloudsim.Fault{cloudsim.LoseReply, cloudsim.LoseRequest} {
		setup{settings: awssim.Settings{LoadBalancer: true}, zones: 1}.run(t, func(t *testing.T, w world) {
			w.sim.Intercept(loseMutations(fault))
			started := w.begin(1)
			w.rounds(1)
			w.sim.Intercept(nil)
			time.Sleep(9 * time.Hour)
			if err := w.Finish(t.Context(), started...); fault == cloudsim.LoseRequest {
				wantError(t, err, providers.Blocked, "too old to repeat")
			} else {
				must(t, err)
			}
			if calls := w.calls(cloudsim.Mutation); len(calls) != 1 {
				t.Errorf("made the calls %v, want one launch", calls)
			}
		})
	}
}

func TestAReplacementStuckInItsLaunchHookIsRemovedOnce(t *testing.T) {
	for _, balanced := range []bool{false, true} {
		timing := cloudsim.Timing{Boot: time.Hour, Transition: time.Minute, ReadLag: 10 * time.Second}
		setup{timing: timing, settings: awssim.Settings{LoadBalancer: balanced, Hooks: true}}.run(t, func(t *testing.T, w world) {
			w.Poll = 5 * time.Second
			r := w.begin(1)[0]
			must(t, w.Until(t.Context(), func() bool { return r.New != "" }))
			w.sim.Intercept(loseMutations(cloudsim.LoseReply))
			w.reach(providers.RollBack, r)
			w.wantSettled(size)
		})
	}
}

func TestRetireAfterAScaleIn(t *testing.T) {
	for name, tc := range map[string]struct {
		victim, min, want int
	}{
		"OfTheOldInstance":  {victim: 0, min: 0, want: size},
		"DownToTheMinimum":  {victim: 1, min: size, want: size},
		"OfAnotherInstance": {victim: 1, min: 0, want: size - 1},
	} {
		t.Run(name, func(t *testing.T) {
			setup{timing: slow, settings: awssim.Settings{LoadBalancer: true}, limits: []int{tc.min, 9}}.run(t, func(t *testing.T, w world) {
				r := w.begin(1)[0]
				w.reach(providers.Surge, r)
				w.sim.Remove(w.Members()[tc.victim])
				w.reach(providers.Retire, r)
				w.wantSettled(tc.want)
			})
		})
	}
}

func TestAFinishedReplacementIsNotAdoptedAgain(t *testing.T) {
	setup{timing: slow}.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(loseMutations(cloudsim.Throttle))
		late := w.begin(1)[0]
		w.rounds(1)
		// This machine is a candidate for late, but it fills a place of its own.
		w.sim.Grow(group, 1)
		w.rounds(15)
		w.sim.FailLaunches(group, "no stock")
		w.sim.Intercept(nil)
		w.rounds(60)
		if late.New != "" || !strings.Contains(late.Last.Message, "no stock") {
			t.Errorf("adopted %q with the message %q, want nothing and the cloud's reason", late.New, late.Last.Message)
		}
	})
}

// Several replacements go their own ways at once, amid lost calls and crashes.
// Set CYCLEKIT_HISTORIES to try more of them.
func TestRandomHistoriesEndAtTheRightSize(t *testing.T) {
	histories := 40
	if n, err := strconv.Atoi(os.Getenv("CYCLEKIT_HISTORIES")); err == nil {
		histories = n
	}
	// In these, a crash follows a refused write of the desired capacity.
	seeds := []uint64{162, 268, 436}
	for seed := range uint64(histories) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			s := []setup{{}, {limits: []int{size, size}}, {limits: []int{size, size + 1}}, {settings: awssim.Settings{LoadBalancer: true}}}[seed%4]
			s.size = size - int(seed/4%3)
			for i := range s.limits {
				s.limits[i] += s.size - size
			}
			s.timing = cloudsim.Timing{Boot: 4100 * time.Millisecond, Transition: 1300 * time.Millisecond, ReadLag: time.Duration(random.IntN(3)) * 2150 * time.Millisecond}
			s.run(t, func(t *testing.T, w world) { randomHistory(w, random, s.limits) })
		})
	}
}

func randomHistory(w world, random *rand.Rand, limits []int) {
	faults := []cloudsim.Fault{cloudsim.Throttle, cloudsim.LoseReply, cloudsim.LoseRequest, cloudsim.Double}
	w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
		if i := random.IntN(12); call.Kind == cloudsim.Mutation && i < len(faults) {
			return faults[i]
		}
		return cloudsim.NoFault
	})
	w.Patience = time.Hour
	queue, size := w.Members(), w.Group.Size
	starveAfter := random.IntN(2 * size)
	var started []*drive.Replacement
	must(w.t, w.Until(w.t.Context(), func() bool {
		if len(queue) > 0 && random.IntN(3) == 0 {
			if len(started) == starveAfter {
				w.sim.FailLaunches(group, "no stock")
			}
			started, queue = append(started, w.Begin(queue[0], providers.Surge)), queue[1:]
		}
		finished := 0
		for _, r := range started {
			switch {
			case r.Goal != providers.Surge && r.Done():
				finished++
			case r.Goal == providers.Surge && random.IntN(12) == 0:
				w.Aim(r, providers.RollBack)
			case r.Goal == providers.Surge && r.Done() && random.IntN(4) == 0:
				w.Aim(r, providers.Retire)
			}
		}
		if random.IntN(15) == 0 {
			for _, r := range started {
				r.Crash()
			}
		}
		return finished == size
	}))
	w.sim.FailLaunches(group, "")
	w.wantSettled(size)
	if lo, hi := w.sim.Limits(group); limits != nil && (lo != limits[0] || hi != limits[1]) {
		w.t.Errorf("limits are %d to %d, want %v", lo, hi, limits)
	}
}

func TestARollbackOutlastsAReplacementThatAScaleInIsEnding(t *testing.T) {
	setup{timing: slow, zones: 1, settings: awssim.Settings{TerminationHook: time.Minute}}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		extra := r.New
		w.sim.Remove(extra)
		w.reach(providers.RollBack, r)
		if m, listed := w.Group.Members[extra]; listed {
			t.Errorf("it is Done beside %+v, whose Node would be left behind", m)
		}
	})
}

func TestOnlyTheAcceptedTerminationOfAStandbyIsFinal(t *testing.T) {
	const terminate = "TerminateInstanceInAutoScalingGroup"
	for _, balanced := range []bool{false, true} {
		tap := &tap{}
		setup{timing: slow, tap: tap, settings: awssim.Settings{LoadBalancer: balanced}}.run(t, func(t *testing.T, w world) {
			r := w.begin(1)[0]
			w.reach(providers.Surge, r)
			tap.refuse(terminate, "ValidationError")
			w.Aim(r, providers.Retire)
			final := false
			must(t, w.Until(t.Context(), func() bool {
				if final = final || r.Last.Final; final && w.count(terminate) == 0 {
					t.Fatal("Result.Final is set, and AWS has accepted no termination")
				}
				return r.Done()
			}))
			if final == balanced {
				t.Errorf("behind a load balancer: %t, and Result.Final was set: %t", balanced, final)
			}
		})
	}
}
