package cyclekit

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/startup"
)

// lingerer keeps the controller running past the removal of a CRD, for as long as a
// request is still at work. Deleting all the CRDs at once removes the unused ones
// first, and stopping then would strand a rollback half-way.
type lingerer struct {
	reader    client.Reader
	namespace string
	group     *startup.Group
	hostEnded chan struct{}
}

// Start is how the manager tells of its own end.
func (l *lingerer) Start(ctx context.Context) error {
	<-ctx.Done()
	close(l.hostEnded)
	return nil
}

func (*lingerer) NeedLeaderElection() bool { return false }

// outlast calls run with a context that ends with served, or else soon after.
func (l *lingerer) outlast(served context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(served))
	defer cancel()
	defer context.AfterFunc(served, func() {
		defer cancel()
		if len(l.group.State().Missing) > 0 {
			_ = wait.PollUntilContextCancel(ctx, time.Second, true, l.idle) // it fails only once ctx has ended
		}
	})()
	go func() {
		select {
		case <-l.hostEnded:
			cancel()
		case <-ctx.Done():
		}
	}()
	return run(ctx)
}

func (l *lingerer) idle(ctx context.Context) (bool, error) {
	var requests v1.CycleNodeRequestList
	if err := l.reader.List(ctx, &requests, client.InNamespace(l.namespace)); err != nil {
		return !fact.Unavailable(err), nil
	}
	return !slices.ContainsFunc(requests.Items, func(r v1.CycleNodeRequest) bool { return controllerutil.ContainsFinalizer(&r, v1.Finalizer) }), nil
}
