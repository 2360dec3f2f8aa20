package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/progress"
)

// outageLimit outlasts a restart of the API server, which a rollout may cause.
const outageLimit = 5 * time.Minute

// follower keeps requests up to date. It is no informer, since that would retry a
// denied watch for ever and log over the view.
type follower struct {
	*plugin
	requests []*v1.CycleNodeRequest
	gone     sets.Set[types.UID]
	out      io.Writer
	view     *progress.View
	lostAt   time.Time // when the API server stopped answering, if it has
}

// follow updates requests in place until each has settled or is gone, and shows
// them on out unless that is nil.
func (p *plugin) follow(ctx context.Context, requests []*v1.CycleNodeRequest, timeout time.Duration, out io.Writer) error {
	if timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %v", errTimeout, timeout))
		defer cancel()
	}
	f := &follower{plugin: p, requests: requests, gone: sets.New[types.UID](), out: out}
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		err := f.listAndWatch(ctx, tick.C)
		if f.finished() {
			return err
		}
		if err != nil && ctx.Err() == nil && !f.tolerate(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick.C:
		}
	}
}

// showError is a failure to print, which trying again will not mend.
type showError struct{ error }

func (f *follower) tolerate(err error) bool {
	// Denials are final only at first: an API server that is starting gives them too.
	denied := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err)
	switch {
	case errors.As(err, new(showError)), denied && f.lostAt.IsZero():
		return false
	case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
		return true
	case f.lostAt.IsZero():
		f.lostAt, f.view = time.Now(), nil // the next picture goes below the warning
		_, _ = fmt.Fprintln(f.ErrOut, "warning: lost the API server, trying again:", progress.Clean(err.Error()))
	}
	return time.Since(f.lostAt) < outageLimit
}

func (f *follower) finished() bool {
	return !slices.ContainsFunc(f.requests, func(r *v1.CycleNodeRequest) bool { return !settled(r) && !f.gone.Has(r.UID) })
}

func (f *follower) show() error {
	if f.out == nil {
		return nil
	}
	if f.view == nil {
		f.view = progress.NewView(f.out)
	}
	if err := f.view.Show(f.requests...); err != nil {
		return showError{err}
	}
	return nil
}

// listAndWatch returns when the requests have finished or the watch ends.
func (f *follower) listAndWatch(ctx context.Context, tick <-chan time.Time) error {
	if f.finished() {
		return f.show()
	}
	scope := &client.ListOptions{Namespace: f.namespace()}
	if len(f.requests) == 1 {
		scope.FieldSelector = fields.OneTermEqualSelector("metadata.name", f.requests[0].Name)
	}
	var list v1.CycleNodeRequestList
	if err := f.client.List(ctx, &list, scope); err != nil {
		return err
	}
	for _, r := range f.requests {
		if i := slices.IndexFunc(list.Items, func(item v1.CycleNodeRequest) bool { return item.UID == r.UID }); i >= 0 {
			*r = list.Items[i]
		} else {
			f.gone.Insert(r.UID)
		}
	}
	if f.finished() {
		return f.show()
	}
	scope.Raw = &metav1.ListOptions{ResourceVersion: list.ResourceVersion}
	w, err := f.client.Watch(ctx, &v1.CycleNodeRequestList{}, scope)
	if err != nil {
		return err
	}
	defer w.Stop()
	f.lostAt = time.Time{}
	for {
		if err := f.show(); err != nil || f.finished() {
			return err
		}
		select {
		case <-tick:
		case event, open := <-w.ResultChan():
			if !open {
				return nil
			}
			if event.Type == watch.Error {
				return apierrors.FromObject(event.Object)
			}
			f.apply(event)
		}
	}
}

func (f *follower) apply(event watch.Event) {
	changed, ok := event.Object.(*v1.CycleNodeRequest)
	for _, r := range f.requests {
		if ok && r.UID == changed.UID {
			if *r = *changed; event.Type == watch.Deleted {
				f.gone.Insert(r.UID)
			}
		}
	}
}
