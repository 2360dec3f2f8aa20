package nodegroup

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Tidy is the name under which finished requests are deleted. It is no NodeGroup's.
const Tidy = "/finished-requests"

// expiry returns when a request is to be deleted, or zero for not of our own accord.
func expiry(r request, groups []described, retention time.Duration) time.Time {
	if r.generator() == "" || !r.Status.Phase.Ended() {
		return time.Time{}
	}
	for _, g := range groups {
		switch {
		case !g.target.same(r.target):
		case r.Status.Phase == v1.PhaseFailed:
			return time.Time{}
		case r.vetoed() || r.futile():
			retention = max(retention, longestRest) // the back-off is read from it
		}
	}
	return r.ended().Add(retention)
}

// tidy deletes the failures that a success has cleared, and then what has expired. In the
// other order a success could go first, and its failures count again.
func (p *pass) tidy() error {
	if e, ok := p.Answered().(*fact.DeleteRequest); ok {
		if e.Err != nil && !apierrors.IsNotFound(e.Err) && !apierrors.IsConflict(e.Err) {
			return e.Err
		}
		p.Tell(fact.Log{Message: "Deleted a finished request", Values: []string{"request", e.Request.Name, "phase", string(e.Request.Status.Phase)}})
		p.deleted = append(p.deleted, e.Request.UID)
	}
	all := slices.DeleteFunc(requests(p.Facts, p.Requests.All), func(r request) bool { return !r.Status.Phase.Ended() })
	p.deleted = slices.DeleteFunc(p.deleted, func(uid types.UID) bool {
		return !slices.ContainsFunc(all, func(r request) bool { return r.UID == uid })
	})
	// A request with leftovers is the only record of those machines, so a person deletes it.
	var records, others []request
	for _, r := range all {
		if len(r.Status.Leftovers) > 0 {
			records = append(records, r)
		} else if r.DeletionTimestamp == nil && !slices.Contains(p.deleted, r.UID) {
			others = append(others, r)
		}
	}
	// The cache can be trusted: an end phase never changes, and the UID is checked.
	for _, r := range others {
		if r.Status.Phase == v1.PhaseFailed && cleared(r, all) {
			return p.Do(&fact.DeleteRequest{Request: r.CycleNodeRequest})
		}
	}
	groups := nodeGroups(p.Facts)
	for _, r := range others {
		// Without the success that cleared it, a failure that is kept would count again.
		clears := slices.ContainsFunc(records, func(failed request) bool {
			return cleared(failed, []request{r}) && !slices.ContainsFunc(others, func(o request) bool { return byEnd(o, r) > 0 && cleared(failed, []request{o}) })
		})
		switch at := expiry(r, groups, p.config.Retention); {
		case at.IsZero() || clears:
		case p.Now.Time.Before(at):
			p.WakeAt(at)
		default:
			return p.Do(&fact.DeleteRequest{Request: r.CycleNodeRequest})
		}
	}
	return nil
}
