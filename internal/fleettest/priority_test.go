package fleettest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestLowerPrioritiesGoFirstWhicheverIsReadFirst(t *testing.T) {
	for _, order := range [][]string{{"a", "b", "c"}, {"c", "b", "a"}, {"b", "c", "a"}} {
		rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
			ids := []string{r.Group, r.AddGroup("second", 2), r.AddGroup("third", 2)}
			for i, name := range order {
				declare(r, name, rollsOut, on(ids[i]), priority(int32(i)-1))
			}
			time.Sleep(5 * time.Minute)
			outdate(r, ids...)
			time.Sleep(time.Hour)
			all := expectRequests(r, 3)
			for i, request := range all {
				r.Succeeds(request.Name)
				r.Expect(request.Spec.NodeGroupName == ids[i], "the order was %v, not %v", names(r), order)
				if i > 0 {
					gap := request.CreationTimestamp.Sub(all[i-1].Status.FinishedAt.Time)
					r.Expect(gap >= 0 && gap < 10*time.Second, "%s began %s after the one before had ended", request.Name, gap)
				}
			}
		})
	}
}

func TestEqualPrioritiesGoTogetherAndAManifestIsTakenAsAWhole(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		second, third := r.AddGroup("second", 2), r.AddGroup("third", 2)
		outdate(r, r.Group, second, third)
		declare(r, "late", rollsOut, priority(1))
		time.Sleep(200 * time.Millisecond)
		declare(r, "a", rollsOut, on(second))
		declare(r, "b", rollsOut, on(third))
		time.Sleep(10 * time.Second)
		expectReason(r, "a", v1.ConditionRollingOut, "InProgress")
		expectReason(r, "b", v1.ConditionRollingOut, "InProgress")
		expectReason(r, "late", v1.ConditionRollingOut, "WaitingForPriority")
		r.Succeeds(active(r, "late"))
	})
}

func TestAGroupThatHasNotSucceededHoldsLaterOnesUntilItIsOnReport(t *testing.T) {
	for name, hinder := range map[string]func(*rig.Rig){
		"Cancelled": func(r *rig.Rig) {
			declare(r, "first", rollsOut)
			r.Edit(active(r, "first"), rig.Cancel)
		},
		"Failed": func(r *rig.Rig) {
			fail(r, "manual")
			declare(r, "first", rollsOut)
		},
		"Blocked": func(r *rig.Rig) {
			node := r.Node(nodesOf(r, r.Group)[0])
			r.Change(node, func() { node.Labels["pinned"] = "yes" })
			r.Deploy(sandbox.Workload{Name: "stuck", MaxUnavailable: "0", NodeSelector: map[string]string{"pinned": "yes"}})
			declare(r, "first", rollsOut)
		},
		"Paused": func(r *rig.Rig) {
			r.Apply("manual", func(s *v1.CycleNodeRequestSpec) { s.Paused = true })
			declare(r, "first", rollsOut)
		},
		"OutsideItsWindow": func(r *rig.Rig) { declare(r, "first", rollsOut, windows(v1.Window{Start: "22:00", End: "23:00"})) },
		"Mistyped":         func(r *rig.Rig) { declare(r, "first", rollsOut, on("nowhere")) },
		"Invalid":          func(r *rig.Rig) { declare(r, "first", rollsOut, maxUnhealthy("many")) },
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
				other := r.AddGroup("other", 2)
				outdate(r, r.Group, other)
				hinder(r)
				declare(r, "second", rollsOut, on(other), priority(1))
				time.Sleep(20 * time.Minute)
				s := expectReason(r, "second", v1.ConditionRollingOut, "WaitingForPriority")
				r.Expect(s.Outdated == 2 && s.ClosedGate != nil && strings.Contains(string(s.Message), "NodeGroup first") &&
					strings.Contains(string(s.Message), "To override"), "the status is %+v", s)
				amend(r, "first", func(s *v1.NodeGroupSpec) { s.Automation.Outdated = v1.ActionReport })
				r.Succeeds(active(r, "second"))
				time.Sleep(2 * time.Hour)
			})
		})
	}
}

func TestASoakHoldsLaterGroupsLongAfterItsRequestIsGone(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1, Options: []cyclekit.Option{cyclekit.WithRequestRetention(time.Minute)}}, func(r *rig.Rig) {
		production := r.AddGroup("production", 1)
		outdate(r, r.Group, production)
		declare(r, "staging", rollsOut, func(s *v1.NodeGroupSpec) { s.Automation.Soak = "1d" })
		declare(r, "production", rollsOut, on(production), priority(1))
		ended := r.Succeeds(active(r, "staging")).Status.FinishedAt
		time.Sleep(time.Hour)
		r.Restart()
		time.Sleep(22 * time.Hour)
		expectRequests(r, 0)
		s := expectReason(r, "production", v1.ConditionRollingOut, "WaitingForPriority")
		r.Expect(strings.Contains(string(s.Message), "soaks until"), "production says %q", s.Message)
		waited := r.Succeeds(active(r, "production")).CreationTimestamp.Sub(ended.Time)
		r.Expect(waited >= 24*time.Hour && waited < 24*time.Hour+time.Minute, "production began after %s", waited)
	})
}

func TestAFailedRolloutHoldsLaterPrioritiesUntilItIsPutRight(t *testing.T) {
	for name, c := range map[string]struct {
		staging   edit
		meanwhile func(*rig.Rig)
	}{
		"TooManyFailures": {maxFailed(0), func(*rig.Rig) {}},
		"BackingOff":      {maxFailed(100), func(*rig.Rig) {}},
		"OutsideItsWindow": {maxFailed(100), func(r *rig.Rig) {
			amend(r, "staging", windows(v1.Window{Start: "03:00", End: "05:00"}))
		}},
		"Unreadable": {maxFailed(0), func(r *rig.Rig) {
			// Once reads are allowed again, either group may be read first.
			r.Cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.Deny })
			r.Restart()
			time.Sleep(10 * time.Minute)
			r.Cloud.Intercept(nil)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
				production := r.AddGroup("production", 2)
				declare(r, "staging", rollsOut, c.staging)
				declare(r, "production", rollsOut, on(production), priority(1))
				time.Sleep(5 * time.Minute)
				publishBroken(r, r.Group)
				publishBroken(r, production)
				r.Ends(active(r, "staging"), v1.PhaseFailed, v1.ReasonReplacementFailed)
				c.meanwhile(r)
				for range 2 {
					time.Sleep(30 * time.Minute)
					if slices.ContainsFunc(requests(r), func(q v1.CycleNodeRequest) bool { return q.Spec.NodeGroupName == production }) {
						r.Fatalf("production did not wait: the requests are %v", names(r))
					}
					message := string(expectReason(r, "production", v1.ConditionRollingOut, "WaitingForPriority").Message)
					r.Expect(strings.Contains(message, "NodeGroup staging") && strings.Contains(message, "failed"), "production says %q", message)
					r.Restart()
				}

				outdate(r, r.Group, production)
				amend(r, "staging", maxFailed(100))
				r.Succeeds(active(r, "production"))
				r.Expect(len(r.Originals()) == 0, "the old machines are %v", r.Originals())
			})
		})
	}
}

// The only node of staging is on the bad image when its rollout fails, so none is outdated.
func TestAFailureHoldsThoughItsGroupIsUpToDateUntilItIsDeleted(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		production := r.AddGroup("production", 2)
		declare(r, "staging", rollsOut, func(s *v1.NodeGroupSpec) { s.CycleSettings.Strategy = v1.StrategyTerminateFirst })
		declare(r, "production", rollsOut, on(production), priority(1))
		publishBroken(r, r.Group)
		publishBroken(r, production)
		failed := r.Ends(active(r, "staging"), v1.PhaseFailed, v1.ReasonReplacementFailed)
		r.Apply("futile", onlyOutdated)
		r.Succeeds("futile")
		time.Sleep(time.Hour)
		expectRequests(r, 2)
		expectReason(r, "staging", v1.ConditionRollingOut, "UpToDate")
		expectReason(r, "production", v1.ConditionRollingOut, "WaitingForPriority")

		outdate(r, production)
		r.Must(r.Client.Delete(r.Ctx, failed))
		time.Sleep(10 * time.Second)
		expectReason(r, "production", v1.ConditionRollingOut, "InProgress")
		r.Succeeds(active(r, "production"))
	})
}

func TestARolloutThatIsCancelledAtItsLastNodeHoldsLaterOnes(t *testing.T) {
	cfg := rig.Config{Nodes: 1, Timing: cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Minute}, Options: []cyclekit.Option{cyclekit.WithRequestRetention(time.Minute)}}
	rig.Virtual(t, cfg, func(r *rig.Rig) {
		production := r.AddGroup("production", 1)
		outdate(r, r.Group, production)
		declare(r, "staging", rollsOut)
		declare(r, "production", rollsOut, on(production), priority(1))
		name := active(r, "staging")
		r.AwaitStep(name, v1.StepTerminating)
		r.Edit(name, rig.Cancel)
		cancelled := r.Ends(name, v1.PhaseCancelled, v1.ReasonCancelled)
		r.Apply("futile", onlyOutdated)
		r.Succeeds("futile")
		time.Sleep(3 * time.Hour)
		s := expectReason(r, "production", v1.ConditionRollingOut, "WaitingForPriority")
		r.Expect(strings.Contains(string(s.Message), name+" was cancelled"), "production says %q", s.Message)
		r.Must(r.Client.Delete(r.Ctx, cancelled))
		r.Succeeds(active(r, "production"))
	})
}

func TestAnImageThatIsPublishedDuringARolloutGoesToStagingFirst(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		production := r.AddGroup("production", 6)
		outdate(r, production)
		declare(r, "staging", rollsOut)
		declare(r, "production", rollsOut, on(production), priority(1))
		name := active(r, "production")
		r.Until("two nodes", func() bool { return len(r.Originals()) == 5 })
		r.Cloud.Publish(r.Group, "v3")
		r.Cloud.Publish(production, "v3")
		r.Ends(name, v1.PhaseCancelled, v1.ReasonTemplateChanged)
		staged := r.Succeeds(active(r, "staging")).Status.FinishedAt
		next := r.Succeeds(active(r, "production"))
		r.Expect(!next.CreationTimestamp.Before(staged), "production went first")
	})
}
