package ratelimiters_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/ratelimiters"
)

func heap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnOutageLeavesNoMemoryBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys = 100_000
		perKey, err := ratelimiters.BuildPerGroup(ratelimiters.CloudAPI(), func(key int) int { return key })
		must(t, err)
		idle := reconcile.TypedFunc[int](func(context.Context, int) (reconcile.Result, error) { return reconcile.Result{}, nil })
		r, limiter, err := ratelimiters.MinInterval(time.Second, idle, perKey)
		must(t, err)

		before := heap()
		for key := range keys {
			_, err := r.Reconcile(t.Context(), key)
			must(t, err)
			limiter.When(key)
		}
		during := heap() - before
		time.Sleep(time.Minute)
		for key := 1; key < keys; key++ {
			limiter.Forget(key)
		}
		_, err = r.Reconcile(t.Context(), 0)
		must(t, err)
		if after := heap() - before; after > during/100 {
			t.Errorf("%d of %d bytes are still held", after, during)
		}
		if got := limiter.NumRequeues(0); got != 1 {
			t.Errorf("shrinking left the one failing key with a count of %d", got)
		}
	})
}
