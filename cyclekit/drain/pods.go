package drain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
)

// criticalPriority is that of system-cluster-critical, the lower of the two
// built-in classes.
const criticalPriority = 2_000_000_000

// Movable reports whether a drain has to remove pod: whether it is unfinished and
// neither a DaemonSet's nor a mirror of a static pod.
func Movable(pod *corev1.Pod) bool {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror || finished(pod) {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner == nil || owner.Kind != "DaemonSet"
}

// Ready reports whether pod is Ready and not being deleted.
func Ready(pod *corev1.Pod) bool {
	c := readyCondition(pod)
	return c != nil && c.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func readyCondition(pod *corev1.Pod) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == corev1.PodReady {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

func unreadyFor(pod *corev1.Pod) time.Duration {
	if Ready(pod) {
		return 0
	}
	if c := readyCondition(pod); c != nil && !c.LastTransitionTime.IsZero() {
		return time.Since(c.LastTransitionTime.Time)
	}
	return time.Since(pod.CreationTimestamp.Time)
}

func critical(pod *corev1.Pod) bool {
	return pod.Spec.Priority != nil && *pod.Spec.Priority >= criticalPriority ||
		pod.Spec.PriorityClassName == "system-cluster-critical" || pod.Spec.PriorityClassName == "system-node-critical"
}

// startPatience is how long a pod may take to start its first container.
const startPatience = 5 * time.Minute

// neverStarted reports whether pod has long been unable to run any container, as when its
// image cannot be pulled. A younger one may have started since it was read.
func neverStarted(pod *corev1.Pod) bool {
	all := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	ran := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting == nil || c.RestartCount > 0 || c.LastTerminationState.Terminated != nil
	}
	return pod.Status.Phase == corev1.PodPending && len(all) > 0 && !slices.ContainsFunc(all, ran) &&
		time.Since(cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp).Time) >= startPatience
}

// protection returns the annotation that protects pod, or "". One that never started has no
// work to lose.
func protection(pod *corev1.Pod) string {
	for _, key := range [...]string{
		"cyclekit.dev/do-not-disrupt", "cyclops.atlassian.com/do-not-disrupt", "karpenter.sh/do-not-disrupt",
	} {
		if pod.Annotations[key] == "true" && !neverStarted(pod) {
			return key
		}
	}
	return ""
}

// awaited reports whether pod is to be left to finish by itself.
func (s *settings) awaited(pod *corev1.Pod) bool {
	return s.waitProtected && !s.force && protection(pod) != "" && (s.skipWait == nil || !s.skipWait(pod))
}

// present reports whether pod still stands in the drain's way.
func (s *settings) present(pod *corev1.Pod) bool {
	givenUp := s.stuckAfter != nil && pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) >= *s.stuckAfter
	return Movable(pod) && !givenUp
}

func toleratesCordon(pod *corev1.Pod) bool {
	return corev1helpers.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations,
		&corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}, false)
}

// returned reports whether pod has landed on its node in spite of the drain.
func (s *settings) returned(pod *corev1.Pod) bool {
	return !s.since.IsZero() && !pod.CreationTimestamp.Time.Before(s.since.Truncate(time.Second)) && toleratesCordon(pod)
}

// stuck describes a pod that is still there after its grace period, or returns "".
func stuck(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp == nil || time.Now().Before(pod.DeletionTimestamp.Time):
		return ""
	case len(pod.Finalizers) > 0:
		return "pod " + podName(pod) + " is stuck terminating on the finalizer " + strings.Join(pod.Finalizers, ", ")
	case time.Since(pod.DeletionTimestamp.Time) < time.Minute:
		return ""
	}
	return "pod " + podName(pod) + " is stuck terminating, as its kubelet has not reported it stopped"
}

func podName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
