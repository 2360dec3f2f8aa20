package faults

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Each test here is the short form of a history that once failed.

var (
	succeeded = ending{Phase: v1.PhaseSuccessful}
	lingering = settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "1m" })
)

func cancelled(kept int) ending { return ending{v1.PhaseCancelled, v1.ReasonCancelled, kept} }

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
		s.ends(cancelled(1))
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
		s.ends(cancelled(1))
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
