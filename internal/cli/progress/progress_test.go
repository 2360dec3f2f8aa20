package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }

func cycling() *v1.CycleNodeRequest {
	r := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Name: "workers"}, Status: v1.CycleNodeRequestStatus{
		Phase: v1.PhaseCycling, StartedAt: ptr.To(ago(4 * time.Minute)),
		Message:  "Node ip-10-0-2-9.ec2.internal is Surging",
		Progress: v1.Progress{Total: 13, Done: 6, InFlight: 3, Blocked: 1},
		CurrentNodes: []v1.NodeProgress{
			{Name: "ip-10-0-1-17.ec2.internal", Step: v1.StepDraining, Since: ago(40 * time.Second), Waiting: "budget shop/web does not allow evicting pod shop/web-1"},
			{Name: "ip-10-0-2-9.ec2.internal", Step: v1.StepSurging, Since: ago(-time.Minute)},
		},
		BlockedNodes: []v1.BlockedNode{{Name: "db-node", Message: "pod shop/db has no controller"}},
	}}
	r.Spec.CycleSettings.Concurrency = ptr.To(intstr.FromInt32(3))
	return r
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Errorf("-want +got:\n%s\ngot:\n%s", diff, got)
	}
}

func TestStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		same(t, Status(cycling(), 80), `
workers  Cycling
[############>>>>>>........] 6/13 done, 3 in flight, 1 blocked
4m so far, about 4m left

  NODE                       STEP      FOR  WAITING
  ip-10-0-1-17.ec2.internal  Draining  40s  budget shop/web does not allow
                                            evicting pod shop/web-1
  ip-10-0-2-9.ec2.internal   Surging   0s
  and 1 more in flight

Blocked: db-node: pod shop/db has no controller
`)
		same(t, Status(cycling(), 36), `
workers  Cycling
[#####>>>....]
    6/13 done, 3 in flight, 1
    blocked
4m so far, about 4m left

  NODE                 STEP      FOR
  ip-10-0-1-17~ternal  Draining  40s
    budget shop/web does not allow
    evicting pod shop/web-1
  ip-10-0-2-9.~ternal  Surging   0s
  and 1 more in flight

Blocked: db-node: pod shop/db has no
         controller
`)
	})
}

func TestPlan(t *testing.T) {
	r := &v1.CycleNodeRequest{Status: v1.CycleNodeRequestStatus{
		Phase: v1.PhasePlanned, Progress: v1.Progress{Total: 60, Blocked: 1},
		Plan: &v1.Plan{
			Pods: 130, OmittedFindings: 1,
			Nodes: []v1.PlannedNode{{Name: "one", Zone: "zone-a", Pods: 2}, {Name: "two", Pods: 11, Blocked: true}},
			Findings: []v1.Finding{
				{Reason: "BudgetNeverAllows", Blocks: true, Node: "two", Count: 3, Message: "budget shop/db never allows", Remedy: "loosen it"},
				{Reason: "CloudSetting", Count: 1, Message: "rebalancing is on"},
			},
		},
	}}
	same(t, Plan(r, 0), `
60 nodes to replace, 130 pods to move, 1 node blocked

  NODE  ZONE    PODS
  one   zone-a  2
  two   -       11    blocked
  and 58 more

Blocker: BudgetNeverAllows on two, and 2 more like it
  budget shop/db never allows
  Remedy: loosen it

Risk: CloudSetting
  rebalancing is on

1 more finding left out
`)
}

func TestPipedViewLogsOnlyChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		view, r := NewView(&out), cycling()
		show := func() string {
			out.Reset()
			if err := view.Show(r); err != nil {
				t.Fatal(err)
			}
			return strings.ReplaceAll(out.String(), time.Now().Format(time.TimeOnly), "TIME")
		}
		same(t, show(), `
TIME workers: ip-10-0-1-17.ec2.internal Draining: budget shop/web does not allow evicting pod shop/web-1
TIME workers: ip-10-0-2-9.ec2.internal Surging
TIME workers: Blocked: db-node: pod shop/db has no controller
TIME workers: Cycling, 6/13 done, 3 in flight, 1 blocked (4m so far, about 4m left)
`)
		time.Sleep(time.Minute)
		same(t, show(), "")
		r.Status.Phase, r.Status.Reason, r.Status.Message = v1.PhaseFailed, v1.ReasonNodesBlocked, "one node is blocked"
		r.Status.CurrentNodes, r.Status.FinishedAt = nil, ptr.To(ago(0))
		r.Status.Progress = v1.Progress{Total: 13, Done: 12, Blocked: 1}
		same(t, show(), "TIME workers: Failed (NodesBlocked), 12/13 done, 1 blocked: one node is blocked (took 5m)\n")
	})
}

func TestTerminalViewRedrawsInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		view, r, width := NewView(&out), cycling(), 81
		view.size = func() (int, int) { return width, 5 }
		show := func() string {
			out.Reset()
			if err := view.Show(r); err != nil {
				t.Fatal(err)
			}
			return out.String()
		}
		show()
		time.Sleep(time.Minute)
		same(t, show(), "\r\x1b[4Aworkers  Cycling\x1b[K\n"+
			"[############>>>>>>........] 6/13 done, 3 in flight, 1 blocked\x1b[K\n"+
			"5m so far, about 3m left\x1b[K\n(8 more lines)\x1b[K\n\x1b[J")

		width, r.Status.Phase = 40, v1.PhaseFailed
		if got := show(); !strings.HasPrefix(got, "\r\x1b[5A") || !strings.Contains(got, "db-node") {
			t.Errorf("the last picture should cover the rewrapped one and be whole, got %q", got)
		}
	})
}

func TestAnyStatusIsSafeAndFits(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOfN(rapid.RuneFrom([]rune("a \n\x1b\u009b\u202e界")), 0, 200, -1))
	rapid.Check(t, func(t *rapid.T) {
		s := text.Draw(t, "text")
		m, n := v1.Message(s), rapid.Int32()
		r := cycling()
		r.Name, r.Status.Message, r.Status.Reason = s, m, v1.Reason(s)
		r.Status.Progress = v1.Progress{Total: n.Draw(t, "total"), Done: n.Draw(t, "done"), InFlight: n.Draw(t, "inFlight"), Blocked: n.Draw(t, "blocked")}
		r.Status.CurrentNodes[0] = v1.NodeProgress{Name: s, Step: v1.Step(s), Waiting: m}
		r.Status.BlockedNodes, r.Status.Warnings, r.Status.Leftovers = []v1.BlockedNode{{Name: s, Message: m}}, []v1.Message{m}, []v1.Message{m}
		r.Status.Plan = &v1.Plan{Nodes: []v1.PlannedNode{{Name: s, Zone: s}}, Findings: []v1.Finding{{Reason: s, Node: s, Message: m, Remedy: m}}}

		width := rapid.IntRange(2, 120).Draw(t, "width")
		fitted := Status(r, width) + Plan(r, width)
		for line := range strings.SplitSeq(fitted, "\n") {
			if columns(line) > width {
				t.Fatalf("%q is too wide", line)
			}
		}
		var piped strings.Builder
		if err := NewView(&piped).Show(r); err != nil {
			t.Fatal(err)
		}
		if all := fitted + piped.String(); strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("%q has a control character", all)
		}
	})
}

func TestClean(t *testing.T) {
	same(t, Clean("größe\x1b[2J\r\nok\u202e\u009b\xff"), `größe\x1b[2J  ok\u202e\u009b`+"\ufffd")
}
