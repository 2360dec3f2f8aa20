package drain

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// lastAttempt finds a pod whose eviction would fail its Job. A caller need not be able to read Jobs.
func (d *Drainer) lastAttempt(ctx context.Context, pod *corev1.Pod) (*Finding, error) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.APIVersion != "batch/v1" || owner.Kind != "Job" || protection(pod) != "" || !d.client.Scheme().Recognizes(batchv1.SchemeGroupVersion.WithKind("Job")) {
		return nil, nil
	}
	var job batchv1.Job
	if err := d.get(ctx, pod.Namespace, owner.Name, &job); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	ignoresEvictions := slices.ContainsFunc(ptr.Deref(job.Spec.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules, func(r batchv1.PodFailurePolicyRule) bool {
		return r.Action == batchv1.PodFailurePolicyActionIgnore &&
			slices.ContainsFunc(r.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool { return c.Type == corev1.DisruptionTarget })
	})
	if job.Spec.BackoffLimit == nil || job.Status.Failed < *job.Spec.BackoffLimit || ignoresEvictions {
		return nil, nil
	}
	return &Finding{
		Reason: LastAttempt, Pod: pod, Cause: ownerName(pod),
		Message: "the Job of pod " + podName(pod) + " has no retry left, so an eviction fails it",
		Remedy:  "annotate the pod do-not-disrupt and use method Wait, or have its podFailurePolicy ignore DisruptionTarget",
	}, nil
}
