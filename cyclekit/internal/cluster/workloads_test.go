package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

func TestHowAPodIsCounted(t *testing.T) {
	ready := corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	deleted := metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}
	type counts struct{ pods, ready, stopping int32 }
	for name, c := range map[string]struct {
		pod  corev1.Pod
		want counts
	}{
		"Pending":     {corev1.Pod{}, counts{pods: 1}},
		"Ready":       {corev1.Pod{Status: ready}, counts{pods: 1, ready: 1}},
		"Terminating": {corev1.Pod{ObjectMeta: deleted, Status: ready}, counts{stopping: 1}},
		"Succeeded":   {corev1.Pod{ObjectMeta: deleted, Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}, counts{}},
	} {
		var w fact.ReadWorkload
		count(&w, &c.pod)
		if got := (counts{w.Pods, w.Ready, w.Stopping}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
