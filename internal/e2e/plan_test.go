package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

func finding(r *rig.Rig, plan *v1.Plan, reason string) v1.Finding {
	r.Helper()
	i := slices.IndexFunc(plan.Findings, func(f v1.Finding) bool { return f.Reason == reason })
	if i < 0 {
		r.Fatalf("no %s among %+v", reason, plan.Findings)
	}
	return plan.Findings[i]
}

func TestPlanNamesEveryBlockerAndChangesNothing(t *testing.T) {
	for _, size := range []int{6, 30} { // pods are listed by node, or all at once
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: size, Zones: 3}, func(r *rig.Rig) {
				r.Deploy(sandbox.Workload{Name: "db", Replicas: 2, MaxUnavailable: "0"}, sandbox.Workload{Name: "single"}, web(6), agent())
				first := r.Nodes()[0].Name
				place(r, "bare", first, func(p *corev1.Pod) { p.OwnerReferences = nil })
				place(r, "job", first, protected)
				pin(r, first)

				r.Apply("plan", dryRun)
				status := r.Ends("plan", v1.PhasePlanned, "").Status
				plan := status.Plan
				r.Expect(plan.Pods == 12 && len(plan.Nodes) == size && status.StartedAt == nil, "status is %+v with %+v", status, plan)
				budget := finding(r, plan, "BudgetNeverAllows")
				r.Expect(budget.Count == 2 && strings.Contains(string(budget.Message), "pod default/db-") && strings.Contains(string(budget.Message), "budget default/db"), "it says %+v", budget)
				for reason, blocks := range map[string]bool{"BudgetNeverAllows": true, "UnmanagedPod": true, "ProtectedPod": true, "SingleReplica": false, "ZonalVolume": false} {
					f := finding(r, plan, reason)
					r.Expect(f.Blocks == blocks && f.Remedy != "", "finding is %+v", f)
				}
				blocked := slices.IndexFunc(plan.Nodes, func(n v1.PlannedNode) bool { return n.Blocked })
				r.Expect(blocked == size-int(status.Progress.Blocked), "the blocked nodes are not last: %+v", plan.Nodes)
				writes := r.Check().WritesByKind
				r.Expect(r.Calls(cloudsim.Mutation) == 0 && writes["patch nodes"] == 0 && writes["patch cyclenoderequests"] == 0, "it wrote %v", writes)
			})
		})
	}
}

func TestRunFollowsThePlan(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 5, Zones: 2}, func(r *rig.Rig) {
		place(r, "job", r.Nodes()[3].Name, nil)
		r.Apply("plan", dryRun, canary(1))
		var planned, went []string
		for _, n := range r.Await("plan").Status.Plan.Nodes {
			planned = append(planned, n.Name)
		}
		r.Apply("all", canary(1))
		r.Until("the end", func() bool {
			status := r.Request("all").Status
			if len(status.CurrentNodes) > 0 {
				went = slices.Compact(append(went, status.CurrentNodes[0].Name))
			}
			return status.Phase.Ended()
		})
		r.Expect(slices.Equal(planned, went), "planned %v, went %v", planned, went)
	})
}

func TestPlanDoesNotWaitForTheLock(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("holder", linger)
		r.AwaitStep("holder", v1.StepSurging)
		r.Apply("plan", dryRun)
		r.Expect(took(r.Ends("plan", v1.PhasePlanned, "")) < 5*time.Second, "it waited")
	})
}

func TestCloudSettingIsPlannedAndRefusedAlike(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.GCPZonal}, func(r *rig.Rig) {
		r.Cloud.(*gcpsim.Cloud).Configure(r.Group, func(s *gcpsim.Settings) { s.ProactiveUpdates = true })
		time.Sleep(time.Minute)
		r.Apply("plan", dryRun)
		f := finding(r, r.Await("plan").Status.Plan, "CloudSetting")
		r.Apply("all")
		r.Ends("all", v1.PhaseFailed, v1.ReasonCloudRefused, string(f.Message))
		r.Expect(f.Blocks && r.Calls(cloudsim.Mutation) == 0, "finding is %+v", f)
	})
}

func TestPlanWithManyFindingsStaysSmall(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 60}, func(r *rig.Rig) {
		for i, node := range r.Nodes() {
			place(r, fmt.Sprint(strings.Repeat("long", 60), i), node.Name, func(p *corev1.Pod) { p.OwnerReferences = nil })
			r.Deploy(sandbox.Workload{Name: fmt.Sprint("single-", i)})
		}
		r.Apply("plan", dryRun)
		request := r.Await("plan")
		encoded, err := json.Marshal(request)
		r.Must(err)
		plan := request.Status.Plan
		r.Expect(len(encoded) < 32<<10 && len(plan.Findings)+int(plan.OmittedFindings) == 120, "%d bytes, with %d findings and %d omitted", len(encoded), len(plan.Findings), plan.OmittedFindings)
	})
}

func TestPlanSaysWhatForceWillDelete(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		place(r, "job", r.Nodes()[0].Name, protected)
		r.Apply("plan", dryRun, with(func(s *v1.CycleSettings) { s.ForceAfterTimeout = true }))
		f := finding(r, r.Ends("plan", v1.PhasePlanned, "", "0 blocked").Status.Plan, "ProtectedPod")
		r.Expect(!f.Blocks && strings.Contains(string(f.Message), "will delete it"), "finding is %+v", f)
	})
}
