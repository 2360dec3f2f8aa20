package fleet

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/outdated"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/predicates"
	"github.com/cyclekit/kit/providers"
)

// A group with sick nodes is looked at once no node has changed for quiet, or after
// longestHold. Otherwise the first nodes of an outage would pass the cut-offs.
const quiet, longestHold = 2 * time.Second, 30 * time.Second

func (c *Controller) observe(ctx context.Context) error {
	return errors.Join(
		cluster.Observe(ctx, c.Cluster, &v1.NodeGroup{}, updates(specChanged), c.groupChanged),
		cluster.Observe(ctx, c.Cluster, &v1.CycleNodeRequest{}, updates(standingChanged), c.requestChanged),
		cluster.Observe(ctx, c.Cluster, &appsv1.DaemonSet{}, updates(lagChanged), c.daemonSetChanged),
		cluster.Observe(ctx, c.Cluster, &corev1.Node{}, predicate.Or(predicates.NodeConditionsChanged(), updates(placeChanged)), c.nodeChanged),
	)
}

func updates[T any](matters func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(u event.UpdateEvent) bool {
		return u.ObjectOld.GetUID() != u.ObjectNew.GetUID() || matters(u.ObjectOld.(T), u.ObjectNew.(T))
	}}
}

func specChanged(a, b *v1.NodeGroup) bool {
	return a.Generation != b.Generation || !a.DeletionTimestamp.Equal(b.DeletionTimestamp)
}

// standingChanged leaves out a request's reports of progress.
func standingChanged(a, b *v1.CycleNodeRequest) bool {
	return a.Status.Phase != b.Status.Phase || moving(a) != moving(b) || !slices.Equal(a.Status.Groups, b.Status.Groups) ||
		!a.DeletionTimestamp.Equal(b.DeletionTimestamp)
}

func lagChanged(a, b *appsv1.DaemonSet) bool {
	return outdated.Lagging(a) != outdated.Lagging(b) || a.Status.ObservedGeneration != b.Status.ObservedGeneration
}

func placeChanged(a, b *corev1.Node) bool {
	return a.Spec.ProviderID != b.Spec.ProviderID || !maps.Equal(a.Labels, b.Labels)
}

func (c *Controller) groupChanged(before, after *v1.NodeGroup) {
	if after == nil {
		c.forget(before.Name)
	} else {
		c.track(after)
		c.loop.Wake(after.Name)
	}
	c.loop.WakeAfter(tidyKey, time.Second) // its failures may count no longer
}

func (c *Controller) requestChanged(before, after *v1.CycleNodeRequest) {
	r := cmp.Or(after, before)
	if r.Namespace != c.Cluster.Namespace {
		return
	}
	if r.Status.Phase.Ended() {
		c.loop.Wake(tidyKey)
	}
	names := append(settings.GroupNames(&r.Spec.CycleSpec), r.Status.Groups...)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.groups {
		if !r.Spec.DryRun && (cloud.Overlap(g.claims, names) || cloud.Overlap(g.policy.names, names)) {
			c.loop.Wake(g.name)
		}
	}
}

func (c *Controller) daemonSetChanged(before, after *appsv1.DaemonSet) {
	if !slices.ContainsFunc([]*appsv1.DaemonSet{before, after}, func(ds *appsv1.DaemonSet) bool { return ds != nil && outdated.Lagging(ds) }) {
		return
	}
	c.behind.Invalidate()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.groups {
		c.loop.WakeAfter(g.name, g.lag())
	}
}

// nodeChanged follows a node's health itself, as a pass would miss a short flap. A
// node that no read has shown yet is left to the next.
func (c *Controller) nodeChanged(before, after *corev1.Node) {
	node := cmp.Or(after, before)
	id := c.Cluster.ProviderID(node)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.groups {
		member, found := g.members[id]
		if !found {
			continue
		}
		now := time.Now()
		flight, flying := c.Holder(id)
		excused := after == nil || !covers(g.policy, member, node) || member.State == providers.Pending ||
			flying && inTransit(flight, id) || !cluster.Ready(before) && g.booting(node, now)
		switch {
		case g.examine(node, excused, now):
			c.stirred = now
			c.healthChanged(g)
			c.loop.WakeAfter(g.name, quiet)
		case before == nil || after == nil || before.UID != after.UID || before.Spec.ProviderID != after.Spec.ProviderID ||
			g.policy.selector.Matches(labels.Set(before.Labels)) != g.policy.selector.Matches(labels.Set(after.Labels)):
			c.loop.WakeAfter(g.name, g.lag())
		}
	}
}
