package fleettest

import (
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
)

var minuteBoots = cloudsim.Timing{Boot: time.Minute, Transition: time.Second}

func onlyOutdated(s *v1.CycleNodeRequestSpec) { s.OnlyOutdated = true }

func TestAServicesOwnUpdateStartsNoSecondRollout(t *testing.T) {
	for cloud, update := range map[rig.Cloud]func(*rig.Rig) bool{
		rig.AWSManaged:  func(r *rig.Rig) bool { return r.Cloud.(*awssim.Cloud).UpdateNodegroup(r.Group, "v2") },
		rig.AWSWarmPool: func(r *rig.Rig) bool { return r.Cloud.(*awssim.Cloud).StartRefresh(r.Group, "v2") },
		rig.GCPManaged:  func(r *rig.Rig) bool { return r.Cloud.(*gcpsim.Cloud).UpgradeNodePool(r.Group, "v2") },
	} {
		t.Run(string(cloud), func(t *testing.T) {
			rig.Virtual(t, rig.Config{Cloud: cloud, Timing: minuteBoots}, func(r *rig.Rig) {
				declare(r, "workers", rollsOut)
				awaitReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
				r.Expect(update(r), "the update did not start")
				awaitReason(r, "workers", v1.ConditionRollingOut, "GroupBusy")
				r.Until("the update", func() bool { return len(r.Originals()) == 0 })
				awaitReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
				time.Sleep(time.Hour)
				expectRequests(r, 0)
				r.Expect(r.Calls(cloudsim.Mutation) == 0, "the controller changed the group")
			})
		})
	}
}

// The warm pool is outdated until the refresh reaches it, which would have the request refused.
func TestARequestWaitsOutARefresh(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.AWSWarmPool, Timing: minuteBoots}, func(r *rig.Rig) {
		r.Cloud.(*awssim.Cloud).StartRefresh(r.Group, "v2")
		r.Apply("all")
		r.Until("a closed gate", func() bool {
			gate := r.Request("all").Status.ClosedGate
			return gate != nil && gate.Reason == "GroupBusy"
		})
		r.Succeeds("all")
	})
}

func TestHiddenDriftIsNotTakenForNone(t *testing.T) {
	for name, fault := range map[string]cloudsim.Fault{"EKSIsDenied": cloudsim.Deny, "EKSDoesNotAnswer": cloudsim.LoseRequest} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Cloud: rig.AWSManaged}, func(r *rig.Rig) {
				r.Patience = 3 * time.Hour
				r.Cloud.Intercept(func(call cloudsim.Call) cloudsim.Fault {
					if call.Name == "DescribeNodegroup" {
						return fault
					}
					return cloudsim.NoFault
				})
				outdate(r, r.Group)
				r.Apply("plan", onlyOutdated, func(s *v1.CycleNodeRequestSpec) { s.DryRun = true })
				findings := r.Await("plan").Status.Plan.Findings
				r.Expect(slices.ContainsFunc(findings, func(f v1.Finding) bool { return f.Reason == "GroupBusy" }), "the plan finds %v", findings)
				r.Apply("all", onlyOutdated)
				r.Succeeds("all")
				r.Expect(len(r.Originals()) == 0, "%d old machines are left", len(r.Originals()))
			})
		})
	}
}

func TestAGroupWhoseDriftIsHiddenHoldsLaterPriorities(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.AWSStandby, Timing: minuteBoots}, func(r *rig.Rig) {
		production := r.AddGroup("production", 2)
		r.Cloud.(*awssim.Cloud).StartRefresh(r.Group, "v2")
		r.Cloud.Publish(production, "v2")
		declare(r, "staging", rollsOut)
		declare(r, "production", rollsOut, on(production), priority(1))
		awaitReason(r, "production", v1.ConditionRollingOut, "WaitingForPriority")
		name := active(r, "production")
		expectReason(r, "staging", v1.ConditionRollingOut, "UpToDate")
		r.Succeeds(name)
	})
}

func TestMaintenanceNoticesGoEarliestFirst(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		cloud, machines := r.Cloud.(*fake.Cloud), r.Cloud.Machines()
		notify := func(m cloudsim.Machine, in time.Duration) {
			cloud.SetMaintenance(m.ID, providers.Maintenance{Kind: "retirement", Due: time.Now().Add(in)})
		}
		notify(machines[1], 72*time.Hour)
		notify(machines[3], 2*time.Hour)
		declare(r, "workers", rollsOut, windows(v1.Window{Start: "06:00", End: "12:00"}))
		s := awaitReason(r, "workers", v1.ConditionRollingOut, "OutsideWindow")
		r.Expect(strings.Contains(string(s.Message), "node "+machines[3].NodeName+" is due for retirement"), "it says %q", s.Message)

		amend(r, "workers", windows())
		name := active(r, "workers")
		first := r.AwaitStep(name, v1.StepSurging).Name
		r.Expect(first == machines[3].NodeName, "node %s went first", first)
		// A replacement with a notice of its own is no failure.
		r.Until("the replacement", func() bool { return len(r.Cloud.Machines()) == 5 })
		notify(r.Cloud.Machines()[4], 96*time.Hour)
		r.Succeeds(name)
		r.Expect(len(r.Originals()) == 2, "%d old machines are left, not the two with no notice", len(r.Originals()))
		r.Succeeds(active(r, "workers"))
	})
}
