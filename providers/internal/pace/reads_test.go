package pace_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// numbered takes a second to return a group whose size is the number of the read.
func numbered() func(context.Context) (*providers.Group, error) {
	var reads atomic.Int64
	return func(ctx context.Context) (*providers.Group, error) {
		n := int(reads.Add(1))
		select {
		case <-time.After(time.Second):
			return &providers.Group{Size: n}, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func TestCallersShareTheNextReadAndNeverARunningOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads pace.Reads
		var wg sync.WaitGroup
		read := numbered()
		for i := range 10 {
			wg.Go(func() {
				if g, err := reads.Do(t.Context(), "g", read); err != nil || g.Size != min(i+1, 2) {
					t.Errorf("caller %d got %+v, %v", i, g, err)
				}
			})
			synctest.Wait()
		}
		wg.Wait()
	})
}

func TestAtMostThreeReadsOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads pace.Reads
		var wg sync.WaitGroup
		read, began := numbered(), time.Now()
		for _, want := range []time.Duration{1000, 1100, 1200, 2000, 2000} {
			wg.Go(func() {
				if _, err := reads.Do(t.Context(), "g", read); err != nil || time.Since(began) != want*time.Millisecond {
					t.Errorf("a read ended after %s with %v, want %d ms", time.Since(began), err, want)
				}
			})
			time.Sleep(100 * time.Millisecond)
		}
		wg.Wait()
	})
}

func TestACallerThatLeavesDoesNotFailTheOthers(t *testing.T) {
	for _, leaveAfter := range []time.Duration{25 * time.Millisecond, 500 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			var reads pace.Reads
			var wg sync.WaitGroup
			read := numbered()
			impatient, cancel := context.WithTimeout(t.Context(), leaveAfter)
			defer cancel()
			for _, ctx := range []context.Context{t.Context(), impatient, t.Context()} {
				wg.Go(func() {
					if _, err := reads.Do(ctx, "g", read); (err != nil) != (ctx == impatient) {
						t.Errorf("got %v", err)
					}
				})
				synctest.Wait()
			}
			wg.Wait()
		})
	}
}

func TestThrottlingBacksOffUntilAReadSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads pace.Reads
		var gaps []int64
		last := time.Now()
		for i := range 8 {
			_, _ = reads.Do(t.Context(), "g", func(context.Context) (*providers.Group, error) {
				gaps, last = append(gaps, time.Since(last).Milliseconds()), time.Now()
				if i < 6 {
					return nil, providers.Errorf(providers.Throttled, "slow down")
				}
				return &providers.Group{}, nil
			})
		}
		if want := []int64{0, 500, 1000, 2000, 4000, 8000, 8000, 50}; !slices.Equal(gaps, want) {
			t.Errorf("the gaps were %v ms, want %v", gaps, want)
		}
	})
}
