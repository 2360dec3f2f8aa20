package standin

import (
	"fmt"
	"hash/crc32"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func hash(template *corev1.PodTemplateSpec) string {
	data, _ := template.Marshal() // a template always encodes
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data))
}

// dependentOf returns the metadata of an object that owner controls.
func dependentOf(owner client.Object, kind store.Kind, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Labels: labels,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(string(kind)))},
	}
}

func newPod(owner client.Object, kind store.Kind, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: dependentOf(owner, kind, template.Labels), Spec: template.Spec}
	pod.GenerateName, pod.Annotations, pod.Finalizers = owner.GetName()+"-", template.Annotations, template.Finalizers
	return pod
}

// activePods returns an owner's pods that have neither ended nor been deleted.
func (c *StandIn) activePods(owner client.Object) []*corev1.Pod {
	return slices.DeleteFunc(store.Find[*corev1.Pod](c.store, store.Pod, store.OwnedBy(owner.GetUID())), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || store.PodFinished(pod)
	})
}

func countReady(pods []*corev1.Pod) (ready int32) {
	for _, pod := range pods {
		if store.PodReady(pod) {
			ready++
		}
	}
	return ready
}
