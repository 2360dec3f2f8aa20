package main

import (
	"context"
	"fmt"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

// newCloud starts a simulated cloud. AWS and GCP are reached by their real SDKs,
// over HTTP on loopback.
func newCloud(ctx context.Context, name string) (cloudsim.Cloud, providers.CloudProvider, error) {
	timing := cloudsim.Timing{Boot: 3 * time.Second}
	switch name {
	case "fake":
		cloud := fake.New(timing)
		return cloud, cloud, nil
	case "aws":
		cloud := awssim.New(timing)
		return cloud, aws.New(cloud.LoopbackConfig()), nil
	case "gcp":
		cloud := gcpsim.New(timing)
		provider, err := gcp.New(ctx, cloud.LoopbackClientOptions())
		if err != nil {
			cloud.Close()
		}
		return cloud, provider, err
	}
	return nil, nil, fmt.Errorf("there is no provider %q, only fake, aws and gcp", name)
}
