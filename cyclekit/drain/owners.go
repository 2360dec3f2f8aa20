package drain

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// owner is what a drain needs to know of a pod's controller. It is zero for one
// that is gone or of a kind that is not built in.
type owner struct {
	selector   *metav1.LabelSelector
	replicas   int32
	deployment string
}

func (d *Drainer) owner(ctx context.Context, pod *corev1.Pod) (owner, error) {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil {
		return owner{}, nil
	}
	var o owner
	var err error
	switch ref.APIVersion + " " + ref.Kind {
	case "apps/v1 ReplicaSet":
		var rs appsv1.ReplicaSet
		err = d.get(ctx, pod.Namespace, ref.Name, &rs)
		o = owner{selector: rs.Spec.Selector, replicas: ptr.Deref(rs.Spec.Replicas, 0)}
		if parent := metav1.GetControllerOfNoCopy(&rs); parent != nil && parent.Kind == "Deployment" {
			o.deployment = parent.Name
		}
	case "apps/v1 StatefulSet":
		var set appsv1.StatefulSet
		err = d.get(ctx, pod.Namespace, ref.Name, &set)
		o = owner{selector: set.Spec.Selector, replicas: ptr.Deref(set.Spec.Replicas, 0)}
	case "v1 ReplicationController":
		var rc corev1.ReplicationController
		err = d.get(ctx, pod.Namespace, ref.Name, &rc)
		o = owner{selector: &metav1.LabelSelector{MatchLabels: rc.Spec.Selector}, replicas: ptr.Deref(rc.Spec.Replicas, 0)}
	case "batch/v1 Job":
		var job batchv1.Job
		err = d.get(ctx, pod.Namespace, ref.Name, &job)
		o = owner{selector: job.Spec.Selector}
	}
	return o, err
}

// get leaves obj empty if there is no such object.
func (d *Drainer) get(ctx context.Context, namespace, name string, obj client.Object) error {
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if err := client.IgnoreNotFound(d.client.Get(ctx, key, obj)); err != nil {
		return fmt.Errorf("reading %s: %w", key, err)
	}
	return nil
}
