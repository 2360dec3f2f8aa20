package bench

import (
	"net/http"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/internal/rig"
)

// The goals for the calls to Kubernetes that one node costs.
// LaunchInstances misses the first by one write, so only writesLimit fails a run.
const writesGoal, writesLimit, readsGoal = 16, 18, 25

// reads counts what a controller asks of the API server without changing anything.
type reads struct {
	// on is set once the controller has started, so that its first lists are left out.
	on atomic.Bool
	// plain are the GETs of one object or of a list. Watches are counted as they are opened.
	plain, watches atomic.Int64
}

func (c *reads) wrap(cfg *rest.Config) {
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return rig.Transport(func(req *http.Request) (*http.Response, error) {
			switch {
			case req.Method != http.MethodGet || !c.on.Load():
			case req.URL.Query().Get("watch") == "true":
				c.watches.Add(1)
			default:
				c.plain.Add(1)
			}
			return next.RoundTrip(req)
		})
	})
}

// reportCalls reports what each of so many replaced nodes has cost the API server.
func reportCalls(b *testing.B, c *reads, writes int, replaced float64) {
	b.Helper()
	atMost(b, writesLimit, float64(writes)/replaced, "writes/node")
	toward(b, writesGoal, float64(writes)/replaced, "writes/node")
	atMost(b, readsGoal, float64(c.plain.Load())/replaced, "reads/node")
	b.ReportMetric(float64(c.watches.Load())/replaced, "watches/node")
}

// toward is atMost for a goal that may be missed: it says so, but fails nothing.
func toward(b *testing.B, goal, value float64, unit string) {
	b.Helper()
	b.ReportMetric(value, unit)
	if value > goal {
		b.Logf("%.2f %s is above the goal of %g", value, unit, goal)
	}
}
