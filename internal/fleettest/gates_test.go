package fleettest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func terminatesFirst(s *v1.NodeGroupSpec) { s.CycleSettings.Strategy = v1.StrategyTerminateFirst }

func TestTheCutOffHoldsARolloutUntilTheNodesRecover(t *testing.T) {
	for name, running := range map[string]bool{"NotYetGenerated": false, "Running": true} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
				outdate(r, r.Group)
				left, sick := 6, nodesOf(r, r.Group)
				if !running {
					setDeadlock(r, corev1.ConditionTrue, sick...)
				}
				declare(r, "workers", rollsOut, deadlockedFor("1m"))
				if running {
					r.AwaitStep(active(r, "workers"), v1.StepSurging)
					setDeadlock(r, corev1.ConditionTrue, sick...)
					left--
				}
				time.Sleep(2 * time.Hour)
				r.Expect(len(r.Originals()) == left, "%d old machines are left, not %d", len(r.Originals()), left)
				for _, m := range r.Originals() {
					setDeadlock(r, corev1.ConditionFalse, m.NodeName)
				}
				r.Until("the rollout", func() bool { return len(r.Originals()) == 0 })
			})
		})
	}
}

func TestNoRetryTakesAWorkingNodeWhileOneIsMissing(t *testing.T) {
	for name, behavior := range map[string]sandbox.ImageBehavior{"NeverReady": {NeverReady: true}, "NeverJoins": {NeverJoins: true}, "PodsCrash": {PodsCrash: true, DaemonPodsCrash: true}} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
				r.Deploy(sandbox.Workload{Name: "agent", DaemonSet: true})
				r.Box.SetImage("bad", behavior)
				r.Cloud.Publish(r.Group, "bad")
				declare(r, "workers", rollsOut, terminatesFirst, maxFailed(100))
				time.Sleep(12 * time.Hour)
				r.Expect(len(r.Originals()) == 3, "%d of 4 good machines are left", len(r.Originals()))
				expectReason(r, "workers", v1.ConditionRollingOut, "NodeMissing")
			})
		})
	}
}

func TestASickNodeThatCannotBeDrainedHoldsUpOnlyItself(t *testing.T) {
	for _, c := range []struct {
		pinned bool
		later  time.Duration
	}{{false, 10 * time.Minute}, {false, 3 * time.Hour}, {true, 3 * time.Hour}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) { aDeadNodeIsRepaired(t, c.pinned, c.later) })
	}
}

func aDeadNodeIsRepaired(t *testing.T, pinned bool, later time.Duration) {
	t.Helper()
	rig.Virtual(t, rig.Config{Nodes: 10}, func(r *rig.Rig) {
		nodes, db := nodesOf(r, r.Group), sandbox.Workload{Name: "db", MinAvailable: "1"}
		if pinned {
			db = sandbox.Workload{Name: "db", NodeSelector: map[string]string{corev1.LabelHostname: nodes[0]}}
		}
		r.Deploy(db)
		i := slices.Index(nodes, r.Pods()[0].Spec.NodeName)
		nodes[0], nodes[i] = nodes[i], nodes[0]
		declare(r, "workers", repairs, deadlockedFor("1m"), sickAfter(corev1.NodeReady, corev1.ConditionUnknown, "5m"))
		setDeadlock(r, corev1.ConditionTrue, nodes[0])
		time.Sleep(later)
		r.Must(r.Box.StopKubelet(r.Ctx, nodes[1]))
		began := time.Now()
		r.Until("the repair of the dead node", func() bool { return len(r.Originals()) == 9 })
		r.Expect(time.Since(began) < 30*time.Minute, "that took %s", time.Since(began))
		setDeadlock(r, corev1.ConditionFalse, nodes[0])
		time.Sleep(2 * time.Hour)
	})
}

func TestANodeGroupSaysBeforeAnyDriftThatItCannotBeCycled(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		declare(r, "workers", rollsOut, func(s *v1.NodeGroupSpec) { s.HealthChecks = []v1.HealthCheck{{Endpoint: "http://other.invalid/"}} })
		s := awaitReason(r, "workers", v1.ConditionValid, "CannotCycle")
		r.Expect(strings.Contains(string(s.Message), "other.invalid"), "it says %q", s.Message)
		outdate(r, r.Group)
		time.Sleep(time.Hour)
		expectRequests(r, 0)
		amend(r, "workers", func(s *v1.NodeGroupSpec) { s.HealthChecks = nil })
		r.Succeeds(active(r, "workers"))
	})
}

func TestAFrozenNodeGroupSaysSoAndThenGoesThroughItsStages(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		read := metered(r)
		freeze := &v1.CycleFreeze{ObjectMeta: metav1.ObjectMeta{Name: "holidays"}, Spec: v1.CycleFreezeSpec{Reason: "nobody is on call"}}
		r.Must(r.Client.Create(r.Ctx, freeze))
		outdate(r, r.Group)
		declare(r, "workers", rollsOut, func(s *v1.NodeGroupSpec) {
			s.CycleSettings.Stages = []v1.Stage{{Nodes: intstr.FromInt32(1), Approval: true}}
		})
		s := awaitReason(r, "workers", v1.ConditionRollingOut, "Frozen")
		r.Expect(strings.Contains(string(s.Message), "nobody is on call"), "it says %q", s.Message)
		writes := statusWrites(r)
		time.Sleep(time.Hour)
		r.Expect(statusWrites(r) == writes, "%d writes while it was frozen", statusWrites(r)-writes)
		for metric, want := range map[string]int64{"cyclekit_outdated_nodes": 3, "cyclekit_unhealthy_nodes": 0} {
			got, found := read(metric)["nodegroup=workers"]
			r.Expect(found && got == want, "%s is %v", metric, read(metric))
		}
		r.Expect(read("cyclekit_oldest_node_age")["nodegroup=workers"] >= 3600, "the age is %v", read("cyclekit_oldest_node_age"))
		r.Expect(read("cyclekit_closed_gates")["nodegroup=workers,reason=Frozen"] == 1, "the closed gates are %v", read("cyclekit_closed_gates"))

		r.Must(r.Client.Delete(r.Ctx, freeze))
		name := active(r, "workers")
		time.Sleep(time.Hour)
		r.Expect(read("cyclekit_closed_gates")["nodegroup=workers,reason=AwaitingApproval"] == 1, "the closed gates are %v", read("cyclekit_closed_gates"))
		r.Edit(name, func(s *v1.CycleNodeRequestSpec) { s.ApprovedStage = 1 })
		r.Succeeds(name)
	})
}

func TestSkewIsReportedAndCycledOnlyForANewerKubelet(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		setVersion := func(name, version string) {
			before := r.Node(name)
			after := before.DeepCopy()
			after.Status.NodeInfo.KubeletVersion = version
			r.Must(r.Client.Status().Patch(r.Ctx, after, client.MergeFrom(before)))
		}
		nodes := nodesOf(r, r.Group)
		for _, node := range nodes {
			setVersion(node, "v1.31.4-eks-1") // the sandbox is 1.34
		}
		declare(r, "workers", rollsOut, func(s *v1.NodeGroupSpec) { s.Automation.MaxKubeletSkew = 3 })
		time.Sleep(time.Hour)
		r.Expect(expectReason(r, "workers", v1.ConditionRollingOut, "NoNewerKubelet").Outdated == 3, "not all are reported")
		expectRequests(r, 0)
		setVersion(nodes[0], "v1.32.0")
		r.Succeeds(active(r, "workers"))
		left := r.Originals()
		r.Expect(len(left) == 1 && left[0].NodeName == nodes[0], "the old machines are %v", left)
	})
}

func TestDeletingTheFailureDoesNotCostAnotherNode(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Box.SetImage("bad", sandbox.ImageBehavior{NeverJoins: true})
		r.Cloud.Publish(r.Group, "bad")
		declare(r, "workers", rollsOut, terminatesFirst)
		failed := r.Ends(active(r, "workers"), v1.PhaseFailed, v1.ReasonReplacementFailed)
		publishBroken(r, r.Group)
		r.Must(r.Client.Delete(r.Ctx, failed))
		time.Sleep(2 * time.Hour)
		r.Expect(len(r.Originals()) == 3, "%d of 4 good machines are left", len(r.Originals()))
		expectReason(r, "workers", v1.ConditionRollingOut, "NodeMissing")
	})
}

func TestAnInvalidEditHoldsTheRunningRollout(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		outdate(r, r.Group)
		declare(r, "workers", rollsOut)
		name := active(r, "workers")
		r.AwaitStep(name, v1.StepSurging)
		amend(r, "workers", maxUnhealthy("many"))
		time.Sleep(time.Hour)
		r.Expect(len(r.Originals()) == 3, "%d old machines are left", len(r.Originals()))
		amend(r, "workers", maxUnhealthy("1"))
		r.Succeeds(name)
	})
}
