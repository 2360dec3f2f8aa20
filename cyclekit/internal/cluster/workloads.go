package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

func emptyWorkload(kind string) (client.Object, client.ObjectList) {
	switch kind {
	case "Deployment":
		return &appsv1.Deployment{}, &appsv1.DeploymentList{}
	case "StatefulSet":
		return &appsv1.StatefulSet{}, &appsv1.StatefulSetList{}
	case "ReplicationController":
		return &corev1.ReplicationController{}, &corev1.ReplicationControllerList{}
	default:
		return &appsv1.ReplicaSet{}, &appsv1.ReplicaSetList{}
	}
}

// ReadWorkload answers e.
func (c *Cluster) ReadWorkload(ctx context.Context, e *fact.ReadWorkload) error {
	object, _ := emptyWorkload(e.Workload.Kind)
	err := c.Live.Get(ctx, client.ObjectKey{Namespace: e.Workload.Namespace, Name: e.Workload.Name}, object)
	if e.Version = object.GetResourceVersion(); apierrors.IsNotFound(err) || err == nil && object.GetDeletionTimestamp() != nil {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", e.Workload, err)
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		e.Replicas, e.Pods, e.Ready = ptr.Deref(o.Spec.Replicas, 1), o.Status.Replicas, o.Status.ReadyReplicas
		e.RestartedAt, _ = time.Parse(time.RFC3339, o.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]) // zero if there is none
	case *appsv1.StatefulSet:
		e.Replicas, e.Pods = ptr.Deref(o.Spec.Replicas, 1), o.Status.Replicas
		e.Ready, err = c.readyPods(ctx, o)
	case *corev1.ReplicationController:
		e.Replicas, e.Pods, e.Ready = ptr.Deref(o.Spec.Replicas, 1), o.Status.Replicas, o.Status.ReadyReplicas
	case *appsv1.ReplicaSet:
		e.Replicas, e.Pods, e.Ready = ptr.Deref(o.Spec.Replicas, 1), o.Status.Replicas, o.Status.ReadyReplicas
		if parent := metav1.GetControllerOfNoCopy(o); parent != nil && parent.Kind == "Deployment" {
			e.Deployment = parent.Name
		}
	}
	return err
}

// readyPods counts a StatefulSet's Ready pods. Its status will not do: that counts an
// evicted pod as Ready until some time after it has gone, which is just when a drain ends.
func (c *Cluster) readyPods(ctx context.Context, set *appsv1.StatefulSet) (ready int32, err error) {
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return 0, fmt.Errorf("reading the selector of StatefulSet %s/%s: %w", set.Namespace, set.Name, err)
	}
	err = Each(ctx, c.Live, func(page *corev1.PodList) error {
		for i := range page.Items {
			if pod := &page.Items[i]; metav1.IsControlledBy(pod, set) && drain.Ready(pod) {
				ready++
			}
		}
		return nil
	}, client.InNamespace(set.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return ready, err
}

// WatchWorkload calls changed once a workload has moved on from a version. It is best
// effort: the caller also polls.
func (c *Cluster) WatchWorkload(from fact.Watch, changed func()) (stop func()) {
	return c.Go(func(ctx context.Context) {
		// With no version given, the watch starts with the object as it is now. An old
		// version could be refused as expired.
		_, list := emptyWorkload(from.Workload.Kind)
		w, err := c.Live.Watch(ctx, list, client.InNamespace(from.Workload.Namespace), client.MatchingFields{"metadata.name": from.Workload.Name})
		if err != nil {
			return
		}
		defer w.Stop()
		for e := range w.ResultChan() {
			if now, ok := e.Object.(client.Object); ok && now.GetResourceVersion() != from.Version {
				changed()
				return
			}
		}
	})
}

// ZonalPod describes one of pods that cannot leave its zone, or returns "".
func (c *Cluster) ZonalPod(ctx context.Context, pods []corev1.Pod) (string, error) {
	withClaims := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	})
	risks, err := c.Drainer().Risks(ctx, withClaims)
	if i := slices.IndexFunc(risks, func(r drain.Finding) bool { return r.Reason == drain.ZonalVolume }); i >= 0 {
		return risks[i].Message, nil
	}
	return "", err
}
