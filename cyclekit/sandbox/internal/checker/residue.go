package checker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// residue returns what is left in the groups on which no request is at work.
func (c *Checker) residue(ctx context.Context) ([]Violation, error) {
	// A group counts as idle only if it was so from before the first read until
	// after the last.
	if err := c.refresh(ctx, store.Request); err != nil {
		return nil, err
	}
	c.mu.Lock()
	from, names := c.knownRequests(), slices.Collect(maps.Keys(c.groups))
	c.mu.Unlock()
	type size struct{ actual, undisturbed, extra int }
	sizes := map[string]size{}
	for _, name := range names {
		c.mu.Lock()
		g := c.groups[name]
		c.mu.Unlock()
		actual, undisturbed := c.cloud.Size(name)
		sizes[name] = size{actual, undisturbed, c.measureExtra(g)}
	}
	if err := c.refresh(ctx, store.Node, store.Journal); err != nil {
		return nil, err
	}

	found := map[string][]Violation{}
	add := func(group, format string, args ...any) {
		found[group] = append(found[group], Violation{NoResidue, fmt.Sprintf(format, args...)})
	}
	c.mu.Lock()
	for name, size := range sizes {
		g := c.groups[name]
		switch {
		case g.incomplete():
		case size.actual != size.undisturbed:
			add(name, "group %s has size %d, and would have had %d", name, size.actual, size.undisturbed)
		case size.extra > 0:
			add(name, "group %s has %d extra machines", name, size.extra)
		}
		for _, m := range g.machines {
			if m.Parked && !m.gone() && !g.leftOver(m) {
				add(name, "the machine of node %s is parked outside group %s", m.NodeName, name)
			}
		}
	}
	for _, n := range c.nodes {
		if n.machine == nil {
			continue
		}
		own, _ := marks(n.Node)
		if left := slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(n.added)); len(left) > 0 {
			slices.Sort(left)
			add(n.machine.Group, "node %s still has the controller's %q", n.Name, left)
		}
	}
	for _, j := range c.journals {
		if r := c.requests[j.request]; r == nil || r.ended <= from {
			add(j.group, "CycleNodeStatus %s has outlived its request", j.name)
		}
	}
	c.mu.Unlock()

	if err := c.refresh(ctx, store.Request); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []Violation
	for group, violations := range found {
		if c.groups[group] == nil || len(c.holders(group, from, forever)) == 0 {
			all = append(all, violations...)
		}
	}
	slices.SortFunc(all, func(a, b Violation) int { return cmp.Compare(a.Message, b.Message) })
	return all, nil
}

// leftOver reports whether a request has named a machine as one that needs a person.
func (g *group) leftOver(m *machine) bool {
	return slices.ContainsFunc(g.requests, func(r *request) bool {
		return slices.ContainsFunc(r.Status.Leftovers, func(l v1.Message) bool { return strings.Contains(string(l), "(node "+m.NodeName+")") })
	})
}
