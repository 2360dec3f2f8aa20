package fact

import (
	"cmp"
	"maps"
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/providers"
)

// Read is one read of a cloud group.
type Read struct {
	*providers.Group
	// Began is when it was asked of the cloud.
	Began Moment
	Ended time.Time
	// Ages has each member: those with no Node, and then the rest, youngest first.
	Ages []Age
	// NewestKubelet is the minor version of the youngest Node that matches the template, or 0.
	// It is all there is to tell what a replacement would run.
	NewestKubelet int
}

// Age is a member with the creation time of its Node, which is zero if it had none.
type Age struct {
	ID      string
	Created time.Time
}

func newRead(group *providers.Group, nodes *Nodes, began Moment, ended time.Time) *Read {
	read, ages := &Read{Group: group, Began: began, Ended: ended}, make([]Age, len(group.Members))
	var youngest time.Time
	for i, id := range slices.Sorted(maps.Keys(group.Members)) {
		ages[i].ID = id
		member := group.Members[id]
		node := nodes.Of(member.ProviderID)
		if node == nil {
			continue
		}
		ages[i].Created = node.CreationTimestamp.Time
		if version := node.Status.NodeInfo.KubeletVersion; member.Drift == "" && version != "" &&
			cmp.Or(ages[i].Created.Compare(youngest), cmp.Compare(Minor(version), read.NewestKubelet)) > 0 {
			youngest, read.NewestKubelet = ages[i].Created, Minor(version)
		}
	}
	slices.SortFunc(ages, func(a, b Age) int {
		if a.Created.IsZero() != b.Created.IsZero() {
			return a.Created.Compare(b.Created)
		}
		if order := b.Created.Compare(a.Created); order != 0 {
			return order
		}
		return cmp.Compare(a.ID, b.ID)
	})
	read.Ages = ages
	return read
}

// Present returns the very machine that id names, if it still exists. A member of the
// same name that has no machine yet, or a later one, is not it.
func (r *Read) Present(id *v1.NodeIdentity) (providers.Member, bool) {
	m, found := r.Members[id.MachineID]
	return m, found && (id.Incarnation == "" || m.Incarnation == id.Incarnation)
}

// Alive is Present, for a machine that is not on its way out either.
func (r *Read) Alive(id *v1.NodeIdentity) bool {
	m, found := r.Present(id)
	return found && m.State != providers.Leaving
}

// Leaving reports whether the machine that id names is being terminated.
func (r *Read) Leaving(id *v1.NodeIdentity) bool {
	m, found := r.Present(id)
	return found && m.State == providers.Leaving
}

// Member is a machine together with its group's canonical id and NewestKubelet.
type Member struct {
	providers.Member
	Group         string
	NewestKubelet int
}

// Member returns the one with an id.
func (r *Read) Member(id string) Member { return Member{r.Members[id], r.ID, r.NewestKubelet} }

// Members yields the machines of some reads.
func Members(reads []*Read) func(yield func(Member) bool) {
	return func(yield func(Member) bool) {
		for _, read := range reads {
			for _, a := range read.Ages {
				if !yield(read.Member(a.ID)) {
					return
				}
			}
		}
	}
}

// ByProviderID returns the machines of some reads that have a providerID.
func ByProviderID(reads []*Read) map[string]Member {
	members := map[string]Member{}
	for m := range Members(reads) {
		if m.ProviderID != "" {
			members[m.ProviderID] = m
		}
	}
	return members
}

// IDs returns the canonical ids of the groups that were read, sorted.
func IDs(reads []*Read) []string {
	ids := make([]string, len(reads))
	for i, read := range reads {
		ids[i] = read.ID
	}
	slices.Sort(ids)
	return ids
}
