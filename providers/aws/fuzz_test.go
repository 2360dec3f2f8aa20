package aws_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func fuzzCloud(t testing.TB) (providers.CloudProvider, cloudsim.Cloud, string) {
	sim := awssim.New(cloudsim.Timing{}, awssim.WithSettings(awssim.Settings{VendorDefaults: true}))
	t.Cleanup(sim.Close)
	return aws.New(sim.Config()), sim, sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
}

func FuzzProviderID(f *testing.F) {
	provider, _, _ := fuzzCloud(f)
	for id, want := range map[string]string{
		"aws:///us-east-1a/i-0abc": "aws:///i-0abc",
		"aws:////i-0abc":           "aws:///i-0abc",
		"aws:///i-0abc":            "aws:///i-0abc",
		"i-0abc":                   "aws:///i-0abc",
		"aws:///us-east-1a/0123/fargate-ip-10-0-0-1": "",
		"aws:///us-east-1a/":                         "",
		"gce://project/zone/i-0abc":                  "",
	} {
		if got, _ := provider.CanonicalProviderID(id); got != want {
			f.Errorf("%q: got %q, want %q", id, got, want)
		}
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		canonical, err := provider.CanonicalProviderID(id)
		if err != nil {
			wantError(t, err, providers.NotFound, "provider ID")
		} else if again, err := provider.CanonicalProviderID(canonical); err != nil || again != canonical {
			t.Errorf("%q became %q, and then %q (%v)", id, canonical, again, err)
		}
	})
}

func FuzzGroupName(f *testing.F) {
	for _, seed := range []string{
		"workers", "", "a&b=c", "eks:prod/workers", "eks:/", "eks:../..", "arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:0:autoScalingGroupName/workers", "arn:aws:autoscaling:us-east-1::",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		provider, _, id := fuzzCloud(t)
		if g, err := provider.ReadGroup(t.Context(), name); err != nil {
			wantError(t, err, providers.NotFound, "")
		} else if g.ID != id {
			t.Errorf("%q has the ID %q, want %q", name, g.ID, id)
		}
	})
}

func FuzzState(f *testing.F) {
	for _, seed := range []string{
		`{"version":2,"provider":"aws"}`, `{"version":1,"provider":"elsewhere"}`, `null`, `{`,
		`{"version":1,"provider":"aws","calls":{"launch an instance with token t":{"open":1}},"record":{"mechanism":"launch","token":{"value":"t"}}}`,
		`{"version":1,"provider":"aws","calls":{"move i-00000000000000001 to standby":{"open":1}},"record":{"mechanism":"standby","parked":true,"raised":{},"lowering":{},"floor":{},"guard":{}}}`,
	} {
		f.Add([]byte(seed))
	}
	provider, sim, name := fuzzCloud(f)
	g, err := provider.ReadGroup(f.Context(), name)
	must(f, err)
	old := slices.Collect(maps.Values(g.Members))[0]
	sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
		if call.Kind == cloudsim.Mutation {
			panic("a step without an Intent called " + call.Name)
		}
		return cloudsim.NoFault
	})
	f.Fuzz(func(t *testing.T, state []byte) {
		var header struct{ Version int }
		unknown := len(state) > 0 && (json.Unmarshal(state, &header) != nil || header.Version != 1)
		for _, goal := range []providers.Goal{providers.Surge, providers.Retire, providers.Replace, providers.RollBack, providers.KeepBoth} {
			_, err := provider.Step(t.Context(), providers.Step{
				Goal: goal, Group: g, Old: old, State: state, Peers: []providers.Peer{{Old: "other", State: state}},
			})
			if unknown && providers.KindOf(err) != providers.Blocked {
				t.Errorf("%s: got %v, want an error of kind Blocked", goal, err)
			}
		}
	})
}
