package karpenter

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

// Karpenter copies a NodeClaim's annotations to its Node once, when that registers, and
// from then on reads only the Node's. So the shield is lifted only after that, and from
// the Node first: a NodeClaim that still has it says that there is work left.

// unshield lifts the replacement's shield, and then goes on with next.
func (m move) unshield(ctx context.Context, next func() (providers.Result, error)) (providers.Result, error) {
	claim := m.view.Claims[m.Replacement]
	if !claim.Shielded {
		return next()
	}
	if claim.Node == "" {
		return m.Wait("NodeClaim %s has no Node yet", m.Replacement)
	}
	version, err := m.shieldedNode(ctx, claim.Node)
	if err != nil {
		return m.Fail(err)
	}
	if version != "" {
		return m.Mutate("lift the shield of Node "+claim.Node, func() error { return m.lift(ctx, nodesPath+"/"+claim.Node, version) })
	}
	return m.Mutate("lift the shield of NodeClaim "+m.Replacement, func() error { return m.lift(ctx, claimsPath+"/"+m.Replacement, claim.Version) })
}

// shieldedNode returns the version of a Node that has our shield, or "".
func (p *Provider) shieldedNode(ctx context.Context, name string) (string, error) {
	var node metav1.PartialObjectMetadata
	if err := p.api.Get(ctx, nodesPath+"/"+name, &node); err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	if node.Annotations[shieldedFor] == "" {
		return "", nil
	}
	return node.ResourceVersion, nil
}

func (p *Provider) lift(ctx context.Context, path, version string) error {
	return p.api.Patch(ctx, path, version, map[string]any{doNotDisrupt: nil, shieldedFor: nil}, nil)
}

// Sweep implements [providers.Sweeper]. It hands each replacement that has lost its
// journal over to Karpenter, which consolidates it if it is not needed.
func (p *Provider) Sweep(ctx context.Context, underWay func(old string) bool) error {
	claims, err := kubeapi.List[nodeClaim](ctx, p.api, claimsPath, nil)
	if apierrors.IsNotFound(err) {
		return nil // Karpenter is not installed yet.
	}
	for i := range claims {
		claim := &claims[i]
		if old := claim.Annotations[shieldedFor]; old != "" && claim.DeletionTimestamp == nil && !underWay(old) {
			err = errors.Join(err, p.release(ctx, claim))
		}
	}
	return err
}

func (p *Provider) release(ctx context.Context, claim *nodeClaim) error {
	node := claim.Status.NodeName
	if node == "" {
		return fmt.Errorf("the shield of NodeClaim %s cannot be lifted until it has a Node", claim.Name)
	}
	version, err := p.shieldedNode(ctx, node)
	if version != "" {
		err = p.lift(ctx, nodesPath+"/"+node, version)
	}
	if err != nil {
		return err
	}
	return p.lift(ctx, claimsPath+"/"+claim.Name, claim.ResourceVersion)
}
