package e2e

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// linger holds each node drained, with its replacement in service.
func linger(s *v1.CycleNodeRequestSpec) { s.CycleSettings.LoadBalancerGrace = "30m" }

func TestCancelRollsBackDrainedNodes(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 4, Zones: 2}, func(r *rig.Rig) {
		r.Deploy(web(8), agent())
		r.Apply("all", rig.Concurrency(2), linger)
		r.AwaitStep("all", v1.StepConfirming)
		r.Edit("all", rig.Cancel)
		r.Ends("all", v1.PhaseCancelled, v1.ReasonCancelled)
		untouched(r, 4)
		r.Expect(r.Check().LowestSchedulable == 4, "capacity fell to %d", r.Check().LowestSchedulable)
	})
}

func TestDeletionRollsBackFirst(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		request := r.Apply("all", linger)
		r.AwaitStep("all", v1.StepConfirming)
		r.Must(r.Client.Delete(r.Ctx, request))
		r.Until("the request to go", func() bool { return !exists(r, request) })
		untouched(r, 3)
	})
}

func TestRequestRemovedByForceIsStillCleanedUpAfter(t *testing.T) {
	for name, down := range map[string]bool{"WhileRunning": false, "WhileDown": true} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
				request := r.Apply("all", linger)
				r.AwaitStep("all", v1.StepConfirming)
				if down {
					r.Must(r.Controller.Stop())
				}
				r.Change(request, func() { request.Finalizers = nil })
				r.Must(r.Client.Delete(r.Ctx, request))
				if down {
					r.Start(nil)
				}
				time.Sleep(5 * time.Minute)
				untouched(r, 3)
				r.Apply("all")
				r.Succeeds("all")
			})
		})
	}
}

func TestOneMissingNodeDoesNotStopTheCleanUp(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Apply("all", rig.Concurrency(3), linger)
		node := r.AwaitStep("all", v1.StepConfirming)
		r.Must(r.Controller.Stop())
		r.Cloud.Kill(machineOf(r, node.Name).ID)
		r.Must(r.Client.Delete(r.Ctx, r.Node(node.Name)))
		r.Edit("all", rig.Cancel)
		time.Sleep(10 * time.Second)
		r.Start(nil)
		r.Ends("all", v1.PhaseCancelled, v1.ReasonCancelled)
		time.Sleep(5 * time.Minute)
		r.Expect(len(r.Originals()) == 3 && len(r.Cloud.Machines()) == 4, "machines are %v", r.Cloud.Machines())
	})
}

func TestPauseFinishesWhatIsInFlightAndStartsNoMore(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		r.Edit("all", pause)
		time.Sleep(time.Minute)
		writes := r.Check().Writes
		time.Sleep(3 * time.Hour)
		status := r.Request("all").Status
		r.Expect(status.Phase == v1.PhasePaused && status.Progress == v1.Progress{Total: 3, Done: 1}, "status is %+v", status)
		r.Expect(r.Check().Writes == writes, "it kept writing while paused")
		r.Edit("all", resume)
		r.Succeeds("all")
	})
}

func TestOthersMarksSurviveARollback(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		node := &r.Nodes()[0]
		r.Change(node, func() {
			node.Spec.Unschedulable = true
			node.Labels[corev1.LabelNodeExcludeBalancers] = "theirs"
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, scaleDownDisabled, "true")
		})
		r.Apply("all", linger)
		r.AwaitStep("all", v1.StepConfirming)
		r.Edit("all", rig.Cancel)
		r.Ends("all", v1.PhaseCancelled, v1.ReasonCancelled)
		node = r.Node(node.Name)
		r.Expect(node.Spec.Unschedulable && node.Labels[corev1.LabelNodeExcludeBalancers] == "theirs" && node.Annotations[scaleDownDisabled] == "true", "the node is now %+v", node)
	})
}

func TestReplacementThatCannotBeDrainedIsKeptAndNamed(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		r.Apply("all", linger, tenMinutes)
		node := r.AwaitStep("all", v1.StepConfirming)
		place(r, "precious", node.Replacement, protected)
		r.Edit("all", rig.Cancel)
		r.Ends("all", v1.PhaseFailed, v1.ReasonCleanupIncomplete, node.Name, node.Replacement)
		for _, name := range []string{node.Name, node.Replacement} {
			m := machineOf(r, name)
			r.Expect(!r.Node(name).Spec.Unschedulable && m.Phase == cloudsim.Running && !m.Parked, "node %s does not serve: %+v", name, m)
		}
		r.Apply("next", rig.Named(node.Name))
		r.Succeeds("next")
	})
}

func TestCrashingWorkloadsHaltTheRollout(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Deploy(web(12))
		publish(r, sandbox.ImageBehavior{PodsCrash: true})
		r.Apply("all", rig.Concurrency(2))
		r.Ends("all", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, "default/web")
		untouched(r, 4)
	})
}

func canary(nodes int32) rig.Spec {
	return with(func(s *v1.CycleSettings) { s.Canary = &v1.Canary{Nodes: nodes, Soak: "10m"} })
}

func TestNothingElseStartsUntilTheCanariesHavePassed(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
		r.Deploy(web(12))
		r.Apply("all", rig.Concurrency(4), canary(2))
		r.AwaitStep("all", v1.StepSoaking)
		time.Sleep(5 * time.Minute)
		r.Restart()
		time.Sleep(4 * time.Minute)
		r.Expect(len(r.Originals()) == 6 && len(r.Cloud.Machines()) == 8, "machines are %v", r.Cloud.Machines())
		request := r.Succeeds("all")
		// A restart can lose up to half of a soak.
		r.Expect(len(request.Status.PassedCanaries) == 2 && took(request) < 18*time.Minute, "it took %s with %v", took(request), request.Status.PassedCanaries)
	})
}

func TestCanaryThatGoesBadInItsSoakIsRolledBack(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Deploy(web(2)) // so that a careless choice of canary would move no pod
		publish(r, sandbox.ImageBehavior{})
		r.Apply("all", rig.Concurrency(4), canary(1))
		node := r.AwaitStep("all", v1.StepSoaking)
		time.Sleep(5 * time.Minute)
		r.Box.SetImage("v2", sandbox.ImageBehavior{PodsCrash: true})
		r.Ends("all", v1.PhaseFailed, v1.ReasonCanaryFailed, node.Name, "default/web")
		untouched(r, 4)
	})
}

func TestBadCanaryUnderTerminateFirstOnlyHalts(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(agent())
		publish(r, sandbox.ImageBehavior{DaemonPodsCrash: true})
		r.Apply("all", rig.TerminateFirst, rig.Concurrency(3), canary(1))
		r.Ends("all", v1.PhaseFailed, v1.ReasonCanaryFailed)
		r.Expect(len(r.Originals()) == 2 && len(r.Cloud.Machines()) == 3, "machines are %v", r.Cloud.Machines())
	})
}

func TestClosedWindowFinishesOnlyWhatIsCordoned(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		closeWindowIn(r, r.Apply("booting"), 15*time.Second)
		r.Ends("booting", v1.PhaseCancelled, v1.ReasonWindowClosed, "3 nodes left")
		untouched(r, 3)
		closeWindowIn(r, r.Apply("cordoned", linger), 5*time.Minute)
		r.Ends("cordoned", v1.PhaseCancelled, v1.ReasonWindowClosed, "2 nodes left")
		r.Expect(len(r.Originals()) == 2, "left are %v", r.Originals())
	})
}

func TestRestartedPodThatCrashesFailsTheCanary(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "single"})
		publish(r, sandbox.ImageBehavior{PodsCrash: true})
		r.Apply("all", canary(1), with(func(s *v1.CycleSettings) { s.SingleReplica = v1.SingleReplicaRestart }))
		elapsed := took(r.Ends("all", v1.PhaseFailed, v1.ReasonCanaryFailed, "default/single"))
		r.Expect(elapsed < 15*time.Minute && r.Check().LowestReady["default/single"] == 1, "it took %s, with %v", elapsed, r.Check().LowestReady)
		untouched(r, 3)
	})
}

func TestCanaryWithNoWorkloadOnItSaysSo(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Apply("idle", canary(1))
		warnings := r.Succeeds("idle").Status.Warnings
		r.Expect(len(warnings) == 1 && strings.Contains(string(warnings[0]), "no workload"), "warnings are %q", warnings)
		r.Deploy(web(2))
		r.Apply("busy", canary(1))
		r.Expect(len(r.Succeeds("busy").Status.Warnings) == 0, "it warns of a canary that had workloads")
	})
}

func closeWindowIn(r *rig.Rig, request *v1.CycleNodeRequest, d time.Duration) {
	r.Change(request, func() {
		request.Annotations = map[string]string{v1.AnnotationNotAfter: time.Now().Add(d).Format(time.RFC3339)}
	})
}

func TestPauseOutlastsTheWindow(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		closeWindowIn(r, r.Apply("all"), 10*time.Minute)
		r.AwaitStep("all", v1.StepSurging)
		r.Edit("all", pause)
		time.Sleep(time.Hour)
		r.Expect(r.Request("all").Status.Phase == v1.PhasePaused, "it is %s", r.Request("all").Status.Phase)
		r.Edit("all", resume)
		r.Ends("all", v1.PhaseCancelled, v1.ReasonWindowClosed)
	})
}

func TestClosedWindowDoesNotHideARestoredNode(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		place(r, "job", r.Nodes()[0].Name, protected)
		closeWindowIn(r, r.Apply("all", tenMinutes, with(func(s *v1.CycleSettings) { s.Method = v1.MethodWait })), 5*time.Minute)
		r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, "default/job")
	})
}
