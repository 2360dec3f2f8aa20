package providerkit_test

import (
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit"
)

// A mutation takes two steps: the first announces it, and the second, which comes once
// that has been stored, sends it.
func ExampleTurn_Mutate() {
	step := providers.Step{Goal: providers.Retire, Group: &providers.Group{}, Old: providers.Member{ID: "web-1"}}
	for range 2 {
		t, err := providerkit.Begin[struct{}]("mycloud", step)
		if err != nil {
			log.Fatal(err)
		}
		result, err := t.Mutate("delete "+t.Old.ID, func() error {
			fmt.Println("sent")
			return nil
		})
		fmt.Println(result.Next, err)
		step.State, step.Intent = result.State, result.Intent
	}
	// Output:
	// Call <nil>
	// sent
	// Wait <nil>
}

func TestTheManualHasTheCompleteProvider(t *testing.T) {
	source, err := os.ReadFile("complete_test.go")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../docs/writing-a-provider.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), strings.Replace(string(source), "package providerkit_test", "package mycloud_test", 1)) {
		t.Error("writing-a-provider.md differs from complete_test.go")
	}
	if n := strings.Count(string(source), "\n"); n >= 200 {
		t.Errorf("the provider and its test take %d lines, want under 200", n)
	}
}
