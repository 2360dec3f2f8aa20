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
	for name, kind := range map[string]struct {
		zones    int
		settings gcpsim.Settings
		noSurge  bool
	}{
		"ZonalWithItsAutoscalerOff": {1, gcpsim.Settings{Autoscaler: true, AutoscalerMode: "OFF"}, false},
		"Regional":                  {3, gcpsim.Settings{NoRedistribution: true}, false},
		"RegionalByDefault":         {2, gcpsim.Settings{}, true},
		"Autoscaled":                {1, gcpsim.Settings{Autoscaler: true}, true},
		"GKE":                       {1, gcpsim.Settings{GKECluster: "prod", GKEPool: "workers"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind.settings.VendorDefaults = true
			providertest.Run(t, providertest.Backend{
				Zones: kind.zones, NoSurge: kind.noSurge,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					sim := gcpsim.New(timing, gcpsim.WithSettings(kind.settings))
					provider, err := gcp.New(context.Background(), sim.ClientOptions(), gcp.WithGKE())
					if kind.settings.GKECluster != "" {
						return provider, namedByGKE{sim}, err
					}
					return provider, sim, err
				},
			})
		})
	}
}

type namedByGKE struct{ cloudsim.Cloud }

func (c namedByGKE) AddGroup(spec cloudsim.GroupSpec) string {
	spec.Name = "gke-" + spec.Name
	return c.Cloud.AddGroup(spec)
}
