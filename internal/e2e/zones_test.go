package e2e

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// A scale-up beside a surge leaves the zones uneven, and the provider then trades a serving
// node for a new one in the emptier zone.
func TestANodeIsNotTradedForOneThatIsNeverReady(t *testing.T) {
	t.Run("ItStays", func(t *testing.T) { tradeForABadMachine(t, func(*rig.Rig, cloudsim.Machine) {}) })
	t.Run("ItDies", func(t *testing.T) {
		tradeForABadMachine(t, func(r *rig.Rig, bad cloudsim.Machine) {
			time.Sleep(3 * time.Minute)
			r.Cloud.FailLaunches(r.Group, "no stock")
			r.Cloud.Kill(bad.ID)
			time.Sleep(30 * time.Minute)
			r.Cloud.FailLaunches(r.Group, "")
		})
	})
}

func tradeForABadMachine(t *testing.T, then func(*rig.Rig, cloudsim.Machine)) {
	t.Helper()
	isBad := func(m cloudsim.Machine) bool { return m.Image == "bad" }
	cfg := rig.Config{Cloud: rig.AWSLaunch, Nodes: 4, Zones: 2, Sandbox: []sandbox.Option{sandbox.WithPodTiming(time.Minute, time.Second)}}
	rig.Virtual(t, cfg, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "web", Replicas: 12})
		var names []string
		for _, n := range r.Nodes() {
			if n.Labels[corev1.LabelTopologyZone] == "us-east-1a" {
				names = append(names, n.Name)
			}
		}
		r.Apply("zone", rig.Concurrency(2), rig.Named(names...))
		r.AwaitStep("zone", v1.StepRecovering)
		r.Cloud.Grow(r.Group, 2) // both go to the other zone
		time.Sleep(40 * time.Second)
		r.Box.SetImage("bad", sandbox.ImageBehavior{NeverReady: true})
		r.Cloud.Publish(r.Group, "bad")
		for range 600 {
			time.Sleep(time.Second)
			if i := slices.IndexFunc(r.Cloud.Machines(), isBad); i >= 0 {
				then(r, r.Cloud.Machines()[i])
				break
			}
		}
		request := r.Await("zone")
		r.Expect(request.Status.Reason == v1.ReasonCleanupIncomplete, "the request ended %s %s", request.Status.Phase, request.Status.Reason)
		good := slices.DeleteFunc(r.Cloud.Machines(), isBad)
		r.Expect(len(good) == 6, "%d good machines are left, want 6", len(good))
	})
}
