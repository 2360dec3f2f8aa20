package faults

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// oneOfTwo is the ending of a held drain that goes well.
var oneOfTwo = ending{Phase: v1.PhaseSuccessful, Kept: 1}

// heldDrain is a drain that its budget refuses, for as long as a test likes.
type heldDrain struct {
	*stage
	node, replacement string
	// guarded is the pod on the node. Its peer is kept unready, which uses the budget up.
	guarded, peer *corev1.Pod
}

// holdDrain starts the controller and a request for one of two nodes, and returns once
// that node is being drained.
func (s *stage) holdDrain(edits ...rig.Spec) *heldDrain {
	s.Helper()
	s.Deploy(web(2))
	pods := s.Pods()
	h := &heldDrain{stage: s, node: pods[0].Spec.NodeName, guarded: &pods[0], peer: &pods[1]}
	if h.peer.Spec.NodeName == h.node {
		s.Fatal("both pods are on one node")
	}
	s.Change(h.peer, func() { metav1.SetMetaDataAnnotation(&h.peer.ObjectMeta, sandbox.AnnotationNeverReady, "true") })
	s.start()
	s.Apply(subject, append(edits, rig.Named(h.node))...)
	h.replacement = s.AwaitStep(subject, v1.StepDraining).Replacement
	s.pass(5 * time.Second)
	return h
}

// release lets the budget allow the eviction.
func (h *heldDrain) release() {
	h.Change(h.peer, func() { delete(h.peer.Annotations, sandbox.AnnotationNeverReady) })
}

// stillHeld ends the test if the guarded pod or its machine has been touched.
func (h *heldDrain) stillHeld(when string) {
	h.Helper()
	if !h.runs(h.node) {
		h.Fatalf("the machine was terminated %s", when)
	}
	pod := &corev1.Pod{}
	err := h.Client.Get(h.Ctx, client.ObjectKeyFromObject(h.guarded), pod)
	h.Must(client.IgnoreNotFound(err))
	if err != nil || pod.DeletionTimestamp != nil {
		h.Fatalf("the pod was removed %s", when)
	}
}

// machineOf returns the running machine of a node, or one with no ID.
func (s *stage) machineOf(node string) cloudsim.Machine {
	all := s.Cloud.Machines()
	if i := slices.IndexFunc(all, func(m cloudsim.Machine) bool { return m.NodeName == node && m.Phase == cloudsim.Running }); i >= 0 {
		return all[i]
	}
	return cloudsim.Machine{}
}

func (s *stage) runs(node string) bool { return s.machineOf(node).ID != "" }

// downtime leaves the cluster with no controller for d.
func (s *stage) downtime(d time.Duration) {
	s.crash()
	time.Sleep(d)
	s.start()
}

// loseCalls fails every call to the cloud, or else every call to Kubernetes, for d.
func (s *stage) loseCalls(cloud bool, d time.Duration) {
	s.intercept(func(c call) (f fate) {
		if c.cloud == cloud {
			f.fault = cloudsim.LoseRequest
		}
		return f
	})
	s.pass(d)
	s.intercept(nil)
}

func forceAfter(d v1.Duration) rig.Spec {
	return settings(func(c *v1.CycleSettings) { c.ForceAfterTimeout, c.CyclingTimeout = true, d })
}

func asRepair(s *v1.CycleNodeRequestSpec) { s.Purpose = v1.PurposeRepair }

// performOnEachCloud is perform on every cloud.
func performOnEachCloud(t *testing.T, cfg rig.Config, test func(*stage)) {
	t.Helper()
	for _, cloud := range rig.Clouds() {
		cfg.Cloud = cloud
		t.Run(string(cloud), func(t *testing.T) { perform(t, cfg, test) })
	}
}
