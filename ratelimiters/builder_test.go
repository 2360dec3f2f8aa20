package ratelimiters_test

import (
	"math"
	"math/big"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"pgregory.net/rapid"

	"github.com/cyclekit/kit/ratelimiters"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func delays(limiter workqueue.TypedRateLimiter[int], keys ...int) []time.Duration {
	got := make([]time.Duration, len(keys))
	for i, key := range keys {
		got[i] = limiter.When(key).Round(time.Microsecond)
	}
	return got
}

func TestBuildNamesNonsense(t *testing.T) {
	good := ratelimiters.Exponential(time.Second, time.Minute)
	for want, b := range map[string]ratelimiters.Builder{
		"did not come from":           {},
		"base 0s":                     ratelimiters.Exponential(0, time.Minute),
		"ceiling 1s is below base":    ratelimiters.Exponential(time.Minute, time.Second),
		"fast delay -1s":              ratelimiters.FastSlow(-time.Second, time.Second, 1),
		"slow delay 1s":               ratelimiters.FastSlow(time.Minute, time.Second, 1),
		"fast attempts 0":             ratelimiters.FastSlow(time.Second, time.Minute, 0),
		"jitter -0.1":                 good.WithJitter(-0.1),
		"jitter 1.5":                  good.WithJitter(1.5),
		"jitter NaN":                  good.WithJitter(math.NaN()),
		"rate NaN":                    good.WithBucket(math.NaN(), 1),
		"rate +Inf":                   good.WithBucket(math.Inf(1), 1),
		"rate 0|burst 0":              good.WithBucket(0, 0),
		"base -1ns|jitter 2|burst -1": ratelimiters.Exponential(-1, 0).WithJitter(2).WithBucket(1, -1),
	} {
		_, err := b.Build()
		wantError(t, err, strings.Split(want, "|")...)
		_, err = b.Schedule(1)
		wantError(t, err, strings.Split(want, "|")...)
	}
	_, err := ratelimiters.BuildPerGroup[int, int](good, nil)
	wantError(t, err, "WithBucket", "groupOf")
	_, err = good.Schedule(-1)
	wantError(t, err, "negative")
}

func TestBuildersAndLimitersShareNothing(t *testing.T) {
	b := ratelimiters.FastSlow(time.Second, time.Minute, 2)
	_ = b.WithJitter(1).WithBucket(0.001, 1)
	first, second := build(t, b), build(t, b)
	wantTimes(t, delays(first, 0, 0, 1, 0, 0), time.Second, 1, 1, 1, 60, 60)
	wantTimes(t, delays(second, 0), time.Second, 1)
	first.Forget(0)
	wantTimes(t, delays(first, 0, 1, 1), time.Second, 1, 1, 60)
}

func TestDelaysKeepToTheScheduleAndNeverOverflow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.Int64Range(1, math.MaxInt64).Draw(t, "base")
		ceiling := rapid.OneOf(rapid.Just[int64](math.MaxInt64), rapid.Int64Range(base, math.MaxInt64)).Draw(t, "ceiling")
		jitter := rapid.OneOf(rapid.Just(0.0), rapid.Just(1.0), rapid.Float64Range(0, 1)).Draw(t, "jitter")
		b := ratelimiters.Exponential(time.Duration(base), time.Duration(ceiling)).WithJitter(jitter)
		limiter, err := ratelimiters.BuildFor[string](b)
		if err != nil {
			t.Fatal(err)
		}
		schedule, _ := b.Schedule(130)
		for i, want := range schedule {
			plain := time.Duration(ceiling)
			if exact := new(big.Int).Lsh(big.NewInt(base), uint(i)); exact.Cmp(big.NewInt(ceiling)) < 0 {
				plain = time.Duration(exact.Int64())
			}
			got := limiter.When("key")
			switch {
			case int64(want.Min) < base, int64(want.Max) > ceiling, got < want.Min, got > want.Max:
				t.Fatalf("failure %d: %v in %v", i+1, got, want)
			case float64((got - plain).Abs()) > jitter*float64(plain)*1.000001:
				t.Fatalf("failure %d: %v is too far from %v", i+1, got, plain)
			}
		}
	})
}

func TestJitterStillSpreadsAtFloorAndCeiling(t *testing.T) {
	limiter := build(t, ratelimiters.FastSlow(time.Minute, time.Hour, 1).WithJitter(0.2))
	for _, where := range []string{"floor", "ceiling"} {
		distinct := map[time.Duration]bool{}
		for key := range 1000 {
			distinct[limiter.When(key)] = true
		}
		if len(distinct) < 990 {
			t.Errorf("1000 keys share %d delays at the %s", len(distinct), where)
		}
	}
}

func TestBucketPacesAllKeysTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := build(t, ratelimiters.Exponential(time.Millisecond, 200*time.Millisecond).WithBucket(10, 2))
		wantTimes(t, delays(limiter, 0, 1, 2, 3, 4), time.Millisecond, 1, 1, 100, 200, 300)
		time.Sleep(time.Second)
		wantTimes(t, delays(limiter, 0), time.Millisecond, 2)
	})
}

func TestCloudAPIIsAsDocumented(t *testing.T) {
	if ratelimiters.CloudAPI() != ratelimiters.Exponential(time.Second, 5*time.Minute).WithJitter(0.2).WithBucket(5, 20) {
		t.Error("the preset differs from its comment")
	}
}

func TestOneGroupCannotStarveAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := ratelimiters.Exponential(time.Millisecond, time.Second).WithBucket(1, 1)
		limiter, err := ratelimiters.BuildPerGroup(b, func(key int) bool { return key < 0 })
		must(t, err)
		for key := range 100 {
			limiter.When(key)
			limiter.Forget(key)
		}
		// Sweeps pass meanwhile, and must not forgive the busy group's debt.
		time.Sleep(time.Minute)
		wantTimes(t, delays(limiter, -1, 0, -2), time.Millisecond, 1, 40_000, 1000)
	})
}

func TestLimitersAreConcurrentSafe(t *testing.T) {
	limiter, err := ratelimiters.BuildPerGroup(ratelimiters.CloudAPI(), func(key int) int { return key % 7 })
	must(t, err)
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for i := range 200 {
				limiter.When(-1)
				limiter.When(worker*1000 + i)
				limiter.Forget(worker*1000 + i)
			}
		})
	}
	wg.Wait()
	if got := limiter.NumRequeues(-1); got != 1600 {
		t.Errorf("counted %d failures of 1600", got)
	}
}

func BenchmarkFailThenSucceed(b *testing.B) {
	perGroup, err := ratelimiters.BuildPerGroup(ratelimiters.CloudAPI(), func(key int) int { return key % 16 })
	must(b, err)
	for name, limiter := range map[string]workqueue.TypedRateLimiter[int]{
		"Exponential":         build(b, ratelimiters.Exponential(time.Second, time.Minute)),
		"ClientGoExponential": workqueue.NewTypedItemExponentialFailureRateLimiter[int](time.Second, time.Minute),
		"CloudAPI":            build(b, ratelimiters.CloudAPI()),
		"PerGroup":            perGroup,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for key := 0; b.Loop(); key++ {
				limiter.When(key)
				limiter.Forget(key)
			}
		})
	}
}
