// Package karpenter replaces the nodes of Karpenter's NodePools, through the API
// karpenter.sh/v1. It imports nothing of Karpenter's, and works with any of its clouds.
//
// A group is a NodePool, by its name, and a member is a NodeClaim. A pool that follows
// its pods is surged, with a NodeClaim like the old one. A pool with spec.replicas is
// replaced in place.
package karpenter

import (
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

// Provider is a [providers.CloudProvider] for Karpenter.
type Provider struct{ api *kubeapi.Client }

var (
	_ providers.CloudProvider = (*Provider)(nil)
	_ providers.Shielder      = (*Provider)(nil)
	_ providers.Sweeper       = (*Provider)(nil)
)

// New returns a provider for the cluster that Karpenter runs in. It makes no request.
func New(config *rest.Config) (*Provider, error) {
	api, err := kubeapi.New(config)
	if err != nil {
		return nil, fmt.Errorf("configuring the Karpenter provider: %w", err)
	}
	return &Provider{api: api}, nil
}

// CanonicalProviderID implements [providers.CloudProvider]. A NodeClaim spells the ID
// as its Node does.
func (*Provider) CanonicalProviderID(providerID string) (string, error) {
	if providerID == "" {
		return "", providers.Errorf(providers.NotFound, "the provider ID is empty")
	}
	return providerID, nil
}

// Shields implements [providers.Shielder].
func (*Provider) Shields() []string { return []string{doNotDisrupt} }
