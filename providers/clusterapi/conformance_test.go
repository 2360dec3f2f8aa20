package clusterapi_test

import (
	"testing"

	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/providertest"
)

// make interop runs the same against the real Cluster API.
func TestConformance(t *testing.T) {
	for _, kind := range []kubecloud.Kind{kubecloud.MachineDeployment, kubecloud.MachineSet} {
		t.Run(string(kind), func(t *testing.T) {
			providertest.Run(t, providertest.Backend{
				AnyProviderID: true,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					cloud, provider, err := kubecloud.StandIn(kind, timing)
					return provider, cloud, err
				},
			})
		})
	}
}
