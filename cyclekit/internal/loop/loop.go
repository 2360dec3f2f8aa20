// Package loop runs a controller whose keys are names, and that anything in the
// process can wake.
package loop

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/ratelimiters"
)

// Func does what can be done for name now. It returns when to run again, or 0 for
// not until it is woken. An error runs it again with backoff.
type Func func(ctx context.Context, name string) (time.Duration, error)

// Loop is a work queue and its controller.
type Loop struct {
	name  string
	queue priorityqueue.PriorityQueue[reconcile.Request]
}

// New returns a loop that collects wake-ups until it is run. It ends with ctx.
func New(ctx context.Context, name string) (*Loop, error) {
	// The ceiling is also how late a deadline can be noticed while errors last.
	limiter, err := ratelimiters.Exponential(100*time.Millisecond, 20*time.Second).WithJitter(0.2).Build()
	if err != nil {
		return nil, err
	}
	queue := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
	context.AfterFunc(ctx, queue.ShutDown)
	return &Loop{name: name, queue: queue}, nil
}

// Wake has the loop's function run for name. It never blocks.
func (l *Loop) Wake(name string) { l.WakeAfter(name, 0) }

// WakeAfter is Wake with a delay. An earlier run for name cancels it.
func (l *Loop) WakeAfter(name string, d time.Duration) {
	var key reconcile.Request
	key.Name = name
	l.queue.AddAfter(key, d)
}

// Run calls fn until ctx ends, never twice at once for one name.
func (l *Loop) Run(ctx context.Context, workers int, fn Func) error {
	c, err := controller.NewUnmanaged(l.name, controller.Options{
		SkipNameValidation:      new(true),
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   5 * time.Minute,
		Logger:                  log.FromContext(ctx),
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return keepOpen{l.queue}
		},
		Reconciler: reconcile.Func(func(pass context.Context, key reconcile.Request) (reconcile.Result, error) {
			after, err := fn(pass, key.Name)
			switch {
			case ctx.Err() != nil:
				return reconcile.Result{}, nil //nolint:nilerr // Shutting down is no error.
			case err != nil:
				return reconcile.Result{}, err
			}
			return reconcile.Result{RequeueAfter: after}, nil
		}),
	})
	if err != nil {
		return fmt.Errorf("creating controller %s: %w", l.name, err)
	}
	return c.Start(ctx)
}

// keepOpen leaves the shutdown to New, as a second one would panic.
type keepOpen struct {
	priorityqueue.PriorityQueue[reconcile.Request]
}

func (keepOpen) ShutDown() {}

// Sooner returns the shorter of two delays, where 0 means never.
func Sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Until returns the delay until t, which is never 0 and so never means never.
func Until(t time.Time) time.Duration { return max(time.Until(t), time.Millisecond) }
