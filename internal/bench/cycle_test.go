package bench

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// timed returns how long a request takes from its creation to an end phase, by a
// watch, so that no poll adds to it.
func timed(r *rig.Rig, name string, spec ...rig.Spec) time.Duration {
	c, err := client.NewWithWatch(r.Box.Config(), client.Options{Scheme: r.Client.Scheme()})
	r.Must(err)
	w, err := c.Watch(r.Ctx, &v1.CycleNodeRequestList{})
	r.Must(err)
	defer w.Stop()
	began := time.Now()
	r.Apply(name, spec...)
	for e := range w.ResultChan() {
		if request, ok := e.Object.(*v1.CycleNodeRequest); ok && e.Type == watch.Modified && request.Name == name && request.Status.Phase.Ended() {
			return time.Since(began)
		}
	}
	r.Await(name)
	return time.Since(began)
}

// atMost reports a count or a size. Unlike a time, it has to meet its goal on any machine.
func atMost(b *testing.B, goal, value float64, unit string) {
	b.ReportMetric(value, unit)
	b.Cleanup(func() {
		if b.Failed() { // the metrics of a failed run are not printed
			b.Logf("%.2f %s", value, unit)
		}
	})
	if value > goal {
		b.Errorf("%.2f %s is above the goal of %g", value, unit, goal)
	}
}

const boot, podStart, podStop = 5 * time.Second, time.Second, time.Second

// shape is a rollout to measure.
type shape struct {
	cloud                     rig.Cloud
	nodes, concurrency, surge int32
}

func (s shape) size() string { return fmt.Sprintf("%dby%dsurge%d", s.nodes, s.concurrency, s.surge) }

// floor is the time to replace concurrency nodes at a time with no overhead.
func (s shape) floor() time.Duration {
	return time.Duration((s.nodes+s.concurrency-1)/s.concurrency) * (boot + podStart + podStop)
}

// start returns a real control plane with the nodes, and no controller.
func (s shape) start(t testing.TB) *rig.Rig {
	return rig.New(t, rig.Config{
		Cloud: s.cloud, Nodes: int(s.nodes), Zones: 3, Timing: cloudsim.Timing{Boot: boot},
		Sandbox: []sandbox.Option{sandbox.WithPodTiming(podStart, podStop)}, Stopped: true,
	})
}

func (s shape) deploy(r *rig.Rig) {
	nodes := int(s.nodes)
	r.Deploy(sandbox.Workload{Name: "web", Replicas: nodes * 3 / 2, MaxUnavailable: "34%"}, sandbox.Workload{Name: "api", Replicas: nodes, MaxUnavailable: "34%"})
}

func BenchmarkCycle(b *testing.B) {
	for _, c := range []shape{
		{rig.Fake, 12, 3, 3}, {rig.Fake, 60, 10, 10}, {rig.Fake, 36, 3, 9},
		{rig.AWSStandby, 12, 3, 3}, {rig.AWSStandby, 60, 10, 10}, {rig.AWSLaunch, 60, 10, 10}, {rig.GCPRegional, 60, 10, 10},
	} {
		b.Run(string(c.cloud)+"/"+c.size(), func(b *testing.B) {
			r := c.start(b)
			var asked reads
			r.Start(asked.wrap)
			c.deploy(r)
			asked.on.Store(true)
			var elapsed time.Duration
			runs := 0
			for ; b.Loop(); runs++ {
				name := fmt.Sprint("run", runs)
				elapsed += timed(r, name, rig.Concurrency(c.concurrency), rig.MaxSurge(c.surge))
				r.Succeeds(name)
			}
			report, replaced := r.Check(), float64(runs)*float64(c.nodes)
			b.ReportMetric(elapsed.Seconds()/c.floor().Seconds()/float64(runs), "x-floor")
			atMost(b, 1.05, report.MovesPerPod/float64(runs), "moves/pod")
			atMost(b, 6, float64(len(r.Cloud.Calls()))/replaced, "calls/node")
			reportCalls(b, &asked, report.Writes, replaced)
		})
	}
}

func TestGroupReadsWithSlowBoots(t *testing.T) {
	for _, width := range []int32{1, 10, 25} {
		t.Run(fmt.Sprint("by", width), func(t *testing.T) {
			timing := cloudsim.Timing{Boot: 3 * time.Minute, Transition: 5 * time.Second, ReadLag: time.Second}
			nodes, pods := int(3*width), []sandbox.Option{sandbox.WithPodTiming(7*time.Second, 4*time.Second)}
			rig.OnEachCloud(t, rig.Config{Nodes: nodes, Zones: 3, Timing: timing, Sandbox: pods}, func(r *rig.Rig) {
				// A tight budget spreads the nodes out. In step, they would share every read for free.
				r.Deploy(sandbox.Workload{Name: "web", Replicas: nodes, MaxUnavailable: "2"})
				elapsed := timed(r, "all", rig.Concurrency(width))
				r.Succeeds("all")
				rate := float64(r.Calls(cloudsim.GroupRead)) / elapsed.Minutes()
				r.Logf("%s: %.1f group reads a minute", r.Name(), rate)
				r.Expect(rate < 12, "that is not under 12")
			})
		})
	}
}
