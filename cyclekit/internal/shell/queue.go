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
	// ended is set by run.
	ended func() bool
	// claim takes the shutting down over from ctx, if it is not too late.
	claim func() bool
}

// newQueue returns one that collects wake-ups until it is run. It ends with ctx.
func newQueue(ctx context.Context, name string, workers int) queue {
	inner := priorityqueue.New[reconcile.Request](name)
	return queue{PriorityQueue: inner, name: name, workers: workers, claim: context.AfterFunc(ctx, inner.ShutDown)}
}

// ShutDown only wakes the workers. In controller-runtime v0.23.0, a queue that is shut down
// as it hands an item to a waiting worker loses that worker, and waits for it for ever with
// its locks held. So run shuts it down, once no worker waits.
func (q queue) ShutDown() {
	for i := range q.workers {
		q.wake(fmt.Sprint("/stop/", i), 0)
	}
}

func (q queue) GetWithPriority() (key reconcile.Request, priority int, shutdown bool) {
	if !q.ended() {
		key, priority, _ = q.PriorityQueue.GetWithPriority()
	}
	return key, priority, q.ended()
}

// wake never blocks. An earlier run for name cancels it.
func (q queue) wake(name string, after time.Duration) {
	var key reconcile.Request
	key.Name = name
	q.AddAfter(key, after)
}

// run calls work until ctx ends, never twice at once for one name.
func (q queue) run(ctx context.Context, work func(ctx context.Context, name string)) error {
	if !q.claim() {
		return nil
	}
	defer q.PriorityQueue.ShutDown()
	q.ended = func() bool { return ctx.Err() != nil }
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
