package cluster

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// emptyWorkload returns nil for a kind that is not built in, and no list for one whose pods are watched instead.
func emptyWorkload(kind string) (client.Object, client.ObjectList) {
	switch kind {
	case "Deployment":
		return &appsv1.Deployment{}, &appsv1.DeploymentList{}
	case "ReplicaSet":
		return &appsv1.ReplicaSet{}, &appsv1.ReplicaSetList{}
	case "StatefulSet":
		return &appsv1.StatefulSet{}, &appsv1.StatefulSetList{}
	case "ReplicationController":
		return &corev1.ReplicationController{}, &corev1.ReplicationControllerList{}
	case "Job":
		return &batchv1.Job{}, nil
	}
	return nil, nil
}

// ReadWorkload answers e.
func (c *Cluster) ReadWorkload(ctx context.Context, e *fact.ReadWorkload) (err error) {
	object, _ := emptyWorkload(e.Workload.Kind)
	if object == nil {
		return c.countNamespace(ctx, e)
	}
	err = c.Live.Get(ctx, client.ObjectKey{Namespace: e.Workload.Namespace, Name: e.Workload.Name}, object)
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
		// Its status counts an evicted pod as Ready until some time after it has gone, which is just when a drain ends.
		e.Replicas = ptr.Deref(o.Spec.Replicas, 1)
		_, err = c.countPods(ctx, e, o.Spec.Selector)
	case *batchv1.Job:
		// A pod that has succeeded is as good as a Ready one, or a Job of short pods would never look whole.
		e.Version, err = c.countPods(ctx, e, o.Spec.Selector)
		e.Replicas, e.Ready = wantedOf(o), e.Ready+o.Status.Succeeded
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

// wantedOf returns how many pods of a Job should have succeeded or be running.
func wantedOf(job *batchv1.Job) int32 {
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && c.Type != batchv1.JobSuspended {
			return 0 // it has finished, one way or the other, or is about to
		}
	}
	// Without completions, no pod is made once one has succeeded.
	if ptr.Deref(job.Spec.Suspend, false) || job.Spec.Completions == nil && job.Status.Succeeded > 0 {
		return 0
	}
	running := job.Status.Succeeded + ptr.Deref(job.Spec.Parallelism, 1)
	return min(running, ptr.Deref(job.Spec.Completions, running))
}

// countPods fills in e's counts from the pods themselves, and returns the version of their list.
func (c *Cluster) countPods(ctx context.Context, e *fact.ReadWorkload, selector *metav1.LabelSelector) (string, error) {
	return c.eachPod(ctx, e.Workload.Namespace, selector, func(pod *corev1.Pod) {
		if owner, _ := fact.OwnerOf(pod); owner == e.Workload {
			count(e, pod)
		}
	})
}

// countNamespace answers e for a kind that is not built in. That has no selector, so it takes all pods of the namespace.
func (c *Cluster) countNamespace(ctx context.Context, e *fact.ReadWorkload) (err error) {
	owners := map[fact.Workload]*fact.ReadWorkload{e.Workload: e}
	version, err := c.eachPod(ctx, e.Workload.Namespace, nil, func(pod *corev1.Pod) {
		owner, counts := fact.OwnerOf(pod)
		if builtIn, _ := emptyWorkload(owner.Kind); builtIn != nil || !counts {
			return
		}
		if owners[owner] == nil {
			owners[owner] = &fact.ReadWorkload{Workload: owner}
			e.Neighbours = append(e.Neighbours, owners[owner])
		}
		count(owners[owner], pod)
	})
	for _, w := range owners {
		w.Version, w.Replicas, w.Uncounted = version, w.Pods, true
	}
	return err
}

func count(w *fact.ReadWorkload, pod *corev1.Pod) {
	if pod.Status.Phase == corev1.PodSucceeded {
		return
	}
	if pod.DeletionTimestamp != nil {
		w.Stopping++
		return
	}
	if w.Pods++; drain.Ready(pod) {
		w.Ready++
	}
}

// eachPod visits those of a namespace that a selector, if it is not nil, matches.
func (c *Cluster) eachPod(ctx context.Context, namespace string, selector *metav1.LabelSelector, visit func(*corev1.Pod)) (version string, err error) {
	matcher := labels.Everything()
	if selector != nil {
		if matcher, err = metav1.LabelSelectorAsSelector(selector); err != nil {
			return "", fmt.Errorf("reading a selector in namespace %s: %w", namespace, err)
		}
	}
	err = Each(ctx, c.Live, func(page *corev1.PodList) error {
		version = page.ResourceVersion
		for i := range page.Items {
			visit(&page.Items[i])
		}
		return nil
	}, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: matcher})
	return version, err
}

// WatchWorkload calls changed once a workload has moved on from a version. It is best
// effort: the caller also polls.
func (c *Cluster) WatchWorkload(from fact.Watch, changed func()) (stop func()) {
	return c.Go(func(ctx context.Context) {
		// The object's own version could be refused as expired.
		_, list := emptyWorkload(from.Workload.Kind)
		scope := fromAnyVersion()
		scope.FieldSelector = fields.OneTermEqualSelector("metadata.name", from.Workload.Name)
		if list == nil {
			list, scope = &corev1.PodList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: from.Version}}
		}
		w, err := c.Live.Watch(ctx, list, client.InNamespace(from.Workload.Namespace), scope)
		if err != nil {
			return
		}
		defer w.Stop()
		for e := range w.ResultChan() {
			now, ok := e.Object.(client.Object)
			if pod, isPod := now.(*corev1.Pod); isPod {
				owner, _ := fact.OwnerOf(pod)
				ok = owner == from.Workload
			}
			if !ok {
				continue
			}
			// It may start with an older version, or have none to compare with.
			if order, err := resourceversion.CompareResourceVersion(now.GetResourceVersion(), from.Version); order > 0 || err != nil {
				changed()
				return
			}
		}
	})
}
