package cloud

import (
	"slices"

	"github.com/cyclekit/kit/providers"
)

// Member is a machine together with its group's canonical id.
type Member struct {
	providers.Member
	Group string
}

// Members holds machines by their canonical providerID.
type Members map[string]Member

// MembersOf returns the machines of some reads that have a providerID.
func MembersOf(reads []*Read) Members {
	members := Members{}
	for _, read := range reads {
		for _, m := range read.Members {
			if m.ProviderID != "" {
				members[m.ProviderID] = Member{m, read.ID}
			}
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

// Overlap reports whether two lists of groups have one in common.
func Overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(id string) bool { return slices.Contains(b, id) })
}
