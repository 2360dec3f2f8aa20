package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
)

// tidyKey is no NodeGroup's name.
const tidyKey = "/finished-requests"

// described is a stored NodeGroup, which must not be changed.
type described struct {
	*v1.NodeGroup
	target target
}

func (c *Controller) stored(ctx context.Context) ([]request, []described, error) {
	objects, err := c.nodeGroups(ctx)
	if err != nil {
		return nil, nil, err
	}
	groups := make([]described, len(objects))
	for i := range objects {
		g := &objects[i]
		groups[i] = described{g, targetOf(&g.Spec.CycleSpec, g.Status.Groups, c.Groups.Canonical)}
	}
	all, err := c.requests(ctx, c.Cluster.Cache)
	return all, groups, err
}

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

// tidy deletes the failures that a success has cleared, and then what has expired.
// In the other order a success could go first, and its failures count again.
func (c *Controller) tidy(ctx context.Context) (next time.Duration, err error) {
	all, groups, err := c.stored(ctx)
	if err != nil {
		return 0, err
	}
	all = slices.DeleteFunc(all, func(r request) bool { return !r.Status.Phase.Ended() })
	var kept []request
	for _, r := range all {
		if r.Status.Phase == v1.PhaseFailed && cleared(r, all) {
			err = errors.Join(err, c.remove(ctx, r, "a later request succeeded"))
		} else {
			kept = append(kept, r)
		}
	}
	if err != nil {
		return 0, err
	}
	for _, r := range kept {
		switch at := expiry(r, groups, c.config.Retention); {
		case at.IsZero():
		case time.Now().Before(at):
			next = loop.Sooner(next, loop.Until(at))
		default:
			err = errors.Join(err, c.remove(ctx, r, "it has expired"))
		}
	}
	return next, err
}

// remove can trust the cache: an end phase never changes, and the UID is checked.
func (c *Controller) remove(ctx context.Context, r request, why string) error {
	if r.DeletionTimestamp != nil {
		return nil
	}
	switch err := c.Cluster.Live.Delete(ctx, r.DeepCopy(), client.Preconditions{UID: &r.UID}); {
	case err == nil:
		log.FromContext(ctx).Info("Deleted a finished request", "request", r.Name, "phase", r.Status.Phase, "because", why)
	case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
		return fmt.Errorf("deleting request %q: %w", r.Name, err)
	}
	return nil
}
