package aws_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/cyclekit/kit/internal/mototest"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
	"github.com/cyclekit/kit/providers/selftest"
)

func TestAgainstMoto(t *testing.T) {
	t.Parallel()
	moto := mototest.Start(t)
	t.Run("self-test", func(t *testing.T) {
		group := moto.AddGroup(cloudsim.GroupSpec{Name: "scratch", Size: 2})
		report := selftest.Run(t.Context(), aws.New(moto.Config()), selftest.Options{Group: group, Confirm: group, Poll: time.Millisecond, Patience: time.Minute})
		// moto carries out repeats that AWS refuses, and has no scaling activities.
		for _, c := range report.Checks {
			differs := strings.HasPrefix(c.Name, "A surge is rolled back, with each") || strings.HasPrefix(c.Name, "Scaling activities")
			if !c.Optional && (c.Err != nil) != differs {
				t.Errorf("%s: got %v in:\n%s", c.Name, c.Err, report)
			}
		}
		if !report.Changed {
			t.Error(report)
		}
	})
	defer t.Run("broken assumptions", func(t *testing.T) { selfTestFindsEachBrokenAssumption(t, moto) })
	t.Run("an instance that is stopped on standby stays there", func(t *testing.T) {
		d, err := drive.New(t.Context(), aws.New(moto.Config()), moto, moto.AddGroup(cloudsim.GroupSpec{Name: "stopped", Size: 1}))
		must(t, err)
		defer d.Close()
		d.Poll, d.Patience = 0, time.Minute
		r := d.Begin(d.Members()[0], providers.Surge)
		must(t, d.Finish(t.Context(), r))
		_, err = ec2.NewFromConfig(moto.Config()).StopInstances(t.Context(), &ec2.StopInstancesInput{InstanceIds: []string{r.Old.ID}})
		must(t, err)
		d.Aim(r, providers.RollBack)
		wantError(t, d.Finish(t.Context(), r), providers.Blocked, "is stopped on standby")
	})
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
