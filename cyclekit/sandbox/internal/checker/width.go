package checker

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// countCordoned returns how many of its chosen nodes a request has cordoned and
// not yet retired.
func (c *Checker) countCordoned(owner types.UID) (width int) {
	all := 0
	for _, n := range c.cordoned {
		if n.machine == nil || n.machine.gone() {
			continue
		}
		// A machine that joined later is a replacement: being rolled back, or
		// come up under the name and marks of its predecessor.
		chosen := c.choices[n.owner()]
		if chosen == nil || n.machine.joined > chosen.first || c.undoneByAnother(n) {
			continue
		}
		if all++; n.owner() == owner {
			width++
		}
	}
	c.measures.mostCordoned = max(c.measures.mostCordoned, all)
	return width
}

// checkSurge follows a launch. It has to wait, since the cloud cannot be asked
// for a size from within its own callback.
func (c *Checker) checkSurge(g *group) {
	if g.measuring {
		return
	}
	g.measuring = true
	from, since := c.knownRequests(), c.oldestStart()
	c.later(func(ctx context.Context) {
		extra := c.measureExtra(g)
		if extra == 0 || c.refresh(ctx, store.Request) != nil {
			return
		}
		c.mu.Lock()
		holders, groups := c.holders(g.name, from, forever), []*group{g}
		for _, r := range holders {
			for _, name := range r.groups {
				if other := c.group(name); !slices.Contains(groups, other) {
					groups = append(groups, other)
				}
			}
		}
		c.mu.Unlock()
		if len(groups) > 1 {
			extra = c.measureExtra(groups...)
			_ = c.refresh(ctx, store.Request) // it fails only when the sandbox stops
		}

		c.mu.Lock()
		defer c.mu.Unlock()
		limit, counted := 0, map[*request]bool{}
		for _, g := range groups {
			if g.incomplete() {
				return
			}
			for _, r := range c.holders(g.name, from, forever) {
				if !counted[r] {
					counted[r] = true
					limit += r.widest(since).surge
				}
			}
		}
		if extra > limit {
			c.violate(Width, "a launch in group %s made %d extra machines; the limit is %d", g.name, extra, limit)
		}
	})
}

// measureExtra returns how many machines some groups have, at one instant,
// beyond their undisturbed sizes.
func (c *Checker) measureExtra(groups ...*group) (extra int) {
	changes := func() (n int) {
		for _, g := range groups {
			n += g.changes
		}
		return n
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	sizes := make([]int, len(groups))
	for before := -1; before != changes(); {
		before = changes()
		c.mu.Unlock()
		for i, g := range groups {
			_, sizes[i] = c.cloud.Size(g.name)
		}
		c.mu.Lock()
	}
	if len(groups) == 1 {
		groups[0].measuring = false
	}
	for i, g := range groups {
		g.extra = max(0, g.live-sizes[i])
		extra += g.extra
	}
	total := 0
	for _, g := range c.groups {
		total += g.extra
	}
	c.measures.mostExtra = max(c.measures.mostExtra, total)
	return extra
}
