package drain_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

func TestRestartMovesASingleReplicaWithoutDowntime(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "solo", MinAvailable: "1"})
		r.deploy(sandbox.Workload{Name: "pair", Replicas: 2})
		r.cordon()
		r.same(r.blockers(r.drainer()), found{"solo": drain.BudgetNeverAllows})
		r.same(r.risks(r.drainer()), found{"solo": drain.SingleReplica})

		d := r.drainer(drain.WithRollingRestart())
		r.same(r.blockers(d), found{})
		r.same(r.risks(d), found{})
		r.same(r.finish(d), []string{"pair", "pair", "solo"})
		r.same(r.lowestReady("solo"), 1)
	})
}

func TestRestartLeavesAloneAPodThatItHasJustScaledAway(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "solo", MinAvailable: "1"})
		r.cordon()
		d, stale := r.drainer(drain.WithRollingRestart()), r.pods()
		r.step(d)
		r.eventually(func() bool { return r.pods()[0].DeletionTimestamp != nil })
		progress, err := d.Evict(r.Context(), stale)
		r.must(err)
		r.same(workloads(progress), []string{})
		r.says(progress.Waiting, "rolling restart")
	})
}

func TestRestartKeepsTheOldPodIfTheNewOneHasNowhereToGo(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "solo"})
		r.patch(&corev1.Node{ObjectMeta: named(r.node)}, `{"spec":{"unschedulable":true}}`)
		d := r.drainer(drain.WithRollingRestart())
		r.same(workloads(r.step(d)), []string{"solo"})
		time.Sleep(time.Hour)
		progress := r.step(d)
		r.same(workloads(progress), []string{})
		r.says(progress.Waiting, "rolling restart")
		r.same(r.lowestReady("solo"), 1)
	})
}

func TestRestartFallsBackToEviction(t *testing.T) {
	for why, spec := range map[string]string{
		"is paused":                 `{"paused":true}`,
		"strategy Recreate":         `{"strategy":{"type":"Recreate"}}`,
		"removes the old pod first": `{"strategy":{"rollingUpdate":{"maxUnavailable":1}}}`,
		"one node at a time":        `{"template":{"spec":{"volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"data"}}]}}}`,
	} {
		t.Run(why, func(t *testing.T) {
			virtual(t, func(r *rig) {
				r.volume("data", "")
				r.deploy(sandbox.Workload{Name: "solo"})
				r.patch(&appsv1.Deployment{ObjectMeta: named("solo")}, `{"spec":`+spec+`}`)
				time.Sleep(time.Minute)
				r.cordon()

				d := r.drainer(drain.WithRollingRestart())
				risks, err := d.Risks(r.Context(), r.pods())
				r.same(r.reasons(risks, err), found{"solo": drain.SingleReplica})
				r.says(risks[0].Message, why)
				r.same(workloads(r.step(d)), []string{"solo"})
				r.same(r.pods()[0].DeletionTimestamp != nil, true)
			})
		})
	}
}
