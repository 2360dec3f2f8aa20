package fleet

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cyclekit/kit/cyclekit/gates"
)

// reviewAfter is the longest that a denial stands if nothing changes.
const reviewAfter = 5 * time.Minute

// cutOff returns a gate on the health that count reports under the controller's lock.
func (c *Controller) cutOff(limit intstr.IntOrString, count func() (unhealthy, total int)) (*gates.Cache, error) {
	share, err := gates.UnhealthyShare(limit, func(ctx context.Context) (int, int, error) {
		c.Telemetry.HealthComputed(ctx)
		c.mu.Lock()
		defer c.mu.Unlock()
		unhealthy, total := count()
		return unhealthy, max(unhealthy, total), nil // a node can fall sick before a pass has counted it
	})
	if err != nil {
		return nil, err
	}
	// A repair makes no further node unhealthy, so Func hides the allowance from the cache.
	return gates.Cached(gates.Func(share.Check), reviewAfter), nil
}

// clusterHealth counts the nodes of all NodeGroups. Trouble within one of them is
// left to that group's own cut-off.
func (c *Controller) clusterHealth() (unhealthy, total int) {
	affected := 0
	for _, g := range c.groups {
		unhealthy, total, affected = unhealthy+len(g.sick), total+g.nodes, affected+min(len(g.sick), 1)
	}
	if affected < 2 {
		return 0, total
	}
	return unhealthy, total
}

// healthChanged must be called with the controller's lock held.
func (c *Controller) healthChanged(g *group) {
	g.cutOff.Invalidate()
	c.outage.Invalidate()
	c.wakeWaiting()
}

// noOutage is the cluster-wide cut-off, as one group asks it.
func (p *pass) noOutage(ctx context.Context) (gates.Decision, error) {
	p.mu.Lock()
	p.group.waits = true
	p.mu.Unlock()
	d, err := p.outage.Check(ctx)
	if err == nil && !d.Allowed {
		d.Reason, d.Message = reasonClusterUnhealthy, "across all NodeGroups, "+d.Message
	}
	return d, err
}

// allKnown holds a repair back until the cluster-wide cut-off can see every group.
func (p *pass) allKnown(context.Context) (gates.Decision, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, other := range p.groups {
		if other != p.group && !other.known() {
			p.group.waits = true
			return gates.Decision{Reason: reasonCounting, Message: "the nodes of other NodeGroups are still being counted"}, nil
		}
	}
	return gates.Decision{Allowed: true}, nil
}
