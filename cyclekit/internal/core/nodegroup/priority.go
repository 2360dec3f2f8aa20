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

// hold is why later priorities have to wait for a group. The zero value lets them go.
type hold struct {
	why string
	// until is when a soak ends, or zero.
	until time.Time
}

// holding lets later priorities go only once the group's own rollout has succeeded and soaked.
func (p *pass) holding() hold {
	failed, at := p.rollouts.lastFailure(), p.rolledOutAt()
	cancelled := slices.IndexFunc(p.rollouts.finished, func(r request) bool { return r.cutShort(at) })
	switch {
	case failed != "":
		return hold{why: "its request " + failed + " failed; put right and delete that, or have a later one succeed"}
	case p.rollouts.active != nil:
		return hold{why: "its request " + p.rollouts.active.Name + " has not succeeded yet"}
	case slices.Contains([]string{reasonCloudUnreadable, reasonInvalidSpec, reasonGroupNotFound}, p.valid.reason):
		return hold{why: "cannot tell whether it has a rollout to do (" + p.valid.reason + ")"}
	case p.survey != nil && p.survey.hidden:
		return hold{why: "cannot tell whether it has a rollout to do (" + fact.ReasonBusy + ")"}
	case p.survey != nil && p.survey.replaceable:
		return hold{why: "still has outdated nodes (" + p.rollout.reason + ")"}
	case cancelled >= 0:
		return hold{why: "its request " + p.rollouts.finished[cancelled].Name + " was cancelled; delete that, or have a later one succeed"}
	case at != nil && p.policy.soak > 0 && !p.ownCutOff(p.Facts, p.group).Allowed:
		return hold{why: "has too many unhealthy nodes for its soak to count"}
	case at != nil && p.policy.soak > 0:
		until := at.Add(p.policy.soak)
		return hold{why: "soaks until " + fact.Stamp(until), until: until}
	}
	return hold{}
}

// earlier returns the groups that go before g, the nearest first, since that changes least often.
func (f *Fleet) earlier(g *group) (before []*group) {
	for other := range f.groups.All {
		if other.policy.rollsOut && other.policy.priority < g.policy.priority {
			before = append(before, other)
		}
	}
	slices.SortFunc(before, func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.policy.priority, a.policy.priority), cmp.Compare(a.name, b.name))
	})
	return before
}

// earlierHold is closed while a group of a lower priority holds later ones, or may.
func (f *Fleet) earlierHold(g *group, now time.Time) gates.Decision {
	for _, other := range f.earlier(g) {
		h, retry := other.hold, reviewAfter
		if !h.until.IsZero() {
			retry = h.until.Sub(now)
		}
		if !other.known() {
			h.why, retry = "has not been looked at yet", time.Second
		}
		if h.why != "" && retry > 0 {
			return gates.Decision{Reason: reasonWaitingForPriority, RetryAfter: retry, Message: fmt.Sprintf(
				"NodeGroup %s goes first, and %s. To override that, set its automation.outdated to Report, or cancel any running rollout here and run kubectl cycle start %s --only-outdated",
				other.name, h.why, g.name)}
		}
	}
	return gates.Decision{Allowed: true}
}

// inTurn is earlierHold for a rollout that is yet to be generated.
func (p *pass) inTurn(context.Context) (gates.Decision, error) {
	if p.group.wanted.IsZero() {
		p.group.wanted = p.Now
	}
	p.group.waits = true
	if d := p.earlierHold(p.group, p.Now.Time); !d.Allowed {
		return d, nil
	}
	// One change often outdates many groups, and this one may just have been read first.
	before := p.earlier(p.group)
	for _, other := range before {
		if !other.asked.After(p.group.wanted) {
			other.asked = p.Now
			p.wake(other.name, 0)
		}
	}
	if i := slices.IndexFunc(before, func(g *group) bool { return g.asked != g.answered }); i >= 0 {
		return gates.Decision{Reason: reasonWaitingForPriority, Message: "NodeGroup " + before[i].name + " goes first", RetryAfter: reviewAfter}, nil
	}
	return gates.Decision{Allowed: true}, nil
}
