package aws_test

import (
	"testing"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/providertest"
)

// kind makes groups of one kind.
type kind struct {
	settings awssim.Settings
	zones    int
	// full leaves no room under MaxSize.
	full bool
}

type cloudOf struct {
	*awssim.Cloud
	kind
	lag time.Duration
}

func (c cloudOf) AddGroup(spec cloudsim.GroupSpec) string {
	group := c.Cloud.AddGroup(spec)
	if c.full {
		c.SetLimits(group, 0, spec.Size)
	} else if c.settings.WarmPool {
		c.SetLimits(group, 0, 3*spec.Size)
	}
	time.Sleep(c.lag)
	return group
}

// Publish also renews the warm pool, as the refusal of an outdated one asks.
func (c cloudOf) Publish(group, image string) {
	c.Cloud.Publish(group, image)
	if c.settings.WarmPool {
		c.Configure(group, func(s *awssim.Settings) { s.WarmPool = false })
		c.Configure(group, func(s *awssim.Settings) { s.WarmPool = true })
	}
}

func TestConformance(t *testing.T) {
	const quickly = 3 * time.Second
	for name, k := range map[string]kind{
		"Standby":          {zones: 3},
		"StandbyAtMaxSize": {zones: 3, full: true},
		"LaunchInstances":  {zones: 3, settings: awssim.Settings{LoadBalancer: true, Hooks: true, DeregistrationDelay: quickly}},
		"EKS":              {zones: 1, full: true, settings: awssim.Settings{EKSCluster: "prod", TerminationHook: quickly}},
		"SpotAndWarmPool":  {zones: 2, settings: awssim.Settings{SpotPercent: 50, CapacityRebalance: true, WarmPool: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k.settings.VendorDefaults = true
			providertest.Run(t, providertest.Backend{
				Zones: k.zones,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					sim := awssim.New(timing, awssim.WithSettings(k.settings))
					return aws.New(sim.Config()), cloudOf{sim, k, timing.ReadLag}, nil
				},
			})
		})
	}
}
