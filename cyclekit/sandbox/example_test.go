package sandbox_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func Example() {
	ctx := context.Background()
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3})

	box, err := sandbox.Start(ctx, cloud, sandbox.InMemory())
	if err != nil {
		panic(err)
	}
	if err := box.Deploy(ctx, sandbox.Workload{Name: "web", Replicas: 6, MaxUnavailable: "1"}); err != nil {
		panic(err)
	}

	// Run a manager on box.ControllerConfig() here, and create a request.

	report, err := box.Report(ctx)
	if err != nil {
		panic(err)
	}
	fmt.Println("violations:", len(report.Violations))
	fmt.Println("fewest nodes:", report.LowestSchedulable)
	fmt.Println("fewest pods:", report.LowestReady["default/web"])
	if err := box.Stop(); err != nil {
		panic(err)
	}
	// Output:
	// violations: 0
	// fewest nodes: 3
	// fewest pods: 6
}
