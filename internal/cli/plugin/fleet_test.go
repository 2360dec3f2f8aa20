package plugin

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func nodeGroupNames(r *rig) {
	group := r.nodeGroup("workers")
	group.Status = v1.NodeGroupStatus{
		Nodes: 4, Outdated: 3, ClosedGate: &v1.ClosedGate{Reason: "Frozen", Name: "holidays", Message: "nobody is on call", AskedEvery: "1m"},
		History: []v1.Replacement{{At: metav1.Now(), Node: "node-1", MachineID: "i-1", NewNode: "node-5", Why: "was too old", Request: "gone"}},
	}
	r.must(r.box.Client().Status().Update(r.Context(), group))
	r.cycle("status", "workers").exits(0, "4 nodes, 3 outdated", "Frozen holidays: nobody is on call; asked again within 1m", "node-1    node-5", "was too old")
	r.request("broken", in(v1.PhaseFailed))
	r.cycle("status", "workers").exits(exitBadOutcome, "broken  Failed")
	r.cycle("pause", "workers").exits(exitError, "no request under way")

	generatedBy := func(uid string) func(*v1.CycleNodeRequest) {
		return func(request *v1.CycleNodeRequest) { request.Labels = map[string]string{v1.LabelNodeGroup: uid} }
	}
	ours := []*v1.CycleNodeRequest{r.request("manual", in(v1.PhaseCycling)), r.request("generated", in(v1.PhaseCycling), generatedBy(string(group.UID)))}
	others := []*v1.CycleNodeRequest{
		r.request("of-a-twin", in(v1.PhaseCycling), generatedBy("another")),
		r.request("elsewhere", in(v1.PhaseCycling), func(request *v1.CycleNodeRequest) { request.Spec.NodeGroupName = "db" }),
		r.request("dry", in(v1.PhasePending), func(request *v1.CycleNodeRequest) { request.Spec.DryRun = true }),
	}
	r.same(len(decode[v1.CycleNodeRequestList](r, r.cycle("status", "workers", "manual", "-o", "json").exits(0)).Items), 2)
	for _, step := range []struct {
		command        string
		paused, cancel bool
	}{{"pause workers", true, false}, {"resume ng/workers", false, false}, {"cancel nodegroup/workers", false, true}} {
		r.cycle(strings.Fields(step.command)...).exits(0, "/manual", "/generated")
		for _, request := range ours {
			r.same([]bool{r.refresh(request).Spec.Paused, request.Spec.Cancel}, []bool{step.paused, step.cancel})
		}
		for _, request := range others {
			r.same(r.refresh(request).Generation, int64(1))
		}
	}
	r.cycle("pause", "cnr/workers").exits(exitError, "not found")
}

func withStages(settings *v1.CycleSettings) {
	settings.Stages = []v1.Stage{
		{Nodes: intstr.FromInt32(1), Soak: "1h"}, {Nodes: intstr.FromInt32(2), Approval: true}, {Nodes: intstr.FromString("50%"), Approval: true},
	}
}

func approve(r *rig) {
	r.nodeGroup("workers")
	r.request("plain", in(v1.PhaseCycling))
	r.cycle("approve", "plain").exits(exitError, "no stage left")
	request := r.request("staged", in(v1.PhaseCycling), func(request *v1.CycleNodeRequest) { withStages(&request.Spec.CycleSettings) })
	for range 2 {
		r.cycle("approve", "workers").exits(0, "/staged approved up to stage 2")
		r.same(r.refresh(request).Spec.ApprovedStage, int32(2))
	}
	r.cycle("approve", "staged", "--stage", "4").exits(exitError, "from 1 to 3")
	r.report(request, v1.CycleNodeRequestStatus{Phase: v1.PhaseCycling, Stage: &v1.StageStatus{Passed: 2}})
	r.cycle("approve", "staged").exits(0, "up to stage 3")
	r.cycle("approve", "staged", "--stage", "1").exits(0, "up to stage 3")
}

func freeze(r *rig) {
	for args, says := range map[string]string{
		"--for soon": "such as 90m", "--for -1h": "such as 90m", "--until 2030-01-02": "with its zone", "--until 2001-01-02T08:00:00Z": "has passed",
		"--for 1h --until 2030-01-02T08:00:00Z": "none of the others", "a b": "at most 1",
	} {
		r.cycle(strings.Fields("freeze "+args)...).exits(exitError, says)
	}
	r.cycle("unfreeze").exits(0, "No freeze holds")

	got := decode[v1.CycleFreeze](r, r.cycle("freeze", "--reason", "incident 4711", "--for", "3d", "--include-repairs", "-o", "yaml").exits(0))
	r.same([]any{got.Spec.Reason, got.Spec.IncludeRepairs, time.Until(got.Spec.Until.Time).Round(time.Hour)}, []any{"incident 4711", true, 72 * time.Hour})
	r.cycle("freeze", "holidays").exits(0, "cyclefreeze.cyclekit.dev/holidays created")
	r.cycle("freeze", "holidays", "--for", "1m").exits(exitError, "already exists")
	r.cycle("unfreeze").exits(exitError, "2 freezes hold", got.Name)
	r.cycle("unfreeze", got.Name, "typo").exits(exitError, got.Name+" deleted", `"typo" not found`, "Still frozen by holidays")
	r.cycle("unfreeze").exits(0, "holidays deleted")
	r.cycle("freeze", "a").exits(0)
	r.cycle("freeze", "b").exits(0)
	r.cycle("unfreeze", "--all").exits(0, "a deleted", "b deleted")
}

func replace(r *rig) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-7", Labels: map[string]string{"role": "web"}}}
	r.must(r.box.Client().Create(r.Context(), node))
	defer func() { r.must(r.box.Client().Delete(r.Context(), node)) }()
	started := func(run *invocation) v1.CycleNodeRequest {
		request := decode[v1.CycleNodeRequest](r, run.exits(0))
		r.must(r.box.Client().Delete(r.Context(), &request))
		r.stored(0)
		r.same(request.Spec.NodeNames, []string{"node-7"})
		return request
	}
	r.cycle("replace", "node-8").exits(exitError, `"node-8" not found`)
	r.nodeGroup("db", func(g *v1.NodeGroup) {
		g.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"role": "db"}}
	})
	r.cycle("replace", "node-7").exits(exitError, "no NodeGroup is known to cover")

	r.nodeGroup("east")
	request := started(r.cycle("replace", "node/node-7", "--repair", "-o", "json"))
	r.same([]any{request.Spec.NodeGroupName, request.Spec.Purpose}, []any{"east", v1.PurposeRepair})
	r.same(request.Annotations[v1.AnnotationRequestedBy] != "", true)

	r.nodeGroup("west")
	run := r.cycle("replace", "node-7", "-o", "json")
	for _, dry := range r.stored(2) {
		status := in(v1.PhaseFailed)
		if dry.Spec.NodeGroupName == "west" {
			status = v1.CycleNodeRequestStatus{Phase: v1.PhasePlanned, Progress: v1.Progress{Total: 1}}
		}
		r.report(&dry, status)
	}
	r.same(started(run).Spec.NodeGroupName, "west")
	r.same(started(r.cycle("replace", "node-7", "--nodegroup", "east", "-o", "json")).Spec.NodeGroupName, "east")
}

func statusShowsEvidence(r *rig) {
	r.request("broken", v1.CycleNodeRequestStatus{Phase: v1.PhaseFailed, Evidence: &v1.Evidence{
		MachineID: "i-5",
		Node:      &v1.NodeEvidence{Name: "node-5", Ready: true, Image: "Linux 7", Conditions: []v1.Message{"DiskPressure=True"}},
		Pod: &v1.PodEvidence{
			Name: "shop/db-0", Node: "node-5", Container: "db", State: "CrashLoopBackOff", LastState: "OOMKilled", ExitCode: ptr.To[int32](137), Restarts: 3,
			Events: []v1.Message{"BackOff: restarting"},
		},
	}})
	r.cycle("status", "broken").exits(exitBadOutcome, "New machine: i-5", "New node: node-5, Ready", "Image: Linux 7", "Condition: DiskPressure=True",
		"Failing pod: shop/db-0 on node-5, container db: CrashLoopBackOff; last ended: OOMKilled, exit code 137, 3 restarts", "Event: BackOff: restarting")
}

func planShowsTheOutline(r *rig) {
	r.nodeGroup("web", func(g *v1.NodeGroup) { withStages(&g.Spec.CycleSettings) })
	run := r.cycle("plan", "web")
	r.report(&r.stored(1)[0], v1.CycleNodeRequestStatus{Phase: v1.PhasePlanned, Progress: v1.Progress{Total: 8}, Plan: &v1.Plan{
		Stages: []int32{1, 2, 4}, Zones: []string{"a", "b"}, Estimate: "1h40m", EstimateBasis: "5m a node",
		Findings: []v1.Finding{{Reason: "BudgetNeverAllows", Blocks: true, Forecast: true, Count: 1, Message: "about a budget"}},
	}})
	run.exits(exitBadOutcome, "Stage 1: up to 1 node, then a soak of 1h", "Stage 3: up to 4 nodes, then an approval", "Zones: a, then b",
		"Time: about 1h40m, at 5m a node", "BudgetNeverAllows (a forecast")
}
