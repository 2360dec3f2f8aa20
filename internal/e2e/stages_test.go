package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func stage(nodes string, soak v1.Duration, approval bool) rig.Spec {
	return with(func(s *v1.CycleSettings) {
		s.Stages = append(s.Stages, v1.Stage{Nodes: intstr.Parse(nodes), Soak: soak, Approval: approval})
	})
}

func approve(stage int32) rig.Spec {
	return func(s *v1.CycleNodeRequestSpec) { s.ApprovedStage = stage }
}

func zoneByZone(s *v1.CycleNodeRequestSpec) { s.CycleSettings.ZoneOrder = v1.ZoneOrderOneAtATime }

func TestStagesSoakAndAwaitApprovalAcrossRestarts(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 8}, func(r *rig.Rig) {
		r.Deploy(web(16), agent())
		r.Apply("all", rig.Concurrency(8), stage("1", "1h", false), stage("50%", "", true))
		gate := awaitGate(r, "all", "Soaking")
		r.Expect(gate.AskedEvery != "", "the gate is %+v", gate)
		rests(r, 40*time.Minute, 7)
		r.Restart()
		rests(r, 18*time.Minute, 7)
		began := time.Now()
		awaitGate(r, "all", "AwaitingApproval")
		r.Expect(time.Since(began) < 10*time.Minute, "the restart cost %s of the soak", time.Since(began))
		r.Edit("all", approve(1))
		r.Restart()
		rests(r, 3*time.Hour, 4)
		r.Edit("all", approve(2))
		r.Succeeds("all")
	})
}

func TestAnApprovalAheadSkipsNoSoakAndNeitherDoesDowntime(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all", stage("1", "1h", true), approve(1))
		awaitGate(r, "all", "Soaking")
		r.Controller.Crash()
		time.Sleep(2 * time.Hour)
		r.Start(nil)
		rests(r, 55*time.Minute, 2)
		r.Succeeds("all")
	})
}

func TestTheCanaryComesBeforeTheStagesAndCountsInThem(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
		r.Apply("all", rig.Concurrency(6), canary(1), stage("3", "", true))
		r.AwaitStep("all", v1.StepSoaking)
		r.Expect(len(r.Journals()) == 1, "%d nodes are in flight beside the canary", len(r.Journals())-1)
		awaitGate(r, "all", "AwaitingApproval")
		rests(r, time.Minute, 3)
	})
}

func TestAStageThatGoesBadInItsSoakHalts(t *testing.T) {
	for says, behavior := range map[string]sandbox.ImageBehavior{
		"is not Ready": {NeverReady: true}, "DaemonSet default/agent": {DaemonPodsCrash: true}, "default/web": {PodsCrash: true},
	} {
		t.Run(says, func(t *testing.T) {
			rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
				r.Deploy(web(6), agent())
				publish(r, sandbox.ImageBehavior{})
				r.Apply("all", stage("1", "1h", false))
				awaitGate(r, "all", "Soaking")
				time.Sleep(50 * time.Minute)
				r.Box.SetImage("v2", behavior)
				evidence := r.Ends("all", v1.PhaseFailed, v1.ReasonStageFailed, says).Status.Evidence
				r.Expect(evidence != nil && evidence.Node != nil, "the evidence is %+v", evidence)
				rests(r, time.Minute, 2)
			})
		})
	}
}

func TestOneZoneAtATime(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 9, Zones: 3}, func(r *rig.Rig) {
		r.Deploy(web(9))
		specs := []rig.Spec{rig.Concurrency(5), zoneByZone, stage("1", "10m", false)}
		r.Apply("plan", append(specs, dryRun)...)
		plan := r.Ends("plan", v1.PhasePlanned, "").Status.Plan
		r.Expect(slices.Equal(plan.Stages, []int32{1}) && len(plan.Zones) == 3 && plan.Estimate == "30m" && strings.Contains(string(plan.EstimateBasis), "guess"), "the plan is %+v", plan)

		zones := map[string]string{}
		for _, node := range r.Nodes() {
			zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
		}
		r.Apply("all", specs...)
		var order []string
		for restarted := false; !r.Request("all").Status.Phase.Ended(); time.Sleep(time.Second) {
			for _, j := range r.Journals() {
				if zone := zones[j.Spec.Node.Name]; len(order) == 0 || order[len(order)-1] != zone {
					order = append(order, zone)
				}
			}
			if len(order) == 2 && !restarted {
				restarted = true
				r.Restart()
			}
		}
		r.Succeeds("all")
		r.Expect(slices.Equal(order, plan.Zones), "the zones went as %v, and the plan said %v", order, plan.Zones)
	})
}

func TestAStageWhoseNodeIsRemovedHasNotSoaked(t *testing.T) {
	for name, sick := range map[string]bool{"Healthy": false, "Sick": true} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 4, Sandbox: []sandbox.Option{sandbox.WithCloudNodeCleanup()}}, func(r *rig.Rig) {
				r.Apply("all", rig.Concurrency(4), stage("1", "10h", false))
				awaitGate(r, "all", "Soaking")
				time.Sleep(9 * time.Hour)
				node := r.Request("all").Status.Stage.Nodes[0]
				if sick {
					r.Must(r.Box.StopKubelet(r.Ctx, node))
					time.Sleep(10 * time.Minute)
				}
				r.Cloud.Remove(machineOf(r, node).ID)
				if sick {
					r.Ends("all", v1.PhaseFailed, v1.ReasonStageFailed, node+" went bad, and is gone")
					return
				}
				rests(r, 9*time.Hour, 2)
				r.Succeeds("all")
			})
		})
	}
}

func TestANodeThatWentByItselfMakesUpNoStage(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6, Sandbox: []sandbox.Option{sandbox.WithCloudNodeCleanup()}}, func(r *rig.Rig) {
		r.Apply("all", rig.Concurrency(6), stage("1", "", true), stage("2", "", true))
		awaitGate(r, "all", "AwaitingApproval")
		r.Cloud.Remove(r.Originals()[0].ID)
		time.Sleep(time.Minute)
		r.Restart()
		r.Edit("all", approve(1))
		rests(r, time.Hour, 3)
	})
}

func TestANewTemplateDoesNotInheritTheStages(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all", stage("1", "", true))
		awaitGate(r, "all", "AwaitingApproval")
		publish(r, sandbox.ImageBehavior{})
		r.Edit("all", approve(1))
		r.Ends("all", v1.PhaseCancelled, v1.ReasonTemplateChanged)
		rests(r, time.Minute, 2)
	})
}

func TestAStageThatKeepsLosingItsNodeFails(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6, Sandbox: []sandbox.Option{sandbox.WithCloudNodeCleanup()}}, func(r *rig.Rig) {
		r.Apply("all", stage("1", "1h", true))
		for range 2 {
			time.Sleep(10 * time.Minute)
			r.Cloud.Remove(machineOf(r, r.Request("all").Status.Stage.Nodes[0]).ID)
			r.Restart()
		}
		r.Ends("all", v1.PhaseFailed, v1.ReasonStageFailed, "twice")
		rests(r, time.Minute, 4)
	})
}

func TestANewTemplateIsNoticedInAGroupThatIsDone(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		other := r.AddGroup("other", 1)
		r.Apply("all", stage("1", "", true), func(s *v1.CycleNodeRequestSpec) { s.NodeGroupsList = []string{other} })
		awaitGate(r, "all", "AwaitingApproval")
		r.Cloud.Publish(other, "v2")
		publish(r, sandbox.ImageBehavior{})
		r.Edit("all", approve(1))
		r.Ends("all", v1.PhaseCancelled, v1.ReasonTemplateChanged)
	})
}
