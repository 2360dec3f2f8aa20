package node

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

// Some clouds do not say which machine they launched, so a journal has to tell new
// members from old. Listing the old ones would make it grow with the group. It keeps the
// creation time of the youngest Node instead, and only those members that this does not
// rule out.

const manyTies = 32

func olderThan(a fact.Age, t *metav1.Time) bool {
	return t != nil && !a.Created.IsZero() && a.Created.Before(t.Time)
}

// existing returns what a new journal records of the members that exist.
func existing(read *fact.Read) (newSince *metav1.Time, notNew []string) {
	var youngest time.Time
	for _, a := range read.Ages {
		if youngest.IsZero() {
			youngest = a.Created
		}
		// Timestamps have whole seconds. Once that second is safely over, even on a
		// server whose clock is somewhat behind, a whole fleet made in it needs no list.
		if next := youngest.Add(time.Second); !youngest.IsZero() && len(notNew) > manyTies && read.Ended.Sub(next) > time.Second {
			joining := slices.IndexFunc(read.Ages, func(a fact.Age) bool { return !a.Created.IsZero() })
			return &metav1.Time{Time: next}, notNew[:joining]
		}
		if a.Created.Before(youngest) {
			break
		}
		notNew = append(notNew, a.ID)
	}
	if youngest.IsZero() {
		return nil, notNew
	}
	return &metav1.Time{Time: youngest}, notNew
}

// candidates returns the members that the group may have launched for this node, the
// likeliest first.
func (p *pass) candidates(read *fact.Read, peers []providers.Peer) []string {
	taken := sets.New(p.Spec.Node.MachineID)
	if r := p.Status.Replacement; r != nil && read.Alive(r) {
		// Only a group that has refilled the old machine's place has one to spare.
		if read.Alive(&p.Spec.Node) && !p.mayKeepReplacement() {
			return nil
		}
		taken.Insert(r.MachineID)
	}
	if p.cloud.goal == providers.Surge {
		taken.Insert(p.Used...) // one machine must not stand in for two nodes
	}

	var joining, ready []string
	consider := func(id string) {
		m, member := read.Members[id]
		claims := func(p providers.Peer) bool { return p.Old == id || p.Replacement == id }
		if !member || taken.Has(id) || slices.ContainsFunc(peers, claims) || m.State != providers.Pending && m.State != providers.InService {
			return
		}
		switch node := p.Nodes.Of(m.ProviderID); {
		case !fact.Ready(node):
			joining = append(joining, id)
		case node.Labels[v1.LabelRequest] != string(p.Spec.RequestUID):
			ready = append(ready, id)
		}
	}
	notNew := sets.New(p.Spec.NotNew...)
	for _, a := range read.Ages {
		if olderThan(a, p.Spec.NewSince) {
			break
		}
		if !notNew.Has(a.ID) {
			consider(a.ID)
		}
	}
	if len(joining)+len(ready) == 0 {
		for _, id := range p.Spec.Unclaimed {
			consider(id)
		}
	}
	return append(joining, ready...)
}

// mayKeepReplacement reports whether a rollback may remove another new machine in the
// replacement's place, as a provider does to keep zones even. Only a good one can stay.
func (p *pass) mayKeepReplacement() bool {
	failure := p.Status.Failure
	blameless := failure == nil || slices.Contains([]v1.Reason{v1.ReasonNodesBlocked, v1.ReasonCloudRefused, v1.ReasonCancelled}, failure.Reason)
	return p.cloud.goal == providers.RollBack && blameless && fact.Serving(p.replacement())
}

// pool returns every member that a journal of the group could still claim, which a new
// journal has to be able to claim too. Otherwise:
//
//  1. A surges and the group launches a. B starts, with a among the members that exist.
//  2. B surges and the group launches b. A cannot tell them apart, and claims b.
//  3. B finds no candidate, concludes that a scale-in took its place, and surges again.
//
// That passes down a chain: C may take what was B's last candidate in turn.
func pool(journals []*fact.Journal, read *fact.Read) (ids []string) {
	settled := sets.New[string]()
	var short []*fact.Journal
	for _, j := range journals {
		settled.Insert(j.Spec.Node.MachineID)
		if r := j.Status.Replacement; r != nil && !j.ClaimUnsaved {
			settled.Insert(r.MachineID)
		}
		if j.ClaimUnsaved || shortOfMachine(j, read) {
			short = append(short, j)
		}
	}
	add := func(a fact.Age) {
		claims := func(j *fact.Journal) bool { return !slices.Contains(j.Used, a.ID) && mayClaim(j, read, a) }
		if _, member := read.Members[a.ID]; member && !settled.Has(a.ID) && slices.ContainsFunc(short, claims) {
			ids = append(ids, a.ID)
			settled.Insert(a.ID)
		}
	}
	for _, a := range read.Ages {
		if !slices.ContainsFunc(short, func(j *fact.Journal) bool { return !olderThan(a, j.Spec.NewSince) }) {
			break
		}
		add(a)
	}
	for _, j := range short {
		for _, id := range j.Spec.Unclaimed {
			add(fact.Age{ID: id})
		}
	}
	return ids
}

// shortOfMachine reports whether j may be looking for its replacement, or for what the
// group launched when its old machine died.
func shortOfMachine(j *fact.Journal, read *fact.Read) bool {
	spec, status := &j.Spec, &j.Status
	if spec.Group != read.ID || status.Intent == nil || status.Step == v1.StepFinished {
		return false
	}
	return status.Replacement == nil || !read.Alive(status.Replacement) || !status.Retired && !read.Alive(&spec.Node)
}

// mayClaim reports whether a member is j's, or could come to be.
func mayClaim(j *fact.Journal, read *fact.Read, member fact.Age) bool {
	spec, r := &j.Spec, j.Status.Replacement
	if spec.Group == read.ID && (spec.Node.MachineID == member.ID || r != nil && r.MachineID == member.ID) {
		return true
	}
	isNew := !olderThan(member, spec.NewSince) && !slices.Contains(spec.NotNew, member.ID)
	return shortOfMachine(j, read) && (isNew || slices.Contains(spec.Unclaimed, member.ID))
}

// mayBeClaimed reports whether another request's journal may yet claim a node. Both would
// then remove it, and both add one for it.
func mayBeClaimed(journals []*fact.Journal, request types.UID, c Candidate) bool {
	member := fact.Age{ID: c.Member, Created: c.Node.CreationTimestamp.Time}
	return slices.ContainsFunc(journals, func(j *fact.Journal) bool { return j.Owner != request && mayClaim(j, c.Read, member) })
}

// PeerReplaced notes that a machine has replaced another node, whose journal is gone. It
// reports whether that is worth a decision.
func (s *State) PeerReplaced(machine string, now time.Time) bool {
	s.Used = append(s.Used, machine)
	return s.overdue(now)
}

// overdue reports whether a surge has no machine yet, long after its call.
func (s *State) overdue(now time.Time) bool {
	status := &s.Status
	return status.Step == v1.StepSurging && status.Replacement == nil && status.Intent != nil && now.After(status.Intent.Expires.Time)
}

// saveUsed stores the machines that an overdue surge must not claim after a restart
// either. Any other surge is about to find its own, and is spared the write.
func (p *pass) saveUsed() error {
	if !p.overdue(p.Now.Time) {
		return nil
	}
	spec, used := &p.Spec, sets.New(p.Used...)
	unsaved := sets.List(used.Difference(sets.New(spec.NotNew...)))
	if len(unsaved) == 0 && !used.HasAny(spec.Unclaimed...) {
		return nil
	}
	spec.NotNew, spec.Unclaimed = append(spec.NotNew, unsaved...), slices.DeleteFunc(spec.Unclaimed, used.Has)
	return p.save()
}

// others yields the other journals of the node's group.
func (p *pass) others(yield func(*fact.Journal) bool) {
	for _, j := range p.Journals {
		if j != &p.Journal && j.Spec.Group == p.Spec.Group && !yield(j) {
			return
		}
	}
}

func (p *pass) peers() (peers []providers.Peer) {
	for j := range p.others {
		peer := providers.Peer{Old: j.Spec.Node.MachineID, Goal: goalOf(j.CycleNodeStatus), State: providers.State(j.Status.ProviderState)}
		if j.Status.Replacement != nil {
			peer.Replacement = j.Status.Replacement.MachineID
		}
		peers = append(peers, peer)
	}
	slices.SortFunc(peers, func(a, b providers.Peer) int { return cmp.Compare(a.Old, b.Old) })
	return peers
}
