package standin

import (
	"context"
	"reflect"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// evictionTimeout is how long an eviction that the API server has charged to a
// budget may take to show in its pod.
const evictionTimeout = 2 * time.Minute

func (c *StandIn) syncBudget(ctx context.Context, key types.NamespacedName) error {
	var next *policyv1.PodDisruptionBudget
	c.store.Read(func(v store.View) {
		if budget, ok := v.Get(store.Budget, key).(*policyv1.PodDisruptionBudget); ok {
			if status := budgetStatus(v, budget); !reflect.DeepEqual(status, budget.Status) {
				next = budget.DeepCopy()
				next.Status = status
			}
		}
	})
	if next == nil {
		return nil
	}
	return c.writer.UpdateStatus(ctx, store.Budget, next)
}

func budgetStatus(v store.View, budget *policyv1.PodDisruptionBudget) policyv1.PodDisruptionBudgetStatus {
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: budget.Generation}
	selector := store.Selector(budget)
	var pods int32
	scales := map[types.UID]int32{}
	for key, obj := range v.Narrow(store.Pod, selector) {
		pod := obj.(*corev1.Pod)
		if key.Namespace != budget.Namespace || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		pods++
		if owner, replicas := scaleOf(v, pod); owner != "" {
			scales[owner] = replicas
		}
		if at, ok := budget.Status.DisruptedPods[pod.Name]; ok && pod.DeletionTimestamp == nil && time.Since(at.Time) < evictionTimeout {
			if status.DisruptedPods == nil {
				status.DisruptedPods = map[string]metav1.Time{}
			}
			status.DisruptedPods[pod.Name] = at
		} else if store.PodReady(pod) {
			status.CurrentHealthy++
		}
	}
	for _, replicas := range scales {
		status.ExpectedPods += replicas
	}
	switch spec := budget.Spec; {
	case spec.MaxUnavailable != nil:
		status.DesiredHealthy = max(0, status.ExpectedPods-scaled(spec.MaxUnavailable, status.ExpectedPods, true))
	case spec.MinAvailable != nil:
		if spec.MinAvailable.Type == intstr.Int {
			status.ExpectedPods = pods
		}
		status.DesiredHealthy = scaled(spec.MinAvailable, status.ExpectedPods, true)
	default:
		status.ExpectedPods = 0
	}
	if status.ExpectedPods > 0 {
		status.DisruptionsAllowed = max(0, status.CurrentHealthy-status.DesiredHealthy)
	}
	return status
}

// scaleOf returns the topmost owner of obj that has replicas, if there is one.
func scaleOf(v store.View, obj client.Object) (types.UID, int32) {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return "", 0
	}
	switch owner := v.Get(store.Kind(ref.Kind), types.NamespacedName{Namespace: obj.GetNamespace(), Name: ref.Name}).(type) {
	case *appsv1.Deployment:
		return owner.UID, *owner.Spec.Replicas
	case *appsv1.StatefulSet:
		return owner.UID, *owner.Spec.Replicas
	case *appsv1.ReplicaSet:
		if uid, replicas := scaleOf(v, owner); uid != "" {
			return uid, replicas
		}
		return owner.UID, *owner.Spec.Replicas
	}
	return "", 0
}
