package providertest_test

import (
	"fmt"
	"log"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/providertest"
)

// A test passes this backend to [providertest.Run], which makes a new cloud for
// each check, as here.
func ExampleBackend() {
	backend := providertest.Backend{
		Zones: 3,
		New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
			cloud := fake.New(timing)
			return cloud, cloud, nil
		},
	}

	_, cloud, err := backend.New(cloudsim.Timing{})
	if err != nil {
		log.Fatal(err)
	}
	defer cloud.Close()
	cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 4, Zones: backend.Zones})
	fmt.Println(len(cloud.Machines()), "machines")
	// Output: 4 machines
}
