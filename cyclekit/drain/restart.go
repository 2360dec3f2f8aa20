package drain

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// restartedAt is the annotation of "kubectl rollout restart", which deployment
// tools know to leave alone.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

// restartable is a one-replica Deployment that can roll without downtime.
type restartable struct{ appsv1.Deployment }

// restartable returns pod's Deployment if a restart can move the pod. Otherwise,
// if the pod is its workload's only replica, it returns why not.
func (d *Drainer) restartable(ctx context.Context, pod *corev1.Pod) (r *restartable, whyNot string, err error) {
	o, err := d.owner(ctx, pod)
	// A restart ends by scaling the old ReplicaSet to zero, before its pod shows as deleted.
	scaledAway := o.replicas == 0 && o.deployment != ""
	if err != nil || o.replicas != 1 && !scaledAway || !Ready(pod) {
		return nil, "", err
	}
	if o.deployment == "" {
		return nil, "it is not a Deployment's", nil
	}
	r = &restartable{}
	if err := d.get(ctx, pod.Namespace, o.deployment, &r.Deployment); err != nil || ptr.Deref(r.Spec.Replicas, 0) != 1 {
		return nil, "", err
	}
	switch rolling := r.Spec.Strategy.RollingUpdate; {
	case scaledAway && !r.begun(pod):
		return nil, "", nil
	case r.Spec.Paused:
		return nil, "its Deployment is paused", nil
	case r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		return nil, "its Deployment has the strategy Recreate", nil
	case rolling != nil && (ofOne(rolling.MaxUnavailable, false, 0) > 0 || ofOne(rolling.MaxSurge, true, 1) == 0):
		return nil, "its Deployment's rolling update removes the old pod first", nil
	}
	switch claim, err := d.exclusiveClaim(ctx, pod); {
	case err != nil:
		return nil, "", err
	case claim != "":
		return nil, "its claim " + claim + " attaches to one node at a time", nil
	}
	return r, "", nil
}

// ofOne resolves a count or percent of one replica.
func ofOne(v *intstr.IntOrString, roundUp bool, fallback int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(v, 1, roundUp)
	if err != nil {
		return fallback
	}
	return n
}

func (r *restartable) begun(pod *corev1.Pod) bool {
	return r.Spec.Template.Annotations[restartedAt] != pod.Annotations[restartedAt]
}

func (r *restartable) begin(ctx context.Context, c client.Client) error {
	restarted := r.DeepCopy()
	metav1.SetMetaDataAnnotation(&restarted.Spec.Template.ObjectMeta, restartedAt, time.Now().UTC().Format(time.RFC3339Nano))
	return c.Patch(ctx, restarted, client.MergeFromWithOptions(&r.Deployment, client.MergeFromWithOptimisticLock{}))
}

func (d *Drainer) downtime(ctx context.Context, pod *corev1.Pod) (*Finding, error) {
	r, whyNot, err := d.restartable(ctx, pod)
	if err != nil || r == nil && whyNot == "" || r != nil && d.restart {
		return nil, err
	}
	finding := &Finding{
		Reason: SingleReplica, Pod: pod, Cause: ownerName(pod),
		Message: fmt.Sprintf("pod %s is its workload's only replica and will be down while it moves", podName(pod)),
		Remedy:  "add a replica, or set singleReplica: Restart",
	}
	if r == nil {
		finding.Message += "; a rolling restart cannot move it, as " + whyNot
		finding.Remedy = "add a replica, or pick a time when it may be down"
	}
	return finding, nil
}
