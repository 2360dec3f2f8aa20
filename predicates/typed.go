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
			return a.Type == b.Type && a.Status == b.Status &&
				(!s.reason || a.Reason == b.Reason) &&
				(!s.message || a.Message == b.Message)
		},
	}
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
