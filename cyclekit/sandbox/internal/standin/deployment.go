package standin

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// syncDeployment makes one change, which brings it back here.
func (c *StandIn) syncDeployment(ctx context.Context, d *appsv1.Deployment) error {
	sets := store.Find[*appsv1.ReplicaSet](c.store, store.ReplicaSet, store.OwnedBy(d.UID))
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(a.Name, b.Name) })
	revision := hash(&d.Spec.Template)
	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation}
	var current *appsv1.ReplicaSet
	var old []*appsv1.ReplicaSet
	for _, rs := range sets {
		if rs.Status.ObservedGeneration != rs.Generation {
			return nil // its counts are out of date, and about to change
		}
		status.Replicas += rs.Status.Replicas
		status.ReadyReplicas += rs.Status.ReadyReplicas
		if rs.Labels[appsv1.DefaultDeploymentUniqueLabelKey] == revision {
			current, status.UpdatedReplicas = rs, rs.Status.Replicas
		} else if *rs.Spec.Replicas > 0 {
			old = append(old, rs)
		}
	}
	want := *d.Spec.Replicas
	status.AvailableReplicas, status.UnavailableReplicas = status.ReadyReplicas, max(0, want-status.ReadyReplicas)
	if !reflect.DeepEqual(status, d.Status) {
		next := *d
		next.Status = status
		return c.writer.UpdateStatus(ctx, store.Deployment, &next)
	}
	if d.Spec.Paused {
		return nil
	}
	if current == nil {
		return c.writer.Create(ctx, store.ReplicaSet, newReplicaSet(d, revision))
	}
	surge, unavailable := rollingLimits(d)
	have := *current.Spec.Replicas
	if target := min(want, have+max(0, want+surge-status.Replicas)); target != have {
		return c.scale(ctx, current, target)
	}
	// What the old sets must go on providing, beside the new one's Ready pods.
	spare := status.Replicas - have - max(0, want-unavailable-current.Status.ReadyReplicas)
	for _, rs := range old {
		unready := *rs.Spec.Replicas - rs.Status.ReadyReplicas
		if n := min(spare, *rs.Spec.Replicas, unready+max(0, status.ReadyReplicas-want+unavailable)); n > 0 {
			return c.scale(ctx, rs, *rs.Spec.Replicas-n)
		}
	}
	return nil
}

func rollingLimits(d *appsv1.Deployment) (surge, unavailable int32) {
	want := *d.Spec.Replicas
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return 0, want
	}
	limits, quarter := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
	surge = scaled(cmp.Or(limits.MaxSurge, &quarter), want, true)
	unavailable = scaled(cmp.Or(limits.MaxUnavailable, &quarter), want, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, unavailable
}

// scaled resolves a count or a percentage. A malformed one is 0.
func scaled(value *intstr.IntOrString, total int32, roundUp bool) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, int(total), roundUp)
	return int32(n)
}

func newReplicaSet(d *appsv1.Deployment, revision string) *appsv1.ReplicaSet {
	template := d.Spec.Template
	template.Labels = labels.Merge(template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: revision})
	rs := &appsv1.ReplicaSet{
		ObjectMeta: dependentOf(d, store.Deployment, template.Labels),
		Spec:       appsv1.ReplicaSetSpec{Replicas: ptr.To[int32](0), Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}
	rs.Name = d.Name + "-" + revision
	return rs
}

func (c *StandIn) scale(ctx context.Context, rs *appsv1.ReplicaSet, replicas int32) error {
	next := *rs
	next.Spec.Replicas = &replicas
	return c.writer.Update(ctx, store.ReplicaSet, &next)
}
