package gcp_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	compute "cloud.google.com/go/compute/apiv1"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
	"github.com/cyclekit/kit/providers/internal/drive"
	"github.com/cyclekit/kit/providers/internal/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, kind providers.Kind, text string) {
	t.Helper()
	if providers.KindOf(err) != kind || err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v (kind %q), want kind %q and %q", err, providers.KindOf(err), kind, text)
	}
}

// setup is an outdated group, by default of six VMs in three zones.
type setup struct {
	timing   cloudsim.Timing
	settings gcpsim.Settings
	spec     cloudsim.GroupSpec
	opts     []gcp.Option
	// current leaves the VMs up to date.
	current bool
}

type world struct {
	*drive.Driver
	t        *testing.T
	sim      *gcpsim.Cloud
	provider *gcp.Provider
}

func (s setup) run(t *testing.T, test func(*testing.T, world)) {
	synctest.Test(t, func(t *testing.T) {
		s.settings.VendorDefaults, s.settings.NoRedistribution = true, !s.settings.ProactiveRedistribution
		sim := gcpsim.New(s.timing, gcpsim.WithSettings(s.settings))
		defer sim.Close()
		if s.spec.Name == "" {
			s.spec = cloudsim.GroupSpec{Name: "workers", Size: 6, Zones: 3}
		}
		group := sim.AddGroup(s.spec)
		if !s.current {
			sim.Publish(group, "v2")
		}
		provider, err := gcp.New(t.Context(), sim.ClientOptions(), s.opts...)
		must(t, err)
		d, err := drive.New(t.Context(), provider, sim, group)
		must(t, err)
		defer d.Close()
		test(t, world{d, t, sim, provider})
	})
}

// cycle takes the first member through the goals.
func (w world) cycle(goals ...providers.Goal) (*drive.Replacement, error) {
	r := w.Begin(w.Members()[0], goals[0])
	for _, goal := range goals {
		w.Aim(r, goal)
		if err := w.Finish(w.t.Context(), r); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (w world) count(kind cloudsim.CallKind) int {
	return len(slices.DeleteFunc(w.sim.Calls(), func(c cloudsim.Call) bool { return c.Kind != kind }))
}

func TestAReplacementTakesTwoMutationsAndNoPolls(t *testing.T) {
	setup{timing: cloudsim.Timing{Boot: 5 * time.Second, ReadLag: 2 * time.Second}}.run(t, func(t *testing.T, w world) {
		_, err := w.cycle(providers.Surge, providers.Retire)
		must(t, err)
		if w.count(cloudsim.Mutation) != 2 || w.count(cloudsim.OtherRead) != 0 {
			t.Errorf("made the calls %+v", w.sim.Calls())
		}
	})
}

func TestALongBootIsPolledWithOneCallARead(t *testing.T) {
	setup{timing: cloudsim.Timing{Boot: 3 * time.Minute}}.run(t, func(t *testing.T, w world) {
		w.Poll = 10 * time.Second
		_, err := w.cycle(providers.Surge)
		must(t, err)
		if reads := w.count(cloudsim.GroupRead); reads > 27 {
			t.Errorf("20 reads of the group took %d calls", reads)
		}
	})
}

func TestANewVMIsNotJudgedByACachedTemplate(t *testing.T) {
	setup{}.run(t, func(t *testing.T, w world) {
		w.sim.Publish(w.Group.ID, "v3")
		r, err := w.cycle(providers.Surge)
		must(t, err)
		if fresh, old := w.Group.Members[r.New], w.Group.Members[r.Old.ID]; fresh.Drift != "" || !strings.HasSuffix(old.Drift, "workers-v3") {
			t.Errorf("the new VM has the drift %q, and the old one %q", fresh.Drift, old.Drift)
		}
	})
}

func TestEitherVersionOfACanaryIsCurrent(t *testing.T) {
	setup{settings: gcpsim.Settings{Canary: true}}.run(t, func(t *testing.T, w world) {
		if m := w.Group.Members[w.Members()[0]]; m.Drift != "" {
			t.Errorf("got the drift %q", m.Drift)
		}
	})
}

func TestRefusedGroupsCanStillBeReplacedInPlace(t *testing.T) {
	for want, settings := range map[string]gcpsim.Settings{
		"--mode off":                         {Autoscaler: true},
		"set it to OPPORTUNISTIC":            {ProactiveUpdates: true},
		"instanceRedistributionType to NONE": {ProactiveRedistribution: true},
		"statefulPolicy":                     {Stateful: true},
		"canary":                             {Canary: true},
	} {
		setup{settings: settings, current: true}.run(t, func(t *testing.T, w world) {
			r, err := w.cycle(providers.Surge)
			wantError(t, err, providers.Blocked, want)
			w.Aim(r, providers.RollBack)
			must(t, w.Finish(t.Context(), r))
			_, err = w.cycle(providers.Replace)
			if err != nil || w.count(cloudsim.Mutation) != 1 {
				t.Errorf("%s: got %v after %d mutations, want one recreation", want, err, w.count(cloudsim.Mutation))
			}
		})
	}
}

func TestGKEIsOptIn(t *testing.T) {
	// The name also leaves no room for a suffix.
	s := setup{spec: cloudsim.GroupSpec{Name: "gke-" + strings.Repeat("x", 54), Size: 1}}
	s.run(t, func(t *testing.T, w world) {
		_, err := w.cycle(providers.Replace)
		wantError(t, err, providers.Blocked, "GKE")
	})
	s.opts = []gcp.Option{gcp.WithGKE()}
	s.run(t, func(t *testing.T, w world) {
		_, err := w.cycle(providers.Surge, providers.Retire)
		must(t, err)
	})
}

func TestAFailedOperationIsReportedAndSentAfresh(t *testing.T) {
	for _, goals := range [][]providers.Goal{{providers.Surge, providers.Retire}, {providers.Replace}} {
		setup{}.run(t, func(t *testing.T, w world) {
			r := w.Begin(w.Members()[0], goals[0])
			for _, goal := range goals {
				w.sim.Configure(w.Group.ID, func(s *gcpsim.Settings) { s.OperationError = "QUOTA_EXCEEDED" })
				w.Aim(r, goal)
				must(t, w.Until(t.Context(), func() bool { return r.Err != nil }))
				wantError(t, r.Err, providers.NoCapacity, "QUOTA_EXCEEDED")
				w.sim.Configure(w.Group.ID, func(s *gcpsim.Settings) { s.OperationError = "" })
				must(t, w.Finish(t.Context(), r))
			}
			if actual, want := w.sim.Size(w.Group.ID); actual != want {
				t.Errorf("the size is %d, want %d", actual, want)
			}
		})
	}
}

func TestALargeGroupIsReadInPages(t *testing.T) {
	setup{settings: gcpsim.Settings{PageSize: 500}, spec: cloudsim.GroupSpec{Name: "large", Size: 5000, Zones: 3}}.run(t, func(t *testing.T, w world) {
		if len(w.Group.Members) != 5000 || w.Group.Size != 5000 || w.count(cloudsim.GroupRead) != 11 {
			t.Errorf("read %d members and size %d in %d calls", len(w.Group.Members), w.Group.Size, w.count(cloudsim.GroupRead))
		}
	})
}

func TestAHungListHonoursItsContext(t *testing.T) {
	setup{}.run(t, func(t *testing.T, w world) {
		release := make(chan struct{})
		defer close(release)
		w.sim.Intercept(func(cloudsim.Call) cloudsim.Fault { <-release; return cloudsim.NoFault })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := w.provider.ReadGroup(ctx, w.Group.ID); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestGroupNames(t *testing.T) {
	sim := gcpsim.New(cloudsim.Timing{}, gcpsim.WithSettings(gcpsim.Settings{VendorDefaults: true}))
	defer sim.Close()
	id := sim.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
	var clients gcp.Clients
	var err error
	clients.ZonalGroups, err = compute.NewInstanceGroupManagersRESTClient(t.Context(), sim.LoopbackClientOptions()...)
	must(t, err)
	clients.ZoneOperations, err = compute.NewZoneOperationsRESTClient(t.Context(), sim.LoopbackClientOptions()...)
	must(t, err)
	provider := gcp.NewFromClients(clients)

	for _, name := range []string{
		"https://www.googleapis.com/compute/v1/" + id,
		"//compute.googleapis.com/" + id,
		strings.Replace(id, "instanceGroupManagers", "instanceGroups", 1),
		strings.Replace(id, gcpsim.Project, gcpsim.ProjectNumber, 1),
	} {
		if g, err := provider.ReadGroup(t.Context(), name); err != nil || g.ID != id {
			t.Errorf("%s: got %+v, %v", name, g, err)
		}
	}
	for name, want := range map[string]string{
		"workers": "write projects/PROJECT/",
		strings.Replace(id, gcpsim.Project, "other", 1): "'projects/other' was not found",
		strings.Replace(id, gcpsim.Region, "mars", 1):   "Unknown zone",
	} {
		_, err := provider.ReadGroup(t.Context(), name)
		wantError(t, err, providers.NotFound, want)
	}
	_, err = provider.ReadGroup(t.Context(), "projects/p/regions/r/instanceGroupManagers/g")
	wantError(t, err, providers.Blocked, "was not given")
}

func TestTheEndpointDefaultsToTheSDKs(t *testing.T) {
	var host string
	inProcess := wire.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host = r.URL.Host
		http.NotFound(w, r)
	}))
	provider, err := gcp.New(t.Context(), []option.ClientOption{option.WithHTTPClient(inProcess)})
	must(t, err)
	_, err = provider.ReadGroup(t.Context(), "projects/p/zones/z/instanceGroupManagers/g")
	if wantError(t, err, providers.NotFound, ""); host != "compute.googleapis.com" {
		t.Errorf("the request was for %q", host)
	}
}

type tokenFunc func() (*oauth2.Token, error)

func (f tokenFunc) Token() (*oauth2.Token, error) { return f() }

func TestRejectedCredentialsAreNotQuoted(t *testing.T) {
	const secret = "hush-hush"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, `{"error":{"code":401,"message":"bad `+r.Header.Get("Authorization")+`"}}`, http.StatusUnauthorized)
	}))
	defer server.Close()
	for _, source := range []tokenFunc{
		func() (*oauth2.Token, error) { return &oauth2.Token{AccessToken: secret}, nil },
		func() (*oauth2.Token, error) {
			return nil, &oauth2.RetrieveError{Response: &http.Response{StatusCode: http.StatusBadRequest}, Body: []byte(secret)}
		},
	} {
		client := &http.Client{Transport: &oauth2.Transport{Source: source, Base: server.Client().Transport}}
		provider, err := gcp.New(t.Context(), []option.ClientOption{option.WithEndpoint(server.URL), option.WithHTTPClient(client)})
		must(t, err)
		_, err = provider.ReadGroup(t.Context(), "projects/p/zones/z/instanceGroupManagers/g")
		wantError(t, err, providers.Denied, "credentials")
		if strings.Contains(err.Error(), secret) {
			t.Errorf("the error holds a credential: %v", err)
		}
	}
}
