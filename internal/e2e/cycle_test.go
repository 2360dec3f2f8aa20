package e2e

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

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

func TestMachinesBootWhileOthersDrain(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 10}, func(r *rig.Rig) {
		r.Deploy(web(20))
		r.Apply("all", with(func(s *v1.CycleSettings) {
			s.Concurrency, s.MaxSurge = ptr.To(intstr.FromString("25%")), ptr.To(intstr.FromString("50%"))
		}))
		r.Succeeds("all")
		report := r.Check()
		r.Expect(report.MostCordoned == 2 && report.MostExtraMachines == 5, "%d cordoned and %d extra at most", report.MostCordoned, report.MostExtraMachines)
	})
}

func TestWidthCanBeChangedOnTheWay(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 9}, func(r *rig.Rig) {
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		r.Expect(r.Check().MostExtraMachines == 1, "the default is not one at a time")
		r.Edit("all", rig.Concurrency(4))
		r.Succeeds("all")
		r.Expect(r.Check().MostExtraMachines == 4, "at most %d extra machines", r.Check().MostExtraMachines)
	})
}

func TestSelectorIsCheckedAgainForEachNode(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		nodes := r.Nodes()
		for i := range nodes[:3] {
			r.Change(&nodes[i], func() { nodes[i].Labels["tier"] = "old" })
		}
		r.Apply("some", func(s *v1.CycleNodeRequestSpec) {
			s.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "old"}}
		})
		r.AwaitStep("some", v1.StepSurging)
		r.Change(&nodes[2], func() { delete(nodes[2].Labels, "tier") })
		status := r.Ends("some", v1.PhaseSuccessful, "", "Replaced 2 nodes, and skipped 1").Status
		r.Expect(status.Progress == v1.Progress{Total: 3, Done: 3, Skipped: 1}, "progress is %+v", status.Progress)
		r.Expect(len(r.Originals()) == 2 && exists(r, &nodes[2]) && exists(r, &nodes[3]), "left are %v", r.Originals())
	})
}

func TestSeveralGroupsInOneRequest(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		second := r.AddGroup("second", 2)
		r.AddGroup("third", 1)
		r.Apply("two", rig.Concurrency(3), func(s *v1.CycleNodeRequestSpec) { s.NodeGroupsList = []string{second, " " + r.Group + " "} })
		r.Expect(r.Succeeds("two").Status.Progress.Total == 4 && len(r.Originals()) == 1, "left are %v", r.Originals())
	})
}

func TestOnlyOutdatedLeavesTheRest(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("none", onlyOutdated)
		r.Ends("none", v1.PhaseSuccessful, "", "No node")
		untouched(r, 3)

		publish(r, sandbox.ImageBehavior{})
		r.Cloud.Grow(r.Group, 2)
		time.Sleep(time.Minute)
		r.Apply("old", onlyOutdated)
		r.Expect(r.Succeeds("old").Status.Progress.Total == 3 && len(r.Originals()) == 0, "left are %v", r.Originals())
	})
}

func TestOutdatedReplacementHaltsTheRequest(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Timing: slowBoot}, func(r *rig.Rig) {
		publish(r, sandbox.ImageBehavior{})
		r.Apply("old", onlyOutdated)
		r.Until("a launch", func() bool { return len(r.Cloud.Machines()) == 4 })
		r.Cloud.Publish(r.Group, "v3")
		r.Ends("old", v1.PhaseFailed, v1.ReasonReplacementOutdated, "outdated too")
		untouched(r, 3)
	})
}

func TestEventsTellTheStory(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all")
		r.Succeeds("all")
		time.Sleep(time.Second)
		for reason, want := range map[string]int{"Cycling": 1, "NodeReplaced": 3, "Successful": 1} {
			r.Expect(len(events(r, reason)) == want, "%s events are %q", reason, events(r, reason))
		}
	})
}
