package aws_test

import (
	"context"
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

// weight is that of each instance in a weighted group, whose sizes the suite wants in machines.
const weight = 2

func (c cloudOf) Size(group string) (actual, undisturbed int) {
	if actual, undisturbed = c.Cloud.Size(group); c.settings.Weights == nil || actual%weight != 0 {
		return actual, undisturbed
	}
	return actual / weight, undisturbed / weight
}

type inMachines struct{ *aws.Provider }

func (p inMachines) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	read, err := p.Provider.ReadGroup(ctx, name)
	if err != nil {
		return nil, err
	}
	group := *read
	group.Size /= weight
	return &group, nil
}

func (p inMachines) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	if step.Group != nil {
		group := *step.Group
		group.Size *= weight
		step.Group = &group
	}
	return p.Provider.Step(ctx, step)
}

func TestConformance(t *testing.T) {
	const quickly = 3 * time.Second
	for name, k := range map[string]kind{
		"Standby":          {zones: 3},
		"StandbyAtMaxSize": {zones: 3, full: true},
		"LaunchInstances":  {zones: 3, settings: awssim.Settings{LoadBalancer: true, Hooks: true, DeregistrationDelay: quickly}},
		"EKS":              {zones: 3, full: true, settings: awssim.Settings{EKSCluster: "prod", TerminationHook: quickly}},
		"Weighted":         {zones: 3, settings: awssim.Settings{Weights: []int{weight}, Suspended: []string{"AZRebalance"}}},
		"SpotAndWarmPool":  {zones: 2, settings: awssim.Settings{SpotPercent: 50, CapacityRebalance: true, WarmPool: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k.settings.VendorDefaults = true
			providertest.Run(t, providertest.Backend{
				Zones: k.zones, NoSurge: k.settings.Weights != nil,
				New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
					sim := awssim.New(timing, awssim.WithSettings(k.settings))
					provider, cloud := aws.New(sim.Config()), cloudOf{sim, k, timing.ReadLag}
					if k.settings.Weights != nil {
						return inMachines{provider}, cloud, nil
					}
					return provider, cloud, nil
				},
			})
		})
	}
}
