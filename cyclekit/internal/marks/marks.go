// Package marks sets and lifts the controller's marks on a Node object, and
// leaves everyone else's alone.
package marks

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/hostname"
)

// Shared is a mark that others set too. Its name is stored on the Node, in the
// same write as the mark, if it was the controller that set it.
type Shared string

// The shared marks. Any other is an annotation like Shield, which a provider has named.
const (
	Cordon  Shared = "unschedulable"
	Exclude Shared = corev1.LabelNodeExcludeBalancers
	Shield  Shared = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	// NoHostname is the lack of the label kubernetes.io/hostname. See package hostname.
	NoHostname Shared = "no-hostname"
)

// Label returns the key under which a request of this purpose chooses nodes. With
// one each, a node that a repair gives up is still the rollout's.
func Label(purpose v1.Purpose) string {
	if purpose == v1.PurposeRepair {
		return v1.LabelRepair
	}
	return v1.LabelRequest
}

func choose(node *corev1.Node, label string, request types.UID) {
	metav1.SetMetaDataLabel(&node.ObjectMeta, label, string(request))
	if !slices.ContainsFunc(node.Spec.Taints, chosenTaint) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: v1.TaintChosen, Effect: corev1.TaintEffectPreferNoSchedule})
	}
}

func release(node *corev1.Node, request types.UID) {
	for _, label := range [...]string{v1.LabelRequest, v1.LabelRepair} {
		if node.Labels[label] == string(request) {
			delete(node.Labels, label)
		}
	}
}

// Choosers returns the requests that have chosen node.
func Choosers(node *corev1.Node) []types.UID {
	var uids []types.UID
	for _, label := range [...]string{v1.LabelRequest, v1.LabelRepair} {
		if uid := node.Labels[label]; uid != "" {
			uids = append(uids, types.UID(uid))
		}
	}
	return uids
}

func chosenTaint(t corev1.Taint) bool { return t.Key == v1.TaintChosen }

// add sets those of the marks that node lacks.
func add(node *corev1.Node, marks []Shared) {
	added := Added(node)
	for _, m := range marks {
		if m.on(node) {
			continue
		}
		m.set(node, true)
		if !slices.Contains(added, m) {
			added = append(added, m)
		}
	}
	record(node, added)
}

// lift removes those of the marks that add set.
func lift(node *corev1.Node, marks []Shared) {
	record(node, slices.DeleteFunc(Added(node), func(m Shared) bool {
		if !slices.Contains(marks, m) {
			return false
		}
		m.set(node, false)
		return true
	}))
}

// Any reports whether node has a mark of the controller's.
func Any(node *corev1.Node) bool {
	return len(Choosers(node)) > 0 || len(Added(node)) > 0 || slices.ContainsFunc(node.Spec.Taints, chosenTaint)
}

// Same reports whether two trimmed Nodes agree in labels, annotations, taints and cordon.
func Same(a, b *corev1.Node) bool {
	return a.Spec.Unschedulable == b.Spec.Unschedulable && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) })
}

// Added returns the shared marks that the controller set on node.
func Added(node *corev1.Node) []Shared {
	var added []Shared
	for name := range strings.FieldsFuncSeq(node.Annotations[v1.AnnotationAdded], func(r rune) bool { return r == ',' }) {
		added = append(added, Shared(name))
	}
	return added
}

func record(node *corev1.Node, added []Shared) {
	if len(added) == 0 {
		delete(node.Annotations, v1.AnnotationAdded)
		return
	}
	names := make([]string, len(added))
	for i, m := range added {
		names[i] = string(m)
	}
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1.AnnotationAdded, strings.Join(names, ","))
}

// on counts a key as set whatever its value, so that nobody's value is overwritten.
func (m Shared) on(node *corev1.Node) bool {
	switch m {
	case Cordon:
		return node.Spec.Unschedulable
	case NoHostname:
		return !metav1.HasLabel(node.ObjectMeta, corev1.LabelHostname)
	default:
	}
	return metav1.HasLabel(node.ObjectMeta, string(m)) || metav1.HasAnnotation(node.ObjectMeta, string(m))
}

func (m Shared) set(node *corev1.Node, on bool) {
	switch {
	case m == Cordon:
		node.Spec.Unschedulable = on
	case m == NoHostname && on:
		hostname.Hide(node)
	case m == NoHostname:
		hostname.Restore(node)
	case m == Exclude && on:
		metav1.SetMetaDataLabel(&node.ObjectMeta, string(m), "true")
	case m == Exclude:
		delete(node.Labels, string(m))
	case on:
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, string(m), "true")
	default:
		delete(node.Annotations, string(m))
	}
}
