package gcp_test

import (
	"context"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
	"github.com/cyclekit/kit/providers/providertest"
)

func TestConformance(t *testing.T) {
	for name, zones := range map[string]int{"Zonal": 1, "Regional": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			providertest.Run(t, providertest.Backend{
				Zones: zones,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					sim := gcpsim.New(timing)
					provider, err := gcp.New(context.Background(), sim.ClientOptions())
					return provider, sim, err
				},
			})
		})
	}
}
