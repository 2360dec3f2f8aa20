package clusterapi_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers/clusterapi"
)

// Pass the provider to cyclekit.Setup. It serves one Cluster, and refuses the groups of others.
func ExampleNew() {
	management := &rest.Config{Host: "https://127.0.0.1:6443"}
	provider, err := clusterapi.New(management, "team-a", "prod")
	if err != nil {
		log.Fatal(err)
	}
	_, err = provider.ReadGroup(context.Background(), "team-b/workers")
	fmt.Println(err)
	// Output: group team-b/workers is outside the namespace of Cluster team-a/prod
}
