package checker

import (
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// machine is a machine's latest form, and its past.
type machine struct {
	cloudsim.Machine
	// joined and served are the versions at which it first had a Node, and at
	// which that was first Ready and schedulable.
	joined, served uint64
	withdrawal     *withdrawal // the one that is open
	repaired       bool
}

func (m *machine) gone() bool {
	return m.Phase == cloudsim.Terminating || m.Phase == cloudsim.Terminated
}

type group struct {
	name        string
	machines    []*machine
	requests    []*request // all that ever held its lock
	withdrawals []*withdrawal
	live        int // machines that are not gone
	changes     int
	extra       int  // as last measured
	measuring   bool // a measurement is queued
}

func (c *Checker) group(name string) *group {
	if c.groups[name] == nil {
		c.groups[name] = &group{name: name}
	}
	return c.groups[name]
}

// ObserveMachine takes the cloud's changes.
func (c *Checker) ObserveMachine(now cloudsim.Machine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.group(now.Group)
	g.changes++
	m, known := c.machines[now.ID]
	if !known {
		m = &machine{}
		c.machines[now.ID] = m
		g.machines = append(g.machines, m)
		g.live++
		c.checkSurge(g)
	}
	wasGone := m.gone()
	m.Machine = now
	if wasGone || !m.gone() {
		return
	}
	g.live--
	g.extra = max(0, g.extra-1)
	if m.ProvokedBy != "" && c.nodes[m.NodeName] != nil {
		c.violate(Pods, "the cloud ended the machine of node %s (%s) because of the call %s", m.NodeName, m.ChosenFor, m.ProvokedBy)
		return
	}
	if m.withdrawal != nil && !m.EndedByProvider {
		m.withdrawal.to, m.withdrawal = c.version, nil // from now on its absence is someone else's doing
	}
	if n := c.nodes[m.NodeName]; m.EndedByProvider && (n == nil || n.machine == m) {
		c.checkTermination(m, n)
	}
}

func (c *Checker) checkTermination(m *machine, n *node) {
	if n == nil {
		return
	}
	c.checkData(m, n)
	from, was, pods := c.knownRequests(), n.Node, c.movablePods(n.Name)
	if len(pods) == 0 && !serving(was) {
		return
	}
	c.judge(func() {
		holders := c.holders(m.Group, from, forever)
		c.checkEmptied(m, n, holders, pods, store.NodeReady(was) && n.readyWhenLastAlive)
		if serving(was) && m.withdrawal == nil {
			c.checkCapacity(c.withdraw(n, m, c.version), "terminating")
		}
	}, store.Node, store.Pod, store.Request)
}

// knownRequests returns a version up to which the requests' changes are known.
func (c *Checker) knownRequests() (version uint64) {
	for _, r := range c.requests {
		version = max(version, r.seen)
	}
	return version
}
