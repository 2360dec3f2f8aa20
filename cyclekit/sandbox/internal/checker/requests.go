package checker

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

const forever = math.MaxUint64

// request is a CycleNodeRequest's latest form, and its past. It outlives the object.
type request struct {
	*v1.CycleNodeRequest
	// It held the locks of groups from version locked up to version ended.
	groups        []string
	locked, ended uint64
	seen          uint64
	limits        []limits
}

// limits were in force until a time. Those in force now have the zero time.
type limits struct {
	concurrency, surge int
	until              time.Time
}

func (r *request) repair() bool { return r.Spec.Purpose == v1.PurposeRepair }
func (r *request) live() bool   { return r.ended == forever }

func (r *request) terminatesFirst() bool {
	return r.Spec.CycleSettings.Strategy == v1.StrategyTerminateFirst
}

func final(phase v1.Phase) bool {
	return phase == v1.PhaseSuccessful || phase == v1.PhaseFailed || phase == v1.PhaseCancelled || phase == v1.PhasePlanned
}

// holders returns the requests that held a group's lock at some point between two versions.
func (c *Checker) holders(group string, from, to uint64) []*request {
	var found []*request
	for _, r := range c.group(group).requests {
		if r.locked <= to && from < r.ended {
			found = append(found, r)
		}
	}
	return found
}

func (c *Checker) observeRequest(e store.Event) {
	obj := &v1.CycleNodeRequest{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(e.Object().(*unstructured.Unstructured).Object, obj) != nil {
		return // no controller can have read it either
	}
	r := c.requests[obj.UID]
	if r == nil {
		r = &request{CycleNodeRequest: &v1.CycleNodeRequest{}, locked: forever, ended: forever}
		c.requests[obj.UID] = r
	}
	was, status := r.Status.Phase, obj.Status
	r.CycleNodeRequest = obj
	r.noteLimits()
	ended := e.New == nil || final(status.Phase)
	if r.groups == nil && len(status.Groups) > 0 && status.StartedAt != nil && !obj.Spec.DryRun {
		c.lock(r, e, ended)
	}
	if ended && r.live() {
		r.ended = cmp.Or(e.Version, c.version)
	}
	r.seen = cmp.Or(e.Version, c.version)
	if was != status.Phase {
		c.checkEnding(r, was)
	}
}

func (c *Checker) lock(r *request, e store.Event, ended bool) {
	r.groups, r.locked = r.Status.Groups, e.Version
	if e.Gap {
		r.locked = r.seen
	}
	for _, name := range r.groups {
		g := c.group(name)
		for _, other := range g.requests {
			if other.live() && !other.repair() && !r.repair() && !ended && !e.Gap {
				c.violate(OneOwner, "requests %s and %s both hold group %s", other.Name, r.Name, name)
			}
		}
		g.requests = append(g.requests, r)
	}
	c.measures.begin()
}

func (r *request) noteLimits() {
	resolve := func(value *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(value, int(r.Status.Progress.Total), false)
		return max(1, n)
	}
	settings := r.Spec.CycleSettings
	now := limits{concurrency: resolve(settings.Concurrency), surge: resolve(cmp.Or(settings.MaxSurge, settings.Concurrency))}
	if n := len(r.limits); n > 0 {
		if r.limits[n-1] == now {
			return
		}
		r.limits[n-1].until = time.Now()
	}
	r.limits = append(r.limits, now)
}

// staleness is how long after an edit a controller may still act on the old limits.
const staleness = 2 * time.Second

// widest returns the highest limits in force since a time.
func (r *request) widest(since time.Time) (w limits) {
	for _, l := range r.limits {
		if l.until.IsZero() || l.until.Add(staleness).After(since) {
			w.concurrency, w.surge = max(w.concurrency, l.concurrency), max(w.surge, l.surge)
		}
	}
	return w
}

// journal is a CycleNodeStatus.
type journal struct {
	name, group string
	request     types.UID
	started     time.Time
	// surplus is the node that is being drained in order to remove it again, if any.
	surplus string
}

func (c *Checker) observeJournal(e store.Event) {
	obj := e.Object().(*unstructured.Unstructured)
	if e.New == nil {
		delete(c.journals, obj.GetUID())
		return
	}
	group, _, _ := unstructured.NestedString(obj.Object, "spec", "group")
	owner, _, _ := unstructured.NestedString(obj.Object, "spec", "requestUID")
	surplus, _, _ := unstructured.NestedString(obj.Object, "status", "surplus", "name")
	c.journals[obj.GetUID()] = journal{name: obj.GetName(), group: group, request: types.UID(owner), started: obj.GetCreationTimestamp().Time, surplus: surplus}
}

// undoneByAnother reports whether n is a replacement that some request other than n's
// owner is rolling back. A rollout may have chosen a repair's replacement.
func (c *Checker) undoneByAnother(n *node) bool {
	for _, j := range c.journals {
		if j.surplus == n.Name && j.request != n.owner() {
			return true
		}
	}
	return false
}

// oldestStart returns when the oldest node in flight was started, or else now.
// Limits that were lowered since then do not bind it.
func (c *Checker) oldestStart() time.Time {
	oldest := time.Now()
	for _, j := range c.journals {
		if j.started.Before(oldest) {
			oldest = j.started
		}
	}
	return oldest
}

// incomplete reports whether a request has owned up to leaving machines in a group.
func (g *group) incomplete() bool {
	return slices.ContainsFunc(g.requests, func(r *request) bool { return r.Status.Reason == v1.ReasonCleanupIncomplete })
}
