package ratelimiters

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type account struct{ group, key int }

func buildNested(t *testing.T, b Builder) *nested[account, int] {
	t.Helper()
	limiter, err := BuildPerGroup(b, func(a account) int { return a.group })
	if err != nil {
		t.Fatal(err)
	}
	return limiter.(*nested[account, int])
}

func TestBacklogOfOneGroupLeavesTheOverallBucketToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := buildNested(t, Exponential(time.Millisecond, time.Minute).WithBucket(1, 2).WithOverallBucket(10, 5))
		var last time.Duration
		for key := range 1000 {
			last = limiter.When(account{0, key})
		}
		if last != 998*time.Second {
			t.Errorf("the last of the backlog waits %v", last)
		}
		var got []time.Duration
		for group := 1; group <= 5; group++ {
			got = append(got, limiter.When(account{group, 0}))
		}
		const ms = time.Millisecond
		if want := []time.Duration{ms, ms, ms, 100 * ms, 200 * ms}; !slices.Equal(got, want) {
			t.Errorf("other groups wait %v, want %v", got, want)
		}
	})
}

func TestBothRatesHoldWhenRetriesRunAndNothingIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := buildNested(t, Exponential(10*time.Millisecond, time.Minute).WithJitter(0.5).WithBucket(2, 3).WithOverallBucket(7, 4))
		random, began := rand.New(rand.NewPCG(1, 2)), time.Now()
		const all = -1
		runs := map[int][]time.Duration{}
		for range 2000 {
			time.Sleep(time.Duration(random.ExpFloat64() * float64(120*time.Millisecond)))
			a := account{random.IntN(1 + random.IntN(8)), random.IntN(40)}
			at := time.Since(began) + limiter.When(a)
			runs[a.group], runs[all] = append(runs[a.group], at), append(runs[all], at)
		}
		for group, times := range runs {
			perSecond, burst := 2.0, 3.0
			if group == all {
				perSecond, burst = 7, 4
			}
			slices.Sort(times)
			for i := range times {
				for j := i; j < len(times); j++ {
					if span := times[j] - times[i]; float64(j-i+1) > burst+math.Ceil(span.Seconds()*perSecond) {
						t.Fatalf("group %d runs %d retries in %v", group, j-i+1, span)
					}
				}
			}
		}
		time.Sleep(24 * time.Hour)
		limiter.Forget(account{})
		if groups, tokens := len(limiter.groups.entries), len(limiter.overall.taken.entries); groups+tokens > 0 {
			t.Errorf("%d groups and %d tokens are kept", groups, tokens)
		}
	})
}

func TestOverallBucketAtTheExtremes(t *testing.T) {
	for _, perSecond := range []float64{math.SmallestNonzeroFloat64, 1e-9, math.MaxFloat64} {
		for _, burst := range []int{1, math.MaxInt} {
			limiter := buildNested(t, FastSlow(time.Second, math.MaxInt64, 4).WithBucket(perSecond, burst).WithOverallBucket(perSecond, burst))
			for range 6 {
				if wait := limiter.When(account{}); wait < time.Second {
					t.Errorf("a rate of %g and a burst of %d give a wait of %v", perSecond, burst, wait)
				}
			}
		}
	}
	_, err := CloudAPI().WithOverallBucket(math.NaN(), 0).Build()
	for _, want := range []string{"is for BuildPerGroup", "overall rate NaN", "overall burst 0"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
