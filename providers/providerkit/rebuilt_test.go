package providerkit_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudmodel"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestTheManualsProviderSparesAServerRebuiltSinceTheRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := cloudmodel.New("mycloud", cloudsim.Timing{})
		defer cloud.Close()
		p := provider{cloud}
		group, err := p.ReadGroup(t.Context(), cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1}))
		if err != nil {
			t.Fatal(err)
		}
		cloud.Kill(cloud.Machines()[0].ID)
		time.Sleep(time.Minute)

		step := providers.Step{Goal: providers.Retire, Group: group, Old: group.Members["workers-0001"]}
		for _, want := range []providers.Action{providers.Call, providers.Wait} {
			result, err := p.Step(t.Context(), step)
			if err != nil || result.Next != want {
				t.Fatalf("got %s (%v), want %s", result.Next, err, want)
			}
			step.State, step.Intent = result.State, result.Intent
		}
		time.Sleep(time.Minute)
		if left := cloud.Machines(); len(left) != 1 {
			t.Errorf("the machines are %+v, want the rebuilt one, which was never drained", left)
		}
	})
}
