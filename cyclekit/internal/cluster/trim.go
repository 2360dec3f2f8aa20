package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/hostname"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// trim drops what the engine never reads. Trimmed objects may be patched, but
// never updated.
func (c *Cluster) trim(obj any) (any, error) {
	if m, ok := obj.(metav1.Object); ok {
		m.SetManagedFields(nil)
	}
	switch o := obj.(type) {
	case *corev1.Node:
		c.trimNode(o)
	case *appsv1.DaemonSet:
		pod := &o.Spec.Template.Spec
		o.Annotations = nil
		o.Spec.Template = corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations,
		}}
	case *policyv1.PodDisruptionBudget:
		o.Annotations, o.Status.DisruptedPods = nil, nil
	case *corev1.Pod:
		trimPod(o)
	}
	return obj, nil
}

func trimPod(pod *corev1.Pod) {
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	if pod.Spec.Containers, pod.Spec.InitContainers, pod.Spec.Overhead, pod.Spec.Resources = nil, nil, nil, nil; len(requests) > 0 {
		pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	}
	if pod.Status.Phase != corev1.PodPending { // the drain asks whether such a one has ever started
		pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses = nil, nil
	}
}

// nodeAnnotations returns those that the engine reads.
func nodeAnnotations(shields []string) []string {
	return append([]string{v1.AnnotationAdded, v1.AnnotationRebornAt, hostname.Annotation, string(marks.Shield)}, shields...)
}

func (c *Cluster) trimNode(node *corev1.Node) {
	all := node.Annotations
	node.Annotations, node.ManagedFields = nil, nil
	for _, key := range c.nodeAnnotations {
		if value, found := all[key]; found {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
		}
	}
	conditions := make([]corev1.NodeCondition, len(node.Status.Conditions))
	for i, full := range node.Status.Conditions {
		conditions[i] = corev1.NodeCondition{Type: full.Type, Status: full.Status, LastTransitionTime: full.LastTransitionTime}
	}
	node.Status = corev1.NodeStatus{
		Conditions:  conditions,
		Allocatable: node.Status.Allocatable,
		Addresses:   node.Status.Addresses,
		NodeInfo:    corev1.NodeSystemInfo{BootID: node.Status.NodeInfo.BootID, KubeletVersion: node.Status.NodeInfo.KubeletVersion},
	}
}
