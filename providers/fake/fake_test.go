package fake_test

import (
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/providertest"
)

func TestConformance(t *testing.T) {
	providertest.Run(t, providertest.Backend{
		Zones: 3,
		New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
			cloud := fake.New(timing)
			return cloud, cloud, nil
		},
	})
}
