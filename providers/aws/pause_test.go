package aws_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// The driver fails each of these tests if a call makes AWS choose an instance to end.

func balanced(size, zones int) setup {
	return setup{timing: slow, size: size, zones: zones, settings: awssim.Settings{LoadBalancer: true}}
}

// justBefore acts once, while a call is on its way.
func (w world) justBefore(name string, act func()) {
	acted := false
	w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
		if call.Name == name && !acted {
			acted = true
			act()
			time.Sleep(2 * slow.Transition)
		}
		return cloudsim.NoFault
	})
}

func (w world) count(name string) int {
	return len(slices.DeleteFunc(w.calls(cloudsim.Mutation), func(other string) bool { return other != name }))
}

func (w world) inZone(zone string) []string {
	return slices.DeleteFunc(w.Members(), func(id string) bool { return w.Group.Members[id].Zone != zone })
}

func TestAScaleUpThatNoReadShowsCostsNoInstance(t *testing.T) {
	for call, grow := range map[string]int{"LaunchInstances": 1, "EnterStandby": 2} {
		for _, zone := range []string{"us-east-1a", "us-east-1b"} {
			t.Run(call+"/"+zone, func(t *testing.T) {
				balanced(4, 2).run(t, func(t *testing.T, w world) {
					w.justBefore(call, func() { w.sim.Grow(group, grow) })
					r := w.Begin(w.inZone(zone)[0], providers.Surge)
					w.reach(providers.Surge, r)
					replacement := r.New
					w.reach(providers.Retire, r)
					w.rounds(30)
					w.wantSettled(4 + grow)
					if r.New != replacement {
						t.Errorf("the replacement was %s, and is now %q", replacement, r.New)
					}
				})
			})
		}
	}
}

func TestAScaleUpJustBeforeARollbackCostsNoInstance(t *testing.T) {
	setup{timing: slow, size: 4, zones: 2}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		w.justBefore("ExitStandby", func() { w.sim.Grow(group, 1) })
		w.reach(providers.RollBack, r)
		w.rounds(30)
		w.wantSettled(5)
	})
}

func TestLaunchesGoAtFullWidthUnderOneSuspension(t *testing.T) {
	for _, then := range []providers.Goal{providers.Retire, providers.RollBack} {
		balanced(7, 3).run(t, func(t *testing.T, w world) {
			started := w.begin(7)
			w.reach(providers.Surge, started...)
			w.reach(then, started...)
			w.rounds(30)
			w.wantSettled(7)
			if w.count("SuspendProcesses") != 1 || w.count("LaunchInstances") != 7 {
				t.Errorf("made the calls %v", w.calls(cloudsim.Mutation))
			}
		})
	}
}

// Both surges are in one zone, so the scale-up goes to the other.
func TestAScaleUpBesideSeveralSurgesLeavesTheZonesEven(t *testing.T) {
	for _, then := range []providers.Goal{providers.Retire, providers.RollBack} {
		balanced(4, 2).run(t, func(t *testing.T, w world) {
			ids := w.inZone("us-east-1a")
			a, b := w.Begin(ids[0], providers.Surge), w.Begin(ids[1], providers.Surge)
			w.reach(providers.Surge, a, b)
			w.sim.Grow(group, 2)
			w.rounds(15)
			w.reach(then, a, b)
			w.rounds(30)
			w.wantSettled(6)
			if n := w.count("LaunchInstances"); n > 3 {
				t.Errorf("launched %d instances", n)
			}
		})
	}
}

func TestAZRebalanceStaysSuspendedIfTheZonesCannotBeEvened(t *testing.T) {
	for name, spoil := range map[string]func(world){
		"NoInstanceThereIsNew": func(w world) {
			w.sim.Remove(w.inZone("us-east-1a")[1])
			w.sim.Remove(w.inZone("us-east-1a")[2])
		},
		"TheShiftCannotLaunch": func(w world) {
			w.sim.Grow(group, 3)
			w.rounds(15)
			w.sim.Remove(w.inZone("us-east-1a")[1])
			w.sim.FailLaunches(group, "no stock")
		},
	} {
		t.Run(name, func(t *testing.T) {
			balanced(6, 2).run(t, func(t *testing.T, w world) {
				w.Poll, w.Patience = 5*time.Second, time.Hour
				r := w.begin(1)[0]
				w.reach(providers.Surge, r)
				spoil(w)
				w.Aim(r, providers.Retire)
				wantError(t, w.Finish(t.Context(), r), providers.Blocked, "AZRebalance stays suspended")
				_, want := w.sim.Size(group)
				w.ownersPause = true
				w.wantSettled(want)
			})
		})
	}
}

func TestASuspensionIsLeftOnlyToAShareThatIsStored(t *testing.T) {
	balanced(6, 3).run(t, func(t *testing.T, w world) {
		first := w.begin(1)[0]
		w.reach(providers.Surge, first)
		// The second has announced its launch, and with it a share that a crash will lose.
		second := w.Begin(w.Members()[1], providers.Surge)
		announced, err := w.provider.Step(t.Context(), providers.Step{
			Goal: providers.Surge, Group: w.Group, Old: second.Old,
			Peers: []providers.Peer{{Old: first.Old.ID, Replacement: first.New, Goal: first.Goal, State: first.State}},
		})
		must(t, err)
		w.Aim(second, providers.RollBack)
		w.Aim(first, providers.Retire)
		must(t, w.Until(t.Context(), func() bool { return w.count("TerminateInstanceInAutoScalingGroup") == 1 }))
		time.Sleep(10 * time.Second)
		read, err := w.provider.ReadGroup(t.Context(), group)
		must(t, err)
		result, err := w.provider.Step(t.Context(), providers.Step{
			Goal: providers.Retire, Group: read, Old: first.Old, State: first.State,
			Peers: []providers.Peer{{Old: second.Old.ID, Goal: providers.Surge, State: announced.State}},
		})
		if err != nil || result.Next != providers.Wait || !strings.Contains(result.Message, "take over") {
			t.Errorf("got %+v, %v", result, err)
		}
		must(t, w.Finish(t.Context(), first))
		w.wantSettled(6)
	})
}

func TestAnUpdateByEKSGetsAZRebalanceBack(t *testing.T) {
	s := balanced(6, 3)
	s.settings.EKSCluster, s.current = "prod", true
	s.run(t, func(t *testing.T, w world) {
		w.reach(providers.Surge, w.begin(1)...)
		before := w.suspended()
		w.sim.UpdateNodegroup(group, "v2")
		w.rounds(40)
		if !before || w.suspended() {
			t.Errorf("made the calls %v, and the group is busy with %q", w.calls(cloudsim.Mutation), w.Group.Busy)
		}
	})
}

func TestADeniedResumptionNamesItsRemedy(t *testing.T) {
	balanced(6, 3).run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(append(slices.Clone(released), "autoscaling:SuspendProcesses")))
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		w.Aim(r, providers.Retire)
		wantError(t, w.Finish(t.Context(), r), providers.Denied, "grant autoscaling:ResumeProcesses")
		w.sim.Intercept(nil)
		w.reach(providers.Retire, r)
		w.wantSettled(6)
	})
}

func TestARollbackAtMaxSizeWritesNoSize(t *testing.T) {
	setup{timing: slow, size: 5, limits: []int{0, 5}}.run(t, func(t *testing.T, w world) {
		r := w.Begin(w.inZone("us-east-1c")[0], providers.Surge)
		w.reach(providers.Surge, r)
		w.reach(providers.RollBack, r)
		w.wantSettled(5)
		if w.count("UpdateAutoScalingGroup") > 0 {
			t.Errorf("made the calls %v", w.calls(cloudsim.Mutation))
		}
	})
}

func failing(name string, fault cloudsim.Fault) func(cloudsim.Call) cloudsim.Fault {
	return func(call cloudsim.Call) cloudsim.Fault {
		if call.Name == name {
			return fault
		}
		return cloudsim.NoFault
	}
}

func (w world) until(name string, calls int) {
	w.t.Helper()
	must(w.t, w.Until(w.t.Context(), func() bool { return w.count(name) >= calls }))
}

func TestAnOldReadOfOurSuspensionIsNotTakenForTheOwners(t *testing.T) {
	s := balanced(5, 3)
	s.tap = &tap{}
	s.run(t, func(t *testing.T, w world) {
		first := w.Begin(w.inZone("us-east-1c")[0], providers.Surge)
		w.reach(providers.Surge, first)
		w.Aim(first, providers.Retire)
		w.until("ResumeProcesses", 1)
		old := s.tap.lastRead()
		must(t, w.Finish(t.Context(), first))
		s.tap.answer(describe, old)
		second := w.Begin(w.inZone("us-east-1a")[0], providers.Surge)
		w.reach(providers.Surge, second)
		w.rounds(120)
		w.reach(providers.Retire, second)
		w.wantSettled(5)
	})
}

func TestAnOldReadDoesNotLeaveAZRebalanceSuspended(t *testing.T) {
	for _, n := range []int{1, 2} {
		s := balanced(6, 3)
		s.tap = &tap{}
		s.run(t, func(t *testing.T, w world) {
			old := s.tap.lastRead()
			w.sim.FailLaunches(group, "no stock")
			started := w.begin(n)
			w.until("LaunchInstances", n)
			for _, r := range started[:n-1] {
				w.reach(providers.RollBack, r)
			}
			s.tap.answer(describe, old)
			w.reach(providers.RollBack, started[n-1])
			w.wantSettled(6)
		})
	}
}

func TestAResumptionThatFailedIsNotRepeatedOnUnevenZones(t *testing.T) {
	for _, fault := range []cloudsim.Fault{cloudsim.Throttle, cloudsim.LoseRequest} {
		balanced(6, 2).run(t, func(t *testing.T, w world) {
			r := w.begin(1)[0]
			w.reach(providers.Surge, r)
			w.sim.Intercept(failing("ResumeProcesses", fault))
			w.Aim(r, providers.Retire)
			w.until("ResumeProcesses", 1)
			w.sim.Remove(w.inZone("us-east-1a")[0])
			w.sim.Remove(w.inZone("us-east-1a")[1])
			time.Sleep(time.Minute)
			w.sim.Intercept(nil)
			wantError(t, w.Finish(t.Context(), r), providers.Blocked, "AZRebalance stays suspended")
		})
	}
}

func TestAResumptionIsNotRepeatedOnTheNextSuspensionAfterACrash(t *testing.T) {
	balanced(6, 3).run(t, func(t *testing.T, w world) {
		first := w.begin(1)[0]
		w.reach(providers.Surge, first)
		w.reach(providers.Retire, first)
		second := w.begin(1)[0]
		w.until("LaunchInstances", 2)
		// The first one's end was never stored.
		first.Crash()
		again := w.Begin("", providers.Retire)
		again.Old, again.State = first.Old, first.State
		must(t, w.Finish(t.Context(), again, second))
		if !w.suspended() {
			t.Errorf("made the calls %v", w.calls(cloudsim.Mutation))
		}
		w.reach(providers.Retire, second)
		w.wantSettled(6)
	})
}

func TestARefusedResumptionHoldsUpNoOtherRollback(t *testing.T) {
	setup{timing: slow}.run(t, func(t *testing.T, w world) {
		started := w.begin(2)
		w.reach(providers.Surge, started...)
		w.sim.Intercept(failing("ResumeProcesses", cloudsim.Throttle))
		w.Aim(started[0], providers.RollBack)
		w.until("ResumeProcesses", 1)
		w.Aim(started[1], providers.RollBack)
		w.until("TerminateInstanceInAutoScalingGroup", 2)
		w.sim.Intercept(nil)
		must(t, w.Finish(t.Context(), started...))
		w.wantSettled(size)
	})
}

// The zones would be even once the other surge has ended, but AWS does not wait for that.
func TestAZRebalanceIsNotResumedBesideAnUnevenSurgeThatHasNoShare(t *testing.T) {
	balanced(4, 2).run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(released))
		w.reach(providers.Surge, w.Begin(w.inZone("us-east-1a")[0], providers.Surge))
		w.sim.Intercept(nil)
		time.Sleep(15 * time.Minute)
		r := w.Begin(w.inZone("us-east-1b")[0], providers.Surge)
		w.reach(providers.Surge, r)
		w.sim.Grow(group, 1)
		w.rounds(15)
		w.Aim(r, providers.Retire)
		wantError(t, w.Finish(t.Context(), r), providers.Blocked, "AZRebalance stays suspended")
	})
}

func TestADeniedSuspensionGivesNoClaimOnTheOwners(t *testing.T) {
	balanced(6, 3).run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(released))
		r := w.begin(1)[0]
		w.until("SuspendProcesses", 1)
		r.Crash()
		w.reach(providers.Surge, r)
		w.sim.Configure(group, func(s *awssim.Settings) { s.Suspended = []string{"AZRebalance"} })
		w.ownersPause = true
		w.reach(providers.Retire, r)
		w.wantSettled(6)
	})
}

func TestBadCredentialsAreNotTakenForAMissingPermission(t *testing.T) {
	for _, call := range []string{"SuspendProcesses", "SetInstanceProtection"} {
		tap := &tap{}
		setup{timing: slow, tap: tap}.run(t, func(t *testing.T, w world) {
			w.sim.FailLaunches(group, "no stock")
			r := w.begin(1)[0]
			w.rounds(10)
			tap.refuse(call, "InvalidClientTokenId")
			w.Aim(r, providers.RollBack)
			wantError(t, w.Finish(t.Context(), r), providers.Denied, "does not accept these credentials")
			must(t, w.Finish(t.Context(), r))
			if w.count(call) == 0 || w.Group.Warnings != nil {
				t.Errorf("made the calls %v, with the warnings %q", w.calls(cloudsim.Mutation), w.Group.Warnings)
			}
		})
	}
}

func TestAnUpdateByEKSGetsAZRebalanceBackFromAQueuedNode(t *testing.T) {
	s := balanced(6, 3)
	s.settings.EKSCluster, s.current = "prod", true
	s.run(t, func(t *testing.T, w world) {
		started := w.begin(2)
		w.reach(providers.Surge, started...)
		started[0].Idle, started[1].Idle = true, true
		w.sim.UpdateNodegroup(group, "v2")
		must(t, w.Until(t.Context(), func() bool { return w.Group.Busy != "" }))
		started[0].Idle = false
		w.reach(providers.Retire, started[0])
		if w.Group.Busy == "" || w.suspended() {
			t.Errorf("made the calls %v, and the group is busy with %q", w.calls(cloudsim.Mutation), w.Group.Busy)
		}
	})
}

func TestARefusalThatLeavesAZRebalanceSuspendedSaysSo(t *testing.T) {
	s := balanced(6, 3)
	s.tap = &tap{}
	s.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(failing("LaunchInstances", cloudsim.LoseRequest))
		r := w.begin(1)[0]
		w.until("LaunchInstances", 1)
		s.tap.refuse("LaunchInstances", "UnsupportedOperation")
		w.Aim(r, providers.RollBack)
		wantError(t, w.Finish(t.Context(), r), providers.Blocked, "resume-processes")
	})
}

// It would change nothing, and we would then resume it.
func TestNoWaitAsksForASuspensionDuringOurs(t *testing.T) {
	s := balanced(6, 3)
	s.settings.EKSCluster, s.current = "prod", true
	s.run(t, func(t *testing.T, w world) {
		ids := w.inZone("us-east-1a")
		w.reach(providers.Surge, w.Begin(ids[0], providers.Surge))
		w.reach(providers.Surge, w.Begin(w.inZone("us-east-1b")[0], providers.Surge))
		w.reach(providers.Surge, w.Begin(w.inZone("us-east-1c")[0], providers.Surge))
		r := w.Begin(ids[1], providers.Surge)
		w.rounds(100)
		if !strings.Contains(r.Last.Message, "waiting for other replacements") || strings.Contains(r.Last.Message, "suspend-processes") {
			t.Errorf("it says %q", r.Last.Message)
		}
	})
}

func TestALaunchWaitsForReadsToShowTheSuspension(t *testing.T) {
	s := balanced(6, 3)
	s.timing.ReadLag = 10 * time.Second
	s.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.rounds(9)
		if calls := w.calls(cloudsim.Mutation); !slices.Equal(calls, []string{"SuspendProcesses"}) {
			t.Errorf("made the calls %v", calls)
		}
		w.reach(providers.RollBack, r)
		w.wantSettled(6)
	})
}

// The caller's time limit runs from a replacement's first call, whichever that is.
func TestTheSurgeThatAsksForTheSuspensionLaunchesNext(t *testing.T) {
	for _, denied := range []bool{false, true} {
		s := balanced(6, 3)
		s.settings.Autoscaled = true
		s.run(t, func(t *testing.T, w world) {
			if denied {
				w.sim.Intercept(allowOnly(released))
			}
			started := w.begin(2)
			w.rounds(1)
			started[0].Idle = true
			w.rounds(10)
			started[0].Idle = false
			w.until("LaunchInstances", 1)
			if started[0].New == "" {
				t.Errorf("it says %q", started[0].Last.Message)
			}
		})
	}
}

func TestASurgeThatHasToWaitForItsZoneMakesNoCall(t *testing.T) {
	balanced(4, 2).run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(released))
		ids := w.inZone("us-east-1a")
		w.reach(providers.Surge, w.Begin(ids[0], providers.Surge), w.Begin(w.inZone("us-east-1b")[0], providers.Surge))
		before := w.calls(cloudsim.Mutation)
		w.Begin(ids[1], providers.Surge)
		time.Sleep(15 * time.Minute)
		w.rounds(5)
		if calls := w.calls(cloudsim.Mutation); !slices.Equal(calls, before) {
			t.Errorf("made the calls %v after %v", calls[len(before):], before)
		}
	})
}
