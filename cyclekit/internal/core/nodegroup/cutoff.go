package nodegroup

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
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

// remembered asks a cut-off afresh only if its last answer no longer stands.
func (p *pass) remembered(last *cutOff, ask func() gates.Decision) gates.Gate {
	return gates.Func(func(context.Context) (gates.Decision, error) {
		if !p.Now.Time.Before(last.until) {
			p.Tell(fact.HealthComputed{})
			last.Decision, last.until = ask(), p.Now.Time.Add(reviewAfter)
		}
		last.RetryAfter = last.until.Sub(p.Now.Time)
		return last.Decision, nil
	})
}

// cutOffs are the group's own and the cluster's.
func (p *pass) cutOffs() gates.Gate {
	own := p.remembered(&p.group.cutOff, func() gates.Decision { return p.ownCutOff(p.Facts, p.group) })
	cluster := p.remembered(&p.outage, func() gates.Decision { return p.clusterCutOff(p.Facts) })
	return gates.All(own, gates.Func(func(ctx context.Context) (gates.Decision, error) {
		p.group.waits = true
		return cluster.Check(ctx)
	}))
}

func share(limit intstr.IntOrString, unhealthy, total int) gates.Decision {
	gate, err := gates.UnhealthyShare(limit, func(context.Context) (int, int, error) {
		return unhealthy, max(unhealthy, total), nil // a node can fall sick before a pass has counted it
	})
	if err != nil {
		return gates.Decision{Reason: gates.ReasonCannotTell, Message: err.Error(), RetryAfter: reviewAfter}
	}
	d, _ := gate.Check(context.Background()) // the count cannot fail
	return d
}

// underRepair counts the nodes that a repair is terminating, or has terminated and not yet seen
// made good. They are no longer among the sick, and some no longer have a Node.
func (g *group) underRepair(f *fact.Facts) (nodes, absent int) {
	for _, j := range f.Journals {
		r := f.Requests.Get(j.Spec.RequestName)
		if r == nil || r.Spec.Purpose != v1.PurposeRepair || !slices.Contains(g.claims, j.Spec.Group) ||
			!inTransit(j, j.Spec.Node.ProviderID) || g.sick[j.Spec.Node.UID] != nil {
			continue
		}
		if nodes++; j.Status.Retired && (j.Status.Replacement == nil || j.Status.Replacement.Name == "") {
			absent++
		}
	}
	return nodes, absent
}

func (g *group) health(f *fact.Facts) (unhealthy, total int) {
	repairing, absent := g.underRepair(f)
	return len(g.sick) + repairing, g.nodes + absent
}

func (*Fleet) ownCutOff(f *fact.Facts, g *group) gates.Decision {
	unhealthy, total := g.health(f)
	return share(g.policy.maxUnhealthy, unhealthy, total)
}

// clusterCutOff counts the nodes of all NodeGroups. Trouble within one of them is left to that
// group's own cut-off.
func (f *Fleet) clusterCutOff(facts *fact.Facts) gates.Decision {
	var unhealthy, total, affected int
	for g := range f.groups.All {
		sick, nodes := g.health(facts)
		unhealthy, total, affected = unhealthy+sick, total+nodes, affected+min(sick, 1)
	}
	if affected < 2 {
		return gates.Decision{Allowed: true}
	}
	d := share(f.config.MaxUnhealthy, unhealthy, total)
	d.Reason, d.Message = reasonClusterUnhealthy, "across all NodeGroups, "+d.Message
	return d
}

func (f *Fleet) healthChanged(g *group) {
	g.cutOff, f.outage = cutOff{}, cutOff{}
	f.wakeWaiting()
}

// othersKnown is closed until the cluster-wide cut-off can see every group.
func (f *Fleet) othersKnown(g *group) gates.Decision {
	for other := range f.groups.All {
		if other != g && !other.known() {
			return gates.Decision{Reason: reasonCounting, Message: "the nodes of other NodeGroups are still being counted", RetryAfter: reviewAfter}
		}
	}
	return gates.Decision{Allowed: true}
}

// allKnown is othersKnown for a request that is yet to be generated.
func (p *pass) allKnown(context.Context) (gates.Decision, error) {
	d := p.othersKnown(p.group)
	p.group.waits = p.group.waits || !d.Allowed
	return d, nil
}
