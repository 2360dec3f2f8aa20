package aws_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func Example() {
	sim := awssim.New(cloudsim.Timing{}, awssim.WithSettings(awssim.Settings{VendorDefaults: true}))
	defer sim.Close()
	sim.Publish(sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1}), "v2")

	// In production, the configuration comes from config.LoadDefaultConfig.
	provider := aws.New(sim.Config())
	group, err := provider.ReadGroup(context.Background(), "workers")
	if err != nil {
		panic(err)
	}
	for _, member := range group.Members {
		fmt.Println(member.ID, member.Drift)
	}
	// Output: i-00000000000000001 runs version 1 of launch template workers, and the group launches version 2 of workers
}
