package aws_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cyclekit/kit/internal/mototest"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

func TestAgainstMoto(t *testing.T) {
	t.Parallel()
	moto := mototest.Start(t)
	for name, goals := range map[string][]providers.Goal{
		"retire":   {providers.Surge, providers.Retire},
		"rollback": {providers.Surge, providers.RollBack},
		"replace":  {providers.Replace},
	} {
		t.Run(name, func(t *testing.T) {
			group := moto.AddGroup(cloudsim.GroupSpec{Name: name, Size: 3, Zones: 2})
			d, err := drive.New(t.Context(), aws.New(moto.Config()), moto, group)
			must(t, err)
			defer d.Close()
			d.Poll, d.Patience = 0, time.Minute
			before := d.Members()

			a, b := d.Begin(before[0], goals[0]), d.Begin(before[1], goals[0])
			must(t, d.Finish(t.Context(), a, b))
			for _, goal := range goals[1:] {
				d.Aim(a, goal)
				d.Aim(b, goal)
				must(t, d.Finish(t.Context(), a, b))
			}

			var serving, survivors int
			for _, m := range moto.Machines() {
				if m.Group != group {
					continue
				}
				serving++
				if m.Parked || d.Group.Members[m.ID].Drift != "" {
					t.Errorf("%+v is parked or drifted: %+v", m, d.Group.Members[m.ID])
				}
				if slices.Contains(before, m.ID) {
					survivors++
				}
			}
			want := 1
			if name == "rollback" {
				want = 3
			}
			if size, _ := moto.Size(group); size != 3 || serving != 3 || survivors != want {
				t.Errorf("size %d with %d machines, %d of them old; want 3, 3 and %d", size, serving, survivors, want)
			}
		})
	}
}
