package replace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/providers"
)

// candidates returns the members that the group may have launched for this flight,
// the likeliest first.
func (f *flight) candidates(read *cloud.Read, peers []providers.Peer) []string {
	taken := sets.New(f.j.Spec.Node.MachineID)
	if r := f.j.Status.Replacement; r != nil && Alive(read, r) {
		// Only a group that has refilled the old machine's place has one to spare.
		if Alive(read, &f.j.Spec.Node) {
			return nil
		}
		taken.Insert(r.MachineID)
	}
	if f.poll.goal == providers.Surge {
		// One machine must not stand in for two nodes.
		f.e.mu.Lock()
		taken.Insert(f.spent...)
		f.e.mu.Unlock()
	}

	var joining, ready []string
	consider := func(id string) {
		m, member := read.Members[id]
		claims := func(p providers.Peer) bool { return p.Old == id || p.Replacement == id }
		if !member || taken.Has(id) || slices.ContainsFunc(peers, claims) || m.State != providers.Pending && m.State != providers.InService {
			return
		}
		switch node := f.e.Cluster.NodeOf(m.ProviderID); {
		case !cluster.Ready(node):
			joining = append(joining, id)
		case node.Labels[v1.LabelRequest] != string(f.j.Spec.RequestUID):
			ready = append(ready, id)
		}
	}
	notNew := sets.New(f.j.Spec.NotNew...)
	for _, a := range f.e.ages.of(f.e.Cluster, read) {
		if a.before(f.j.Spec.NewSince) {
			break
		}
		if !notNew.Has(a.id) {
			consider(a.id)
		}
	}
	if len(joining)+len(ready) == 0 {
		for _, id := range f.j.Spec.Unclaimed {
			consider(id)
		}
	}
	return append(joining, ready...)
}

// unclaimed returns the members that earlier flights in the group may yet claim. One of
// those could take a new flight's machine instead, which then needs that one's in exchange.
func (e *Engine) unclaimed(read *cloud.Read, ages []age) (ids []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	settled := sets.New[string]()
	var short []*flight
	for _, f := range e.flights {
		settled.Insert(f.view.Spec.Node.MachineID)
		if r := f.view.Status.Replacement; r != nil && !f.claimUnsaved {
			settled.Insert(r.MachineID)
		}
		if f.claimUnsaved || f.shortOfMachine(read) {
			short = append(short, f)
		}
	}
	for _, a := range ages {
		if !slices.ContainsFunc(short, func(f *flight) bool { return !a.before(f.view.Spec.NewSince) }) {
			break
		}
		claims := func(f *flight) bool { return !slices.Contains(f.spent, a.id) && f.mayClaim(read, a) }
		if !settled.Has(a.id) && slices.ContainsFunc(short, claims) {
			ids = append(ids, a.id)
		}
	}
	return ids
}

// shortOfMachine reports whether the flight may be looking for its replacement, or for
// what the group launched when its old machine died. It needs the engine's lock.
func (f *flight) shortOfMachine(read *cloud.Read) bool {
	spec, status := &f.view.Spec, &f.view.Status
	if spec.Group != read.ID || status.Intent == nil || status.Step == v1.StepFinished {
		return false
	}
	return status.Replacement == nil || !Alive(read, status.Replacement) || !status.Retired && !Alive(read, &spec.Node)
}

// mayClaim reports whether a member is the flight's, or could come to be. It needs the
// engine's lock.
func (f *flight) mayClaim(read *cloud.Read, member age) bool {
	spec, r := &f.view.Spec, f.view.Status.Replacement
	if spec.Group == read.ID && (spec.Node.MachineID == member.id || r != nil && r.MachineID == member.id) {
		return true
	}
	return f.shortOfMachine(read) && !member.before(spec.NewSince) && !slices.Contains(spec.NotNew, member.id)
}

// mayBeClaimed reports whether another request's flight may yet claim a node. Both
// would then remove it, and both add one for it.
func (e *Engine) mayBeClaimed(request types.UID, c Candidate) bool {
	member := age{c.Member, c.Node.CreationTimestamp.Time}
	return len(e.views(func(f *flight) bool { return f.view.Owner != request && f.mayClaim(c.Read, member) })) > 0
}

// overdue reports whether a surge has no machine yet, long after its call.
func overdue(j *v1.CycleNodeStatus) bool {
	s := &j.Status
	return s.Step == v1.StepSurging && s.Replacement == nil && s.Intent != nil && time.Now().After(s.Intent.Expires.Time)
}

// saveSpent stores the machines that an overdue surge must not claim after a restart
// either. Any other surge is about to find its own, and is spared the write.
func (f *flight) saveSpent(ctx context.Context) error {
	if !overdue(f.j) {
		return nil
	}
	f.e.mu.Lock()
	spent := sets.New(f.spent...)
	f.e.mu.Unlock()
	spec := &f.j.Spec
	unsaved := sets.List(spent.Difference(sets.New(spec.NotNew...)))
	if len(unsaved) == 0 && !spent.HasAny(spec.Unclaimed...) {
		return nil
	}
	spec.NotNew, spec.Unclaimed = append(spec.NotNew, unsaved...), slices.DeleteFunc(spec.Unclaimed, spent.Has)
	return f.save(ctx)
}

func (f *flight) peers() []providers.Peer {
	views := f.e.views(func(p *flight) bool { return p != f && p.view.Spec.Group == f.j.Spec.Group })
	peers := make([]providers.Peer, len(views))
	for i, v := range views {
		peers[i] = providers.Peer{Old: v.Spec.Node.MachineID, Goal: goalOf(v.CycleNodeStatus), State: providers.State(v.Status.ProviderState)}
		if v.Status.Replacement != nil {
			peers[i].Replacement = v.Status.Replacement.MachineID
		}
	}
	slices.SortFunc(peers, func(a, b providers.Peer) int { return cmp.Compare(a.Old, b.Old) })
	return peers
}
