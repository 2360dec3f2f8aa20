package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/cyclekit/kit/predicates"
)

const byProviderID = "providerID"

func (c *Cluster) indexNodes(ctx context.Context) error {
	informer, err := c.Cache.GetInformer(ctx, &corev1.Node{})
	if err != nil {
		return fmt.Errorf("caching Nodes: %w", err)
	}
	// The indexer hands out the cached objects themselves, where a List would copy thousands.
	shared, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return fmt.Errorf("caching Nodes: %T has no indexer", informer)
	}
	c.nodes = shared.GetIndexer()
	return shared.AddIndexers(toolscache.Indexers{byProviderID: func(obj any) ([]string, error) {
		if id := c.ProviderID(obj.(*corev1.Node)); id != "" {
			return []string{id}, nil
		}
		return nil, nil
	}})
}

// ProviderID returns node's in canonical form, or "" if it names no machine of
// this cloud.
func (c *Cluster) ProviderID(node *corev1.Node) string {
	id, err := c.canonical(node.Spec.ProviderID)
	if err != nil {
		return ""
	}
	return id
}

// Node returns a cached Node, or nil. Cached Nodes must not be changed.
func (c *Cluster) Node(name string) *corev1.Node {
	obj, _, _ := c.nodes.GetByKey(name) // an in-memory store has no errors
	node, _ := obj.(*corev1.Node)
	return node
}

// NodeOf returns the cached Node with a canonical providerID, or nil.
func (c *Cluster) NodeOf(providerID string) *corev1.Node {
	found, _ := c.nodes.ByIndex(byProviderID, providerID) // the index exists
	var newest *corev1.Node
	for _, obj := range found {
		if node := obj.(*corev1.Node); newest == nil || newest.CreationTimestamp.Before(&node.CreationTimestamp) {
			newest = node
		}
	}
	return newest
}

// Nodes yields every cached Node.
func (c *Cluster) Nodes(yield func(*corev1.Node) bool) {
	for _, obj := range c.nodes.List() {
		if !yield(obj.(*corev1.Node)) {
			return
		}
	}
}

// LiveNode reads a Node from the API server. It returns nil if there is none.
func (c *Cluster) LiveNode(ctx context.Context, name string) (*corev1.Node, error) {
	node := &corev1.Node{}
	err := c.Live.Get(ctx, client.ObjectKey{Name: name}, node)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading node %q: %w", name, err)
	}
	trimNode(node)
	return node, nil
}

// LiveNodes lists Nodes from the API server, trimmed like cached ones.
func (c *Cluster) LiveNodes(ctx context.Context, opts ...client.ListOption) ([]*corev1.Node, error) {
	var nodes []*corev1.Node
	err := Each(ctx, c.Live, func(page *corev1.NodeList) error {
		for _, node := range page.Items {
			trimNode(&node)
			if cached := c.Node(node.Name); cached != nil && cached.ResourceVersion == node.ResourceVersion {
				nodes = append(nodes, cached) // spares a second copy of the fleet
			} else {
				nodes = append(nodes, new(node))
			}
		}
		return nil
	}, opts...)
	return nodes, err
}

// EditNode changes the marks of a Node that was just read live, and writes them
// if nobody else has changed it meanwhile. Otherwise it reads the Node again and
// starts over. A Node that is nil, has gone or has been recreated is no error.
func (c *Cluster) EditNode(ctx context.Context, node *corev1.Node, edit func(*corev1.Node)) error {
	if node == nil {
		return nil
	}
	name, uid := node.Name, node.UID
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if node == nil {
			if node, err = c.LiveNode(ctx, name); err != nil || node == nil || node.UID != uid {
				return err
			}
		}
		before, after := node, node.DeepCopy()
		node = nil
		if edit(after); SameMarks(before, after) {
			return nil
		}
		return c.Live.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking node %q: %w", name, err)
	}
	return nil
}

// SameMarks reports whether two trimmed Nodes agree in labels, annotations, taints
// and cordon.
func SameMarks(a, b *corev1.Node) bool {
	return a.Spec.Unschedulable == b.Spec.Unschedulable && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) })
}

// Zone returns node's zone, or "".
func Zone(node *corev1.Node) string {
	if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
		return zone
	}
	return node.Labels[corev1.LabelFailureDomainBetaZone]
}

// NodeChanged accepts the updates of a Node that the engine acts on. Heartbeats
// are not among them.
func NodeChanged() predicate.Predicate {
	return predicate.Or(predicates.NodeConditionsChanged(predicates.OnlyTypes(corev1.NodeReady)), predicate.Funcs{UpdateFunc: func(u event.UpdateEvent) bool {
		a, b := u.ObjectOld.(*corev1.Node), u.ObjectNew.(*corev1.Node)
		return !SameMarks(a, b) || a.UID != b.UID || a.Spec.ProviderID != b.Spec.ProviderID ||
			a.Status.NodeInfo.BootID != b.Status.NodeInfo.BootID
	}})
}
