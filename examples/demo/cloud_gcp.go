//go:build gcp

package main

import (
	"context"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func init() {
	clouds["gcp"] = simulated("gcp", func(ctx context.Context, timing cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider, error) {
		cloud := gcpsim.New(timing, gcpsim.WithSettings(gcpsim.Settings{VendorDefaults: true, NoRedistribution: true}))
		provider, err := gcp.New(ctx, cloud.LoopbackClientOptions())
		if err != nil {
			cloud.Close()
		}
		return cloud, provider, err
	})
}
