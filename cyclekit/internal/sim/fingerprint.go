package sim

import (
	"fmt"
	"hash/fnv"
	"io"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// fingerprint sums up the models, the journals that the leader has in memory, the faults that
// are not over and the move that is being made. It leaves out times, versions, and what else
// the core remembers. Striking is set if the history's last fault is about to.
func (w *world) fingerprint(move Point, striking bool) uint64 {
	sum := fnv.New64a()
	add := func(values ...any) { _, _ = fmt.Fprintln(sum, values...) } // a hash takes every write
	add(move, w.group.size, w.group.expected, w.group.flaws, len(w.armed), w.leader.dead, len(w.processes), w.now < w.faultsOver)
	for _, e := range w.history.Events {
		if e.At.Point == Move && (striking || w.during(e.Kind)) {
			add(e.Kind, e.Target, e.For)
		}
	}
	for _, m := range w.group.members {
		add(m.name, m.state, m.launched, m.dropped, m.kubelet.joined)
	}
	for n := range w.api.nodes.All {
		add(n.Name, len(n.Labels), n.Annotations, n.Spec.Unschedulable, len(n.Spec.Taints), n.Status.Conditions[0].Status)
	}
	for _, p := range w.pods {
		add(p.owner.Name, p.node, p.ready, p.deleted != nil)
	}
	for r := range w.api.requests.All {
		add(r.Name, r.Spec.Cancel, r.DeletionTimestamp != nil, r.Finalizers, r.Status.Phase, r.Status.Reason, r.Status.StartedAt != nil, len(r.Status.BlockedNodes))
	}
	for j := range w.api.journals.All {
		sumJournal(sum, j)
	}
	if core := w.leader.core; core != nil && !w.leader.dead {
		for _, j := range core.Facts().Journals {
			sumJournal(sum, j.CycleNodeStatus)
			add(j.Used)
		}
	}
	return sum.Sum64()
}

func sumJournal(sum io.Writer, j *v1.CycleNodeStatus) {
	s := &j.Status
	values := []any{j.Spec.Node.Name, j.Spec.RequestName, j.Spec.Unclaimed, j.Finalizers, s.Step, s.Lost, s.CordonedAt != nil, s.Retired, s.RecoverLast, s.Failure != nil, len(s.Workloads)}
	for _, id := range []*v1.NodeIdentity{s.Replacement, s.Surplus} {
		if values = append(values, id != nil); id != nil {
			values = append(values, id.MachineID, id.Incarnation)
		}
	}
	if s.Intent != nil {
		values = append(values, s.Intent.Call, s.Intent.Answered)
	}
	_, _ = fmt.Fprintln(sum, values...) // a hash takes every write
}
