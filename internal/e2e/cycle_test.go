package e2e

import (
	"testing"

	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func web(replicas int) sandbox.Workload {
	return sandbox.Workload{Name: "web", Replicas: replicas, MaxUnavailable: "34%"}
}

func agent() sandbox.Workload { return sandbox.Workload{Name: "agent", DaemonSet: true} }

func TestEveryNodeIsReplaced(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 9, Zones: 3}, func(r *rig.Rig) {
		r.Deploy(web(18), agent())
		r.Apply("all", rig.Concurrency(3))
		status := r.Succeeds("all").Status
		r.Expect(status.Progress.Done == 9 && status.Progress.Total == 9 && status.Progress.InFlight == 0, "progress is %+v", status.Progress)
		r.Expect(len(r.Originals()) == 0 && len(r.Nodes()) == 9, "%d old machines and %d nodes are left", len(r.Originals()), len(r.Nodes()))
		report := r.Check()
		r.Expect(report.LowestSchedulable == 9, "capacity fell to %d", report.LowestSchedulable)
		r.Expect(report.MostExtraMachines == 3, "at most %d extra machines", report.MostExtraMachines)
		r.Expect(report.MovesPerPod == 1, "pods moved %.2f times", report.MovesPerPod)
	})
}

func TestTerminateFirstNeedsNoExtraMachine(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 6, Zones: 3}, func(r *rig.Rig) {
		r.Deploy(web(12), agent())
		r.Apply("all", rig.TerminateFirst, rig.Concurrency(2))
		r.Succeeds("all")
		r.Expect(len(r.Originals()) == 0 && len(r.Nodes()) == 6, "%d old machines and %d nodes are left", len(r.Originals()), len(r.Nodes()))
		report := r.Check()
		r.Expect(report.MostExtraMachines == 0, "%d extra machines", report.MostExtraMachines)
		r.Expect(report.LowestSchedulable >= 4, "capacity fell to %d", report.LowestSchedulable)
	})
}
