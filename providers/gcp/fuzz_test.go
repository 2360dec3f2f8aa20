package gcp_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func fuzzCloud(t testing.TB) (providers.CloudProvider, cloudsim.Cloud, string) {
	sim := gcpsim.New(cloudsim.Timing{}, gcpsim.WithSettings(gcpsim.Settings{VendorDefaults: true}))
	t.Cleanup(sim.Close)
	provider, err := gcp.New(t.Context(), sim.ClientOptions())
	must(t, err)
	return provider, sim, sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
}

func FuzzProviderID(f *testing.F) {
	provider, _, _ := fuzzCloud(f)
	for id, want := range map[string]string{
		"gce://simulated/us-central1-a/web-1":       "gce://simulated/us-central1-a/web-1",
		"gce://example.com:app/us-central1-a/web-1": "gce://example.com:app/us-central1-a/web-1",
		"gce://simulated/web-1":                     "",
		"aws:///us-east-1a/i-0abc":                  "",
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
		"projects/simulated/zones/us-central1-a/instanceGroupManagers/workers", "", "projects/../zones/a/instanceGroupManagers/b?c",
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
		`{"version":2,"provider":"gcp"}`, `{"version":1,"provider":"elsewhere"}`, `null`, `{`,
		`{"version":1,"provider":"gcp","calls":{"create a":{"open":1}},"record":{"name":"a","create":{"id":"x","operation":"../y"}}}`,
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
