package cloudmodel_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudmodel"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// A creation whose reply is lost has taken effect all the same.
func Example() {
	cloud := cloudmodel.New("mycloud", cloudsim.Timing{})
	defer cloud.Close()
	group := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 2})
	cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.LoseReply })

	err := cloud.Create(context.Background(), group, "extra", "")
	fmt.Println(providers.KindOf(err), len(cloud.Machines()))
	// Output: OutcomeUnknown 3
}
