// Package clusterapi replaces the Machines of Cluster API, through the API
// cluster.x-k8s.io/v1beta2. It imports nothing of Cluster API's, and works with any
// infrastructure provider.
//
// A group is a MachineDeployment with the strategy OnDelete, or a MachineSet that none
// owns. Its name is NAME or NAMESPACE/NAME. A member is a Machine.
package clusterapi

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

// Provider is a [providers.CloudProvider] for one Cluster.
type Provider struct {
	api                *kubeapi.Client
	namespace, cluster string
}

var (
	_ providers.CloudProvider = (*Provider)(nil)
	_ providers.Sweeper       = (*Provider)(nil)
)

// New returns a provider for the Cluster of that namespace and name, which must be the
// one whose nodes the controller sees. It makes no request. The management cluster may
// be that one or another.
func New(management *rest.Config, namespace, cluster string) (*Provider, error) {
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(cluster)) > 0 {
		return nil, fmt.Errorf("%q is not the namespace and name of a Cluster", namespace+"/"+cluster)
	}
	api, err := kubeapi.New(management)
	if err != nil {
		return nil, fmt.Errorf("configuring the Cluster API provider: %w", err)
	}
	return &Provider{api: api, namespace: namespace, cluster: cluster}, nil
}

// CanonicalProviderID implements [providers.CloudProvider]. A Machine spells the ID as
// its Node does.
func (*Provider) CanonicalProviderID(providerID string) (string, error) {
	if providerID == "" {
		return "", providers.Errorf(providers.NotFound, "the provider ID is empty")
	}
	return providerID, nil
}

func (p *Provider) path(r resource) string {
	return "/apis/cluster.x-k8s.io/v1beta2/namespaces/" + p.namespace + "/" + string(r)
}
