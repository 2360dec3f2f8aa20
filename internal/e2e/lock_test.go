package e2e

import (
	"strings"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

func TestRequestsForOneGroupQueueOldestFirst(t *testing.T) {
	for cloud, respell := range map[rig.Cloud]func(string) string{
		rig.Fake:     func(id string) string { return "fake://" + id },
		rig.GCPZonal: func(id string) string { return "https://www.googleapis.com/compute/v1/" + id },
	} {
		t.Run(string(cloud), func(t *testing.T) {
			rig.Virtual(t, rig.Config{Cloud: cloud, Nodes: 2, Stopped: true}, func(r *rig.Rig) {
				names := []string{"z-first", "m-second", "a-third"}
				for i, name := range names {
					r.Apply(name, func(s *v1.CycleNodeRequestSpec) {
						if i != 1 {
							s.NodeGroupName = respell(r.Group)
						}
					})
					time.Sleep(2 * time.Second)
				}
				r.Start(nil)
				awaitMessage(r, "m-second", "request z-first")
				awaitMessage(r, "a-third", "request m-second")
				var previous *v1.CycleNodeRequest
				for _, name := range names {
					request := r.Succeeds(name)
					r.Expect(previous == nil || !request.Status.StartedAt.Before(previous.Status.FinishedAt), "%s started too early", name)
					previous = request
				}
			})
		})
	}
}

func TestLocksAreTakenAllOrNone(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		second, third := r.AddGroup("second", 1), r.AddGroup("third", 1)
		r.Apply("holder", linger)
		r.AwaitStep("holder", v1.StepSurging)
		r.Apply("both", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupsList = []string{second} })
		r.Apply("unrelated", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName = third })
		r.Succeeds("unrelated")
		status := r.Request("both").Status
		r.Expect(status.StartedAt == nil && strings.Contains(string(status.Message), "request holder"), "status is %+v", status)
		r.Edit("holder", rig.Cancel)
		r.Succeeds("both")
	})
}

func TestRequestPausedBeforeItsStartHoldsNothing(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Apply("a-paused", pause)
		r.Apply("b-running")
		r.Succeeds("b-running")
		r.Edit("a-paused", rig.Cancel)
		r.Ends("a-paused", v1.PhaseCancelled, v1.ReasonCancelled)
	})
}

func TestEarlierOfTwoControllersStops(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		earlier := r.Controller
		r.Start(nil)
		r.Succeeds("all")
		err := earlier.Stop()
		r.Expect(err != nil && strings.Contains(err.Error(), "taken over"), "the earlier one ended with %v", err)
	})
}

func TestRepairDoesNotQueueBehindAPausedRollout(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Deploy(web(8))
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		r.Edit("all", pause)
		time.Sleep(3 * time.Minute)
		left := r.Originals()
		for _, m := range left[:2] {
			r.Must(r.Box.StopKubelet(r.Ctx, m.NodeName))
		}
		r.Apply("fix", repair, rig.Named(left[0].NodeName, left[1].NodeName), rig.Concurrency(2))
		r.Expect(took(r.Succeeds("fix")) > 10*time.Minute, "the dead nodes did not each get repairDrainTimeout in turn")
		r.Expect(r.Check().MostExtraMachines == 1, "the repair took more than its one slot")
		r.Edit("all", resume)
		r.Expect(r.Succeeds("all").Status.Progress.Done == 4, "the repaired nodes were not counted")
	})
}

func TestRepairTakesOverANodeInFlight(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 2, Timing: slowBoot}, func(r *rig.Rig) {
		r.Deploy(web(4))
		launched := map[string]bool{}
		r.Apply("all")
		node := r.AwaitStep("all", v1.StepSurging).Name
		r.Must(r.Box.StopKubelet(r.Ctx, node))
		r.Apply("fix", repair, rig.Named(node))
		r.Until("both to end", func() bool {
			for _, m := range r.Cloud.Machines() {
				launched[m.ID] = true
			}
			return r.Request("all").Status.Phase.Ended()
		})
		r.Succeeds("fix")
		r.Succeeds("all")
		r.Expect(len(launched) == 4, "there were %d machines, so the replacement was not handed over", len(launched))
	})
}
