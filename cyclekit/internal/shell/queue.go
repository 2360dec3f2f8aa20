package shell

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// queue is a work queue of names, and its controller.
type queue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	name    string
	workers int
}

// newQueue returns one that collects wake-ups until it is run. It ends with ctx.
func newQueue(ctx context.Context, name string, workers int) queue {
	q := queue{priorityqueue.New[reconcile.Request](name), name, workers}
	context.AfterFunc(ctx, q.PriorityQueue.ShutDown)
	return q
}

// ShutDown leaves that to newQueue, as a second one would panic.
func (queue) ShutDown() {}

// wake never blocks. An earlier run for name cancels it.
func (q queue) wake(name string, after time.Duration) {
	var key reconcile.Request
	key.Name = name
	q.AddAfter(key, after)
}

// run calls work until ctx ends, never twice at once for one name.
func (q queue) run(ctx context.Context, work func(ctx context.Context, name string)) error {
	c, err := controller.NewUnmanaged(q.name, controller.Options{
		SkipNameValidation:      ptr.To(true),
		MaxConcurrentReconciles: q.workers,
		Logger:                  log.FromContext(ctx),
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return q
		},
		Reconciler: reconcile.Func(func(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
			work(ctx, key.Name)
			return reconcile.Result{}, nil
		}),
	})
	if err != nil {
		return fmt.Errorf("creating controller %s: %w", q.name, err)
	}
	return c.Start(ctx)
}
