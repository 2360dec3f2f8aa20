package fake_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func Example() {
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	name := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3, Zones: 3})
	cloud.Publish(name, "v2")

	group, err := cloud.ReadGroup(context.Background(), name)
	if err != nil {
		panic(err)
	}
	fmt.Println(group.Size, group.Zones)
	fmt.Println(group.Members["workers-0001"].Drift)
	// Output:
	// 3 [zone-a zone-b zone-c]
	// runs image v1, and the group launches v2
}
