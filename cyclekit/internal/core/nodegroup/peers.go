package nodegroup

import (
	"cmp"
	"slices"
	"time"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// rival returns another group that has claimed one of the cloud groups, or nil.
func (f *Fleet) rival(g *group, ids []string) (first *group) {
	for other := range f.groups.All {
		if other != g && fact.Overlap(other.claims, ids) && (first == nil || other.name < first.name) {
			first = other
		}
	}
	return first
}

// claim gives the group its cloud groups, unless another has one of them: neither a new
// NodeGroup nor an edit can take nodes away from one that is at work.
func (p *pass) claim() (rival *group, undecided bool) {
	g, ids := p.group, p.ids
	if slices.Equal(g.claims, ids) {
		return nil, false
	}
	if rival = p.rival(g, ids); rival != nil {
		p.release(g)
		g.waits = true
		return rival, false
	}
	// Of two that are both new, the older should win, whichever was read first.
	for other := range p.groups.All {
		older := cmp.Or(other.created.Compare(g.created), cmp.Compare(other.tracked.Tick, g.tracked.Tick)) < 0
		if older && !other.known() && fact.Overlap(other.policy.names, slices.Concat(ids, g.policy.names)) {
			g.waits = true
			return nil, true
		}
	}
	g.claims = ids
	return nil, false
}

// release gives up a group's cloud groups and nodes.
func (f *Fleet) release(g *group) {
	if g.claims != nil {
		g.claims, g.members, g.sick, g.nodes = nil, nil, nil, 0
		f.outage = cutOff{}
		f.wakeWaiting()
	}
}

// known reports whether the group has had its first pass.
func (g *group) known() bool { return !g.answered.IsZero() }

func (f *Fleet) wakeWaiting() {
	for g := range f.groups.All {
		if g.waits {
			g.waits = false
			f.wake(g.name, time.Second) // such changes come in crowds
		}
	}
}

// publish tells the other groups, and the metrics, how a pass has come out.
func (p *pass) publish() {
	g, hold := p.group, p.holding()
	if hold != g.hold || p.asked != g.answered {
		p.wakeWaiting()
	}
	g.hold, g.answered, g.busy = hold, p.asked, p.rollouts.active != nil || p.repairs.active != nil
	if p.rollout.reason != reasonWaitingForPriority {
		g.wanted = fact.Moment{}
	}
	if s := p.survey; s != nil {
		g.broken, _ = p.repairs.sortOut(s.broken)
		g.stats = Stats{Outdated: s.outdated.total(), Unhealthy: s.unhealthy.total(), Oldest: s.oldest}
	}
	if g.stats.ClosedGate = ""; p.withheld() != nil {
		g.stats.ClosedGate = p.withheld().reason
	}
}
