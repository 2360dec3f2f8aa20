package rig

import (
	"context"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

// Cloud is a kind of simulated cloud, and so one mechanism of surging.
type Cloud string

// The clouds. All but Fake are reached through the real SDKs.
const (
	Fake        Cloud = "fake"
	AWSStandby  Cloud = "aws-standby"
	AWSLaunch   Cloud = "aws-launch"
	GCPZonal    Cloud = "gcp-zonal"
	GCPRegional Cloud = "gcp-regional"
)

// Clouds returns them all.
func Clouds() []Cloud { return []Cloud{Fake, AWSStandby, AWSLaunch, GCPZonal, GCPRegional} }

func (c Cloud) start(ctx context.Context, t testing.TB, timing cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider) {
	t.Helper()
	switch c {
	case AWSStandby, AWSLaunch:
		sim := awssim.New(timing, awssim.WithSettings(awssim.Settings{LoadBalancer: c == AWSLaunch}))
		return sim, aws.New(sim.Config())
	case GCPZonal, GCPRegional:
		var opts []gcpsim.Option
		if c == GCPRegional {
			opts = append(opts, gcpsim.WithRegionalGroups())
		}
		sim := gcpsim.New(timing, opts...)
		provider, err := gcp.New(ctx, sim.ClientOptions())
		if err != nil {
			t.Fatal(err)
		}
		return sim, provider
	default:
		sim := fake.New(timing)
		return sim, sim
	}
}
