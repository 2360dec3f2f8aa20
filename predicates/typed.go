package predicates

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// NodeConditionsChanged passes the updates in which a Node's condition appears,
// vanishes or changes status.
func NodeConditionsChanged(opts ...Option) predicate.Predicate {
	return &changed[*corev1.Node, corev1.NodeCondition]{
		settings:   newSettings(opts),
		conditions: func(n *corev1.Node) []corev1.NodeCondition { return n.Status.Conditions },
		describe:   func(c *corev1.NodeCondition) (string, string) { return string(c.Type), string(c.Status) },
		same: func(s *settings, a, b *corev1.NodeCondition) bool {
			return a.Type == b.Type && a.Status == b.Status && sameNodeDetails(s, a, b)
		},
		heartbeat: isNodeHeartbeat,
	}
}

func sameNodeDetails(s *settings, a, b *corev1.NodeCondition) bool {
	return (!s.reason || a.Reason == b.Reason) && (!s.message || a.Message == b.Message)
}

func isNodeHeartbeat(s *settings, before, after *corev1.Node) bool {
	as, bs := before.Status.Conditions, after.Status.Conditions
	if len(as) != len(bs) || before.UID != after.UID {
		return false
	}
	for i := range as {
		a, b := &as[i], &bs[i]
		// Comparing with a constant is inlined, and with a variable is a call.
		sameStatus := a.Status == corev1.ConditionFalse && b.Status == corev1.ConditionFalse || a.Status == b.Status
		if !sameStatus || a.Type != b.Type || !sameNodeDetails(s, a, b) {
			return false
		}
	}
	return true
}

// PodConditionsChanged is [NodeConditionsChanged] for Pods.
func PodConditionsChanged(opts ...Option) predicate.Predicate {
	return &changed[*corev1.Pod, corev1.PodCondition]{
		settings:   newSettings(opts),
		conditions: func(p *corev1.Pod) []corev1.PodCondition { return p.Status.Conditions },
		describe:   func(c *corev1.PodCondition) (string, string) { return string(c.Type), string(c.Status) },
		same: func(s *settings, a, b *corev1.PodCondition) bool {
			return a.Type == b.Type && a.Status == b.Status &&
				(!s.reason || a.Reason == b.Reason) &&
				(!s.message || a.Message == b.Message) &&
				(!s.generation || a.ObservedGeneration == b.ObservedGeneration)
		},
	}
}

// ConditionsChanged is [NodeConditionsChanged] for any type with standard
// conditions. The function returns an object's conditions. It must not be nil,
// and is never given a nil object.
func ConditionsChanged[T client.Object](conditions func(T) []metav1.Condition, opts ...Option) predicate.Predicate {
	return &changed[T, metav1.Condition]{
		settings:   newSettings(opts),
		conditions: conditions,
		describe:   func(c *metav1.Condition) (string, string) { return c.Type, string(c.Status) },
		same: func(s *settings, a, b *metav1.Condition) bool {
			return a.Type == b.Type && a.Status == b.Status &&
				(!s.reason || a.Reason == b.Reason) &&
				(!s.message || a.Message == b.Message) &&
				(!s.generation || a.ObservedGeneration == b.ObservedGeneration)
		},
	}
}
