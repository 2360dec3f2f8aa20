package nodegroup

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Tidy is the name under which finished requests are deleted. It is no NodeGroup's.
const Tidy = "/finished-requests"

// ours reports whether r may be deleted. A user's may be kept in Git, and would be applied again. One
// with leftovers is the only record of those machines.
func (r request) ours() bool { return r.generator() != "" && len(r.Status.Leftovers) == 0 }

// expiry returns when a request is to be deleted, or zero for not of our own accord.
func expiry(r request, groups []described, retention time.Duration) time.Time {
	if !r.ours() || !r.Status.Phase.Ended() {
		return time.Time{}
	}
	for _, g := range groups {
		switch {
		case !g.target.same(r.target):
		case r.Status.Phase == v1.PhaseFailed || r.cutShort(g.Status.RolledOutAt):
			return time.Time{}
		case r.vetoed() || r.futile():
			retention = max(retention, longestRest) // the back-off is read from it
		case r.beginsSoak() && (g.Status.RolledOutAt == nil || g.Status.RolledOutAt.Time.Before(r.ended())):
			retention = max(retention, g.Spec.Automation.Soak.Or(0)) // and so is the soak, until the NodeGroup has stored that
		}
	}
	return r.ended().Add(retention)
}

// tidy deals with the failures that a success has cleared, and then deletes what has expired. In
// the other order a success could go first, and its failures count again.
func (p *pass) tidy() error {
	switch e := p.Answered().(type) {
	case *fact.DeleteRequest:
		if e.Err != nil && !apierrors.IsNotFound(e.Err) && !apierrors.IsConflict(e.Err) {
			return e.Err
		}
		p.Tell(fact.Log{Message: "Deleted a finished request", Values: []string{"request", e.Request.Name, "phase", string(e.Request.Status.Phase)}})
		p.deleted = append(p.deleted, e.Request.UID)
	case *fact.PatchRequest:
		if apierrors.IsNotFound(e.Err) || apierrors.IsConflict(e.Err) {
			p.WakeIn(time.Second) // the cache is behind
			return errWait
		}
		if e.Err != nil {
			return e.Err
		}
	}
	all := slices.DeleteFunc(requests(p.Facts, p.Requests.All), func(r request) bool { return !r.Status.Phase.Ended() })
	p.deleted = slices.DeleteFunc(p.deleted, func(uid types.UID) bool {
		return !slices.ContainsFunc(all, func(r request) bool { return r.UID == uid })
	})
	left := slices.DeleteFunc(slices.Clone(all), func(r request) bool { return r.DeletionTimestamp != nil || slices.Contains(p.deleted, r.UID) })
	// The cache can be trusted: an end phase never changes, and the UID is checked.
	for _, r := range left {
		switch {
		case r.Status.Phase != v1.PhaseFailed || r.superseded() || !cleared(r, all):
		case r.ours():
			return p.Do(&fact.DeleteRequest{Request: r.CycleNodeRequest})
		default:
			after := r.DeepCopy()
			meta.SetStatusCondition(&after.Status.Conditions, metav1.Condition{
				Type: v1.ConditionSuperseded, Status: metav1.ConditionTrue, Reason: "LaterSuccess", Message: "A later request for the same groups has succeeded",
				ObservedGeneration: r.Generation, LastTransitionTime: metav1.NewTime(p.Now.Time),
			})
			return p.Do(&fact.PatchRequest{Before: r.CycleNodeRequest, After: after, Status: true})
		}
	}
	groups := nodeGroups(p.Facts)
	for _, r := range left {
		switch at := expiry(r, groups, p.config.Retention); {
		case at.IsZero():
		case p.Now.Time.Before(at):
			p.WakeAt(at)
		default:
			return p.Do(&fact.DeleteRequest{Request: r.CycleNodeRequest})
		}
	}
	return nil
}
