package fact

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload names an owner of pods. A Kind that is not built in has its API group after a dot.
type Workload struct{ Kind, Namespace, Name string }

func (w Workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// maxKind is the journal's limit.
const maxKind = 63

// OwnerOf returns pod's controller, and whether that is expected to bring the pod back. Only a
// Job is known to do so for a pod that runs to completion.
func OwnerOf(pod *corev1.Pod) (Workload, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return Workload{}, false
	}
	w := Workload{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
	switch owner.APIVersion + " " + owner.Kind {
	case "apps/v1 ReplicaSet", "apps/v1 StatefulSet", "v1 ReplicationController", "batch/v1 Job":
		return w, true
	}
	group, _, _ := strings.Cut(owner.APIVersion, "/")
	w.Kind += "." + group
	w.Kind = w.Kind[:min(len(w.Kind), maxKind)]
	return w, pod.Spec.RestartPolicy != corev1.RestartPolicyNever && pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure
}
