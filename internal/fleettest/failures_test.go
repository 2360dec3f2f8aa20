package fleettest

import (
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func asRepair(s *v1.CycleNodeRequestSpec) { s.Purpose = v1.PurposeRepair }

// fail applies a request that fails once it has resolved its groups.
func fail(r *rig.Rig, name string, edits ...rig.Spec) {
	r.Helper()
	r.Apply(name, append(edits, rig.Named("no-such-node"))...)
	r.Ends(name, v1.PhaseFailed, v1.ReasonInvalidRequest)
}

func TestABrokenTemplateStopsAtTheThresholdWithTheOldNodesServing(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		declare(r, "workers", rollsOut, repairs, sickAfter(corev1.NodeReady, corev1.ConditionFalse, "1m"))
		publishBroken(r, r.Group)
		r.Ends(active(r, "workers"), v1.PhaseFailed, v1.ReasonReplacementFailed)
		time.Sleep(2 * time.Hour)
		s := expectReason(r, "workers", v1.ConditionRollingOut, "TooManyFailures")
		expectRequests(r, 1)
		r.Expect(s.Outdated == 3 && s.Unhealthy == 0 && len(r.Originals()) == 3 && r.Check().LowestSchedulable == 3, "the status is %+v", s)
		r.Expect(events(r, "TooManyFailures") == 1 && logged(r, `"reason"="TooManyFailures"`), "it was not told once, in an event and in the log")

		r.Cloud.Publish(r.Group, "fixed")
		time.Sleep(2 * time.Minute)
		r.Must(r.Client.Delete(r.Ctx, &requests(r)[0]))
		time.Sleep(time.Second)
		r.Succeeds(expectRequests(r, 1)[0].Name)
	})
}

func TestRetriesBackOffAcrossRestartsAndASuccessClearsThem(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		publishBroken(r, r.Group)
		declare(r, "workers", rollsOut, maxFailed(3))
		for range 3 {
			r.Await(active(r, "workers"))
			awaitReason(r, "workers", v1.ConditionRollingOut, "BackingOff")
			r.Restart()
		}
		time.Sleep(3 * time.Hour)
		expectReason(r, "workers", v1.ConditionRollingOut, "TooManyFailures")
		all := expectRequests(r, 4)
		for i, want := range []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute} {
			gap := all[i+1].CreationTimestamp.Sub(all[i].Status.FinishedAt.Time)
			r.Expect(gap >= want && gap < want+15*time.Second, "retry %d came after %s, not %s", i+1, gap, want)
		}

		outdate(r, r.Group)
		amend(r, "workers", maxFailed(4))
		r.Succeeds(active(r, "workers"))
		time.Sleep(time.Second)
		expectRequests(r, 1)
	})
}

func TestFailuresCountForTheirOwnPurpose(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		fail(r, "rollout")
		outdate(r, r.Group)
		declare(r, "workers", rollsOut, repairs, deadlockedFor("1m"))
		setDeadlock(r, corev1.ConditionTrue, r.Nodes()[0].Name)
		r.Expect(r.Succeeds(active(r, "workers")).Spec.Purpose == v1.PurposeRepair, "it was no repair")
		fail(r, "repair", asRepair)
		setDeadlock(r, corev1.ConditionTrue, r.Nodes()[0].Name)
		time.Sleep(time.Hour)
		expectReason(r, "workers", v1.ConditionRollingOut, "TooManyFailures")
		expectReason(r, "workers", v1.ConditionRepairing, "TooManyFailures")
		expectRequests(r, 3)
	})
}

func TestASuccessClearsOnlyEarlierFailuresOfItsOwnKind(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		other := r.AddGroup("other", 1)
		r.Cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.Deny })
		r.Apply("unresolved")
		r.Expect(len(r.Ends("unresolved", v1.PhaseFailed, v1.ReasonCloudRefused).Status.Groups) == 0, "it was resolved")
		r.Cloud.Intercept(nil)
		fail(r, "listed", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName, s.NodeGroupsList = "", []string{r.Group, r.Group} })
		fail(r, "other-group", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName = other })
		fail(r, "more-groups", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupsList = []string{other} })
		fail(r, "other-purpose", asRepair)
		foreign := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "other-namespace"}}
		foreign.Spec.NodeGroupName = r.Group
		r.Must(r.Client.Create(r.Ctx, foreign))
		time.Sleep(time.Second)
		foreign = &requests(r)[slices.Index(names(r), foreign.Name)]
		foreign.Status = r.Request("listed").Status
		r.Must(r.Client.Status().Update(r.Ctx, foreign))

		r.Apply("plan", func(s *v1.CycleNodeRequestSpec) { s.DryRun = true })
		r.Ends("plan", v1.PhasePlanned, "")
		time.Sleep(time.Minute)
		expectRequests(r, 7)

		r.Apply("success")
		r.Succeeds("success")
		fail(r, "later")
		r.Restart()
		time.Sleep(time.Minute)
		// They are a user's, so none is deleted.
		var superseded []string
		for _, request := range expectRequests(r, 9) {
			if meta.IsStatusConditionTrue(request.Status.Conditions, v1.ConditionSuperseded) {
				superseded = append(superseded, request.Name)
			}
		}
		slices.Sort(superseded)
		r.Expect(slices.Equal(superseded, []string{"listed", "unresolved"}), "superseded are %v", superseded)
	})
}

func TestASupersededFailureNeverCountsAgain(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		fail(r, "in-git")
		r.Apply("success")
		success := r.Succeeds("success")
		time.Sleep(time.Minute)
		r.Must(r.Client.Delete(r.Ctx, success))
		r.Restart()
		outdate(r, r.Group)
		declare(r, "workers", rollsOut, maxFailed(0))
		r.Succeeds(active(r, "workers"))
	})
}

func TestGeneratedRequestsExpireUnlessTheyStillCount(t *testing.T) {
	for name, c := range map[string]struct {
		options []cyclekit.Option
		kept    time.Duration
	}{
		"Default": {nil, 7 * 24 * time.Hour},
		"Set":     {[]cyclekit.Option{cyclekit.WithRequestRetention(2 * time.Hour)}, 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1, Options: c.options}, func(r *rig.Rig) {
				r.Apply("manual")
				r.Succeeds("manual")
				outdate(r, r.Group)
				declare(r, "workers", rollsOut)
				success := r.Succeeds(active(r, "workers"))
				publishBroken(r, r.Group)
				failure := r.Ends(active(r, "workers"), v1.PhaseFailed, v1.ReasonReplacementFailed)

				time.Sleep(time.Until(success.Status.FinishedAt.Add(c.kept - time.Second)))
				expectRequests(r, 3)
				time.Sleep(2 * time.Second)
				expectRequests(r, 2)
				time.Sleep(time.Hour)
				r.Expect(slices.Equal(names(r), []string{"manual", failure.Name}), "left are %v", names(r))
				r.Must(r.Client.Delete(r.Ctx, nodeGroup(r, "workers")))
				time.Sleep(time.Minute)
				r.Expect(slices.Equal(names(r), []string{"manual"}), "without the NodeGroup, left are %v", names(r))
			})
		})
	}
}

func TestTheGaugeFollowsTheRequests(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		read := metered(r)
		expect := func(want map[string]int64) {
			r.Helper()
			time.Sleep(time.Second)
			got := read("cyclekit_cycle_node_requests_by_phase")
			r.Expect(maps.Equal(got, want), "the gauge is %v; want %v", got, want)
		}
		other := r.AddGroup("other", 1)
		outdate(r, r.Group)
		declare(r, "workers", rollsOut)
		name := active(r, "workers")
		fail(r, "matched", asRepair)
		fail(r, "unmatched", func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName = other })
		expect(map[string]int64{"nodegroup=workers,phase=Cycling": 1, "nodegroup=workers,phase=Failed": 1, "nodegroup=,phase=Failed": 1})
		r.Succeeds(name)
		r.Must(r.Client.Delete(r.Ctx, r.Request("matched")))
		r.Must(r.Client.Delete(r.Ctx, r.Request("unmatched")))
		expect(map[string]int64{"nodegroup=workers,phase=Successful": 1})
		r.Must(r.Client.Delete(r.Ctx, nodeGroup(r, "workers")))
		expect(map[string]int64{"nodegroup=,phase=Successful": 1})
	})
}
