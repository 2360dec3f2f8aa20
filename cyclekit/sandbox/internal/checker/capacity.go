package checker

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// A withdrawal is the span of versions for which the controller keeps a machine
// that was serving out of service.
type withdrawal struct {
	machine  *machine
	owner    types.UID
	from, to uint64
	// exempt is set, once it has been judged, if it was made under TerminateFirst.
	exempt bool
}

func (c *Checker) withdraw(n *node, m *machine, version uint64) *withdrawal {
	m.withdrawal = &withdrawal{machine: m, owner: n.owner(), from: version, to: forever}
	g := c.group(m.Group)
	g.withdrawals = append(g.withdrawals, m.withdrawal)
	return m.withdrawal
}

// checkCapacity holds the machines that the controller has withdrawn against
// those that have come into service meanwhile. What others cordon, kill or
// remove is on neither side, and what they add counts for the controller.
func (c *Checker) checkCapacity(w *withdrawal, act string) {
	g, at := c.group(w.machine.Group), w.from
	holders := c.holders(g.name, at, at)
	if r := c.requests[w.owner]; r != nil {
		w.exempt = r.terminatesFirst()
	} else {
		w.exempt = slices.ContainsFunc(holders, (*request).terminatesFirst)
	}
	if w.exempt || len(holders) == 0 {
		return
	}
	// Requests that overlap share replacements, so the count starts with the first.
	start := at
	for earlier := true; earlier; {
		earlier = false
		for _, r := range c.holders(g.name, start, start) {
			if r.locked < start {
				start, earlier = r.locked, true
			}
		}
	}
	var out, in int
	for _, other := range g.withdrawals {
		if !other.exempt && start <= other.from && other.from <= at && at < other.to {
			out++
		}
	}
	for _, m := range g.machines {
		if start < m.served && m.served <= at {
			in++
		}
	}
	if out > in {
		c.violate(Capacity, "%s node %s takes %d Ready nodes out of group %s, and only %d new ones have become Ready and schedulable",
			act, w.machine.NodeName, out, g.name, in)
	}
}
