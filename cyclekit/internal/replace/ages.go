package replace

import (
	"cmp"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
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

func (a age) before(t *metav1.Time) bool {
	return t != nil && !a.created.IsZero() && a.created.Before(t.Time)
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
