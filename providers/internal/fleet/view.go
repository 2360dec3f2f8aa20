package fleet

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"
)

// view is a group as reads show it. It follows the truth by replaying changes
// once they are old enough, so lag needs no timer and no copy of the group.
type view struct {
	bounds  Bounds
	members map[string]Member
	// sorted is nil once members has changed.
	sorted []Member
	unseen []change
}

type change struct {
	at     time.Time
	bounds Bounds
	member Member
}

// record notes the group's bounds and m, if there is one, for reads to show later.
func (g *Group) record(m *Member) {
	c := change{at: g.fleet.now, bounds: g.bounds}
	if m != nil {
		c.member = *m
	}
	g.view.unseen = append(g.view.unseen, c)
	g.catchUp(g.horizon())
	if !g.fleet.unprompted {
		g.blame.last = g.fleet.call
	}
	g.Review()
}

func (g *Group) horizon() time.Time { return g.fleet.now.Add(-g.fleet.timing.ReadLag) }

// Shows reports whether reads show a change that was made at a time.
func (g *Group) Shows(at time.Time) bool { return !at.After(g.horizon()) }

func (g *Group) catchUp(until time.Time) {
	v := &g.view
	for ; len(v.unseen) > 0 && !v.unseen[0].at.After(until); v.unseen = v.unseen[1:] {
		c := v.unseen[0]
		v.bounds = c.bounds
		if c.member.Name == "" {
			continue
		}
		v.sorted = nil
		if c.member.State == Gone {
			delete(v.members, c.member.Name)
		} else {
			v.members[c.member.Name] = c.member
		}
	}
}

// Read returns the group as a lagging read shows it, oldest member first. The
// members are never changed afterwards, so they can be used without the lock.
func (g *Group) Read() (Bounds, []Member) {
	g.catchUp(g.horizon())
	v := &g.view
	if v.sorted == nil {
		v.sorted = slices.SortedFunc(maps.Values(v.members), func(a, b Member) int { return cmp.Compare(a.Serial, b.Serial) })
	}
	return v.bounds, v.sorted
}

// ReadMember returns one member as a lagging read shows it.
func (g *Group) ReadMember(name string) (Member, bool) {
	g.catchUp(g.horizon())
	m, ok := g.view.members[name]
	return m, ok
}

// ReadEvents returns the history that a lagging read shows, oldest first.
func (g *Group) ReadEvents() []Event {
	horizon := g.horizon()
	return g.events[:sort.Search(len(g.events), func(i int) bool { return g.events[i].At.After(horizon) })]
}
