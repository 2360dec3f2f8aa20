package marks

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Edit is a change to a Node's marks. It is a value, so that it can be decided on in
// one place and applied to a later version of the Node in another.
type Edit struct {
	// Label and Request choose the Node for a request, and Release undoes that.
	Label   string
	Request types.UID
	Release []types.UID

	Add, Lift []Shared
	// Disown leaves these marks in place, as if someone else had set them.
	Disown []Shared
	// LiftShared lifts all that Add has set, and LiftAll every request's choice too.
	LiftShared, LiftAll bool
	// RebornAt records when a new machine took the Node over.
	RebornAt string
}

// Apply changes node.
func (e Edit) Apply(node *corev1.Node) {
	if e.Label != "" {
		choose(node, e.Label, e.Request)
	}
	add(node, e.Add)
	record(node, slices.DeleteFunc(Added(node), func(m Shared) bool { return slices.Contains(e.Disown, m) }))
	lift(node, e.Lift)
	if e.LiftShared || e.LiftAll {
		lift(node, Added(node))
	}
	for _, request := range Choosers(node) {
		if e.LiftAll || slices.Contains(e.Release, request) {
			release(node, request)
		}
	}
	// The taint goes with the last label, even one that some other tool has stripped.
	if len(Choosers(node)) == 0 {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, chosenTaint)
	}
	if e.RebornAt != "" {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1.AnnotationRebornAt, e.RebornAt)
	}
}
