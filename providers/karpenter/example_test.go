package karpenter_test

import (
	"fmt"
	"log"

	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers/karpenter"
)

// Pass the provider to cyclekit.Setup. In a program the config is the manager's.
func ExampleNew() {
	provider, err := karpenter.New(&rest.Config{Host: "https://127.0.0.1:6443"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(provider.Shields())
	// Output: [karpenter.sh/do-not-disrupt]
}
