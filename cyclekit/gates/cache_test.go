package gates_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cyclekit/kit/cyclekit/gates"
)

// slowCount takes a second, and returns what its value was when it began.
type slowCount struct{ value, calls atomic.Int32 }

func (s *slowCount) count(ctx context.Context) (int, error) {
	s.calls.Add(1)
	n := int(s.value.Load())
	select {
	case <-time.After(time.Second):
		return n, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (s *slowCount) wantCalls(t *testing.T, want int32) {
	t.Helper()
	if got := s.calls.Load(); got != want {
		t.Errorf("%d lists, want %d", got, want)
	}
}

// burst has 1,000 callers ask at once, and returns how many were allowed.
func burst(ctx context.Context, g gates.Gate) int32 {
	var allowed atomic.Int32
	var wg sync.WaitGroup
	for range 1000 {
		wg.Go(func() {
			if d, _ := g.Check(ctx); d.Allowed {
				allowed.Add(1)
			}
		})
	}
	wg.Wait()
	return allowed.Load()
}

func TestABurstCausesOneListAndGetsOnlyTheAllowance(t *testing.T) {
	for name, tc := range map[string]struct {
		around func(gates.Gate) gates.Gate
		want   int32
	}{
		"Alone":          {func(g gates.Gate) gates.Gate { return g }, 3},
		"All":            {func(g gates.Gate) gates.Gate { return gates.All(yes, g, &gates.Windows{}) }, 3},
		"AllWithSmaller": {func(g gates.Gate) gates.Gate { return gates.All(share(t, intstr.FromInt32(1), 0, 9, nil), g) }, 2},
		"Any":            {func(g gates.Gate) gates.Gate { return gates.Any(late, g) }, 3},
		"CachedTwice":    {func(g gates.Gate) gates.Gate { return gates.Cached(g, time.Hour) }, 1},
		"CallersOwnGate": {func(g gates.Gate) gates.Gate { return gates.Func(g.Check) }, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var s slowCount
				s.value.Store(3)
				if got := burst(t.Context(), gates.Cached(tc.around(gates.Threshold("things", 5, s.count)), time.Minute)); got != tc.want {
					t.Errorf("%d were allowed, want %d", got, tc.want)
				}
				s.wantCalls(t, 1)
			})
		})
	}
}

func TestCacheExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slowCount
		g := gates.Cached(gates.Threshold("things", 0, s.count), time.Minute)
		expect(t, g, "")
		s.value.Store(1)
		time.Sleep(20 * time.Second)
		time.Sleep(expect(t, g, gates.ReasonAllowanceUsed).RetryAfter)
		s.wantCalls(t, 1)
		if d := expect(t, g, gates.ReasonOverLimit); d.RetryAfter != time.Minute {
			t.Errorf("RetryAfter is %v, but the answer stands for a minute", d.RetryAfter)
		}
		s.wantCalls(t, 2)
	})
}

func TestWithoutATTLOnlyOverlappingCallersShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slowCount
		g := gates.Cached(gates.Func(gates.Threshold("things", 0, s.count).Check), 0)
		burst(t.Context(), g)
		s.wantCalls(t, 1)
		expect(t, g, "")
		s.wantCalls(t, 2)
	})
}

func TestInvalidateOutdatesACheckInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slowCount
		g := gates.Cached(gates.Threshold("things", 5, s.count), time.Hour)
		go expect(t, g, "")
		synctest.Wait()
		s.value.Store(6)
		g.Invalidate()
		expect(t, g, gates.ReasonOverLimit)
		s.value.Store(0)
		expect(t, g, gates.ReasonOverLimit)
		g.Invalidate()
		expect(t, g, "")
		s.wantCalls(t, 3)
	})
}

func TestOneCallersCancellationIsItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slowCount
		g := gates.Cached(gates.Threshold("things", 5, s.count), time.Hour)
		// The first runs the check, and the second waits for it.
		for _, patience := range []time.Duration{500 * time.Millisecond, 100 * time.Millisecond} {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				began := time.Now()
				if d, err := g.Check(ctx); d.Allowed || !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != patience {
					t.Errorf("got %+v and %v after %v", d, err, time.Since(began))
				}
			}()
			synctest.Wait()
		}
		expect(t, g, "")
		s.wantCalls(t, 2)
	})
}

func TestAFailedCheckIsSharedBrieflyAndRevivesNoOldYes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		g := gates.Cached(gates.Func(func(context.Context) (gates.Decision, error) {
			if calls++; calls == 2 {
				return gates.Decision{}, errBoom
			}
			return gates.Decision{Allowed: true}, nil
		}), time.Hour)
		expect(t, g, "")
		time.Sleep(time.Hour)
		if allowed := burst(t.Context(), g); allowed != 0 || calls != 2 {
			t.Errorf("%d were allowed after %d checks", allowed, calls)
		}
		time.Sleep(time.Second)
		expect(t, g, "")
	})
}

func TestAPanicStrandsNoCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gates.Cached(gates.Func(func(context.Context) (gates.Decision, error) {
			time.Sleep(time.Second)
			panic("boom")
		}), time.Hour)
		go func() {
			defer func() {
				if recover() == nil {
					t.Error("the panic was swallowed")
				}
			}()
			_, _ = g.Check(t.Context())
		}()
		synctest.Wait()
		expect(t, g, gates.ReasonCannotTell)
	})
}

func TestCacheKeepsToTheEdgesOfAWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it begins at midnight UTC
		g := gates.Cached(gates.Any(late, gates.All(yes, windows(t, gates.Window{Start: "00:10", End: "00:20"}))), 24*time.Hour)
		expect(t, g, gates.ReasonOutsideWindow)
		time.Sleep(4 * time.Minute)
		time.Sleep(expect(t, g, gates.ReasonOutsideWindow).RetryAfter)
		expect(t, g, "")
		time.Sleep(10 * time.Minute)
		expect(t, g, "Late")
	})
}

func TestCacheIsConcurrentSafe(t *testing.T) {
	var inFlight, checks atomic.Int32
	g := gates.Cached(gates.Threshold("things", 1, func(context.Context) (int, error) {
		if inFlight.Add(1) > 1 {
			t.Error("two checks are in flight")
		}
		defer inFlight.Add(-1)
		checks.Add(1)
		time.Sleep(100 * time.Microsecond)
		return 0, nil
	}), time.Hour)
	allowed := burst(t.Context(), gates.Func(func(ctx context.Context) (gates.Decision, error) {
		g.Invalidate()
		return g.Check(ctx)
	}))
	if allowed == 0 || allowed > 2*checks.Load() {
		t.Errorf("%d were allowed on %d checks, each good for two", allowed, checks.Load())
	}
}

func BenchmarkCachedCheck(b *testing.B) {
	g := gates.Cached(yes, time.Hour)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = g.Check(b.Context())
	}
}
