package providers_test

import (
	"context"
	"fmt"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

// This replaces one machine. A real caller also stores State before each call,
// drains the old machine between the two goals, and pauses between reads.
func Example() {
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	name := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
	ctx := context.Background()

	var step providers.Step
	for _, step.Goal = range []providers.Goal{providers.Surge, providers.Retire} {
		for result := (providers.Result{}); result.Next != providers.Done; {
			var err error
			if result.Next != providers.Call {
				if step.Group, err = cloud.ReadGroup(ctx, name); err != nil {
					panic(err)
				}
			}
			if step.Old.ID == "" {
				step.Old = step.Group.Members["workers-0001"]
			}
			if result, err = cloud.Step(ctx, step); err != nil {
				panic(err)
			}
			step.State, step.Intent = result.State, result.Intent
			fmt.Println(step.Goal, result.Next, "at size", step.Group.Size)
		}
	}
	// Output:
	// Surge Call at size 1
	// Surge Wait at size 1
	// Surge Done at size 2
	// Retire Call at size 2
	// Retire Wait at size 2
	// Retire Done at size 1
}

func ExampleKindOf() {
	err := fmt.Errorf("reading the group: %w", providers.Errorf(providers.Throttled, "rate exceeded"))
	fmt.Println(providers.KindOf(err), providers.KindOf(err).Permanent())
	// Output: Throttled false
}
