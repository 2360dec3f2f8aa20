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
	f.e.mu.Lock()
	if f.poll.goal == providers.Surge {
		taken.Insert(f.spent...) // one machine must not stand in for two nodes
	}
	offers := f.offers
	f.e.mu.Unlock()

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
		for _, offer := range offers {
			for _, id := range offer {
				consider(id)
				taken.Insert(id)
			}
		}
	}
	return append(joining, ready...)
}

// offerRest follows the provider's choice of one of the candidates. If that may have been
// launched for a later flight, then this one's own is too old for that flight to
// consider. So it is offered the other candidates in exchange.
func (f *flight) offerRest(read *cloud.Read, chosen string) {
	if len(f.poll.candidates) < 2 || !slices.Contains(f.poll.candidates, chosen) {
		return
	}
	a := ageOf(f.e.Cluster, read.Members[chosen])
	f.e.mu.Lock()
	defer f.e.mu.Unlock()
	rest := slices.DeleteFunc(slices.Clone(f.poll.candidates), func(id string) bool { return id == chosen || slices.Contains(f.spent, id) })
	for _, peer := range f.e.flights {
		if peer != f && peer.mayClaim(read, a) {
			peer.offers = append(peer.offers, rest)
		}
	}
}

// mayClaim reports whether the flight could take a member for its replacement, or for
// what the group launched when its old machine died. It needs the engine's lock.
func (f *flight) mayClaim(read *cloud.Read, member age) bool {
	spec, status := &f.view.Spec, &f.view.Status
	if spec.Group != read.ID || status.Intent == nil || status.Step == v1.StepFinished {
		return false
	}
	r := status.Replacement
	if spec.Node.MachineID == member.id || r != nil && r.MachineID == member.id {
		return true
	}
	if r != nil && Alive(read, r) && (status.Retired || Alive(read, &spec.Node)) {
		return false
	}
	return !member.before(spec.NewSince) && !slices.Contains(spec.NotNew, member.id) ||
		slices.ContainsFunc(f.offers, func(offer []string) bool { return slices.Contains(offer, member.id) })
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
	f.e.mu.Lock()
	unsaved := slices.DeleteFunc(slices.Clone(f.spent), func(id string) bool { return slices.Contains(f.j.Spec.NotNew, id) })
	f.e.mu.Unlock()
	if len(unsaved) == 0 || !overdue(f.j) {
		return nil
	}
	f.j.Spec.NotNew = append(f.j.Spec.NotNew, unsaved...)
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
