package awssim_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func Example() {
	sim := awssim.New(cloudsim.Timing{})
	defer sim.Close()
	name := sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3})
	sim.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.Throttle })

	_, err := aws.New(sim.Config()).ReadGroup(context.Background(), name)
	fmt.Println(err)
	// Output: reading Auto Scaling group "workers": DescribeAutoScalingGroups: Throttling: Rate exceeded
}
