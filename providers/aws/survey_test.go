package aws_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestAnUpdateIsWaitedOutAndItsDriftHidden(t *testing.T) {
	for want, start := range map[string]func(*awssim.Cloud, string, string) bool{
		"EKS is updating node group workers": (*awssim.Cloud).UpdateNodegroup,
		"instance refresh refresh-1":         (*awssim.Cloud).StartRefresh,
	} {
		setup{timing: slow, settings: awssim.Settings{EKSCluster: "prod"}, current: true}.run(t, func(t *testing.T, w world) {
			w.Poll, w.Patience = 10*time.Second, time.Hour
			start(w.sim, group, "v2")
			w.rounds(2)
			if !strings.Contains(w.Group.Busy, want) {
				t.Fatalf("the group is busy with %q", w.Group.Busy)
			}
			w.begin(1)
			must(t, w.Until(t.Context(), func() bool {
				for _, m := range w.Group.Members {
					if m.Drift != "" {
						t.Fatalf("%s shows the drift %q", m.ID, m.Drift)
					}
				}
				return w.Group.Busy == ""
			}))
			if calls := w.calls(cloudsim.Mutation); calls != nil {
				t.Errorf("made the calls %v", calls)
			}
		})
	}
}

func TestARefreshThatWaitsForOurStandbyDoesNotHoldUsUp(t *testing.T) {
	setup{timing: slow}.run(t, func(t *testing.T, w world) {
		r := w.begin(1)[0]
		w.reach(providers.Surge, r)
		w.sim.StartRefresh(group, "")
		w.Poll = 10 * time.Second
		must(t, w.Until(t.Context(), func() bool { return w.Group.Busy != "" }))
		must(t, w.Until(t.Context(), func() bool { return w.Group.Busy == "" }))
		w.reach(providers.Retire, r)
		w.wantSettled(size)
	})
}

func TestAnIdleGroupCostsTwoCallsAMinute(t *testing.T) {
	for _, settings := range []awssim.Settings{{}, {EKSCluster: "prod"}, {WarmPool: true}, {Source: awssim.SSMParameter}, {Source: awssim.MixedPolicy}} {
		setup{settings: settings, limits: []int{0, size + 1}}.run(t, func(t *testing.T, w world) {
			w.Poll = time.Minute
			w.rounds(2)
			before := len(w.sim.Calls())
			w.rounds(10)
			if calls := len(w.sim.Calls()) - before; calls > 20 {
				t.Errorf("%+v: %d calls in 10 minutes", settings, calls)
			}
		})
	}
}

func TestANewVersionOfOneOfSeveralTemplatesIsNoticed(t *testing.T) {
	for _, denied := range []bool{false, true} {
		setup{settings: awssim.Settings{Source: awssim.MixedPolicy}, current: true}.run(t, func(t *testing.T, w world) {
			if w.Poll = time.Minute; denied {
				w.sim.Intercept(allowOnly(released))
			}
			w.rounds(2)
			w.sim.Publish(group, "v2")
			w.rounds(1)
			warned := strings.Contains(strings.Join(w.Group.Warnings, " "), "grant ec2:DescribeLaunchTemplates")
			if drift := w.Group.Members[w.Members()[0]].Drift; !strings.Contains(drift, "launches version 2") || warned != denied {
				t.Errorf("got the drift %q and the warnings %q", drift, w.Group.Warnings)
			}
		})
	}
}

func TestNoSurgeStartsOnAScheduledRead(t *testing.T) {
	setup{}.run(t, func(t *testing.T, w world) {
		w.Poll = time.Minute
		w.rounds(3)
		w.sim.StartRefresh(group, "")
		w.sim.Configure(group, func(s *awssim.Settings) { s.Suspended = []string{"InstanceRefresh"} })
		w.begin(1)
		w.rounds(1)
		w.Poll = time.Second
		w.rounds(5)
		if calls := w.calls(cloudsim.Mutation); calls != nil || w.Group.Busy == "" {
			t.Errorf("made the calls %v", calls)
		}
	})
}

func TestMaintenanceNotices(t *testing.T) {
	for _, opts := range [][]aws.Option{nil, {aws.WithMaintenance()}} {
		setup{opts: opts}.run(t, func(t *testing.T, w world) {
			ids, due := w.Members(), time.Now().Add(48*time.Hour).Truncate(time.Second)
			w.sim.ScheduleEvent(ids[0], "instance-retirement", due)
			w.sim.ScheduleEvent(ids[1], "system-reboot", time.Now().Add(time.Minute))
			w.sim.ScheduleEvent(ids[2], "instance-stop", due)
			w.sim.ScheduleEvent(ids[2], "", time.Time{})
			for _, denied := range []bool{false, true} {
				time.Sleep(5 * time.Minute)
				w.rounds(1)
				for id, m := range w.Group.Members {
					if got := m.Maintenance; (got.Kind == "instance-retirement" && got.Due.Equal(due)) != (id == ids[0] && opts != nil) || id != ids[0] && got.Kind != "" {
						t.Errorf("%s has the notice %+v", id, got)
					}
				}
				if warned := strings.Contains(strings.Join(w.Group.Warnings, " "), "DescribeInstanceStatus"); warned != (denied && opts != nil) {
					t.Errorf("the warnings are %q", w.Group.Warnings)
				}
				w.sim.Intercept(allowOnly(released))
			}
		})
	}
}

func TestALookThatFailsHidesNoOther(t *testing.T) {
	setup{timing: slow, settings: awssim.Settings{EKSCluster: "prod"}, current: true}.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
			if call.Name == "DescribeInstanceRefreshes" {
				return cloudsim.Throttle
			}
			return cloudsim.NoFault
		})
		w.rounds(20)
		w.begin(1)
		w.rounds(20)
		w.sim.UpdateNodegroup(group, "v2")
		w.rounds(20)
		if calls := w.calls(cloudsim.Mutation); calls != nil || !strings.Contains(w.Group.Busy, "EKS is updating") {
			t.Errorf("made the calls %v, and the group is busy with %q", calls, w.Group.Busy)
		}
	})
}
