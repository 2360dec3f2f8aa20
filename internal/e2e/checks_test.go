package e2e

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/notify"
	"github.com/cyclekit/kit/internal/rig"
)

// endpoint is a server on every simulated node's address. It must be started outside
// the bubble, whose clock would otherwise wait for the listener.
type endpoint struct {
	url     string
	mu      sync.Mutex
	failing map[string]bool
	calls   map[string]int
}

func newEndpoint(t *testing.T, failing ...string) *endpoint {
	e := &endpoint{failing: map[string]bool{}, calls: map[string]int{}}
	for _, path := range failing {
		e.failing[path] = true
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.calls[req.Method+" "+req.URL.Path]++
		if e.failing[req.URL.Path] {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	e.url = strings.Replace(server.URL, "127.0.0.1", "{{ .NodeIP }}", 1)
	return e
}

func (e *endpoint) fail(path string, failing bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failing[path] = failing
}

func (e *endpoint) count(call string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.calls[call]
}

func (e *endpoint) health(s *v1.CycleNodeRequestSpec) {
	s.HealthChecks = []v1.HealthCheck{{Endpoint: e.url + "/health", WaitPeriod: "1m"}}
}

func (e *endpoint) before(names ...string) rig.Spec {
	return func(s *v1.CycleNodeRequestSpec) {
		for _, name := range names {
			s.PreTerminationChecks = append(s.PreTerminationChecks, v1.PreTerminationCheck{
				TriggerEndpoint: e.url + "/trigger/" + name, HealthCheck: v1.HealthCheck{Endpoint: e.url + "/done/" + name, WaitPeriod: "5m"},
			})
		}
	}
}

func TestHealthChecksRunOnOldNodesFirstAndThenOnNewOnes(t *testing.T) {
	e := newEndpoint(t)
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("passing", e.health)
		r.Succeeds("passing")
		r.Expect(e.count("GET /health") == 6, "%d checks for three old and three new nodes", e.count("GET /health"))
	})
	e.fail("/health", true)
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("initial", e.health)
		r.Ends("initial", v1.PhaseFailed, v1.ReasonInitialChecksFailed, "old node", "503")
		r.Expect(r.Check().WritesByKind["patch nodes"] == 0, "a node was touched")

		r.Apply("skipped", e.health, func(s *v1.CycleNodeRequestSpec) { s.SkipInitialHealthChecks = true })
		r.Ends("skipped", v1.PhaseFailed, v1.ReasonReplacementFailed, "health check 1 on new node", "503")
		r.Expect(r.Check().MostCordoned == 0, "a node was cordoned")
		untouched(r, 3)
	})
}

func TestCanaryWhoseCheckGoesBadIsRolledBack(t *testing.T) {
	e := newEndpoint(t)
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all", e.health, canary(1))
		r.AwaitStep("all", v1.StepSoaking)
		e.fail("/health", true)
		r.Ends("all", v1.PhaseFailed, v1.ReasonCanaryFailed, "health check 1")
		untouched(r, 3)
	})
}

func TestEachPreTerminationCheckIsTriggeredOnceAndAllAreAwaited(t *testing.T) {
	e := newEndpoint(t, "/done/quick", "/done/slow")
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Deploy(web(2))
		r.Apply("all", e.before("quick", "slow"))
		awaitMessage(r, "all", "pre-termination check 2")
		e.fail("/done/quick", false)
		time.Sleep(time.Minute)
		r.Restart()
		time.Sleep(time.Minute)
		r.Expect(r.Check().MostCordoned == 1 && r.Check().Evictions == 0, "it does not wait behind the cordon")
		e.fail("/done/slow", false)
		r.Succeeds("all")
		r.Expect(e.count("POST /trigger/quick") == 1 && e.count("POST /trigger/slow") == 1, "calls were %v", e.calls)
	})
}

func TestPreTerminationCheckThatNeverPassesRestoresTheNode(t *testing.T) {
	e := newEndpoint(t, "/done/never")
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all", e.before("never"))
		r.Ends("all", v1.PhaseFailed, v1.ReasonPreTerminationCheckFailed, "/done/never")
		untouched(r, 3)
		r.Apply("skipped", e.before("never"), func(s *v1.CycleNodeRequestSpec) { s.SkipPreTerminationChecks = true })
		r.Succeeds("skipped")
	})
}

func TestNotifierHearsOfEachStepButDelaysNothing(t *testing.T) {
	var mu sync.Mutex
	var heard []notify.Kind
	dead := notify.Func(func(ctx context.Context, n notify.Notice) error {
		mu.Lock()
		heard = append(heard, n.Kind)
		mu.Unlock()
		<-ctx.Done()
		return errors.New("no answer")
	})
	var durations []time.Duration
	for _, opts := range [][]cyclekit.Option{nil, {cyclekit.WithNotifier(dead)}} {
		rig.Virtual(t, rig.Config{Options: opts}, func(r *rig.Rig) {
			node := r.Nodes()[0].Name
			place(r, "job", node, protected)
			r.Apply("all", rig.Concurrency(3), with(func(s *v1.CycleSettings) { s.CyclingTimeout = "1s" }))
			durations = append(durations, took(r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked)))
			time.Sleep(time.Minute)
		})
	}
	want := []notify.Kind{notify.Started, notify.Blocked, notify.Replaced, notify.Replaced, notify.Ended}
	if !slices.Equal(heard, want) || durations[1] > durations[0]+3*time.Second {
		t.Errorf("it heard %v, and the cycles took %v", heard, durations)
	}
}

func TestSoakThatRanOutDuringARestartStillNeedsItsChecks(t *testing.T) {
	e := newEndpoint(t)
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all", e.health, canary(1))
		r.AwaitStep("all", v1.StepSoaking)
		time.Sleep(10 * time.Second)
		r.Controller.Crash()
		e.fail("/health", true)
		time.Sleep(11 * time.Minute)
		r.Start(nil)
		r.Ends("all", v1.PhaseFailed, v1.ReasonCanaryFailed, "health check 1")
		untouched(r, 3)
	})
}
