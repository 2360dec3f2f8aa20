package nodegroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cyclekit/kit/cyclekit/gates"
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

// inTurn allows a rollout once no group of a lower priority has one to do, or one that
// has failed.
func (p *pass) inTurn(context.Context) (gates.Decision, error) {
	if p.group.wanted.IsZero() {
		p.group.wanted = p.Now
	}
	var before []*group
	for other := range p.groups.All {
		if other.policy.rollsOut && other.policy.priority < p.policy.priority {
			before = append(before, other)
		}
	}
	// The nearest is named, since that changes least often.
	slices.SortFunc(before, func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.policy.priority, a.policy.priority), cmp.Compare(a.name, b.name))
	})
	if i := slices.IndexFunc(before, func(g *group) bool { return g.failed != "" }); i >= 0 {
		p.group.waits = true
		message := fmt.Sprintf("NodeGroup %s goes first, and its request %s failed; put right and delete that, or have a later one succeed", before[i].name, before[i].failed)
		return gates.Decision{Reason: reasonWaitingForPriority, Message: message, RetryAfter: reviewAfter}, nil
	}
	i := slices.IndexFunc(before, func(g *group) bool { return g.leads })
	if i < 0 {
		// One change often outdates many groups, and this one may just have been read first.
		for _, other := range before {
			if !other.asked.After(p.group.wanted) {
				other.asked = p.Now
				p.wake(other.name, 0)
			}
		}
		i = slices.IndexFunc(before, func(g *group) bool { return g.asked != g.answered })
	}
	if i < 0 {
		return gates.Decision{Allowed: true}, nil
	}
	p.group.waits = true
	return gates.Decision{Reason: reasonWaitingForPriority, Message: "NodeGroup " + before[i].name + " goes first", RetryAfter: reviewAfter}, nil
}

// publish tells the other groups how a pass has come out.
func (p *pass) publish() {
	g := p.group
	leads := p.rollout.reason == reasonWaitingForPriority || p.rollout.reason == reasonInProgress && p.rollouts.moving()
	failed := p.rollouts.lastFailure()
	if leads != g.leads || failed != g.failed || p.asked != g.answered {
		p.wakeWaiting()
	}
	g.failed = failed
	g.leads, g.answered, g.busy = leads, p.asked, p.rollouts.active != nil || p.repairs.active != nil
	if p.rollout.reason != reasonWaitingForPriority {
		g.wanted = fact.Moment{}
	}
}
