package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/internal/rig"
)

// alerts answers queries in virtual time, which a real Prometheus cannot. Package checks asks a real one.
type alerts struct {
	url          string
	firing, down atomic.Bool
	asked        atomic.Int64
}

func newAlerts(t *testing.T) (*alerts, rig.Config) {
	a := &alerts{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		a.asked.Add(1)
		series := ""
		if a.firing.Load() {
			series = `{"metric":{"job":"shop"},"value":[1,"7"]}`
		}
		if a.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, series)
	}))
	t.Cleanup(server.Close)
	a.url = server.URL
	return a, rig.Config{Options: []cyclekit.Option{cyclekit.WithAllowedCheckHosts("127.0.0.1")}}
}

func (a *alerts) gate(onFailure v1.OnFailure) rig.Spec {
	return func(s *v1.CycleNodeRequestSpec) {
		s.Gates = []v1.Gate{{Name: "errors", OnFailure: onFailure, Prometheus: v1.PrometheusQuery{URL: a.url, Query: "errors > 0"}}}
	}
}

func TestAQueryPausesAndReopensByItself(t *testing.T) {
	a, config := newAlerts(t)
	rig.Virtual(t, config, func(r *rig.Rig) {
		r.Apply("all", a.gate(v1.OnFailurePause))
		r.AwaitStep("all", v1.StepSurging)
		a.firing.Store(true)
		gate := awaitGate(r, "all", "QueryFiring")
		r.Expect(gate.Name == "errors" && gate.AskedEvery == "15s" && strings.Contains(string(gate.Message), `job="shop"`), "the gate is %+v", gate)
		r.Restart()
		rests(r, 20*time.Minute, 2)
		a.firing.Store(false)
		a.down.Store(true)
		awaitGate(r, "all", "QueryUnanswered")
		rests(r, 20*time.Minute, 2)
		a.down.Store(false)
		r.Expect(r.Succeeds("all").Status.ClosedGate == nil, "the status still names a gate")
	})
}

func TestAGateThatFailsHaltsOnASeriesAndOnlyWaitsForAnAnswer(t *testing.T) {
	a, config := newAlerts(t)
	rig.Virtual(t, config, func(r *rig.Rig) {
		a.down.Store(true)
		r.Apply("all", a.gate(v1.OnFailureFail), linger)
		awaitGate(r, "all", "QueryUnanswered")
		rests(r, 20*time.Minute, 3)
		a.down.Store(false)
		r.AwaitStep("all", v1.StepConfirming)
		a.firing.Store(true)
		r.Ends("all", v1.PhaseFailed, v1.ReasonGateFailed, "gate errors")
		untouched(r, 3)
	})
}

func TestAGateIsAskedOnceForAllNodes(t *testing.T) {
	a, config := newAlerts(t)
	config.Nodes = 30
	rig.Virtual(t, config, func(r *rig.Rig) {
		r.Apply("all", a.gate(v1.OnFailurePause), rig.Concurrency(30))
		most := int64(took(r.Succeeds("all"))/(15*time.Second)) + 2
		r.Expect(a.asked.Load() <= most, "it was asked %d times, not at most %d", a.asked.Load(), most)
	})
}

func TestAGateOnAHostThatIsNotAllowedIsRefused(t *testing.T) {
	a, _ := newAlerts(t)
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all", a.gate(v1.OnFailurePause))
		r.Ends("all", v1.PhaseFailed, v1.ReasonInvalidRequest, "--allowed-check-hosts")
		r.Expect(a.asked.Load() == 0, "it was asked")
	})
}

func freeze(r *rig.Rig, spec v1.CycleFreezeSpec) *v1.CycleFreeze {
	f := &v1.CycleFreeze{ObjectMeta: metav1.ObjectMeta{Name: "holidays"}, Spec: spec}
	r.Must(r.Client.Create(r.Ctx, f))
	return f
}

func TestAFreezeLetsNodesInFlightFinishAndRepairsGoOn(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		f := freeze(r, v1.CycleFreezeSpec{Reason: "nobody is on call"})
		r.Expect(awaitGate(r, "all", "Frozen").Name == "holidays", "the gate does not name the freeze")
		awaitMessage(r, "all", "nobody is on call")
		r.Restart()
		rests(r, time.Hour, 3)
		r.Apply("repair", repair, rig.Named(r.Originals()[0].NodeName))
		r.Succeeds("repair")

		r.Change(f, func() { f.Spec.IncludeRepairs = true })
		r.Apply("held", repair, rig.Named(r.Originals()[0].NodeName))
		awaitGate(r, "held", "Frozen")
		rests(r, time.Hour, 2)
		r.Must(r.Client.Delete(r.Ctx, f))
		r.Succeeds("held")
		r.Succeeds("all")
	})
}

func TestAFreezeEndsByItself(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		until := &metav1.Time{Time: time.Now().Add(time.Hour).Truncate(time.Second)}
		freeze(r, v1.CycleFreezeSpec{Until: until})
		r.Apply("all")
		r.Expect(awaitGate(r, "all", "Frozen").Until.Equal(until), "the gate does not say when it opens")
		rests(r, 59*time.Minute, 3)
		r.Expect(took(r.Succeeds("all")) < 66*time.Minute, "it did not go on at once")
	})
}

func TestFreezesMayLackTheirCRDOrPermission(t *testing.T) {
	for _, code := range []int{http.StatusNotFound, http.StatusForbidden, http.StatusInternalServerError} {
		t.Run(http.StatusText(code), func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1, Stopped: true}, func(r *rig.Rig) {
				r.Start(func(c *rest.Config) {
					c.Wrap(func(next http.RoundTripper) http.RoundTripper {
						return rig.Transport(func(req *http.Request) (*http.Response, error) {
							if strings.HasSuffix(req.URL.Path, "/cyclefreezes") {
								return &http.Response{StatusCode: code, Request: req, Body: io.NopCloser(strings.NewReader(""))}, nil
							}
							return next.RoundTrip(req)
						})
					})
				})
				r.Apply("all")
				if code == http.StatusInternalServerError { // there may well be one
					rests(r, time.Hour, 1)
					return
				}
				warned := slices.ContainsFunc(r.Succeeds("all").Status.Warnings, func(w v1.Message) bool { return strings.Contains(string(w), "CycleFreezes are not obeyed") })
				r.Expect(warned == (code == http.StatusForbidden), "it warned: %v", warned)
			})
		})
	}
}

func TestAnEmbeddersGateHoldsNodesAndAnErrorIsADenial(t *testing.T) {
	var state, allowed atomic.Int64
	gate := gates.Func(func(context.Context) (gates.Decision, error) {
		switch state.Load() {
		case 0:
			return gates.Decision{Reason: "Backup", Message: "a backup is running", RetryAfter: time.Minute}, nil
		case 1:
			return gates.Decision{Allowed: true}, errors.New("no answer")
		case 2:
			panic("a bug")
		}
		allowed.Add(1)
		return gates.Decision{Allowed: true}, nil
	})
	rig.Virtual(t, rig.Config{Options: []cyclekit.Option{cyclekit.WithGate(gate)}}, func(r *rig.Rig) {
		r.Apply("all", rig.Concurrency(2))
		r.Expect(awaitGate(r, "all", "Backup").AskedEvery == "1m", "the status does not say when it is asked again")
		rests(r, time.Hour, 3)
		state.Store(1)
		awaitMessage(r, "all", "no answer")
		rests(r, time.Hour, 3)
		state.Store(2)
		awaitMessage(r, "all", "a bug")
		state.Store(3)
		r.Succeeds("all")
		r.Expect(allowed.Load() == 3, "it allowed %d nodes", allowed.Load())
	})
}

func TestAHookThatKeepsFailingHaltsTheRequestWithItsNodeRestored(t *testing.T) {
	for evictions, option := range []func(cyclekit.Hook) cyclekit.Option{cyclekit.WithBeforeDrain, cyclekit.WithBeforeTermination} {
		for says, hook := range map[string]cyclekit.Hook{
			"shards remain": func(context.Context, *corev1.Node) error { return errors.New("shards remain") },
			"a bug":         func(context.Context, *corev1.Node) error { panic("a bug") },
			"deadline":      func(ctx context.Context, _ *corev1.Node) error { <-ctx.Done(); return ctx.Err() },
		} {
			rig.Virtual(t, rig.Config{Nodes: 1, Options: []cyclekit.Option{option(hook)}}, func(r *rig.Rig) {
				r.Deploy(web(1))
				r.Apply("all", with(func(s *v1.CycleSettings) { s.CyclingTimeout = "12m" }))
				time.Sleep(5 * time.Minute)
				r.Expect(r.Check().Evictions == evictions, "%d pods were evicted before the hook", r.Check().Evictions)
				r.Ends("all", v1.PhaseFailed, v1.ReasonHookFailed, says)
				untouched(r, 1)
			})
		}
	}
}
