package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/event"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/predicates"
	"github.com/cyclekit/kit/providers"
)

// A group with sick nodes is looked at once no node has changed for quiet, or after
// longestHold. Otherwise the first nodes of an outage would pass the cut-offs.
const quiet, longestHold = 2 * time.Second, 30 * time.Second

// In each of these, before is nil for a new object and after for a deleted one.

// NodeGroupChanged follows a NodeGroup's spec.
func (f *Fleet) NodeGroupChanged(before, after *v1.NodeGroup, now fact.Moment) {
	switch {
	case after == nil || after.DeletionTimestamp != nil:
		f.forget(cmp.Or(after, before).Name)
	case before != nil && before.UID == after.UID && before.Generation == after.Generation:
		if before.Status.RolledOutAt.Equal(after.Status.RolledOutAt) {
			return
		}
	default:
		f.track(after, now)
		f.wake(after.Name, 0)
	}
	f.wake(Tidy, time.Second) // its failures may count no longer
}

// RequestChanged follows how requests stand, and not their reports of progress.
func (f *Fleet) RequestChanged(a, b *v1.CycleNodeRequest) {
	if a != nil && b != nil && a.UID == b.UID && a.Status.Phase == b.Status.Phase &&
		slices.Equal(a.Status.Groups, b.Status.Groups) && a.DeletionTimestamp.Equal(b.DeletionTimestamp) {
		return
	}
	r := cmp.Or(b, a)
	if r.Status.Phase.Ended() {
		f.wake(Tidy, 0)
	}
	names := append(settings.GroupNames(&r.Spec.CycleSpec), r.Status.Groups...)
	for g := range f.groups.All {
		if !r.Spec.DryRun && (fact.Overlap(g.claims, names) || fact.Overlap(g.policy.names, names)) {
			if r.Spec.Purpose == v1.PurposeRepair {
				f.healthChanged(g) // its nodes count until it is done with them
			}
			f.wake(g.name, 0)
		}
	}
}

// FreezesChanged wakes the groups that a freeze holds.
func (f *Fleet) FreezesChanged() {
	for g := range f.groups.All {
		if g.stats.ClosedGate == fact.ReasonFrozen {
			f.wake(g.name, 0)
		}
	}
}

// Replaced has a record added to the history of the NodeGroup that it belongs to, if there is one.
// Records come in crowds, and share a write.
func (f *Fleet) Replaced(r fact.Replaced) {
	for g := range f.groups.All {
		if slices.Contains(g.claims, r.Group) {
			g.replaced = append(g.replaced[max(0, len(g.replaced)-maxHistory+1):], r.Record)
			f.wake(g.name, max(5*time.Second, g.lag()/5))
		}
	}
}

// Lacks reports whether a NodeGroup has yet to store a journal's record, which it may have been told of.
func (f *Fleet) Lacks(j *v1.CycleNodeStatus, told bool) bool {
	for g := range f.groups.All {
		if slices.Contains(g.claims, j.Spec.Group) {
			return !told || slices.ContainsFunc(g.replaced, func(r v1.Replacement) bool { return r.MachineID == j.Spec.Node.MachineID })
		}
	}
	return false
}

// DaemonSetsChanged notes that a DaemonSet may have begun or ceased to have old pods.
func (f *Fleet) DaemonSetsChanged() {
	f.daemonSets.stale = true
	for g := range f.groups.All {
		f.wake(g.name, g.lag())
	}
}

// NodeChanged follows a node's health itself, as a pass would miss a short flap. A node
// that no read has shown yet is left to the next.
func (f *Fleet) NodeChanged(facts *fact.Facts, before, after *corev1.Node) {
	same := before != nil && after != nil && before.UID == after.UID && before.Spec.ProviderID == after.Spec.ProviderID
	if f.groups.Len() == 0 || same && maps.Equal(before.Labels, after.Labels) &&
		!predicates.NodeConditionsChanged().Update(event.UpdateEvent{ObjectOld: before, ObjectNew: after}) {
		return
	}
	node, now := cmp.Or(after, before), facts.Now.Time
	id := facts.Nodes.ProviderID(node)
	for g := range f.groups.All {
		member, found := g.members[id]
		if !found {
			continue
		}
		excused := after == nil || !covers(g.policy, member, node) || member.State == providers.Pending ||
			inTransit(facts.Holder(id), id) || !fact.Ready(before) && g.booting(node, now)
		switch {
		case g.examine(node, excused, now):
			f.stirred = now
			f.healthChanged(g)
			f.wake(g.name, quiet)
		case !same || g.policy.selector.Matches(labels.Set(before.Labels)) != g.policy.selector.Matches(labels.Set(after.Labels)):
			f.wake(g.name, g.lag())
		}
	}
}
