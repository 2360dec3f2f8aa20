package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

func (b *budget) String() string { return b.Namespace + "/" + b.Name }

// budgets reads each namespace's disruption budgets once, and keeps only those that
// cover one of pods: a drain of a hundred nodes would otherwise hold a hundred copies of all.
type budgets struct {
	reader      client.Reader
	pods        []corev1.Pod
	byNamespace map[string][]*budget
}

func (d *Drainer) budgets(pods []corev1.Pod) *budgets {
	return &budgets{reader: d.client, pods: pods, byNamespace: map[string][]*budget{}}
}

func (bs *budgets) covering(ctx context.Context, pod *corev1.Pod) ([]*budget, error) {
	if _, read := bs.byNamespace[pod.Namespace]; !read {
		if err := bs.read(ctx, pod.Namespace); err != nil {
			return nil, err
		}
	}
	var matching []*budget
	for _, b := range bs.byNamespace[pod.Namespace] {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			matching = append(matching, b)
		}
	}
	return matching, nil
}

func (bs *budgets) read(ctx context.Context, namespace string) error {
	var list policyv1.PodDisruptionBudgetList
	if err := bs.reader.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the disruption budgets in %q: %w", namespace, err)
	}
	var present []labels.Set
	for i := range bs.pods {
		if bs.pods[i].Namespace == namespace {
			present = append(present, bs.pods[i].Labels)
		}
	}
	var kept []*budget
	for i := range list.Items {
		// Parsing a selector costs far more than trying its plain labels.
		spec := list.Items[i].Spec.Selector
		if spec == nil {
			continue
		}
		plain := labels.ValidatedSetSelector(spec.MatchLabels)
		if !slices.ContainsFunc(present, func(l labels.Set) bool { return plain.Matches(l) }) {
			continue
		}
		// The API server too lets an invalid selector match nothing.
		if selector, err := metav1.LabelSelectorAsSelector(spec); err == nil {
			kept = append(kept, &budget{list.Items[i].DeepCopy(), selector})
		}
	}
	bs.byNamespace[namespace] = kept
	return nil
}

// exempts reports whether pod can be evicted without using up a disruption.
func (b *budget) exempts(pod *corev1.Pod) bool {
	if pod.Status.Phase == corev1.PodPending {
		return true
	}
	if Ready(pod) {
		return false
	}
	policy := b.Spec.UnhealthyPodEvictionPolicy
	return policy != nil && *policy == policyv1.AlwaysAllow ||
		b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}

// take uses up a disruption of this copy of the budget. Only the API server's
// answer counts; this spares it requests that it would refuse.
func (b *budget) take(pod *corev1.Pod) bool {
	if b.exempts(pod) {
		return true
	}
	if b.Status.ObservedGeneration < b.Generation || b.Status.DisruptionsAllowed <= 0 {
		return false
	}
	b.Status.DisruptionsAllowed--
	return true
}

// longRefusal is how long a budget allows nothing before it is asked regardless.
const longRefusal = time.Minute

// stalled reports whether the budget has long allowed nothing. An operator may be waiting to
// see an eviction refused.
func (b *budget) stalled() bool {
	c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition)
	return c != nil && c.Status == metav1.ConditionFalse && time.Since(c.LastTransitionTime.Time) >= longRefusal
}

// uncountable reports whether the budget allows nothing because it goes by the
// replicas of pod's owner, and there is no owner or, as with a Job, no such number.
func (b *budget) uncountable(pod *corev1.Pod) bool {
	if b.Status.ObservedGeneration >= b.Generation && b.Status.ExpectedPods == 0 && metav1.GetControllerOfNoCopy(pod) == nil && !surged(pod) {
		return b.Spec.MinAvailable == nil || b.Spec.MinAvailable.Type == intstr.String
	}
	c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition)
	return c != nil && c.Reason == policyv1.SyncFailedReason && b.Status.DisruptionsAllowed <= 0
}

// neverAllows reports whether the budget would refuse even with every pod healthy.
func (b *budget) neverAllows() bool {
	if b.Spec.MaxUnavailable == nil && b.Spec.MinAvailable == nil {
		return true
	}
	expected := int(b.Status.ExpectedPods)
	if b.Spec.MaxUnavailable != nil {
		n, err := intstr.GetScaledValueFromIntOrPercent(b.Spec.MaxUnavailable, max(expected, 1), true)
		return err == nil && n == 0
	}
	if expected == 0 {
		return false
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(b.Spec.MinAvailable, expected, true)
	return err == nil && n >= expected
}
