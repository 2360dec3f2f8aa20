package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

// The controller's copy of a Node has none of these.
func TestANodeKeepsOthersAnnotations(t *testing.T) {
	const key = "csi.volume.kubernetes.io/nodeid"
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		node := &r.Nodes()[0]
		r.Change(node, func() { metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, "kept") })
		r.Apply("cycle", func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.LoadBalancerGrace = "10m" })
		r.AwaitStep("cycle", v1.StepConfirming)
		r.Edit("cycle", rig.Cancel)
		r.Ends("cycle", v1.PhaseCancelled, v1.ReasonCancelled)
		left := r.Node(node.Name).Annotations
		r.Expect(len(left) == 1 && left[key] == "kept", "the annotations are %v", left)
	})
}
