package rollout

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
)

// choice is one chosen node.
type choice struct {
	group string
	// id has no MachineID if the machine had gone before it was first looked for.
	id v1.NodeIdentity

	starts int
	// passedOver is set once it was found to have too few pods to be a canary.
	passedOver bool
	// A node that cannot start has a reason. It is blocked from a time, or else only
	// held by another request.
	reason          string
	blocked, lookAt time.Time
	// hopeless is set once it was still blocked at the end of its wait.
	hopeless bool
}

// queue sorts a request's nodes so that a pass costs as much as the nodes in flight,
// however many there are in all.
type queue struct {
	todo, aside []*choice
	started     map[types.UID]*choice
	// gone are those whose machines the last read has to show gone.
	gone []*choice
	// skipped are among those that are done.
	done, skipped int
}

func (q *queue) left() int { return len(q.todo) + len(q.aside) }

// newQueue sorts the nodes that have the request's label, and adds those in flight.
func (p *pass) newQueue(nodes []*corev1.Node, members cloud.Members) *queue {
	q := &queue{started: map[types.UID]*choice{}, skipped: int(p.status.Progress.Skipped)}
	for _, v := range p.flights {
		q.started[v.Spec.Node.UID] = &choice{group: v.Spec.Group, id: v.Spec.Node}
	}
	restored := 0
	order(nodes)
	for _, node := range nodes {
		if q.started[node.UID] != nil {
			continue
		}
		m := members[p.Cluster.ProviderID(node)]
		c := &choice{group: m.Group, id: replace.Identify(m.Member, node)}
		switch listed := p.listedAsBlocked(node.Name); {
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

func (p *pass) listedAsBlocked(name string) *v1.BlockedNode {
	if i := slices.IndexFunc(p.status.BlockedNodes, func(b v1.BlockedNode) bool { return b.Name == name }); i >= 0 {
		return &p.status.BlockedNodes[i]
	}
	return nil
}

// take removes the next node to look at. Those set aside go last, and each is
// looked at again only when it is due.
func (q *queue) take() (c *choice) {
	// One that another request held is no worse than the rest, so it keeps its turn.
	i := slices.IndexFunc(q.aside, func(c *choice) bool { return (len(q.todo) == 0 || c.blocked.IsZero()) && !c.lookAt.After(time.Now()) })
	switch {
	case i >= 0:
		c = q.aside[i]
		q.aside = slices.Delete(q.aside, i, i+1)
	case len(q.todo) > 0:
		c, q.todo = q.todo[0], q.todo[1:]
	}
	return c
}

// putBack undoes take.
func (q *queue) putBack(c *choice) {
	if c.reason == "" {
		q.todo = slices.Insert(q.todo, 0, c)
	} else {
		q.aside = append(q.aside, c)
	}
}

func (q *queue) hold(c *choice, reason string) {
	c.reason, c.blocked, c.lookAt = reason, time.Time{}, time.Now().Add(2*time.Second)
	q.aside = append(q.aside, c)
}

// block sets a node aside. The longer it has been blocked, and the more are, the
// less often it is looked at.
func (q *queue) block(c *choice, reason string, patience time.Duration) {
	if c.reason = reason; c.blocked.IsZero() {
		c.blocked = time.Now()
	}
	pause := min(max(time.Since(c.blocked)/4, 2*time.Second), 30*time.Second)
	c.lookAt = time.Now().Add(max(pause, time.Duration(len(q.aside))*100*time.Millisecond))
	last := c.blocked.Add(patience)
	if c.hopeless = !time.Now().Before(last); !c.hopeless && last.Before(c.lookAt) {
		c.lookAt = last
	}
	q.aside = append(q.aside, c)
}

func (q *queue) finish(c *choice) {
	q.gone = append(q.gone, c)
	q.done++
}
