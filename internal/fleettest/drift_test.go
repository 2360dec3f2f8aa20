package fleettest

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// The simulated Auto Scaling groups name their template's version as $Latest.
func TestANewTemplateConvergesAndThenStaysQuiet(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 4, Zones: 2}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "web", Replicas: 6, MaxUnavailable: "2"})
		declare(r, "workers", rollsOut, repairs)
		time.Sleep(10 * time.Minute)
		expectRequests(r, 0)

		r.Cloud.Publish(r.Group, "v2")
		r.Succeeds(active(r, "workers"))
		time.Sleep(5 * time.Second)
		s := expectReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
		r.Expect(s.Nodes == 4 && s.Outdated+s.Unhealthy == 0 && s.ActiveRequest == "" && len(r.Originals()) == 0, "the status is %+v", s)

		writes, mutations := r.Check().Writes, r.Calls(cloudsim.Mutation)
		time.Sleep(time.Hour)
		expectRequests(r, 1)
		r.Expect(r.Check().Writes == writes && r.Calls(cloudsim.Mutation) == mutations, "it was not quiet: %v", r.Check().WritesByKind)
	})
}

func TestReportIsTheDefaultAndAnEditActsAtOnce(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		outdate(r, r.Group)
		r.Cloud.Grow(r.Group, 1)
		time.Sleep(time.Minute)
		declare(r, "workers")
		time.Sleep(2 * time.Second)
		s := expectReason(r, "workers", v1.ConditionRollingOut, "ReportOnly")
		r.Expect(s.Nodes == 4 && s.Outdated == 3 && len(s.OutdatedReasons) == 1 && s.OutdatedReasons[0].Nodes == 3, "the status is %+v", s)
		time.Sleep(time.Hour)
		expectRequests(r, 0)

		amend(r, "workers", rollsOut)
		time.Sleep(time.Second)
		done := r.Succeeds(expectRequests(r, 1)[0].Name)
		r.Expect(done.Status.Progress.Total == 3, "it replaced %d nodes, and 3 were outdated", done.Status.Progress.Total)
	})
}

func TestASelectorNarrowsTheGroup(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		node := &r.Nodes()[0]
		r.Change(node, func() { node.Labels["tier"] = "edge" })
		outdate(r, r.Group)
		declare(r, "edge", rollsOut, func(s *v1.NodeGroupSpec) {
			s.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "edge"}}
		})
		r.Succeeds(active(r, "edge"))
		time.Sleep(time.Hour)
		expectRequests(r, 1)
		r.Expect(len(r.Originals()) == 2, "%d old machines are left, not 2", len(r.Originals()))
	})
}

func TestAnOnDeleteDaemonSetOutdatesItsNodes(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "agent", DaemonSet: true, OnDelete: true})
		declare(r, "workers")
		awaitReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
		ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "agent"}}
		r.Change(ds, func() { ds.Spec.Template.Spec.Containers[0].Image = "newer" })
		time.Sleep(5 * time.Second)
		s := expectReason(r, "workers", v1.ConditionRollingOut, "ReportOnly")
		r.Expect(s.Outdated == 3 && strings.Contains(string(s.OutdatedReasons[0].Reason), "default/agent"), "the status is %+v", s)

		amend(r, "workers", rollsOut)
		r.Succeeds(active(r, "workers"))
		time.Sleep(time.Hour)
		expectReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
		expectRequests(r, 1)
	})
}

func TestOldNodesAreReplacedOnceEachAge(t *testing.T) {
	for _, strategy := range []v1.Strategy{v1.StrategySurge, v1.StrategyTerminateFirst} {
		t.Run(string(strategy), func(t *testing.T) {
			rig.OnEachCloud(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
				began := time.Now()
				declare(r, "workers", rollsOut, func(s *v1.NodeGroupSpec) { s.Automation.MaxNodeAge, s.CycleSettings.Strategy = "1h", strategy })
				first := r.Succeeds(active(r, "workers"))
				age := first.CreationTimestamp.Sub(began)
				r.Expect(age > 59*time.Minute && age < 61*time.Minute && len(r.Originals()) == 0, "it began after %s and left %v", age, r.Originals())
				time.Sleep(50 * time.Minute)
				expectRequests(r, 1)
				expectReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
				r.Succeeds(active(r, "workers"))
				amend(r, "workers", func(s *v1.NodeGroupSpec) { s.Automation.Outdated = v1.ActionReport })
				time.Sleep(10 * time.Minute)
			})
		})
	}
}

func TestReplacementsThatAreOutdatedTooStopTheGroup(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		outdate(r, r.Group)
		declare(r, "workers", rollsOut)
		name := active(r, "workers")
		r.Until("a launch", func() bool { return len(r.Cloud.Machines()) > 3 })
		r.Cloud.Publish(r.Group, "v3")
		r.Ends(name, v1.PhaseFailed, v1.ReasonReplacementOutdated)
		time.Sleep(time.Hour)
		expectReason(r, "workers", v1.ConditionRollingOut, "TooManyFailures")
		expectRequests(r, 1)
	})
}

func TestAManualRequestCountsAsInProgress(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		outdate(r, r.Group)
		r.Apply("manual", func(s *v1.CycleNodeRequestSpec) { s.Paused = true })
		declare(r, "workers", rollsOut)
		time.Sleep(time.Hour)
		s := expectReason(r, "workers", v1.ConditionRollingOut, "InProgress")
		r.Expect(s.ActiveRequest == "manual" && logged(r, `"reason"="InProgress"`), "the status is %+v", s)
		r.Edit("manual", func(s *v1.CycleNodeRequestSpec) { s.Paused = false })
		r.Succeeds("manual")
		time.Sleep(time.Hour)
		expectRequests(r, 1)
	})
}

func TestACancelledRolloutIsNotMadeAgainForAnHour(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		outdate(r, r.Group)
		declare(r, "workers", rollsOut)
		name := active(r, "workers")
		r.Edit(name, rig.Cancel)
		r.Ends(name, v1.PhaseCancelled, v1.ReasonCancelled)
		time.Sleep(59 * time.Minute)
		expectReason(r, "workers", v1.ConditionRollingOut, "BackingOff")
		time.Sleep(2 * time.Minute)
		r.Succeeds(expectRequests(r, 2)[1].Name)
	})
}

func TestDeletingANodeGroupLetsItsRequestFinish(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		outdate(r, r.Group)
		declare(r, "workers", rollsOut)
		name := active(r, "workers")
		r.AwaitStep(name, v1.StepSurging)
		r.Must(r.Client.Delete(r.Ctx, nodeGroup(r, "workers")))
		r.Expect(len(r.Succeeds(name).OwnerReferences) == 0, "the garbage collector would have deleted the request")
		r.Cloud.Publish(r.Group, "v3")
		time.Sleep(time.Hour)
		expectRequests(r, 1)
	})
}
