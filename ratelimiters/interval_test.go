package ratelimiters_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/ratelimiters"
)

func startSpaced(t *testing.T, s script) (*recorder, func(int)) {
	r := record(s)
	spaced, limiter, err := ratelimiters.MinInterval(10*time.Second, r, build(t, ratelimiters.Exponential(3*time.Second, time.Hour)))
	must(t, err)
	return r, start(t, controller.TypedOptions[int]{Reconciler: spaced, RateLimiter: limiter})
}

func TestMinIntervalFoldsAStormAndDropsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, event := startSpaced(t, returning(reconcile.Result{}, nil))
		for range 25 {
			event(0)
			time.Sleep(time.Second)
		}
		event(1)
		time.Sleep(time.Hour)
		wantTimes(t, r.times(0), time.Second, 0, 10, 20, 30)
		wantTimes(t, r.times(1), time.Second, 25)
	})
}

func TestMinIntervalLetsBackoffGrowAndReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, event := startSpaced(t, func(_ context.Context, n int) (reconcile.Result, error) {
			switch n {
			case 1:
				panic("boom")
			case 4:
				return reconcile.Result{RequeueAfter: time.Second}, nil
			}
			return reconcile.Result{}, errBoom
		})
		event(0)
		time.Sleep(80 * time.Second)
		// The limiter asks for 3, 6, 12 and 24 seconds, and after the success 3 again.
		wantTimes(t, r.times(0), time.Second, 0, 10, 20, 32, 56, 66, 76)
	})
}

func TestMinIntervalRunsFromTheEndOfARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, event := startSpaced(t, func(context.Context, int) (reconcile.Result, error) {
			time.Sleep(15 * time.Second)
			return reconcile.Result{}, nil
		})
		event(0)
		event(0)
		time.Sleep(time.Hour)
		wantTimes(t, r.times(0), time.Second, 0, 25)
	})
}

func TestMinIntervalRefusesNonsense(t *testing.T) {
	r, limiter := record(failing), build(t, ratelimiters.CloudAPI())
	_, _, err := ratelimiters.MinInterval(0, r, limiter)
	wantError(t, err, "interval 0s")
	_, _, err = ratelimiters.MinInterval(time.Second, nil, limiter)
	wantError(t, err, "reconciler")
	_, _, err = ratelimiters.MinInterval(time.Second, r, nil)
	wantError(t, err, "limiter")
}
