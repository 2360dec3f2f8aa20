package checker

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// node is a Node's latest form, and what is known of it.
type node struct {
	*corev1.Node
	machine *machine // nil if no simulated machine is behind it
	// added are the shared marks that the controller has set.
	added map[mark]bool
	// lifted are those that others have taken off since. The controller may put
	// them back without changing its list.
	lifted map[mark]bool
	// readyWhenLastAlive leaves out the readiness lost by terminating its machine.
	readyWhenLastAlive bool
	// cordonedAt is the version at which the controller last cordoned it.
	cordonedAt uint64
}

func serving(n *corev1.Node) bool { return store.NodeReady(n) && !n.Spec.Unschedulable }

// owner returns the request that has chosen a node. A repair takes it from a rollout.
func (n *node) owner() types.UID {
	return types.UID(cmp.Or(n.Labels[v1.LabelRepair], n.Labels[v1.LabelRequest]))
}

func (c *Checker) observeNode(e store.Event) {
	name := e.Object().GetName()
	old, _ := e.Old.(*corev1.Node)
	now, _ := e.New.(*corev1.Node)
	c.measures.countNode(old, now)
	if now == nil {
		delete(c.nodes, name)
		delete(c.cordoned, name)
		return
	}
	if old == nil {
		old = &corev1.Node{}
		c.nodes[name] = &node{added: map[mark]bool{}, lifted: map[mark]bool{}}
	}
	n := c.nodes[name]
	n.Node, n.machine = now, c.machines[now.Status.NodeInfo.BootID]
	wasCordoned := n.added[cordon]
	c.trackMarks(n, old, e.Gap)
	m := n.machine
	if m == nil {
		return
	}
	if !m.gone() {
		n.readyWhenLastAlive = store.NodeReady(now)
	}
	m.joined = cmp.Or(m.joined, e.Version)
	if m.served == 0 && serving(now) {
		m.served = e.Version
	}
	for _, key := range []string{v1.LabelRequest, v1.LabelRepair} {
		if uid := now.Labels[key]; uid != "" && uid != old.Labels[key] {
			c.choose(types.UID(uid), m, e.Version)
			m.repaired = m.repaired || key == v1.LabelRepair
		}
	}
	switch {
	case n.added[cordon] && !wasCordoned:
		c.cordoned[name], n.cordonedAt = n, e.Version
		c.checkCordon(n, old, e)
	case wasCordoned && !n.added[cordon], e.Old == nil: // a Node that registers anew has no cordon
		delete(c.cordoned, name)
		if m.withdrawal != nil && !m.gone() {
			m.withdrawal.to, m.withdrawal = e.Version, nil
		}
	}
}

func (c *Checker) checkCordon(n *node, old *corev1.Node, e store.Event) {
	m, owner, since := n.machine, n.owner(), c.oldestStart()
	if m.gone() {
		return
	}
	var w *withdrawal
	if serving(old) {
		w = c.withdraw(n, m, e.Version)
	}
	width := c.countCordoned(owner)
	if e.Gap {
		return
	}
	// The journals of a request that was deleted by force still roll back.
	journalled := false
	for _, j := range c.journals {
		journalled = journalled || j.group == m.Group
	}
	c.judge(func() {
		holders, r := c.holders(m.Group, e.Version, e.Version), c.requests[owner]
		switch {
		case len(holders) == 0 && !journalled:
			c.violate(OneOwner, "node %s was cordoned while no request held group %s", m.NodeName, m.Group)
		case r != nil && r.live() && !slices.Contains(holders, r):
			c.violate(OneOwner, "request %s cordoned node %s without holding group %s", r.Name, m.NodeName, m.Group)
		}
		if r != nil {
			if limit := r.widest(since).concurrency; width > limit {
				c.violate(Width, "with node %s, request %s has %d nodes cordoned; its limit is %d", m.NodeName, r.Name, width, limit)
			}
		}
		if w != nil {
			c.checkCapacity(w, "cordoning")
		}
	}, store.Request)
}
