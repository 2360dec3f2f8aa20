package standin

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func (c *StandIn) syncReplicaSet(ctx context.Context, rs *appsv1.ReplicaSet) error {
	if changed, err := c.claimPods(ctx, rs); changed || err != nil {
		return err
	}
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

// claimPods lets go of a pod that rs no longer selects, or adopts one that it does and that has no
// controller. That change brings rs back here.
func (c *StandIn) claimPods(ctx context.Context, rs *appsv1.ReplicaSet) (changed bool, err error) {
	selector, err := metav1.LabelSelectorAsSelector(rs.Spec.Selector)
	if err != nil {
		return false, err
	}
	var next *corev1.Pod
	for _, pod := range c.activePods(rs) {
		if !selector.Matches(labels.Set(pod.Labels)) {
			next = pod.DeepCopy()
			next.OwnerReferences = slices.DeleteFunc(next.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == rs.UID })
		}
	}
	c.store.Read(func(v store.View) {
		for key, obj := range v.Narrow(store.Pod, selector) {
			if metav1.GetControllerOfNoCopy(obj) == nil && key.Namespace == rs.Namespace && obj.GetDeletionTimestamp() == nil && selector.Matches(labels.Set(obj.GetLabels())) {
				next = obj.(*corev1.Pod).DeepCopy()
				next.OwnerReferences = append(next.OwnerReferences, dependentOf(rs, store.ReplicaSet, nil).OwnerReferences...)
			}
		}
	})
	if next == nil {
		return false, nil
	}
	return true, c.writer.Update(ctx, store.Pod, next)
}
