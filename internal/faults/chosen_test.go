package faults

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

// A request answers for the machines that it chose, whatever becomes of their Nodes.

func TestAChosenMachineIsNotForgottenInARestart(t *testing.T) {
	strip := func(s *stage, node *corev1.Node) {
		s.Change(node, func() { delete(node.Labels, v1.LabelRequest) })
	}
	for name, c := range map[string]struct {
		disguise  func(*stage, *corev1.Node)
		whileDown bool
	}{
		"StrippedBefore":          {strip, false},
		"StrippedMeanwhile":       {strip, true},
		"RegisteredAnewBefore":    {(*stage).registerAnew, false},
		"RegisteredAnewMeanwhile": {(*stage).registerAnew, true},
	} {
		t.Run(name, func(t *testing.T) {
			perform(t, rig.Config{}, func(s *stage) {
				s.start()
				s.Apply(subject)
				started := s.AwaitStep(subject, v1.StepSurging).Name
				if c.whileDown {
					s.crash()
				}
				for _, m := range s.Originals() {
					if m.NodeName != started {
						c.disguise(s, s.Node(m.NodeName))
					}
				}
				time.Sleep(2 * time.Second)
				s.downtime(time.Minute)

				// To replace them after all is as good as to say that they were not.
				s.finish()
				want := succeeded
				if left := len(s.Originals()); left > 0 {
					want = ending{v1.PhaseFailed, v1.ReasonNodesNotReplaced, left}
				}
				s.ends(want)
			})
		})
	}
}

func TestANodeInFlightMayRegisterAnewDuringDowntime(t *testing.T) {
	for _, step := range []v1.Step{v1.StepSurging, v1.StepConfirming} {
		t.Run(string(step), func(t *testing.T) {
			perform(t, rig.Config{Nodes: 1}, func(s *stage) {
				s.start()
				s.Apply(subject, lingering)
				old := s.AwaitStep(subject, step).Name
				s.crash()
				s.registerAnew(s.Node(old))
				s.downtime(time.Minute)
				s.ends(succeeded)
			})
		})
	}
}

// A virtual kubelet's Node is in no cloud group, but a broad selector matches it.
func TestANodeOutsideTheCloudIsIgnored(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		linux := map[string]string{corev1.LabelOSStable: "linux"}
		s.Must(s.Client.Create(s.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "virtual", Labels: linux}}))
		s.start()
		s.Apply(subject, func(spec *v1.CycleNodeRequestSpec) { spec.Selector = &metav1.LabelSelector{MatchLabels: linux} })
		s.ends(succeeded)
		s.Expect(!s.Node("virtual").Spec.Unschedulable, "the Node outside the cloud was cordoned")
	})
}
