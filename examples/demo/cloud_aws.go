//go:build aws

package main

import (
	"context"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func init() {
	clouds["aws"] = simulated("aws", func(_ context.Context, timing cloudsim.Timing) (cloudsim.Cloud, providers.CloudProvider, error) {
		cloud := awssim.New(timing, awssim.WithSettings(awssim.Settings{VendorDefaults: true}))
		return cloud, aws.New(cloud.LoopbackConfig()), nil
	})
}
