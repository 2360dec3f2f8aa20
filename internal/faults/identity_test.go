package faults

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// A Node that has the old one's name is either the old machine's or its successor's.

// quickRebuild has a rebuilt machine join, as a new Node, before any read shows it.
var quickRebuild = rig.Config{
	Cloud: rig.GCPZonal, Nodes: 1,
	Timing:  cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Second, ReadLag: 18 * time.Second},
	Sandbox: []sandbox.Option{sandbox.WithCloudNodeCleanup()},
}

func TestARepeatedRebuildLeavesTheNewNodeAlone(t *testing.T) {
	perform(t, quickRebuild, func(s *stage) {
		s.intercept(first(1, "instanceGroupManagers.recreateInstances", fate{crash: true}))
		s.start()
		s.Apply(subject, rig.TerminateFirst)
		s.Until("the rebuild", func() bool { return len(s.Originals()) == 0 })
		time.Sleep(6 * time.Second)
		s.ends(succeeded)
	})
}

func TestAMachineThatTheGroupRebuildsIsNotTakenForTheOldOne(t *testing.T) {
	perform(t, quickRebuild, func(s *stage) {
		s.start()
		s.Apply(subject, rig.TerminateFirst, settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "15s" }))
		s.AwaitStep(subject, v1.StepConfirming)
		s.Cloud.Kill(s.Originals()[0].ID)
		s.ends(succeeded)
		s.Expect(s.Calls(cloudsim.Mutation) == 0, "the new machine was rebuilt too")
	})
}

// registerAnew replaces a Node with what its kubelet would register.
func (s *stage) registerAnew(was *corev1.Node) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: was.Name, Labels: map[string]string{}},
		Spec:       corev1.NodeSpec{ProviderID: was.Spec.ProviderID},
		Status:     was.Status,
	}
	for _, key := range []string{corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelOSStable, sandbox.LabelImage} {
		node.Labels[key] = was.Labels[key]
	}
	s.Must(s.Client.Delete(s.Ctx, was))
	s.Must(s.Client.Create(s.Ctx, node))
}

func TestANodeThatRegistersAnewIsStillReplaced(t *testing.T) {
	for _, m := range mechanisms() {
		t.Run(m.String(), func(t *testing.T) {
			perform(t, rig.Config{Cloud: m.On, Nodes: 2}, func(s *stage) {
				s.start()
				s.Apply(subject, m.spec, lingering)
				old := s.AwaitStep(subject, v1.StepConfirming)
				s.registerAnew(s.Node(old.Name))
				s.pass(25 * time.Second)
				s.Edit(subject, rig.MaxSurge(1)) // so that the request counts again
				s.pass(5 * time.Second)
				progress := s.Request(subject).Status.Progress
				s.Expect(progress.Done == 0, "%d nodes count as done while the first is in flight", progress.Done)
				s.crash()
				s.ends(succeeded)
			})
		})
	}
}

func TestANodeThatRegistersAnewJustBeforeItsRebuildIsNotItsOwnReplacement(t *testing.T) {
	perform(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 2}, func(s *stage) {
		s.intercept(first(1, "instanceGroupManagers.recreateInstances", fate{fault: cloudsim.LoseRequest, crash: true}))
		s.start()
		s.Apply(subject, rig.TerminateFirst)
		s.Until("the crash", s.down)
		s.registerAnew(s.Node(s.Journals()[0].Spec.Node.Name))
		s.ends(succeeded)
	})
}
