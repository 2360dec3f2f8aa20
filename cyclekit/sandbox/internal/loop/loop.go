// Package loop is a work queue with no ticker, so that it costs nothing while
// virtual time passes. The delaying queue of client-go has a heartbeat.
package loop

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
)

const retryDelay = 200 * time.Millisecond

// Loop calls a function for each key that was added, until it succeeds.
type Loop[K comparable] struct {
	queue *workqueue.Typed[K]
	sync  func(context.Context, K) error
}

// New returns a loop that waits for Run.
func New[K comparable](sync func(context.Context, K) error) *Loop[K] {
	return &Loop[K]{queue: workqueue.NewTyped[K](), sync: sync}
}

// Add queues a key. It never blocks.
func (l *Loop[K]) Add(key K) { l.queue.Add(key) }

// After queues a key later.
func (l *Loop[K]) After(key K, d time.Duration) {
	time.AfterFunc(d, func() { l.queue.Add(key) })
}

// Run works until ctx ends. No key is given to two workers at once.
func (l *Loop[K]) Run(ctx context.Context, workers int) {
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for l.next(ctx) {
			}
		})
	}
	<-ctx.Done()
	l.queue.ShutDown()
	wg.Wait()
}

func (l *Loop[K]) next(ctx context.Context) bool {
	key, closed := l.queue.Get()
	if closed || ctx.Err() != nil {
		return false
	}
	defer l.queue.Done(key)
	switch err := l.sync(ctx, key); {
	case apierrors.IsConflict(err):
		// Somebody made progress, and waiting would distort measured times.
		l.queue.Add(key)
	case err != nil:
		l.After(key, retryDelay)
	}
	return true
}
