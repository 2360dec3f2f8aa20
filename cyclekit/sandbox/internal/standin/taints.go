package standin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// syncTaints keeps the taints that follow from a node's state, as the node
// lifecycle controller does. Others who edit taints have to cope with that.
func (c *StandIn) syncTaints(ctx context.Context, node *corev1.Node) error {
	taints := slices.Clone(node.Spec.Taints)
	keep := func(key string, wanted bool) {
		taint := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
		switch i := slices.Index(taints, taint); {
		case wanted && i < 0:
			taints = append(taints, taint)
		case !wanted && i >= 0:
			taints = slices.Delete(taints, i, i+1)
		}
	}
	keep(corev1.TaintNodeUnschedulable, node.Spec.Unschedulable)
	keep(corev1.TaintNodeNotReady, store.Readiness(node) == corev1.ConditionFalse)
	keep(corev1.TaintNodeUnreachable, store.Readiness(node) == corev1.ConditionUnknown)
	if slices.Equal(taints, node.Spec.Taints) {
		return nil
	}
	next := *node
	next.Spec.Taints = taints
	return c.writer.Update(ctx, store.Node, &next)
}
