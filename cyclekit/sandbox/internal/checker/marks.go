package checker

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// mark is a label, an annotation, a taint or the cordon.
type mark string

const cordon mark = "cordon"

// marks returns a node's marks with their values: those that only the controller
// sets, and the rest.
func marks(n *corev1.Node) (own, shared map[mark]string) {
	own, shared = map[mark]string{}, map[mark]string{}
	add := func(sort, key, value string) {
		if strings.HasPrefix(key, "cyclekit.dev/") {
			own[mark(sort+key)] = value
		} else {
			shared[mark(sort+key)] = value
		}
	}
	for key, value := range n.Labels {
		add("label ", key, value)
	}
	for key, value := range n.Annotations {
		if key != v1.AnnotationRebornAt { // a fact about the machine, which is meant to stay
			add("annotation ", key, value)
		}
	}
	// While the controller keeps this label in an annotation, it has not been lost.
	if name, kept := n.Annotations["cyclekit.dev/hostname"]; kept {
		add("label ", corev1.LabelHostname, name)
	}
	for _, taint := range n.Spec.Taints {
		// Kubernetes derives these from the node's state, and would put them back.
		if !strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			add("taint ", taint.Key+":"+string(taint.Effect), taint.Value)
		}
	}
	if n.Spec.Unschedulable {
		shared[cordon] = ""
	}
	return own, shared
}

// trackMarks works out who set what. A write is the controller's if it changes
// one of its own marks. What the controller says it added is not taken on trust.
func (c *Checker) trackMarks(n *node, old *corev1.Node, gap bool) {
	ownBefore, before := marks(old)
	ownAfter, after := marks(n.Node)
	byController := !maps.Equal(ownBefore, ownAfter)
	for m, value := range before {
		now, kept := after[m]
		if byController && !gap && !n.added[m] && (!kept || now != value) {
			c.violate(NoResidue, "node %s lost the %s that somebody else had set", n.Name, m)
		}
		if !kept && n.added[m] {
			delete(n.added, m)
			n.lifted[m] = !byController
		}
	}
	list := n.Annotations[v1.AnnotationAdded]
	if list == "" || old.Name == "" {
		clear(n.lifted)
		return
	}
	for m := range after {
		if _, had := before[m]; !had && (list != old.Annotations[v1.AnnotationAdded] || n.lifted[m]) {
			n.added[m] = true
		}
	}
}
