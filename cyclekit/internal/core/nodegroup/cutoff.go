package nodegroup

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// reviewAfter is the longest that a denial stands if nothing changes.
const reviewAfter = 5 * time.Minute

// cutOff is the last answer on a share of unhealthy nodes. It stands until a node's health
// changes, or until a time.
type cutOff struct {
	gates.Decision
	until time.Time
}

func (p *pass) share(ctx context.Context, last *cutOff, limit intstr.IntOrString, count func() (unhealthy, total int)) (gates.Decision, error) {
	if !p.Now.Time.Before(last.until) {
		p.Tell(fact.HealthComputed{})
		gate, err := gates.UnhealthyShare(limit, func(context.Context) (int, int, error) {
			unhealthy, total := count()
			return unhealthy, max(unhealthy, total), nil // a node can fall sick before a pass has counted it
		})
		if err != nil {
			return gates.Decision{}, err
		}
		if last.Decision, err = gate.Check(ctx); err != nil {
			return last.Decision, err
		}
		last.until = p.Now.Time.Add(reviewAfter)
	}
	last.RetryAfter = last.until.Sub(p.Now.Time)
	return last.Decision, nil
}

// cutOffs are the group's own and the cluster's.
func (p *pass) cutOffs() gates.Gate {
	g := p.group
	own := func(ctx context.Context) (gates.Decision, error) {
		return p.share(ctx, &g.cutOff, p.policy.maxUnhealthy, func() (int, int) { return len(g.sick), g.nodes })
	}
	return gates.All(gates.Func(own), gates.Func(p.noOutage))
}

// clusterHealth counts the nodes of all NodeGroups. Trouble within one of them is
// left to that group's own cut-off.
func (f *Fleet) clusterHealth() (unhealthy, total int) {
	affected := 0
	for g := range f.groups.All {
		unhealthy, total, affected = unhealthy+len(g.sick), total+g.nodes, affected+min(len(g.sick), 1)
	}
	if affected < 2 {
		return 0, total
	}
	return unhealthy, total
}

func (f *Fleet) healthChanged(g *group) {
	g.cutOff, f.outage = cutOff{}, cutOff{}
	f.wakeWaiting()
}

// noOutage is the cluster-wide cut-off, as one group asks it.
func (p *pass) noOutage(ctx context.Context) (gates.Decision, error) {
	p.group.waits = true
	d, err := p.share(ctx, &p.outage, p.config.MaxUnhealthy, p.clusterHealth)
	if err == nil && !d.Allowed {
		d.Reason, d.Message = reasonClusterUnhealthy, "across all NodeGroups, "+d.Message
	}
	return d, err
}

// allKnown holds a repair back until the cluster-wide cut-off can see every group.
func (p *pass) allKnown(context.Context) (gates.Decision, error) {
	for other := range p.groups.All {
		if other != p.group && !other.known() {
			p.group.waits = true
			return gates.Decision{Reason: reasonCounting, Message: "the nodes of other NodeGroups are still being counted"}, nil
		}
	}
	return gates.Decision{Allowed: true}, nil
}
