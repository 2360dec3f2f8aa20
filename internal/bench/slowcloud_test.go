package bench

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// How long the slow cloud takes to answer.
const slowRead, slowChange = 500 * time.Millisecond, 100 * time.Millisecond

// BenchmarkSlowCloud times the engine and a bare loop on a cloud that takes time to
// answer. It reports the worst of CYCLEKIT_RUNS runs, which is 5 by default.
func BenchmarkSlowCloud(b *testing.B) {
	samples, err := strconv.Atoi(cmp.Or(os.Getenv("CYCLEKIT_RUNS"), "5"))
	if err != nil || samples < 1 {
		b.Fatal("CYCLEKIT_RUNS must be a number above zero")
	}
	for _, c := range []struct {
		shape
		// Each shape has a goal for one of the two ratios.
		goal float64
		unit string
	}{
		{shape{rig.AWSStandby, 12, 3, 3}, 1.10, "x-bare"},
		{shape{rig.AWSStandby, 60, 10, 10}, 1.20, "x-bare"},
		{shape{rig.AWSStandby, 36, 3, 9}, 0.40, "x-floor"},
	} {
		b.Run(c.size(), func(b *testing.B) {
			worst, floor := map[string]float64{}, c.floor().Seconds()
			var asked reads
			var writes, runs int
			for b.Loop() {
				for range samples {
					var engine, bare float64
					onSlowCloud(b, c.shape, func(r *rig.Rig) {
						r.Start(asked.wrap)
						c.deploy(r)
						asked.on.Store(true)
						engine = timed(r, "all", rig.Concurrency(c.concurrency), rig.MaxSurge(c.surge)).Seconds()
						r.Succeeds("all")
						asked.on.Store(false)
						writes += r.Check().Writes
					})
					runs++
					worst["x-floor"] = max(worst["x-floor"], engine/floor)
					if b.Logf("run %d: the engine took %.1f s; the floor is %.0f s", runs, engine, floor); c.unit != "x-bare" {
						continue
					}
					onSlowCloud(b, c.shape, func(r *rig.Rig) {
						c.deploy(r)
						bare = timedBare(r, c.shape).Seconds()
					})
					b.Logf("run %d: the bare loop took %.1f s", runs, bare)
					worst["x-bare"] = max(worst["x-bare"], engine/bare)
				}
			}
			for unit, ratio := range worst {
				b.ReportMetric(ratio, unit)
			}
			toward(b, c.goal, worst[c.unit], c.unit)
			b.ReportMetric(0, "ns/op") // most of that is setting up
			reportCalls(b, &asked, writes, float64(runs)*float64(c.nodes))
		})
	}
}

// onSlowCloud gives run a cluster of its own, so that engine and bare loop start from the
// same spread of pods, and neither shares the machine with what is left of the other.
func onSlowCloud(b *testing.B, s shape, run func(*rig.Rig)) {
	scope := &scoped{TB: b}
	defer scope.end()
	r := s.start(scope)
	r.Cloud.Intercept(func(call cloudsim.Call) cloudsim.Fault {
		if call.Kind == cloudsim.Mutation {
			time.Sleep(slowChange)
		} else {
			time.Sleep(slowRead)
		}
		return cloudsim.NoFault
	})
	run(r)
}

// scoped runs its clean-ups at end, and not when the benchmark is over.
type scoped struct {
	testing.TB
	cleanups []func()
}

func (s *scoped) Cleanup(fn func()) { s.cleanups = append(s.cleanups, fn) }

func (s *scoped) end() {
	for _, fn := range slices.Backward(s.cleanups) {
		fn()
	}
}
