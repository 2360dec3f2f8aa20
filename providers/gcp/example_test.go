package gcp_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func Example() {
	sim := gcpsim.New(cloudsim.Timing{}, gcpsim.WithSettings(gcpsim.Settings{VendorDefaults: true}))
	defer sim.Close()
	sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 6, Zones: 2})
	ctx := context.Background()

	// In production, nil options select Application Default Credentials.
	provider, err := gcp.New(ctx, sim.ClientOptions())
	if err != nil {
		panic(err)
	}
	group, err := provider.ReadGroup(ctx, "projects/simulated/regions/us-central1/instanceGroupManagers/workers")
	if err != nil {
		panic(err)
	}
	fmt.Println(group.Size, group.Zones)
	// Output: 6 [us-central1-a us-central1-b]
}
