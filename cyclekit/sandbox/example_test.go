package sandbox_test

import (
	"context"
	"fmt"
	"log"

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
		log.Fatal(err)
	}
	if err := box.Deploy(ctx, sandbox.Workload{Name: "web", Replicas: 6, MaxUnavailable: "1"}); err != nil {
		log.Fatal(err)
	}

	// Run a manager on box.ControllerConfig() here, and create a request.

	report, err := box.Report(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("violations:", len(report.Violations))
	fmt.Println("fewest nodes:", report.LowestSchedulable)
	fmt.Println("fewest pods:", report.LowestReady["default/web"])
	if err := box.Stop(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// violations: 0
	// fewest nodes: 3
	// fewest pods: 6
}
