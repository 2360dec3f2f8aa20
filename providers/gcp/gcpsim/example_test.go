package gcpsim_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func Example() {
	sim := gcpsim.New(cloudsim.Timing{}, gcpsim.WithSettings(gcpsim.Settings{Autoscaler: true}))
	defer sim.Close()
	name := sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3})
	ctx := context.Background()

	provider, err := gcp.New(ctx, sim.ClientOptions())
	if err != nil {
		panic(err)
	}
	group, err := provider.ReadGroup(ctx, name)
	if err != nil {
		panic(err)
	}
	fmt.Println(group.SurgeBlockers[0])
	// Output: the group's autoscaler is in mode ON: set it to OFF (gcloud compute instance-groups managed update-autoscaling workers --zone us-central1-a --project simulated --mode off), or use the strategy TerminateFirst
}
