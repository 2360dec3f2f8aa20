package ratelimiters

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// MinInterval keeps at least interval between the end of one run of a key and the
// start of its next, however many events arrive. A run that comes too early is
// put off and not dropped, and holds no worker meanwhile.
//
// Give the controller both the reconciler and the limiter that are returned. A
// run is put off with RequeueAfter, which would reset the key's failure count;
// the returned limiter is the given one, shielded from that.
func MinInterval[K comparable](interval time.Duration, r reconcile.TypedReconciler[K], limiter workqueue.TypedRateLimiter[K]) (reconcile.TypedReconciler[K], workqueue.TypedRateLimiter[K], error) {
	switch {
	case interval <= 0:
		return nil, nil, fmt.Errorf("minimum interval %v is not above zero", interval)
	case r == nil:
		return nil, nil, errors.New("the reconciler is nil")
	case limiter == nil:
		return nil, nil, errors.New("the limiter is nil")
	}
	s := &spacer[K]{TypedRateLimiter: limiter, reconciler: r, interval: interval}
	return s, s, nil
}

type spacer[K comparable] struct {
	workqueue.TypedRateLimiter[K]
	reconciler reconcile.TypedReconciler[K]
	interval   time.Duration

	mu   sync.Mutex
	runs table[K, lastRun]
}

type lastRun struct {
	ended time.Time
	// putOff is whether the latest call for the key did not reach the reconciler.
	putOff bool
}

func (s *spacer[K]) Reconcile(ctx context.Context, key K) (reconcile.Result, error) {
	if wait := s.putOff(key); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	defer s.ran(key) // also after a panic
	return s.reconciler.Reconcile(ctx, key)
}

func (s *spacer[K]) putOff(key K) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, ok := s.runs.entries[key]
	if !ok {
		return 0
	}
	wait := s.interval - time.Since(last.ended)
	s.runs.set(key, lastRun{ended: last.ended, putOff: wait > 0})
	return wait
}

func (s *spacer[K]) ran(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.runs.set(key, lastRun{ended: now})
	s.runs.sweep(now, func(_ K, last lastRun) bool { return !last.putOff && now.Sub(last.ended) >= s.interval })
}

func (s *spacer[K]) Forget(key K) {
	s.mu.Lock()
	putOff := s.runs.entries[key].putOff
	s.mu.Unlock()
	if !putOff {
		s.TypedRateLimiter.Forget(key)
	}
}
