package fleettest

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Of three nodes, the default 20% still allows one.
func TestASickNodeOfATinyGroupIsDrainedAndReplacedOnTime(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "web", Replicas: 6, MaxUnavailable: "1"})
		declare(r, "workers", repairs, deadlockedFor("10m"), windows(v1.Window{Start: "22:00", End: "23:00"}),
			func(s *v1.NodeGroupSpec) { s.CycleSettings.Canary = &v1.Canary{Soak: "1h"} })
		time.Sleep(time.Minute)
		node := r.Nodes()[1].Name
		setDeadlock(r, corev1.ConditionTrue, node)
		time.Sleep(10*time.Minute - 2*time.Second)
		s := expectReason(r, "workers", v1.ConditionRepairing, "Watching")
		r.Expect(s.Unhealthy == 1 && s.UnhealthyReasons[0].Reason == "KernelDeadlock=True", "the status is %+v", s)
		expectRequests(r, 0)

		time.Sleep(15 * time.Second)
		spec := r.Succeeds(expectRequests(r, 1)[0].Name).Spec
		r.Expect(spec.Purpose == v1.PurposeRepair && slices.Equal(spec.NodeNames, []string{node}) &&
			spec.ValidationOptions.SkipMissingNamedNodes && spec.CycleSettings.Canary == nil, "the spec is %+v", spec)
		report := r.Check()
		r.Expect(report.Evictions == 2 && report.LowestReady["default/web"] == 5 && report.LowestSchedulable == 3, "it was not graceful: %+v", report)
		time.Sleep(time.Hour)
		expectReason(r, "workers", v1.ConditionRepairing, "Healthy")
		expectRequests(r, 1)
	})
}

func TestADeadKubeletIsTerminatedAfterABoundedDrain(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "web", Replicas: 6})
		declare(r, "workers", repairs)
		time.Sleep(time.Minute)
		r.Must(r.Box.StopKubelet(r.Ctx, r.Nodes()[0].Name))
		time.Sleep(29 * time.Minute)
		expectRequests(r, 0)
		done := r.Succeeds(active(r, "workers"))
		took := done.Status.FinishedAt.Sub(done.CreationTimestamp.Time)
		r.Expect(took >= 5*time.Minute && took < 8*time.Minute && len(r.Originals()) == 2, "it took %s and left %d old machines", took, len(r.Originals()))
	})
}

func TestSickNodesAreOnlyReportedByDefault(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		declare(r, "workers")
		time.Sleep(time.Minute)
		r.Must(r.Box.StopKubelet(r.Ctx, r.Nodes()[0].Name))
		time.Sleep(2 * time.Hour)
		r.Expect(expectReason(r, "workers", v1.ConditionRepairing, "ReportOnly").Unhealthy == 1, "it was not counted")
		expectRequests(r, 0)
	})
}

func TestRepairIsWithheldAboveTheCutOff(t *testing.T) {
	for _, limit := range []string{"2", "15%"} {
		rig.Virtual(t, rig.Config{Nodes: 10, Stopped: true}, func(r *rig.Rig) {
			read := metered(r)
			declare(r, "workers", repairs, deadlockedFor("0"), maxUnhealthy(limit),
				func(s *v1.NodeGroupSpec) { s.CycleSettings.Concurrency = ptr.To(intstr.FromInt32(2)) })
			time.Sleep(time.Minute)
			sick := nodesOf(r, r.Group)[:3]
			for _, node := range sick { // each is due at once, and the first two are within the limit
				setDeadlock(r, corev1.ConditionTrue, node)
				time.Sleep(time.Second)
			}
			var denials int64
			for range 6 {
				time.Sleep(5 * time.Minute)
				now := read("cyclekit_gate_denials")["nodegroup=workers,purpose=Repair,reason=TooManyUnhealthy"]
				r.Expect(now > denials, "the denials stayed at %d", now)
				denials = now
			}
			s := expectReason(r, "workers", v1.ConditionRepairing, "TooManyUnhealthy")
			r.Expect(strings.Contains(string(s.Message), "3 of 10") && events(r, "TooManyUnhealthy") == 1, "it says %q, with %d events", s.Message, events(r, "TooManyUnhealthy"))
			expectRequests(r, 0)

			setDeadlock(r, corev1.ConditionFalse, sick[0])
			time.Sleep(5 * time.Second)
			done := r.Succeeds(expectRequests(r, 1)[0].Name)
			r.Expect(slices.Equal(done.Spec.NodeNames, sick[1:]) && r.Check().MostExtraMachines == 2, "it repaired %v, %d at once", done.Spec.NodeNames, r.Check().MostExtraMachines)
		})
	}
}

func TestAnOutageStopsARepairThatHasBegun(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 10}, func(r *rig.Rig) {
		declare(r, "workers", repairs, deadlockedFor("1m"))
		nodes := nodesOf(r, r.Group)
		setDeadlock(r, corev1.ConditionTrue, nodes[:2]...)
		name := active(r, "workers")
		r.AwaitStep(name, v1.StepSurging)
		setDeadlock(r, corev1.ConditionTrue, nodes[2:]...)
		r.Ends(name, v1.PhaseCancelled, v1.ReasonWindowClosed)
		time.Sleep(time.Hour)
		expectReason(r, "workers", v1.ConditionRepairing, "TooManyUnhealthy")
		r.Expect(len(r.Originals()) == 9, "%d old machines are left; only the one in flight should have gone", len(r.Originals()))
	})
}

func TestAnOutageAcrossGroupsWithholdsAllRepairs(t *testing.T) {
	for name, c := range map[string]struct {
		options  []cyclekit.Option
		a, b     int
		withheld bool
	}{
		"AtTheDefault":    {a: 15, b: 15},
		"AboveTheDefault": {a: 15, b: 16, withheld: true},
		"InOneGroup":      {a: 40},
		"AboveACount":     {options: []cyclekit.Option{cyclekit.WithClusterMaxUnhealthy(intstr.FromInt32(1))}, a: 1, b: 1, withheld: true},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 50, Options: c.options, Stopped: true}, func(r *rig.Rig) {
				other := r.AddGroup("other", 50)
				wide := func(s *v1.NodeGroupSpec) { s.CycleSettings.Concurrency = ptr.To(intstr.FromString("100%")) }
				declare(r, "a", repairs, deadlockedFor("1m"), maxUnhealthy("100%"), wide)
				declare(r, "b", deadlockedFor("1m"), on(other))
				setDeadlock(r, corev1.ConditionTrue, slices.Concat(nodesOf(r, r.Group)[:c.a], nodesOf(r, other)[:c.b])...)
				time.Sleep(5 * time.Minute) // the controller has to work it out as it starts
				r.Start(nil)
				time.Sleep(20 * time.Minute)
				if c.withheld {
					expectReason(r, "a", v1.ConditionRepairing, "ClusterUnhealthy")
					expectRequests(r, 0)
					setDeadlock(r, corev1.ConditionFalse, nodesOf(r, other)[0])
					time.Sleep(70 * time.Second)
				}
				r.Succeeds(expectRequests(r, 1)[0].Name)
			})
		})
	}
}

func TestANodeHasRecoveredOnlyAfterAStablePeriod(t *testing.T) {
	for name, c := range map[string]struct {
		well    time.Duration
		repairs int
	}{
		"AMoment":      {100 * time.Millisecond, 1},
		"NearlyStable": {4*time.Minute + 50*time.Second, 1},
		"Stable":       {5*time.Minute + 10*time.Second, 0},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
				declare(r, "workers", repairs, deadlockedFor("10m"))
				time.Sleep(time.Minute)
				node := r.Nodes()[0].Name
				setDeadlock(r, corev1.ConditionTrue, node)
				time.Sleep(6 * time.Minute)
				setDeadlock(r, corev1.ConditionFalse, node)
				time.Sleep(c.well)
				r.Expect(int(nodeGroup(r, "workers").Status.Unhealthy) == c.repairs, "the status is %+v", nodeGroup(r, "workers").Status)
				expectRequests(r, 0)
				setDeadlock(r, corev1.ConditionTrue, node)
				time.Sleep(6 * time.Minute)
				expectRequests(r, c.repairs)
			})
		})
	}
}

func TestARepairDoesNotWaitForARollout(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 8}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "web", Replicas: 8, MaxUnavailable: "2"})
		outdate(r, r.Group)
		declare(r, "workers", rollsOut, repairs, deadlockedFor("5s"))
		rollout := active(r, "workers")
		setDeadlock(r, corev1.ConditionTrue, r.AwaitStep(rollout, v1.StepSurging).Name, r.Nodes()[7].Name)
		repair := awaitReason(r, "workers", v1.ConditionRepairing, "InProgress").ActiveRequest
		r.Expect(r.Succeeds(repair).Status.FinishedAt.Before(r.Succeeds(rollout).Status.FinishedAt), "the repair ended last")
		time.Sleep(time.Hour)
		expectRequests(r, 2)
	})
}

func TestNodesThatAreComingOrGoingAreNotUnhealthy(t *testing.T) {
	for _, strategy := range []v1.Strategy{v1.StrategySurge, v1.StrategyTerminateFirst} {
		t.Run(string(strategy), func(t *testing.T) {
			timing := cloudsim.Timing{Boot: 30 * time.Second, Transition: time.Minute, ReadLag: time.Second}
			rig.OnEachCloud(t, rig.Config{Nodes: 4, Timing: timing}, func(r *rig.Rig) {
				r.Box.SetImage("v2", sandbox.ImageBehavior{NeverReady: true})
				outdate(r, r.Group)
				declare(r, "workers", rollsOut, repairs, sickAfter(corev1.NodeReady, corev1.ConditionFalse, "5s"), sickAfter(corev1.NodeReady, corev1.ConditionUnknown, "5s"),
					func(s *v1.NodeGroupSpec) {
						s.CycleSettings.Concurrency, s.CycleSettings.Strategy = ptr.To(intstr.FromInt32(2)), strategy
					})
				name := active(r, "workers")
				time.Sleep(6 * time.Minute)
				r.Box.SetImage("v2", sandbox.ImageBehavior{})
				r.Succeeds(name)
				time.Sleep(10 * time.Minute)
				expectRequests(r, 1)
				for _, line := range r.Logged() {
					r.Expect(!strings.Contains(line, `"condition"="Repairing"`) || strings.Contains(line, `"reason"="Healthy"`), "%s", line)
				}
			})
		})
	}
}

func TestANodeThatOthersLaunchHasUntilScaleUpTimeoutToBeReady(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		declare(r, "workers", repairs, sickAfter(corev1.NodeReady, corev1.ConditionFalse, "1m"))
		publishBroken(r, r.Group)
		r.Cloud.Grow(r.Group, 1)
		time.Sleep(12 * time.Minute)
		s := expectReason(r, "workers", v1.ConditionRepairing, "Healthy")
		r.Expect(s.Nodes == 4, "the status is %+v", s)
		r.Cloud.Publish(r.Group, "v1")
		time.Sleep(time.Minute)
		r.Succeeds(expectRequests(r, 1)[0].Name)
	})
}

func TestTheNodeOfATerminatedMachineIsNotRepaired(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		declare(r, "workers", repairs, sickAfter(corev1.NodeReady, corev1.ConditionUnknown, "5s"))
		time.Sleep(time.Minute)
		r.Expect(r.Cloud.Remove(r.Cloud.Machines()[0].ID), "the cloud refused")
		time.Sleep(time.Hour)
		s := expectReason(r, "workers", v1.ConditionRepairing, "Healthy")
		r.Expect(s.Nodes == 2, "it has %d nodes", s.Nodes)
		expectRequests(r, 0)
	})
}
