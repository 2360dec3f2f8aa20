// Package hostname takes a cordoned Node out of pods' spread over hosts, and puts it back.
//
// The scheduler counts a cordoned Node as a host with room. Once it is emptier than the rest
// by maxSkew, a pod that must be spread can go neither there nor anywhere else, and its budget
// may then keep the drain from ever ending. A Node without the label is not counted.
package hostname

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Annotation holds the value of a hidden label.
const Annotation = "cyclekit.dev/hostname"

// Spreads reports whether pod's successor could be kept Pending by a cordoned Node.
func Spreads(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.TopologyKey == corev1.LabelHostname && c.WhenUnsatisfiable == corev1.DoNotSchedule &&
			ptr.Deref(c.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor
	})
}

// Hide moves node's label into the annotation.
func Hide(node *corev1.Node) {
	if name, found := node.Labels[corev1.LabelHostname]; found {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, Annotation, name)
		delete(node.Labels, corev1.LabelHostname)
	}
}

// Restore undoes Hide. A label that a kubelet has set since is kept.
func Restore(node *corev1.Node) {
	if name, found := node.Annotations[Annotation]; found && !metav1.HasLabel(node.ObjectMeta, corev1.LabelHostname) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelHostname, name)
	}
	delete(node.Annotations, Annotation)
}

// Restored returns node, or a copy that has its label back.
func Restored(node *corev1.Node) *corev1.Node {
	if metav1.HasAnnotation(node.ObjectMeta, Annotation) {
		node = node.DeepCopy()
		Restore(node)
	}
	return node
}

// Pins reports whether pod asks for one host by name, so that its successor can run on no other.
func Pins(pod *corev1.Pod) bool {
	if pod.Spec.NodeSelector[corev1.LabelHostname] != "" {
		return true
	}
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	terms := ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms
	return len(terms) == 1 && slices.ContainsFunc(slices.Concat(terms[0].MatchExpressions, terms[0].MatchFields), func(r corev1.NodeSelectorRequirement) bool {
		return (r.Key == corev1.LabelHostname || r.Key == metav1.ObjectNameField) && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1
	})
}
