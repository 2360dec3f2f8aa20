package fleettest

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Virtual time starts on a Saturday at midnight UTC, which is 01:00 in Berlin.

func TestDriftIsReportedAtOnceAndCycledOnlyInWindows(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4, Timing: cloudsim.Timing{Boot: 4 * time.Minute}}, func(r *rig.Rig) {
		r.Patience = 48 * time.Hour
		declare(r, "workers", rollsOut, windows(v1.Window{Days: []string{"Sat", "Sun"}, Start: "03:00", End: "03:09", TimeZone: "Europe/Berlin"}))
		outdate(r, r.Group)
		s := expectReason(r, "workers", v1.ConditionRollingOut, "OutsideWindow")
		r.Expect(s.Outdated == 4 && strings.Contains(string(s.Message), "2000-01-01T02:00:00Z"), "the status is %+v", s)

		time.Sleep(2 * time.Hour)
		first := r.Ends(expectRequests(r, 1)[0].Name, v1.PhaseCancelled, v1.ReasonWindowClosed)
		r.Expect(first.CreationTimestamp.UTC().Format("15:04") == "02:00" && len(r.Originals()) == 2,
			"it began at %s and left %d old machines; want 02:00 and 2", first.CreationTimestamp, len(r.Originals()))
		awaitReason(r, "workers", v1.ConditionRollingOut, "OutsideWindow")

		time.Sleep(24 * time.Hour)
		second := r.Succeeds(expectRequests(r, 2)[1].Name)
		r.Expect(second.CreationTimestamp.UTC().Format("Mon 15:04") == "Sun 02:00", "the second began at %s", second.CreationTimestamp)
	})
}

func TestEditedWindowsReachARunningRollout(t *testing.T) {
	for name, c := range map[string]struct {
		windows []v1.Window
		phase   v1.Phase
		reason  v1.Reason
	}{
		"Extended": {[]v1.Window{{Start: "00:00", End: "05:00"}}, v1.PhaseSuccessful, ""},
		"Removed":  {nil, v1.PhaseSuccessful, ""},
		"Moved":    {[]v1.Window{{Start: "12:00", End: "13:00"}}, v1.PhaseCancelled, v1.ReasonWindowClosed},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 4, Timing: cloudsim.Timing{Boot: 4 * time.Minute}}, func(r *rig.Rig) {
				outdate(r, r.Group)
				declare(r, "workers", rollsOut, windows(v1.Window{Start: "00:00", End: "00:09"}))
				name := active(r, "workers")
				r.AwaitStep(name, v1.StepSurging)
				amend(r, "workers", windows(c.windows...))
				done := r.Ends(name, c.phase, c.reason).Status.Progress.Done
				r.Expect(c.phase == v1.PhaseSuccessful || done == 0, "it went on to replace %d nodes", done)
			})
		})
	}
}

func TestNoSpareMachineLeadsToACordonAfterTheWindow(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
		outdate(r, r.Group)
		declare(r, "workers", rollsOut, windows(v1.Window{Days: []string{"Fri-Mon"}, Start: "00:00", End: "00:15"}), func(s *v1.NodeGroupSpec) {
			s.CycleSettings.MaxSurge, s.CycleSettings.LoadBalancerGrace = ptr.To(intstr.FromInt32(6)), "10m"
		})
		done := r.Ends(active(r, "workers"), v1.PhaseCancelled, v1.ReasonWindowClosed).Status.Progress.Done
		r.Expect(done == 2 && len(r.Originals()) == 4 && len(r.Cloud.Machines()) == 6, "%d nodes were replaced, and the machines are %v", done, r.Cloud.Machines())
	})
}
