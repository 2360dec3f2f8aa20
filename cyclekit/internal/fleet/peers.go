package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
)

// rival returns another group that has claimed one of the cloud groups, or nil. The
// controller's lock must be held.
func (c *Controller) rival(g *group, ids []string) (first *group) {
	for _, other := range c.groups {
		if other != g && cloud.Overlap(other.claims, ids) && (first == nil || other.name < first.name) {
			first = other
		}
	}
	return first
}

// claim gives the group its cloud groups, unless another has one of them: neither a new
// NodeGroup nor an edit can take nodes away from one that is at work.
func (p *pass) claim() (rival *group, undecided bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g, ids := p.group, p.ids
	if g.policy != p.policy {
		return nil, true // edited meanwhile, so another pass is on its way
	}
	if slices.Equal(g.claims, ids) {
		return nil, false
	}
	if rival = p.rival(g, ids); rival != nil {
		p.release(g)
		g.waits = true
		return rival, false
	}
	// Of two that are both new, the older should win, whichever was read first.
	for _, other := range p.groups {
		older := cmp.Or(other.created.Compare(g.created), other.tracked.Compare(g.tracked)) < 0
		if older && !other.known() && cloud.Overlap(other.policy.names, slices.Concat(ids, g.policy.names)) {
			g.waits = true
			return nil, true
		}
	}
	g.claims = ids
	return nil, false
}

// release gives up a group's cloud groups and nodes. The controller's lock must be held.
func (c *Controller) release(g *group) {
	if g.claims != nil {
		g.claims, g.members, g.sick, g.nodes = nil, nil, nil, 0
		c.outage.Invalidate()
		c.wakeWaiting()
	}
}

// known reports whether the group has had its first pass.
func (g *group) known() bool { return g.answered != cloud.Moment{} }

// wakeWaiting must be called with the controller's lock held.
func (c *Controller) wakeWaiting() {
	for _, g := range c.groups {
		if g.waits {
			g.waits = false
			c.loop.WakeAfter(g.name, time.Second) // such changes come in crowds
		}
	}
}

// inTurn allows a rollout once no group of a lower priority has one to do, or one that
// has failed.
func (p *pass) inTurn(context.Context) (gates.Decision, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group.wanted == (cloud.Moment{}) {
		p.group.wanted = p.Groups.Now()
	}
	var before []*group
	for _, other := range p.groups {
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
				other.asked = p.Groups.Now()
				p.loop.Wake(other.name)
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
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.group
	leads := p.rollout.reason == reasonWaitingForPriority || p.rollout.reason == reasonInProgress && p.rollouts.moving()
	failed := p.rollouts.lastFailure()
	if leads != g.leads || failed != g.failed || p.asked != g.answered {
		p.wakeWaiting()
	}
	g.failed = failed
	g.leads, g.answered, g.busy = leads, p.asked, p.rollouts.active != nil || p.repairs.active != nil
	if p.rollout.reason != reasonWaitingForPriority {
		g.wanted = cloud.Moment{}
	}
}
