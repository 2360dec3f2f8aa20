package replace

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/providers"
)

// Some clouds do not say which machine they launched, so a journal has to tell new
// members from old. Listing the old ones would make it grow with the group. It
// keeps the creation time of the youngest Node instead, and only those members that
// this does not rule out.

// age is a member with the creation time of its Node, which is zero if it has none.
type age struct {
	id      string
	created time.Time
}

// ageCache sorts the members of a group's latest read once, for all of its flights.
type ageCache struct {
	mu      sync.Mutex
	byGroup map[string]sortedAges
}

type sortedAges struct {
	read cloud.Moment
	ages []age
}

// of returns read's members: those with no Node, and then the rest, youngest first.
func (c *ageCache) of(nodes *cluster.Cluster, read *cloud.Read) []age {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.byGroup[read.ID]; known.read == read.Began() {
		return known.ages
	}
	ages := make([]age, 0, len(read.Members))
	for id, m := range read.Members {
		a := age{id: id}
		if node := nodes.NodeOf(m.ProviderID); node != nil {
			a.created = node.CreationTimestamp.Time
		}
		ages = append(ages, a)
	}
	slices.SortFunc(ages, func(a, b age) int {
		if a.created.IsZero() != b.created.IsZero() {
			return a.created.Compare(b.created)
		}
		return cmp.Or(b.created.Compare(a.created), cmp.Compare(a.id, b.id))
	})
	if c.byGroup == nil {
		c.byGroup = map[string]sortedAges{}
	}
	c.byGroup[read.ID] = sortedAges{read.Began(), ages}
	return ages
}

// existing returns what a new journal records of the members that exist.
func existing(ages []age) (newSince *metav1.Time, notNew []string) {
	var youngest time.Time
	for _, a := range ages {
		if youngest.IsZero() {
			youngest = a.created
		}
		if a.created.Before(youngest) {
			break
		}
		notNew = append(notNew, a.id)
	}
	// Timestamps have whole seconds. Once that second is safely over, even on a
	// server whose clock is somewhat behind, a whole fleet made in it needs no list.
	if next := youngest.Add(time.Second); !youngest.IsZero() && len(notNew) > manyTies && time.Since(next) > time.Second {
		joining := slices.IndexFunc(ages, func(a age) bool { return !a.created.IsZero() })
		return &metav1.Time{Time: next}, slices.Clone(notNew[:joining])
	}
	if youngest.IsZero() {
		return nil, notNew
	}
	return &metav1.Time{Time: youngest}, notNew
}

const manyTies = 32

// candidates returns the members that the group may have launched for this flight.
func (f *flight) candidates(read *cloud.Read, peers []providers.Peer) []string {
	taken := sets.New(f.j.Spec.NotNew...).Insert(f.j.Spec.Node.MachineID)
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
	for _, a := range f.e.ages.of(f.e.Cluster, read) {
		if since := f.j.Spec.NewSince; since != nil && !a.created.IsZero() && a.created.Before(since.Time) {
			break
		}
		m := read.Members[a.id]
		claims := func(p providers.Peer) bool { return p.Old == a.id || p.Replacement == a.id }
		if taken.Has(a.id) || slices.ContainsFunc(peers, claims) || m.State != providers.Pending && m.State != providers.InService {
			continue
		}
		switch node := f.e.Cluster.NodeOf(m.ProviderID); {
		case !cluster.Ready(node):
			joining = append(joining, a.id)
		case node.Labels[v1.LabelRequest] != string(f.j.Spec.RequestUID):
			ready = append(ready, a.id)
		}
	}
	return append(joining, ready...)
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

// mayBeClaimed reports whether another request's flight could take a node for its
// replacement, or for what the group launched when its old machine died. Both would
// then remove it, and both add one for it.
func (e *Engine) mayBeClaimed(request types.UID, c Candidate) bool {
	return len(e.views(func(f *flight) bool {
		v := f.view
		if v.Owner == request || v.Spec.Group != c.Read.ID || v.Status.Intent == nil || v.Status.Step == v1.StepFinished {
			return false
		}
		old, r := &v.Spec.Node, v.Status.Replacement
		if old.MachineID == c.Member || r != nil && r.MachineID == c.Member {
			return true
		}
		if r != nil && Alive(c.Read, r) && (v.Status.Retired || Alive(c.Read, old)) {
			return false
		}
		return !slices.Contains(v.Spec.NotNew, c.Member) && !c.Node.CreationTimestamp.Before(v.Spec.NewSince)
	})) > 0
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
