package request

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
)

// choice is one chosen node.
type choice struct {
	group, zone string
	// id has no MachineID if the machine had gone before it was first looked for.
	id v1.NodeIdentity
	// journal is set from its start until it is sorted again.
	journal *fact.Journal

	starts int
	// passedOver is set once it has been sent to the back.
	passedOver bool
	// try is set if a budget seemed to block it at the last look, or may have before a restart.
	try bool
	// A node that cannot start has a reason. It is blocked from a time, or else only held
	// by another request.
	reason          string
	blocked, lookAt time.Time
	// hopeless is set if it was still blocked once the wait for that was over.
	hopeless bool
}

func (c *choice) machine() machine { return machine{c.group, c.id.MachineID, c.id.Incarnation} }

func (c *choice) isBlocked() bool { return !c.blocked.IsZero() }

// queue sorts a request's nodes so that a pass costs as much as the nodes in flight,
// however many there are in all.
type queue struct {
	todo, aside, started []*choice
	done                 int
	// overdue is set once blocked nodes have had their time.
	overdue bool
}

func (q *queue) left() int { return len(q.todo) + len(q.aside) }

// newQueue sorts some chosen nodes, and adds those in flight.
func (p *pass) newQueue(nodes []*corev1.Node, members map[string]fact.Member) *queue {
	q := &queue{}
	for _, j := range p.inFlight {
		c := &choice{group: j.Spec.Group, zone: j.Spec.Node.Zone, id: j.Spec.Node, journal: j, try: true}
		if n := p.Nodes.Get(c.id.Name); n != nil {
			c.zone = fact.Zone(n)
		}
		q.started = append(q.started, c)
	}
	restored := 0
	nodes = slices.DeleteFunc(nodes, p.isInFlight)
	p.order(nodes, members)
	for _, n := range nodes {
		m := members[p.Nodes.ProviderID(n)]
		c := &choice{group: m.Group, zone: fact.Zone(n), id: node.Identify(m.Member, n)}
		switch listed := p.listedAsBlocked(n.Name); {
		case listed == nil:
			q.todo = append(q.todo, c)
		case listed.Restored:
			restored++
		default:
			c.reason, c.blocked = string(listed.Message), listed.Since.Time
			q.aside = append(q.aside, c)
		}
	}
	q.done = max(0, int(p.status.Progress.Total)-q.left()-len(q.started)-restored)
	return q
}

func (p *pass) isInFlight(n *corev1.Node) bool {
	return slices.ContainsFunc(p.inFlight, func(j *fact.Journal) bool { return j.Spec.Node.UID == n.UID })
}

func (p *pass) listedAsBlocked(name string) *v1.BlockedNode {
	if i := slices.IndexFunc(p.status.BlockedNodes, func(b v1.BlockedNode) bool { return b.Name == name }); i >= 0 {
		return &p.status.BlockedNodes[i]
	}
	return nil
}

// zone returns the only one in which a node may start, if there is such a rule: that of the nodes
// in flight, or else the first by name that has a node which is still waited for.
func (p *pass) zone() (zone string, bound bool) {
	q := p.queue
	switch {
	case !p.settings.ByZone():
		return "", false
	case len(q.started) > 0:
		return q.started[0].zone, true
	}
	for _, c := range slices.Concat(q.todo[:min(len(q.todo), 1)], q.aside) {
		if (!c.isBlocked() || !c.hopeless) && (!bound || c.zone < zone) {
			zone, bound = c.zone, true
		}
	}
	return zone, bound
}

// next returns the node to look at, or nil. Blocked ones go last, and each is looked at
// again only when it is due. One that another request held keeps its turn.
func (p *pass) next() *choice {
	q := p.queue
	zone, bound := p.zone()
	var first *choice
	if len(q.todo) > 0 && (!bound || q.todo[0].zone == zone) {
		first = q.todo[0]
	}
	for _, c := range q.aside {
		switch {
		case first != nil && c.isBlocked() || bound && c.zone != zone:
		case !c.lookAt.After(p.Now.Time):
			return c
		default:
			p.WakeAt(c.lookAt)
		}
	}
	return first
}

// triesLeft reports whether another machine may be spent on a node that a budget seems to block.
func (p *pass) triesLeft() bool {
	spent := len(restoredIn(p.status))
	for _, c := range p.queue.started {
		if c.try {
			spent++
		}
	}
	return spent < p.settings.MaxBlockedNodes
}

// take removes what next has returned.
func (q *queue) take(c *choice) {
	if len(q.todo) > 0 && q.todo[0] == c {
		q.todo = q.todo[1:]
	} else {
		q.aside = slices.DeleteFunc(q.aside, func(other *choice) bool { return other == c })
	}
}

func (q *queue) finish(c *choice) {
	q.take(c)
	q.done++
}

func (q *queue) start(c *choice, j *fact.Journal) {
	q.take(c)
	c.starts++
	c.journal, c.reason, c.blocked = j, "", time.Time{}
	q.started = append(q.started, c)
}

// passOver sends a node to the back, which by zone is that of its zone.
func (q *queue) passOver(c *choice, byZone bool) {
	q.take(c)
	at := slices.IndexFunc(q.todo, func(other *choice) bool { return byZone && other.zone > c.zone })
	if at < 0 {
		at = len(q.todo)
	}
	c.passedOver, c.reason, c.blocked, q.todo = true, "", time.Time{}, slices.Insert(q.todo, at, c)
}

func (q *queue) hold(c *choice, reason string, now time.Time) {
	q.take(c)
	c.reason, c.blocked, c.lookAt = reason, time.Time{}, now.Add(2*time.Second)
	q.aside = append(q.aside, c)
}

// block sets a node aside. The longer it has been blocked, and the more are, the less
// often it is looked at.
func (q *queue) block(c *choice, reason string, now time.Time) {
	q.take(c)
	if c.reason, c.hopeless = reason, q.overdue; !c.isBlocked() {
		c.blocked = now
	}
	pause := min(max(now.Sub(c.blocked)/4, 2*time.Second), 30*time.Second)
	c.lookAt = now.Add(max(pause, time.Duration(len(q.aside))*100*time.Millisecond))
	q.aside = append(q.aside, c)
}
