package cloudsim_test

import (
	"fmt"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func Example() {
	var cloud cloudsim.Cloud = fake.New(cloudsim.Timing{})
	defer cloud.Close()
	group := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
	cloud.Publish(group, "v2")

	stop := cloud.Watch(func(m cloudsim.Machine) { fmt.Println(m.ID, m.Image, m.Phase) })
	defer stop()
	cloud.Kill(cloud.Machines()[0].ID)
	// Output:
	// workers-0001 v1 Running
	// workers-0001 v1 Terminating
	// workers-0001 v1 Terminated
	// workers-0002 v2 Booting
	// workers-0002 v2 Running
}
