package kubelet

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// podClock is when a kubelet began to start and to stop a pod. The times in the
// pod itself are too coarse. Only the pod's own sync touches it.
type podClock struct{ starting, stopping time.Time }

func (f *Fleet) clock(uid types.UID) *podClock {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.clocks[uid] == nil {
		f.clocks[uid] = &podClock{}
	}
	return f.clocks[uid]
}

// elapsed reports whether d has passed since *since, which the first call sets.
// If not, the pod is visited again when it has.
func (f *Fleet) elapsed(key types.NamespacedName, since *time.Time, d time.Duration) bool {
	if since.IsZero() {
		*since = time.Now()
	}
	left := d - time.Since(*since)
	if left > 0 {
		f.pods.After(key, left)
	}
	return left <= 0
}

func (f *Fleet) syncPod(ctx context.Context, key types.NamespacedName) error {
	pod := store.Get[*corev1.Pod](f.store, store.Pod, key)
	if pod == nil {
		return nil
	}
	// The host is read first: once it has joined, the store shows its Node.
	h, b, known := f.host(pod.Spec.NodeName)
	node := f.node(pod.Spec.NodeName)
	switch {
	case !known:
		return nil
	case node == nil && h.joined.IsZero():
		return nil
	case node == nil:
		// This is the pod garbage collector's job, but the real one takes a minute.
		return f.writer.Delete(ctx, store.Pod, pod, true)
	case !h.alive() || h.ID != node.Status.NodeInfo.BootID:
		if store.PodReady(pod) {
			return f.report(ctx, pod, pod.Status.Phase, false, false)
		}
		return nil
	}
	clock := f.clock(pod.UID)
	if pod.DeletionTimestamp != nil {
		grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
		if grace > 0 && f.elapsed(key, &clock.stopping, min(grace, f.settings.PodStop)) {
			return f.writer.Delete(ctx, store.Pod, pod, true)
		}
		return nil
	}
	if store.PodFinished(pod) || !f.elapsed(key, &clock.starting, f.settings.PodStart) {
		return nil
	}
	if life, err := time.ParseDuration(pod.Annotations[AnnotationFinishAfter]); err == nil && f.elapsed(key, &clock.starting, f.settings.PodStart+life) {
		return f.report(ctx, pod, corev1.PodSucceeded, false, false)
	}
	crashing := b.PodsCrash
	if store.DaemonPod(pod) {
		crashing = b.DaemonPodsCrash
	}
	ready := !crashing && store.NodeReady(node) && pod.Annotations[AnnotationNeverReady] != "true"
	return f.report(ctx, pod, corev1.PodRunning, ready, crashing)
}

func (f *Fleet) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready, crashing bool) error {
	wasCrashing := len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].State.Waiting != nil
	if pod.Status.Phase == phase && store.PodReady(pod) == ready && wasCrashing == crashing {
		return nil
	}
	now := metav1.Now().Rfc3339Copy()
	next := *pod // the spec stays shared
	status := &next.Status
	status.Phase = phase
	if status.StartTime == nil {
		status.StartTime = &now
	}
	want := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if ready {
		want.Status = corev1.ConditionTrue
	}
	status.Conditions = slices.Clone(status.Conditions)
	if c := store.PodCondition(&next, corev1.PodReady); c == nil {
		status.Conditions = append(status.Conditions, want)
	} else if c.Status != want.Status {
		*c = want
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		c := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: ready}
		switch {
		case phase == corev1.PodSucceeded:
			c.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: now}
		case crashing:
			c.State.Waiting, c.RestartCount = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, 1
		default:
			c.State.Running = &corev1.ContainerStateRunning{StartedAt: *status.StartTime}
		}
		status.ContainerStatuses = append(status.ContainerStatuses, c)
	}
	return f.writer.UpdateStatus(ctx, store.Pod, &next)
}
