package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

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
	c.trimNode(node)
	return node, nil
}

// LiveNodes lists Nodes from the API server, trimmed like cached ones. Where cached has the
// same version it returns that, which spares a second copy of the fleet.
func (c *Cluster) LiveNodes(ctx context.Context, cached func(name string) *corev1.Node, opts ...client.ListOption) ([]*corev1.Node, error) {
	var nodes []*corev1.Node
	err := Each(ctx, c.Live, func(page *corev1.NodeList) error {
		for _, node := range page.Items {
			if same := cached(node.Name); same != nil && same.ResourceVersion == node.ResourceVersion {
				nodes = append(nodes, same)
			} else {
				c.trimNode(&node)
				nodes = append(nodes, ptr.To(node))
			}
		}
		return nil
	}, opts...)
	return nodes, err
}

// EditNode changes a Node's marks, and returns the version that it left. If node has changed
// meanwhile, or seems to need no change, it reads the Node and starts over, unless exact is
// set. A Node that has gone or has been recreated is nil, and no error.
func (c *Cluster) EditNode(ctx context.Context, node *corev1.Node, edit marks.Edit, exact bool) (left *corev1.Node, err error) {
	write := func(before *corev1.Node) (changed bool, err error) {
		after := before.DeepCopy()
		if edit.Apply(after); marks.Same(before, after) {
			left = before
			return false, nil
		}
		patch, err := nodePatch(before, after)
		if err != nil {
			return true, err
		}
		if err = c.Live.Patch(ctx, after, patch); err == nil {
			c.trimNode(after)
			left = after
		}
		return true, err
	}
	changed, err := write(node)
	if !exact && (!changed || apierrors.IsConflict(err)) {
		err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
			left = nil
			live, err := c.LiveNode(ctx, node.Name)
			if live != nil && live.UID == node.UID {
				_, err = write(live)
			}
			return err
		})
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("marking node %q: %w", node.Name, err)
	}
	return left, nil
}

// nodePatch changes one version of a Node. A trimmed Node can run out of annotations, and a
// plain diff would then remove the whole map, with all that trimming had hidden. A key on
// both sides prevents that, and is not in the diff.
func nodePatch(before, after *corev1.Node) (client.Patch, error) {
	before, after = before.DeepCopy(), after.DeepCopy()
	metav1.SetMetaDataAnnotation(&before.ObjectMeta, "trimmed", "")
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, "trimmed", "")
	data, err := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}).Data(after)
	return client.RawPatch(types.MergePatchType, data), err
}

// DeleteNode deletes this very version of a Node.
func (c *Cluster) DeleteNode(ctx context.Context, node *corev1.Node) error {
	err := c.Live.Delete(ctx, node.DeepCopy(), client.Preconditions{UID: &node.UID, ResourceVersion: &node.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting node %q: %w", node.Name, err)
	}
	return nil
}
