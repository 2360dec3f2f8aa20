package predicates_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/cyclekit/kit/predicates"
)

// In a controller, give the predicate to builder.WithPredicates on the watch of Nodes.
func Example() {
	p := predicates.NodeConditionsChanged()

	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
	}}}
	updated := node.DeepCopy()
	updated.Status.Conditions[0].LastHeartbeatTime = metav1.Now()
	fmt.Println("heartbeat:", p.Update(event.UpdateEvent{ObjectOld: node, ObjectNew: updated}))

	updated.Status.Conditions[0].Status = corev1.ConditionUnknown
	fmt.Println("kubelet gone:", p.Update(event.UpdateEvent{ObjectOld: node, ObjectNew: updated}))
	// Output:
	// heartbeat: false
	// kubelet gone: true
}

// Wake only when a Pod becomes ready.
func ExampleTransitionTo() {
	p := predicates.PodConditionsChanged(predicates.OnlyTypes(corev1.PodReady), predicates.TransitionTo(corev1.ConditionTrue))

	pod := func(ready corev1.ConditionStatus) *corev1.Pod {
		return &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}}}
	}
	fmt.Println("up:", p.Update(event.UpdateEvent{ObjectOld: pod("False"), ObjectNew: pod("True")}))
	fmt.Println("down:", p.Update(event.UpdateEvent{ObjectOld: pod("True"), ObjectNew: pod("False")}))
	// Output:
	// up: true
	// down: false
}

// Wake for a change to the spec or to a condition, but not to the rest of status.
func ExampleConditionsChanged() {
	p := predicate.Or(
		predicate.GenerationChangedPredicate{},
		predicates.ConditionsChanged(func(b *policyv1.PodDisruptionBudget) []metav1.Condition { return b.Status.Conditions }),
	)

	budget := &policyv1.PodDisruptionBudget{}
	updated := budget.DeepCopy()
	updated.Status.CurrentHealthy = 3
	fmt.Println("a count:", p.Update(event.UpdateEvent{ObjectOld: budget, ObjectNew: updated}))

	updated.Status.Conditions = []metav1.Condition{{Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionTrue}}
	fmt.Println("a condition:", p.Update(event.UpdateEvent{ObjectOld: budget, ObjectNew: updated}))
	// Output:
	// a count: false
	// a condition: true
}
