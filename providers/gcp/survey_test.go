package gcp_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/option"
	"sigs.k8s.io/yaml"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
	"github.com/cyclekit/kit/providers/internal/wire"
	"github.com/cyclekit/kit/providers/selftest"
)

const poolName = "projects/simulated/locations/us-central1/clusters/prod/nodePools/workers"

// pool is one group of a node pool.
func pool() setup {
	return setup{
		timing: cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Second, ReadLag: time.Second}, current: true,
		settings: gcpsim.Settings{GKECluster: "prod", GKEPool: "workers"},
		spec:     cloudsim.GroupSpec{Name: "gke-prod-workers", Size: 3}, opts: []gcp.Option{gcp.WithGKE()},
	}
}

func deny(permissions ...string) func(cloudsim.Call) cloudsim.Fault {
	return func(call cloudsim.Call) cloudsim.Fault {
		if slices.Contains(permissions, call.Permissions[0]) {
			return cloudsim.Deny
		}
		return cloudsim.NoFault
	}
}

func (w world) rounds(n int) {
	w.t.Helper()
	must(w.t, w.Until(w.t.Context(), func() bool { n--; return n <= 0 }))
}

func TestGKEIsWaitedOutAndItsDriftHidden(t *testing.T) {
	for want, start := range map[string]func(world){
		"GKE is upgrading": func(w world) { w.sim.UpgradeNodePool(w.Group.ID, "v2") },
		"GKE is repairing": func(w world) { w.sim.RepairNode(w.sim.Machines()[1].ID) },
	} {
		pool().run(t, func(t *testing.T, w world) {
			start(w)
			w.Poll = 10 * time.Second
			if w.rounds(2); !strings.Contains(w.Group.Busy, want) {
				t.Fatalf("the group is busy with %q", w.Group.Busy)
			}
			w.Begin(w.Members()[0], providers.Surge)
			must(t, w.Until(t.Context(), func() bool {
				drifted := slices.ContainsFunc(w.Members(), func(id string) bool { return w.Group.Members[id].Drift != "" })
				if drifted || w.Group.Busy != "" && w.count(cloudsim.Mutation) > 0 {
					t.Fatalf("%d mutations, with the group %+v", w.count(cloudsim.Mutation), w.Group)
				}
				return w.Group.Busy == ""
			}))
		})
	}
}

func TestPoolsThatAreRefused(t *testing.T) {
	for want, change := range map[string]func(*setup){
		"GKE Autopilot manages": func(s *setup) { s.settings.Autopilot = true },
		"Autopilot manages":     func(s *setup) { s.spec.Name = "gk3-prod" },
		"on demand":             func(s *setup) { s.settings.QueuedProvisioning = true },
	} {
		s := pool()
		change(&s)
		s.run(t, func(t *testing.T, w world) {
			_, err := w.cycle(providers.Replace)
			wantError(t, err, providers.Blocked, want)
		})
	}
}

func TestAPoolStandsForItsGroups(t *testing.T) {
	pool().run(t, func(t *testing.T, w world) {
		second := w.sim.AddGroup(cloudsim.GroupSpec{Name: "gke-prod-workers-b", Size: 1})
		time.Sleep(time.Minute)
		w.rounds(1)
		g, err := w.provider.ReadGroup(t.Context(), "https://container.googleapis.com/v1/"+poolName)
		if err != nil || g.ID != poolName || !slices.Equal(g.Parts, []string{w.Group.ID, second}) {
			t.Errorf("got %+v, %v", g, err)
		}
		_, err = w.provider.ReadGroup(t.Context(), poolName+"-missing")
		wantError(t, err, providers.NotFound, "has no node pool")
	})
}

func TestTheReleasedRoleIsEnoughWithWarnings(t *testing.T) {
	pool().run(t, func(t *testing.T, w world) {
		w.sim.Intercept(deny("compute.instances.get", "container.clusters.get", "container.operations.list"))
		w.sim.Publish(w.Group.ID, "v2")
		w.Poll, w.Patience = 20*time.Second, 2*time.Hour
		if w.rounds(1); !strings.Contains(w.Group.Busy, "container.clusters.get") {
			t.Errorf("the group is busy with %q", w.Group.Busy)
		}
		_, err := w.cycle(providers.Surge, providers.Retire)
		if err != nil || !strings.Contains(strings.Join(w.Group.Warnings, " "), "container.clusters.get") {
			t.Errorf("got %v and the warnings %q", err, w.Group.Warnings)
		}
	})
}

func TestAnAutoscalerThatIsTurnedOnTurnsTheSurgeBack(t *testing.T) {
	setup{settings: gcpsim.Settings{Autoscaler: true, AutoscalerMode: "OFF"}}.run(t, func(t *testing.T, w world) {
		r, err := w.cycle(providers.Surge)
		must(t, err)
		w.sim.Configure(w.Group.ID, func(s *gcpsim.Settings) { s.AutoscalerMode = "ON" })
		wantError(t, w.Until(t.Context(), func() bool { return false }), providers.Blocked, "is in mode ON")
		w.Aim(r, providers.RollBack)
		must(t, w.Finish(t.Context(), r))

		w.sim.Configure(w.Group.ID, func(s *gcpsim.Settings) { s.AutoscalerMode = "OFF" })
		w.sim.Intercept(deny("compute.autoscalers.get"))
		time.Sleep(time.Minute)
		_, err = w.cycle(providers.Surge)
		wantError(t, err, providers.Blocked, "grant compute.autoscalers.get")
	})
}

func TestAnIdleGroupCostsTwoCallsAMinute(t *testing.T) {
	for _, s := range []setup{pool(), {settings: gcpsim.Settings{Autoscaler: true}}} {
		s.run(t, func(t *testing.T, w world) {
			w.Poll = time.Minute
			w.rounds(2)
			before := len(w.sim.Calls())
			w.rounds(10)
			if calls := len(w.sim.Calls()) - before; calls > 20 {
				t.Errorf("%+v: %d calls in 10 minutes", s.settings, calls)
			}
		})
	}
}

func TestOnlyMaintenanceThatStopsAVMIsReported(t *testing.T) {
	for _, stops := range []bool{false, true} {
		setup{settings: gcpsim.Settings{TerminateOnMaintenance: stops}, opts: []gcp.Option{gcp.WithMaintenance()}}.run(t, func(t *testing.T, w world) {
			due, machine := time.Now().Add(time.Hour).Truncate(time.Second), w.sim.Machines()[1]
			w.sim.ScheduleMaintenance(machine.ID, due)
			time.Sleep(5 * time.Minute)
			w.rounds(1)
			for id, m := range w.Group.Members {
				if m.Maintenance.Due.Equal(due) != (stops && id == machine.NodeName) {
					t.Errorf("%s has the notice %+v", id, m.Maintenance)
				}
			}
		})
	}
}

// rewriting returns a provider whose calls, and their answers, pass through edits.
func rewriting(t *testing.T, sim http.Handler, call func(*http.Request) int, answer func(*http.Request, []byte) []byte, opts ...gcp.Option) *gcp.Provider {
	client := wire.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, recorder := r.Clone(r.Context()), httptest.NewRecorder()
		if status := call(r); status != 0 {
			w.WriteHeader(status)
			return
		}
		sim.ServeHTTP(recorder, r)
		w.WriteHeader(recorder.Code)
		_, _ = io.Copy(w, bytes.NewReader(answer(asked, recorder.Body.Bytes())))
	}))
	provider, err := gcp.New(t.Context(), []option.ClientOption{option.WithEndpoint("http://127.0.0.1"), option.WithHTTPClient(client)}, opts...)
	must(t, err)
	return provider
}

func TestSeveralProjects(t *testing.T) {
	setup{}.run(t, func(t *testing.T, w world) {
		provider := rewriting(t, w.sim, func(r *http.Request) int {
			if r.URL.Path = strings.Replace(r.URL.Path, "/second/", "/simulated/", 1); strings.Contains(r.URL.Path, "/denied/") {
				return http.StatusForbidden
			}
			return 0
		}, func(r *http.Request, body []byte) []byte {
			return bytes.ReplaceAll(body, []byte("simulated"), []byte(strings.Split(r.URL.Path, "/")[4]))
		}, gcp.WithProjects("denied", "second", gcpsim.Project))
		for project, want := range map[string]providers.Kind{"denied": providers.Denied, "second": "", gcpsim.Project: "", "unlisted": providers.NotFound} {
			name := strings.Replace(w.Group.ID, gcpsim.Project, project, 1)
			g, err := provider.ReadGroup(t.Context(), name)
			if providers.KindOf(err) != want || want == "" && (g.ID != name || !strings.HasPrefix(g.Members[w.Members()[0]].ProviderID, "gce://"+project+"/")) {
				t.Errorf("%s: got %+v, %v", project, g, err)
			}
		}
	})
}

func role(t *testing.T) []string {
	data, err := os.ReadFile("../../examples/deploy/gcp/role.yaml")
	must(t, err)
	var role struct{ IncludedPermissions []string }
	must(t, yaml.Unmarshal(data, &role))
	return slices.Sorted(slices.Values(role.IncludedPermissions))
}

func TestRoleGrantsExactlyWhatIsCalled(t *testing.T) {
	used := map[string]bool{}
	for _, s := range []setup{pool(), {settings: gcpsim.Settings{Autoscaler: true, AutoscalerMode: "OFF"}, opts: []gcp.Option{gcp.WithMaintenance()}}} {
		// Reads lag long enough for the operations to be polled.
		s.timing = cloudsim.Timing{ReadLag: 5 * time.Second}
		s.run(t, func(t *testing.T, w world) {
			for _, goals := range [][]providers.Goal{{providers.Surge, providers.RollBack}, {providers.Surge, providers.Retire}, {providers.Replace}} {
				_, err := w.cycle(goals...)
				must(t, err)
			}
			for _, call := range w.sim.Calls() {
				used[call.Permissions[0]] = true
			}
		})
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(used)), role(t)); diff != "" {
		t.Errorf("-used +granted:\n%s", diff)
	}
}

func TestSelfTestFindsEachBrokenAssumption(t *testing.T) {
	type oddity struct {
		deny, says, instead, want string
		lag, poll                 time.Duration
	}
	oddities := []oddity{
		{want: "Passed"},
		{lag: 30 * time.Second, want: "FAIL  Reads show"},
		{says: `"id": *"\d+"`, instead: `"id":"7"`, want: "a rebuilt machine cannot be told from the old one"},
		// No read catches the VM being recreated.
		{says: `"id": *"\d+"`, instead: `"id":"7"`, poll: 10 * time.Second, want: "a rebuilt machine cannot be told from the old one"},
		{says: `"name": *"(gke-prod-workers-\w{8})"`, instead: `"name":"$1","preservedStateFromConfig":{"metadata":{"a":"b"}}`, want: "FAIL  A VM made by createInstances"},
	}
	for _, permission := range role(t) {
		oddities = append(oddities, oddity{deny: permission, want: permission})
	}
	for _, o := range oddities {
		synctest.Test(t, func(t *testing.T) {
			s := pool()
			s.timing.ReadLag, s.settings.VendorDefaults, s.settings.NoRedistribution = o.lag, true, true
			s.settings.Autoscaler, s.settings.AutoscalerMode = true, "OFF"
			if strings.Contains(o.deny, "region") {
				s.spec.Zones = 3
			}
			sim := gcpsim.New(s.timing, gcpsim.WithSettings(s.settings))
			defer sim.Close()
			group := sim.AddGroup(s.spec)
			sim.Intercept(deny(o.deny))
			says := regexp.MustCompile(o.says)
			provider := rewriting(t, sim, func(*http.Request) int { return 0 },
				func(_ *http.Request, body []byte) []byte { return says.ReplaceAll(body, []byte(o.instead)) }, gcp.WithGKE(), gcp.WithMaintenance())
			report := selftest.Run(t.Context(), provider, selftest.Options{Group: group, Confirm: group, Poll: max(o.poll, time.Second), Patience: 3 * time.Minute}).String()
			lines := slices.DeleteFunc(strings.Split(report, "\n"), func(line string) bool { return strings.HasPrefix(line, "ok") })
			if !strings.Contains(strings.Join(lines, "\n"), o.want) || strings.Contains(report, gcpsim.Project) {
				t.Errorf("want %q, and no project, in:\n%s", o.want, report)
			}
		})
	}
}
