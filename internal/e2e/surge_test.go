package e2e

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

var slowBoot = cloudsim.Timing{Boot: 3 * time.Minute, Transition: 5 * time.Second, ReadLag: time.Second}

func TestUnusableReplacementDrainsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		image sandbox.ImageBehavior
		says  string
	}{
		"NeverJoins":   {sandbox.ImageBehavior{NeverJoins: true}, "to join"},
		"NeverReady":   {sandbox.ImageBehavior{NeverReady: true}, "to be Ready"},
		"StaysTainted": {sandbox.ImageBehavior{StartupTaint: "cni.example/not-ready"}, "cni.example/not-ready"},
		"AgentCrashes": {sandbox.ImageBehavior{DaemonPodsCrash: true}, "DaemonSet default/agent"},
	} {
		t.Run(name, func(t *testing.T) {
			rig.OnEachCloud(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
				r.Deploy(web(4), agent())
				publish(r, c.image)
				r.Apply("all", rig.Concurrency(2))
				elapsed := took(r.Ends("all", v1.PhaseFailed, v1.ReasonReplacementFailed, c.says))
				r.Expect(elapsed >= 12*time.Minute && elapsed < 18*time.Minute, "it took %s", elapsed)
				r.Expect(r.Check().Evictions == 0 && r.Check().MostCordoned == 0, "a node was drained")
				untouched(r, 4)
			})
		})
	}
}

func TestStartUpTaintIsWaitedOut(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		publish(r, sandbox.ImageBehavior{StartupTaint: "cni.example/not-ready", StartupTaintFor: 5 * time.Minute})
		r.Apply("all")
		r.Expect(took(r.Succeeds("all")) > 5*time.Minute, "it did not wait")
	})
}

func TestGroupAtItsLimitsSurgesAndKeepsThem(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.AWSStandby}, func(r *rig.Rig) {
		sim := r.Cloud.(*awssim.Cloud)
		sim.SetLimits(r.Group, 3, 3)
		r.Apply("all", rig.Concurrency(2))
		r.Succeeds("all")
		r.Apply("undone", rig.Concurrency(2))
		r.Until("two launches", func() bool { return len(r.Cloud.Machines()) == 5 })
		r.Edit("undone", rig.Cancel)
		r.Ends("undone", v1.PhaseCancelled, v1.ReasonCancelled)
		least, most := sim.Limits(r.Group)
		r.Expect(least == 3 && most == 3, "the limits are now %d and %d", least, most)
	})
}

func TestFullGroupBehindALoadBalancerIsRefusedButCanTerminateFirst(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.AWSLaunch}, func(r *rig.Rig) {
		r.Cloud.(*awssim.Cloud).SetLimits(r.Group, 3, 3)
		time.Sleep(time.Minute)
		r.Apply("surge")
		r.Ends("surge", v1.PhaseFailed, v1.ReasonCloudRefused, "MaxSize")
		untouched(r, 3)
		r.Apply("terminate", rig.TerminateFirst)
		r.Succeeds("terminate")
	})
}

func TestZonesKeepTheirShare(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 7, Zones: 3}, func(r *rig.Rig) {
		zones := func() map[string]int {
			counts := map[string]int{}
			for _, m := range r.Cloud.Machines() {
				counts[m.Zone]++
			}
			return counts
		}
		r.Apply("all", rig.Concurrency(3))
		r.Succeeds("all")
		// Where the cloud picks the zone, the odd machine may move, but the balance holds.
		for n := range maps.Values(zones()) {
			r.Expect(n == 7 || n == 2 || n == 3, "machines by zone are %v", zones())
		}
	})
}

func TestRestartsChangeNothing(t *testing.T) {
	for _, strategy := range []v1.Strategy{v1.StrategySurge, v1.StrategyTerminateFirst} {
		t.Run(string(strategy), func(t *testing.T) {
			rig.OnEachCloud(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
				r.Deploy(web(8))
				r.Apply("all", rig.Concurrency(2), with(func(s *v1.CycleSettings) { s.Strategy = strategy }))
				r.Until("the end", func() bool {
					time.Sleep(7 * time.Second)
					r.Restart()
					return r.Request("all").Status.Phase.Ended()
				})
				r.Expect(r.Succeeds("all").Status.Progress.Done == 4 && len(r.Originals()) == 0, "left are %v", r.Originals())
			})
		})
	}
}

func TestThrottlingOnlySlowsTheCycle(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
		r.Apply("all", rig.Concurrency(3))
		r.Until("a launch", func() bool { return len(r.Cloud.Machines()) > 6 })
		before := len(r.Cloud.Calls())
		r.Cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.Throttle })
		time.Sleep(5 * time.Minute)
		calls := len(r.Cloud.Calls()) - before
		r.Expect(calls <= 30, "%d calls in five throttled minutes", calls)
		r.Cloud.Intercept(nil)
		r.Succeeds("all")
	})
}

func TestFailingLaunchShowsTheCloudsReason(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Cloud.FailLaunches(r.Group, "out of stock")
		r.Apply("all", rig.Concurrency(2))
		r.Ends("all", v1.PhaseFailed, v1.ReasonReplacementFailed, "out of stock")
		r.Cloud.FailLaunches(r.Group, "")
		time.Sleep(time.Hour) // a request that was not withdrawn would be met now
		untouched(r, 3)
	})
}

func TestReplacementIsShieldedFromTheAutoscalerWhileNeeded(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Apply("all", with(func(s *v1.CycleSettings) { s.LoadBalancerGrace = "1m" }))
		replacement := r.AwaitStep("all", v1.StepConfirming).Replacement
		r.Expect(r.Node(replacement).Annotations[scaleDownDisabled] == "true", "the replacement is not shielded")
		r.Succeeds("all")
		r.Expect(r.Node(replacement).Annotations[scaleDownDisabled] == "", "the shield was left")
	})
}

func TestGroupIsResizedOnTheWay(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 8, Zones: 2}, func(r *rig.Rig) {
		r.Deploy(web(6))
		r.Apply("all", rig.Concurrency(2))
		r.AwaitStep("all", v1.StepSurging)
		r.Cloud.Grow(r.Group, 2)
		time.Sleep(50 * time.Second)
		nodes := r.Originals()
		for _, m := range nodes {
			if r.Node(m.NodeName).Annotations[scaleDownDisabled] == "" {
				r.Expect(r.Cloud.Remove(m.ID), "the autoscaler was refused")
				break
			}
		}
		r.Succeeds("all")
		r.Expect(len(r.Cloud.Machines()) == 9 && len(r.Originals()) == 0, "machines are %v", r.Cloud.Machines())
	})
}

func TestOldMachineDiesDuringItsSurge(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all")
		r.Cloud.Kill(machineOf(r, r.AwaitStep("all", v1.StepSurging).Name).ID)
		r.Succeeds("all")
		time.Sleep(5 * time.Minute)
		r.Expect(len(r.Cloud.Machines()) == 3 && len(r.Originals()) == 0, "machines are %v", r.Cloud.Machines())
	})
}

func TestRemovedNodeIsNoSuccessWhileItsMachineRuns(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		last := r.Nodes()[2].Name
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		r.Must(r.Client.Delete(r.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: last}}))
		r.Expect(r.Ends("all", v1.PhaseFailed, v1.ReasonNodesNotReplaced, last).Status.Progress.Done == 2, "it counts as done")
	})
}
