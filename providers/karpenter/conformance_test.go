package karpenter_test

import (
	"testing"

	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/providertest"
)

// make interop runs the same against the real Karpenter.
func TestConformance(t *testing.T) {
	for _, kind := range []kubecloud.Kind{kubecloud.NodePool, kubecloud.StaticNodePool} {
		t.Run(string(kind), func(t *testing.T) {
			providertest.Run(t, providertest.Backend{
				Zones: 3, AnyProviderID: true, NoReplace: kind == kubecloud.NodePool, NoSurge: kind == kubecloud.StaticNodePool,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					cloud, provider, err := kubecloud.StandIn(kind, timing)
					return provider, cloud, err
				},
			})
		})
	}
}
