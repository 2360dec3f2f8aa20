package faults

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/internal/rig"
)

// A Node that is not Ready for a moment, as when its kubelet restarts, is not lost.

func (s *stage) setReady(node string, status corev1.ConditionStatus) {
	s.Helper()
	s.Must(s.Box.SetNodeCondition(s.Ctx, node, corev1.NodeReady, status))
}

func TestABlinkingReplacementOnlyHoldsEvictions(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain()
		s.setReady(h.replacement, corev1.ConditionFalse)
		s.pass(2 * time.Second)
		h.release()
		s.pass(20 * time.Second)
		h.stillHeld("while the replacement was not Ready")
		if !s.runs(h.replacement) {
			s.Fatal("the replacement was terminated for 22 seconds of not being Ready")
		}
		s.setReady(h.replacement, corev1.ConditionTrue)
		s.ends(oneOfTwo)
	})
}

func TestAReplacementThatIsReclaimedMidDrainIsReplaced(t *testing.T) {
	performOnEachCloud(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain()
		s.Cloud.Kill(s.machineOf(h.replacement).ID)
		s.pass(5 * time.Second)
		h.release()
		s.pass(3 * time.Second)
		h.stillHeld("while there was no replacement")
		s.ends(oneOfTwo)
	})
}

func TestABlinkUnderRepairWaivesNoBudget(t *testing.T) {
	for name, spells := range map[string][]time.Duration{
		"Once": {5 * time.Second},
		// Together these are longer than repairDrainTimeout.
		"Repeatedly": {2 * time.Minute, 2 * time.Minute, 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			perform(t, rig.Config{Nodes: 2}, func(s *stage) {
				h := s.holdDrain(asRepair)
				s.pass(10 * time.Minute)
				for _, spell := range spells {
					s.setReady(h.node, corev1.ConditionFalse)
					s.pass(spell)
					h.stillHeld("for " + spell.String() + " of not being Ready")
					s.setReady(h.node, corev1.ConditionTrue)
					s.pass(2 * time.Minute)
				}
				h.stillHeld("after the node was Ready again")
				h.release()
				s.ends(oneOfTwo)
			})
		})
	}
}

func TestRepairDrainTimeoutRunsFromWhenTheNodeGoesDown(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain(asRepair)
		s.pass(10 * time.Minute)
		s.Must(s.Box.StopKubelet(s.Ctx, h.node))
		s.pass(4 * time.Minute)
		s.Expect(s.runs(h.node), "the machine was terminated within 4 minutes of going down, out of 5")
		s.pass(4 * time.Minute)
		s.Expect(!s.runs(h.node), "the machine is still there after 8 minutes of being down")
		h.release()
		s.ends(oneOfTwo)
	})
}
