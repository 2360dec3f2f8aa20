package apiserver

import (
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func (w write) evict(key types.NamespacedName, options *metav1.DeleteOptions) error {
	if options == nil {
		options = &metav1.DeleteOptions{}
	}
	w.dryRun = w.dryRun || len(options.DryRun) > 0
	obj, err := w.deletable(key, options)
	if err != nil {
		return err
	}
	pod := obj.(*corev1.Pod)
	if pod.DeletionTimestamp == nil {
		if err := w.charge(pod); err != nil {
			return err
		}
		marked := *pod
		marked.Status.Conditions = append(slices.Clip(pod.Status.Conditions), corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: store.EvictionReason, LastTransitionTime: metav1.Now(),
		})
		w.commit(pod, &marked)
	}
	_, err = w.delete(key, &metav1.DeleteOptions{GracePeriodSeconds: options.GracePeriodSeconds})
	return err
}

// charge takes a pod's eviction out of its budget, if it needs one.
func (w write) charge(pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodPending || store.PodFinished(pod) {
		return nil
	}
	var budgets []*policyv1.PodDisruptionBudget
	w.store.Read(func(v store.View) { budgets = v.Budgets(pod) })
	if len(budgets) == 0 {
		return nil
	}
	if len(budgets) > 1 {
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
		}}
	}
	budget, status := budgets[0], budgets[0].Status
	if !store.PodReady(pod) {
		always := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if always || status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0 {
			return nil
		}
	}
	if status.ObservedGeneration < budget.Generation {
		return refusal(fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
	}
	if status.DisruptionsAllowed <= 0 {
		return refusal(fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy))
	}
	charged := budget.DeepCopy()
	charged.Status.DisruptionsAllowed--
	if charged.Status.DisruptedPods == nil {
		charged.Status.DisruptedPods = map[string]metav1.Time{}
	}
	charged.Status.DisruptedPods[pod.Name] = metav1.Now()
	w.resource = w.byKind[store.Budget]
	w.commit(budget, charged)
	return nil
}

func refusal(cause string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
	return err
}
