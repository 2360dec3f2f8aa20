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

// full makes groups that have no room under their MaxSize.
type full struct {
	*awssim.Cloud
	lag time.Duration
}

func (f full) AddGroup(spec cloudsim.GroupSpec) string {
	group := f.Cloud.AddGroup(spec)
	f.SetLimits(group, 0, spec.Size)
	time.Sleep(f.lag)
	return group
}

func TestConformance(t *testing.T) {
	for name, tc := range map[string]struct {
		settings awssim.Settings
		full     bool
	}{
		"Standby":          {},
		"StandbyAtMaxSize": {full: true},
		"LaunchInstances":  {settings: awssim.Settings{LoadBalancer: true, Hooks: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			providertest.Run(t, providertest.Backend{
				Zones: 3,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					sim := awssim.New(timing, awssim.WithSettings(tc.settings))
					if tc.full {
						return aws.New(sim.Config()), full{sim, timing.ReadLag}, nil
					}
					return aws.New(sim.Config()), sim, nil
				},
			})
		})
	}
}
