package standin

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func (c *StandIn) syncReplicaSet(ctx context.Context, rs *appsv1.ReplicaSet) error {
	pods, want := c.activePods(rs), int(*rs.Spec.Replicas)
	for range want - len(pods) {
		if err := c.writer.Create(ctx, store.Pod, newPod(rs, store.ReplicaSet, &rs.Spec.Template)); err != nil {
			return err
		}
	}
	if len(pods) > want {
		// Ready pods and old pods stay.
		slices.SortFunc(pods, func(a, b *corev1.Pod) int {
			return cmp.Or(int(countReady([]*corev1.Pod{b})-countReady([]*corev1.Pod{a})), cmp.Compare(a.Name, b.Name))
		})
		for _, pod := range pods[want:] {
			if err := c.writer.Delete(ctx, store.Pod, pod, false); err != nil {
				return err
			}
		}
		pods = pods[:want]
	}
	next, ready := *rs, countReady(pods)
	next.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: rs.Generation, Replicas: int32(want), FullyLabeledReplicas: int32(want), ReadyReplicas: ready, AvailableReplicas: ready,
	}
	if reflect.DeepEqual(next.Status, rs.Status) {
		return nil
	}
	return c.writer.UpdateStatus(ctx, store.ReplicaSet, &next)
}
