package selftest_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/selftest"
)

// With no confirmation, the test only reads.
func ExampleRun() {
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	group := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 2})

	fmt.Print(selftest.Run(context.Background(), cloud, selftest.Options{Group: group}))
	// Output:
	// ok    The group can be read
	// ok    Each machine has a provider ID that a Node can be matched by
	// ok    The strategy TerminateFirst is not refused
	// ok    The strategy Surge is not refused
	// Passed. Nothing was changed.
}
