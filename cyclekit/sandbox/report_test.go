package sandbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers"
)

// history is what a controller does to three fresh nodes, and the one violation,
// if any, that the checker must find in it.
type history struct {
	play func(h *hand, a, b string)
	want sandbox.Invariant
	says string
}

func (h *hand) workOn(node string) {
	h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "on-" + node, NodeSelector: map[string]string{corev1.LabelHostname: node}}))
}

func (h *hand) tolerantOn(node string) {
	h.must(h.c.Create(h.ctx, &corev1.Pod{ObjectMeta: named("on-" + node), Spec: corev1.PodSpec{
		NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "simulated"}}, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	}}))
	h.report() // the checker has seen it
}

func (h *hand) dataOn(node string) {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named("data-" + node)}
	claim.Spec = corev1.PersistentVolumeClaimSpec{VolumeName: node, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}}
	h.must(h.c.Create(h.ctx, claim))
	h.must(h.c.Create(h.ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: corev1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}}))
}

func repair(s *v1.CycleNodeRequestSpec) { s.Purpose = v1.PurposeRepair }

var histories = map[string]history{
	"CordonBeforeSurge": {want: sandbox.Capacity, says: "cordoning", play: func(h *hand, a, _ string) {
		h.begin(a, nil, a)
		h.cordon(a)
	}},
	"TwoCordonsOnOneReplacement": {want: sandbox.Capacity, says: "takes 2", play: func(h *hand, a, b string) {
		h.begin(a, width("2", "2"), a, b)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.cordon(b)
	}},
	"RollbackWithOldNodeStillCordoned": {want: sandbox.Capacity, says: "takes 2", play: func(h *hand, a, _ string) {
		h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.move(a, providers.RollBack)
	}},
	"TerminationOfAServingNode": {want: sandbox.Capacity, says: "terminating", play: func(h *hand, a, _ string) {
		h.begin(a, nil, a)
		h.retire(a)
	}},
	"DeletionOfALiveNode": {want: sandbox.Capacity, says: "was deleted", play: func(h *hand, a, _ string) {
		h.must(h.c.Delete(h.ctx, bare(a)))
	}},
	"TerminationWithPods": {want: sandbox.Pods, says: "movable", play: func(h *hand, a, _ string) {
		h.workOn(a)
		h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.move(a, providers.Retire)
	}},
	"TerminationWithAPodThatToleratesTheCordon": {want: sandbox.Pods, says: "movable", play: func(h *hand, a, _ string) {
		h.tolerantOn(a)
		h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.move(a, providers.Retire)
	}},
	"TerminationWithAPodThatCameBack": {play: func(h *hand, a, _ string) {
		h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.tolerantOn(a)
		h.move(a, providers.Retire)
	}},
	"LossOfALocalVolume": {want: sandbox.Data, says: "claim default/data", play: func(h *hand, a, _ string) {
		h.dataOn(a)
		h.begin(a, nil, a)
		h.replace(a)
	}},
	"LocalVolumeThatIsGivenUp": {play: func(h *hand, a, _ string) {
		h.dataOn(a)
		h.begin(a, func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.AllowLocalVolumes = true }, a)
		h.replace(a)
	}},
	"SuccessWithAMovedWorkloadDown": {want: sandbox.TrueEnding, says: "has never been Ready", play: func(h *hand, a, _ string) {
		h.box.SetImage("bad-"+a, sandbox.ImageBehavior{PodsCrash: true})
		h.cloud.Publish(h.group, "bad-"+a)
		h.patch(bare(a), `{"metadata":{"labels":{"pool":"`+a+`"}}}`)
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "on-" + a, NodeSelector: map[string]string{"pool": a}}))
		r := h.begin(a, nil, a)
		next := h.move(a, providers.Surge)
		h.patch(bare(next), `{"metadata":{"labels":{"pool":"`+a+`"}}}`)
		h.cordon(a)
		h.drain(a)
		h.await("a crash", func() bool {
			pods := h.podsOn(next)
			return len(pods) == 1 && len(pods[0].Status.ContainerStatuses) > 0
		})
		h.retire(a)
		h.end(r, v1.PhaseSuccessful)
	}},
	"DeletionOfAPod": {want: sandbox.Pods, says: "not evicted", play: func(h *hand, a, _ string) {
		h.workOn(a)
		h.begin(a, func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.DeleteUnreadyAfter = "1m" }, a)
		h.must(h.c.Delete(h.ctx, &h.podsOn(a)[0]))
	}},
	"EvictionOfAnUnmanagedPod": {want: sandbox.Pods, says: "no controller", play: func(h *hand, a, _ string) {
		h.barePod("bare-"+a, a, nil)
		h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.report() // lets the checker see the cordon before the eviction
		h.drain(a)
	}},
	"TooManyCordons": {want: sandbox.Width, says: "2 nodes cordoned", play: func(h *hand, a, b string) {
		h.begin(a, width("50%", "2"), a, b)
		h.move(a, providers.Surge)
		h.move(b, providers.Surge)
		h.cordon(a)
		h.cordon(b)
	}},
	"TooManyMachines": {want: sandbox.Width, says: "2 extra", play: func(h *hand, a, b string) {
		h.begin(a, nil, a, b)
		h.move(a, providers.Surge)
		h.move(b, providers.Surge)
	}},
	"LeakedMachine": {want: sandbox.NoResidue, says: "has size 4", play: func(h *hand, a, _ string) {
		r := h.begin(a, nil)
		h.move(a, providers.Surge)
		h.end(r, v1.PhaseCancelled)
	}},
	"LabelLeftByADeletedRequest": {want: sandbox.NoResidue, says: v1.LabelRequest, play: func(h *hand, a, _ string) {
		h.must(h.c.Delete(h.ctx, h.begin(a, nil, a)))
	}},
	"CordonLeft": {want: sandbox.NoResidue, says: "cordon", play: func(h *hand, a, _ string) {
		r := h.begin(a, func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.Strategy = v1.StrategyTerminateFirst }, a)
		h.cordon(a)
		h.patch(bare(a), `{"metadata":{"labels":{"cyclekit.dev/request":null},"annotations":{"cyclekit.dev/added":null}}}`)
		h.end(r, v1.PhaseCancelled)
	}},
	"JournalLeft": {want: sandbox.NoResidue, says: "CycleNodeStatus", play: func(h *hand, a, _ string) {
		r := h.begin(a, nil)
		h.journal(r, a)
		h.end(r, v1.PhaseCancelled)
	}},
	"OthersCordonLifted": {want: sandbox.NoResidue, says: "somebody else", play: func(h *hand, a, _ string) {
		h.patch(bare(a), `{"spec":{"unschedulable":true}}`)
		h.begin(a, nil, a)
		h.cordon(a)
		h.restore(a)
	}},
	"TwoRollouts": {want: sandbox.OneOwner, says: "both hold", play: func(h *hand, a, b string) {
		h.begin(a, nil)
		h.begin(b, nil)
	}},
	"CordonWithoutALock": {want: sandbox.OneOwner, says: "no request", play: func(h *hand, a, _ string) {
		h.cordon(a)
		h.restore(a)
	}},
	"FalseSuccess": {want: sandbox.TrueEnding, says: "is Running", play: func(h *hand, a, _ string) {
		r := h.begin(a, nil, a)
		h.restore(a)
		h.end(r, v1.PhaseSuccessful)
	}},
	"SilentFailure": {want: sandbox.TrueEnding, says: "without a message", play: func(h *hand, a, _ string) {
		h.end(h.begin(a, nil), v1.PhaseFailed)
	}},

	"Rollback": {play: func(h *hand, a, _ string) {
		r := h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.restore(a)
		extra := h.move(a, providers.Surge)
		h.move(a, providers.RollBack)
		h.must(h.c.Delete(h.ctx, bare(extra)))
		h.end(r, v1.PhaseCancelled)
	}},
	"TerminateFirstUnderTheSameName": {play: func(h *hand, a, _ string) {
		r := h.begin(a, func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.Strategy = v1.StrategyTerminateFirst }, a)
		before := h.node(a)
		h.names.next.Store(&a)
		h.cordon(a)
		h.move(a, providers.Replace)
		after := h.node(a)
		h.expect(after.UID == before.UID && after.Status.NodeInfo.BootID != before.Status.NodeInfo.BootID, "the Node was not taken over")
		h.restore(a)
		h.end(r, v1.PhaseSuccessful)
	}},
	"OthersCordonAndKill": {play: func(h *hand, a, b string) {
		r := h.begin(a, nil, a)
		h.patch(bare(b), `{"spec":{"unschedulable":true}}`)
		h.cloud.Remove(h.node(h.nodes[2]).Status.NodeInfo.BootID)
		h.replace(a)
		h.end(r, v1.PhaseSuccessful)
	}},
	"RepairBesideARollout": {play: func(h *hand, a, b string) {
		h.workOn(b)
		rollout := h.begin(a, nil, a, b)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.must(h.box.StopKubelet(h.ctx, b))
		fix := h.begin(b, repair, b)
		h.move(b, providers.Surge)
		h.cordon(b)
		h.must(h.c.Delete(h.ctx, &h.podsOn(b)[0]))
		h.retire(a)
		h.end(rollout, v1.PhaseSuccessful)
		h.retire(b)
		h.end(fix, v1.PhaseSuccessful)
	}},
	"CordonPutBack": {play: func(h *hand, a, _ string) {
		h.begin(a, nil, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.patch(bare(a), `{"spec":{"unschedulable":null}}`)
		h.cordon(a)
		h.restore(a)
	}},
	"Forced": {play: func(h *hand, a, _ string) {
		h.workOn(a)
		h.begin(a, func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.ForceAfterTimeout = true }, a)
		h.move(a, providers.Surge)
		h.cordon(a)
		h.retire(a)
	}},
	"CleanupIncomplete": {play: func(h *hand, a, _ string) {
		r := h.begin(a, nil)
		h.move(a, providers.Surge)
		r.Status.Reason, r.Status.Message = v1.ReasonCleanupIncomplete, "a machine is left"
		h.end(r, v1.PhaseFailed)
	}},
}

func (h *hand) journal(r *v1.CycleNodeRequest, node string) {
	j := &v1.CycleNodeStatus{
		ObjectMeta: named(node),
		Spec: v1.CycleNodeStatusSpec{
			Version: 1, RequestName: r.Name, RequestUID: r.UID, Group: h.group, Strategy: v1.StrategySurge, Node: v1.NodeIdentity{MachineID: node},
		},
		Status: v1.CycleNodeStatusStatus{Step: v1.StepSurging, Since: metav1.NowMicro()},
	}
	h.must(h.c.Create(h.ctx, j))
}

// check plays a history, and compares the violations that are new with its own.
func (h *hand) check(story history) {
	h.Helper()
	before := h.report().Violations
	story.play(h, h.nodes[0], h.nodes[1])
	got := slices.DeleteFunc(h.report().Violations, func(v sandbox.Violation) bool { return slices.Contains(before, v) })
	if story.want == "" {
		h.expect(len(got) == 0, "false alarms: %v", got)
		return
	}
	h.expect(len(got) == 1 && got[0].Invariant == story.want && strings.Contains(got[0].Message, story.says),
		"got %v, want one violation of %s that says %q", got, story.want, story.says)
}

func TestChecker(t *testing.T) {
	for name, story := range histories {
		t.Run(name, func(t *testing.T) { virtually(t, func(h *hand) { h.check(story) }) })
	}
}

func TestLoweredLimitBindsOnlyLaterNodes(t *testing.T) {
	for name, want := range map[string]sandbox.Invariant{"StartedBefore": "", "StartedAfter": sandbox.Width} {
		t.Run(name, func(t *testing.T) {
			virtually(t, func(h *hand) {
				h.check(history{want: want, play: func(h *hand, a, b string) {
					r := h.begin(a, width("2", "2"), a, b)
					if want == "" {
						h.journal(r, b)
					}
					h.move(a, providers.Surge)
					h.move(b, providers.Surge)
					h.cordon(a)
					h.patch(r, `{"spec":{"cycleSettings":{"concurrency":1}}}`)
					time.Sleep(time.Minute)
					h.cordon(b)
				}})
			})
		})
	}
}

// cycle replaces three nodes as a good controller does, and checks the measurements.
func (h *hand) cycle() {
	h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "web", Replicas: 6, MaxUnavailable: "1"}))
	h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "agent", DaemonSet: true}))
	r := h.begin("cycle", nil, h.nodes...)
	for _, node := range h.nodes {
		h.patch(bare(node), `{"spec":{"taints":[{"key":"cyclekit.dev/chosen","effect":"PreferNoSchedule"}]}}`)
	}
	for _, node := range h.nodes {
		h.replace(node)
	}
	h.end(r, v1.PhaseSuccessful)
	got := h.report()
	h.must(got.Err())
	h.expect(got.MostCordoned == 1 && got.MostExtraMachines == 1 && got.LowestSchedulable == 3, "wrong node counts: %+v", got)
	h.expect(got.Evictions == 6 && got.MovesPerPod == 1 && got.LowestReady["default/web"] == 5, "wrong pod counts: %+v", got)
	h.expect(got.WritesByKind["patch nodes"] == 9 && got.EvictionWrites >= 6 && got.Writes-got.EvictionWrites == 15, "wrong write counts: %+v", got)
}

func TestGoodCycle(t *testing.T) {
	virtually(t, (*hand).cycle, sandbox.WithPodTiming(time.Second, time.Second))
}
