package fact

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Nodes is the cache of Nodes, which can also be asked by providerID.
type Nodes struct {
	Cache[*corev1.Node]
	canonical    func(providerID string) (string, error)
	byProviderID map[string][]*corev1.Node
	// deleted are the last Nodes that were, oldest first.
	deleted []deletedNode
}

type deletedNode struct{ providerID, name string }

// maxDeleted is well above how many Nodes go in the minute for which their pods outlive them.
const maxDeleted = 1000

// NewNodes returns an empty cache. Canonical is the provider's, and does no I/O.
func NewNodes(canonical func(providerID string) (string, error)) *Nodes {
	return &Nodes{canonical: canonical, byProviderID: map[string][]*corev1.Node{}}
}

// ProviderID returns node's in canonical form, or "" if it names no machine of this cloud.
func (n *Nodes) ProviderID(node *corev1.Node) string {
	id, err := n.canonical(node.Spec.ProviderID)
	if err != nil {
		return ""
	}
	return id
}

// Of returns the newest Node with a canonical providerID, or nil.
func (n *Nodes) Of(providerID string) (newest *corev1.Node) {
	for _, node := range n.byProviderID[providerID] {
		if newest == nil || newest.CreationTimestamp.Before(&node.CreationTimestamp) {
			newest = node
		}
	}
	return newest
}

// FormerName returns that of a machine's Node which was deleted lately, or "".
func (n *Nodes) FormerName(providerID string) string {
	for _, d := range slices.Backward(n.deleted) {
		if d.providerID == providerID {
			return d.name
		}
	}
	return ""
}

// Replace puts node, which may be nil, in the place of the one with a name.
func (n *Nodes) Replace(name string, node *corev1.Node) {
	if was := n.Get(name); was != nil {
		id := n.ProviderID(was)
		if n.byProviderID[id] = slices.DeleteFunc(n.byProviderID[id], func(o *corev1.Node) bool { return o == was }); len(n.byProviderID[id]) == 0 {
			delete(n.byProviderID, id)
		}
		if node == nil && id != "" {
			n.deleted = append(n.deleted[max(0, len(n.deleted)+1-maxDeleted):], deletedNode{id, name})
		}
	}
	if node == nil {
		n.Delete(name)
		return
	}
	n.Set(name, node)
	if id := n.ProviderID(node); id != "" {
		n.byProviderID[id] = append(n.byProviderID[id], node)
	}
}

// Condition returns node's condition of a type, or an empty one.
func Condition(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	if node != nil {
		for _, c := range node.Status.Conditions {
			if c.Type == kind {
				return c
			}
		}
	}
	return corev1.NodeCondition{}
}

// Ready reports whether node exists and its kubelet says that it is Ready.
func Ready(node *corev1.Node) bool {
	return Condition(node, corev1.NodeReady).Status == corev1.ConditionTrue
}

// CutOff reports whether node's kubelet has stopped reporting. Its pods may still be
// running and serving, and nothing can tell them to stop.
func CutOff(node *corev1.Node) bool {
	return Condition(node, corev1.NodeReady).Status == corev1.ConditionUnknown
}

// Serving reports whether node is Ready and schedulable.
func Serving(node *corev1.Node) bool {
	return Ready(node) && !node.Spec.Unschedulable && node.DeletionTimestamp == nil
}

// Zone returns node's zone, or "".
func Zone(node *corev1.Node) string {
	if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
		return zone
	}
	return node.Labels[corev1.LabelFailureDomainBetaZone]
}
