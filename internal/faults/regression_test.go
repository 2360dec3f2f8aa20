package faults

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Each test here is the short form of a history that once failed.

var (
	succeeded = ending{Phase: v1.PhaseSuccessful}
	cancelled = ending{v1.PhaseCancelled, v1.ReasonCancelled, 1}
	lingering = settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "1m" })
)

// first gives the first n calls of a name a fate.
func first(n int, name string, f fate) func(call) fate {
	return func(c call) fate {
		if c.name != name || n == 0 {
			return fate{}
		}
		n--
		return f
	}
}

func TestAFailedLastReadIsRepeated(t *testing.T) {
	perform(t, rig.Config{Nodes: 1}, func(s *stage) {
		last := false
		throttle := first(1, "ReadGroup", fate{fault: cloudsim.Throttle})
		s.intercept(func(c call) fate {
			if last = last || c.name == "DELETE cyclenodestatuses"; last {
				return throttle(c)
			}
			return fate{}
		})
		s.start()
		s.Apply(subject)
		s.ends(succeeded)
	})
}

func TestALateJournalWriteTakesNoSecondSlot(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		s.Deploy(web(2))
		s.start()
		s.Apply(subject, rig.MaxSurge(2), lingering)
		s.pass(5 * time.Second)
		// The next write takes the one slot. It seems to fail, and so does the retry.
		s.intercept(first(3, "PUT cyclenodestatuses", fate{delay: 3 * time.Second}))
		s.ends(succeeded)
	})
}

func TestALateJournalLaunchesNothing(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 1}, func(s *stage) {
		s.start()
		s.pass(5 * time.Second)
		s.intercept(first(1, "POST cyclenodestatuses", fate{delay: 3 * time.Second}))
		s.Apply(subject)
		s.pass(50 * time.Millisecond)
		s.Edit(subject, rig.Cancel)
		s.ends(cancelled)
	})
}

func TestARollbackRemovesANodeThatTheCacheHasMissed(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.AWSLaunch, Nodes: 1}, func(s *stage) {
		s.start()
		s.Apply(subject)
		s.pass(4 * time.Second)
		s.Edit(subject, rig.Cancel)
		s.pass(time.Second)
		s.stall(5 * time.Minute)
		s.ends(cancelled)
	})
}

func TestTheNodeOfARebuiltMachineIsRemovedWithIt(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 1, Timing: cloudsim.Timing{Boot: 30 * time.Second, Transition: time.Second}}, func(s *stage) {
		s.start()
		s.Apply(subject, lingering)
		s.AwaitStep(subject, v1.StepConfirming)
		// The machine that is rebuilt in the old one's place joins before it can be deleted.
		s.intercept(first(7, "instanceGroupManagers.deleteInstances", fate{fault: cloudsim.Throttle}))
		s.Cloud.Kill(s.Originals()[0].ID)
		s.ends(succeeded)
	})
}

func TestAScaleInIsNotBlamedOnAnEarlierCall(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.AWSLaunch, Nodes: 2}, func(s *stage) {
		s.Deploy(web(2))
		s.start()
		s.Apply(subject)
		parked := func(m cloudsim.Machine) bool { return m.Parked }
		s.Until("a machine on standby", func() bool { return slices.ContainsFunc(s.Originals(), parked) })
		// That lowers the size a second time, so the group ends a machine of its own choosing.
		s.Cloud.Remove(s.Originals()[slices.IndexFunc(s.Originals(), parked)].ID)
		s.ends(succeeded)
	})
}

func TestHoursOfDowntimeAreNoReasonToGiveUp(t *testing.T) {
	for name, c := range map[string]struct {
		// dies is the call that the controller dies before.
		dies   string
		cancel bool
		want   ending
	}{
		"Terminating":     {"TerminateInstanceInAutoScalingGroup", false, succeeded},
		"RollingBack":     {"ExitStandby", true, cancelled},
		"DrainingSurplus": {"POST pods/eviction", true, cancelled},
	} {
		t.Run(name, func(t *testing.T) {
			perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 1}, func(s *stage) {
				s.Deploy(web(1))
				s.start()
				s.Apply(subject, lingering)
				s.AwaitStep(subject, v1.StepConfirming)
				s.intercept(first(1, c.dies, fate{fault: cloudsim.LoseRequest, crash: true}))
				s.Edit(subject, func(spec *v1.CycleNodeRequestSpec) { spec.Cancel = c.cancel })
				time.Sleep(3 * time.Hour)
				s.Expect(s.down(), "the controller never came to %s", c.dies)
				s.ends(c.want)
			})
		})
	}
}

func TestADeniedReadDoesNotUndoATermination(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 1}, func(s *stage) {
		var deniedUntil time.Time
		s.intercept(func(c call) fate {
			if c.cloud && time.Now().Before(deniedUntil) {
				return fate{fault: cloudsim.Deny}
			}
			if cloudWrite(c) {
				deniedUntil = time.Now().Add(time.Minute)
			}
			return fate{}
		})
		s.start()
		s.Apply(subject, rig.TerminateFirst)
		s.ends(ending{v1.PhaseFailed, v1.ReasonCloudRefused, 0})
	})
}

// repairNewest asks for the repair of the youngest machine, once that has joined.
func (s *stage) repairNewest(edits ...rig.Spec) {
	s.Must(s.Box.WaitForNodes(s.Ctx))
	machines := s.Cloud.Machines()
	s.Apply("repair", append(edits, rig.Named(machines[len(machines)-1].NodeName), func(spec *v1.CycleNodeRequestSpec) { spec.Purpose = v1.PurposeRepair })...)
}

func TestARepairLeavesARebuiltReplacementToItsRollout(t *testing.T) {
	perform(t, rig.Config{Nodes: 1}, func(s *stage) {
		s.start()
		s.Apply(subject)
		s.pass(6 * time.Second)
		s.Cloud.Kill(s.Cloud.Machines()[1].ID)
		s.pass(time.Minute)
		s.repairNewest()
		s.ends(succeeded)
	})
}

func TestARepairLeavesAnUnclaimedReplacementToItsRollout(t *testing.T) {
	perform(t, rig.Config{Nodes: 1}, func(s *stage) {
		s.start()
		s.pass(5 * time.Second)
		// The node cannot save its claim, nor read its journal back, for a while.
		end := time.Now().Add(time.Minute)
		s.intercept(func(c call) fate {
			if (c.name == "PUT cyclenodestatuses" || c.name == "GET cyclenodestatuses") && time.Now().Before(end) {
				return fate{fault: cloudsim.Throttle}
			}
			return fate{}
		})
		s.Apply(subject)
		s.pass(time.Second)
		s.Edit(subject, rig.Cancel)
		s.pass(20 * time.Second)
		s.repairNewest(lingering)
		s.ends(cancelled)
	})
}

func TestARepairKeepsItsLabelOnAnInheritedNode(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 1}, func(s *stage) {
		s.intercept(first(1, "instanceGroupManagers.recreateInstances", fate{crash: true}))
		s.start()
		s.Apply(subject, rig.TerminateFirst)
		time.Sleep(time.Minute)
		s.repairNewest(rig.TerminateFirst)
		rebuilt := s.Cloud.Machines()[0].ID
		s.ends(succeeded)
		s.Succeeds("repair")
		s.Expect(s.Cloud.Machines()[0].ID != rebuilt, "the repair has replaced nothing")
	})
}

func TestALabelThatLandsAfterTheEndIsLifted(t *testing.T) {
	perform(t, rig.Config{Nodes: 1}, func(s *stage) {
		s.start()
		s.pass(5 * time.Second)
		s.intercept(first(10, "PATCH nodes", fate{delay: 3 * time.Second}))
		s.Apply(subject)
		s.pass(50 * time.Millisecond)
		s.Edit(subject, rig.Cancel)
		s.ends(cancelled)
	})
}

func TestAShieldThatLandsAfterTheEndIsLifted(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 1}, func(s *stage) {
		s.start()
		s.Apply(subject, rig.TerminateFirst)
		s.AwaitStep(subject, v1.StepJoining)
		s.intercept(first(1, "PATCH nodes", fate{delay: 10 * time.Second, crash: true}))
		s.Until("the crash", s.down)
		s.Edit(subject, rig.Cancel)
		s.ends(ending{v1.PhaseCancelled, v1.ReasonCancelled, 0})
	})
}

func TestOneMachineDoesNotReplaceTwoNodes(t *testing.T) {
	timing := cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Second, ReadLag: time.Second}
	perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 2, Timing: timing}, func(s *stage) {
		s.start()
		s.Apply(subject, rig.Concurrency(2))
		s.Until("both launches", func() bool { return len(s.Cloud.Machines()) == 4 })
		s.Cloud.Remove(s.Cloud.Machines()[3].ID) // before any read has shown it
		s.finish()
		s.Succeeds(subject)
		report, err := s.Box.Report(s.Ctx)
		s.Must(err)
		for _, v := range report.Violations {
			// The scale-in counts as undoing that surge, so the group ends one larger.
			s.Expect(v.Invariant != sandbox.Capacity && v.Invariant != sandbox.Pods, "%s", v.Message)
		}
	})
}

func TestARefusedLaunchKeepsItsTokenWhileAnotherIsOnItsWay(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.AWSLaunch, Nodes: 1}, func(s *stage) {
		aws := s.Cloud.(*awssim.Cloud)
		s.intercept(first(1, "LaunchInstances", fate{fault: cloudsim.LoseReply, crash: true, delay: 8 * time.Second}))
		s.start()
		s.Apply(subject)
		s.until("the launch", func() bool { return s.Calls(cloudsim.Mutation) == 1 })
		aws.SetLimits(s.Group, 0, 1)
		s.until("its repeat", func() bool { return s.Calls(cloudsim.Mutation) == 2 })
		aws.SetLimits(s.Group, 0, 5)
		s.ends(succeeded)
	})
}

func TestASurplusThatIsRebuiltIsDrainedAgain(t *testing.T) {
	for _, on := range []rig.Cloud{rig.Fake, rig.GCPZonal} {
		t.Run(string(on), func(t *testing.T) {
			perform(t, rig.Config{Cloud: on, Nodes: 1}, func(s *stage) {
				s.Deploy(web(1))
				s.start()
				s.Apply(subject, lingering)
				s.AwaitStep(subject, v1.StepConfirming)
				s.intercept(first(1, "POST pods/eviction", fate{fault: cloudsim.LoseRequest, crash: true}))
				s.Edit(subject, rig.Cancel)
				time.Sleep(10 * time.Second)
				s.Expect(s.down(), "the controller never came to drain the replacement")
				s.Cloud.Kill(s.Cloud.Machines()[1].ID)
				time.Sleep(time.Minute)
				s.Deploy(sandbox.Workload{Name: "late", Replicas: 2})
				s.ends(cancelled)
			})
		})
	}
}

func TestARepairsRollbackTakesNoSlotOfARollout(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 2}, func(s *stage) {
		s.start()
		s.repairNewest(settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "10m" }))
		s.AwaitStep("repair", v1.StepConfirming)
		// This chooses the repair's replacement too.
		s.Apply(subject, rig.Concurrency(1), lingering)
		s.AwaitStep(subject, v1.StepConfirming)
		s.Must(s.Box.SetNodeCondition(s.Ctx, s.Cloud.Machines()[2].NodeName, corev1.NodeReady, corev1.ConditionFalse))
		s.Ends("repair", v1.PhaseFailed, v1.ReasonReplacementFailed)
		s.ends(succeeded)
	})
}

func TestARepairLeavesARefillToItsRollout(t *testing.T) {
	timing := cloudsim.Timing{Boot: 30 * time.Second, Transition: time.Second, ReadLag: 12 * time.Second}
	perform(t, rig.Config{Cloud: rig.AWSLaunch, Nodes: 1, Timing: timing}, func(s *stage) {
		s.start()
		s.Apply(subject, lingering)
		s.AwaitStep(subject, v1.StepConfirming)
		// The group refills the old machine's place, and the rollout has to remove that one.
		s.Cloud.Kill(s.Originals()[0].ID)
		s.pass(35 * time.Second) // it has joined, and reads still show it booting
		s.repairNewest()
		s.ends(succeeded)
	})
}

func TestALateClaimLeavesAMachineForALaterSurge(t *testing.T) {
	// After the restart, either node may be the first to claim.
	for range 8 {
		perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 2}, func(s *stage) {
			s.intercept(func(c call) fate {
				if c.name == "PUT cyclenodestatuses" {
					return fate{fault: cloudsim.Throttle}
				}
				return fate{}
			})
			s.start()
			s.Apply(subject)
			s.pass(30 * time.Second)
			s.intercept(first(1, "EnterStandby", fate{crash: true}))
			s.Edit(subject, rig.MaxSurge(2))
			s.Until("the second launch", func() bool { return len(s.Cloud.Machines()) == 4 })
			time.Sleep(2 * time.Second)
			// A restart rewrites both journals. The next write is a claim, and the last for that process.
			writes := 0
			s.intercept(func(c call) fate {
				if c.name != "PUT cyclenodestatuses" {
					return fate{}
				}
				writes++
				return fate{crash: writes == 3}
			})
			s.ends(succeeded)
		})
	}
}

func TestMaxSizeIsRestoredAfterAPeersRollback(t *testing.T) {
	timing := cloudsim.Timing{Boot: time.Minute, Transition: time.Second, ReadLag: time.Second}
	for _, removed := range []int{2, 3} {
		perform(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 2, Timing: timing}, func(s *stage) {
			aws := s.Cloud.(*awssim.Cloud)
			aws.SetLimits(s.Group, 0, 2)
			s.start()
			s.Apply(subject, rig.Concurrency(2))
			s.pass(20 * time.Second)
			s.crash()
			// So one of the two rollbacks has no machine to remove.
			s.Cloud.Remove(s.Cloud.Machines()[removed].ID)
			s.Edit(subject, rig.Cancel)
			time.Sleep(5 * time.Second)
			s.finish()
			s.Ends(subject, v1.PhaseCancelled, v1.ReasonCancelled)
			_, maxSize := aws.Limits(s.Group)
			s.Expect(maxSize == 2, "MaxSize is %d, and was 2", maxSize)
		})
	}
}

func TestASurplusThatJoinsWhileItsDeletionIsInDoubtIsDrained(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 1}, func(s *stage) {
		s.intercept(first(1, "instanceGroupManagers.deleteInstances", fate{fault: cloudsim.LoseReply, crash: true, delay: 15 * time.Second}))
		s.start()
		s.Apply(subject)
		s.pass(8 * time.Second)
		s.Edit(subject, rig.Cancel)
		s.pass(10 * time.Second)
		s.Expect(len(s.Nodes()) == 2, "the replacement has not joined")
		s.Deploy(sandbox.Workload{Name: "late", Replicas: 2})
		s.ends(cancelled)
	})
}
