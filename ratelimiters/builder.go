package ratelimiters

import (
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Builder describes a limiter. Its methods return changed copies, so one Builder
// can be shared, and each build gives a limiter with counts and buckets of its
// own. Limiters are safe for concurrent use and start no goroutine.
type Builder struct {
	curve curve

	hasBucket bool
	perSecond float64
	burst     int

	hasOverall       bool
	overallPerSecond float64
	overallBurst     int
}

// Exponential waits for base after a key's first failure, and twice as long after
// each further one, up to ceiling.
func Exponential(base, ceiling time.Duration) Builder {
	return Builder{curve: curve{shape: exponential, floor: base, ceiling: ceiling}}
}

// FastSlow waits for fast after each of a key's first fastAttempts failures, and
// for slow from then on. They are its floor and its ceiling.
func FastSlow(fast, slow time.Duration, fastAttempts int) Builder {
	return Builder{curve: curve{shape: fastSlow, floor: fast, ceiling: slow, fastAttempts: fastAttempts}}
}

// CloudAPI suits a reconciler that calls a throttled API. It is exponential from
// one second to five minutes, with a jitter of 0.2 and a bucket of 5 a second
// with a burst of 20.
func CloudAPI() Builder {
	return Exponential(time.Second, 5*time.Minute).WithJitter(0.2).WithBucket(5, 20)
}

// WithJitter moves each delay at random by up to a fraction of itself, from 0 to
// 1, so that keys which failed together do not retry together. Delays stay
// between the floor and the ceiling, and are still spread out when they reach
// either. The default is none.
func (b Builder) WithJitter(fraction float64) Builder {
	b.curve.jitter = fraction
	return b
}

// WithBucket limits the retries of all keys together. Each failure takes a token,
// and waits for that or for its own delay, whichever is longer. Only this wait
// can exceed the ceiling, since the rate could not hold otherwise. Events and
// RequeueAfter take no token. The default is no bucket.
func (b Builder) WithBucket(perSecond float64, burst int) Builder {
	b.hasBucket, b.perSecond, b.burst = true, perSecond, burst
	return b
}

// WithOverallBucket gives [BuildPerGroup] a bucket for all groups together, beside
// that of each. A retry draws on both for the moment at which it will run. So a
// group with a long backlog takes no more of the whole than its own rate. The
// default is no such bucket.
func (b Builder) WithOverallBucket(perSecond float64, burst int) Builder {
	b.hasOverall, b.overallPerSecond, b.overallBurst = true, perSecond, burst
	return b
}

// Build returns a limiter for an ordinary controller, or an error that names
// every setting that makes no sense.
func (b Builder) Build() (workqueue.TypedRateLimiter[reconcile.Request], error) {
	return BuildFor[reconcile.Request](b)
}

// BuildFor is [Builder.Build] for any type of key.
func BuildFor[K comparable](b Builder) (workqueue.TypedRateLimiter[K], error) {
	var problems []error
	if b.hasOverall {
		problems = append(problems, errors.New("WithOverallBucket is for BuildPerGroup; without groups, WithBucket covers all keys"))
	}
	if err := b.validate(problems...); err != nil {
		return nil, err
	}
	perKey := &backoff[K]{curve: b.curve}
	if !b.hasBucket {
		return perKey, nil
	}
	bucket := &workqueue.TypedBucketRateLimiter[K]{Limiter: rate.NewLimiter(rate.Limit(b.perSecond), b.burst)}
	return workqueue.NewTypedMaxOfRateLimiter(perKey, bucket), nil
}

// BuildPerGroup is [BuildFor] with a bucket for each group of keys, such as a
// cloud account, in place of one for all. A group whose keys all fail then delays
// no other. The Builder must have a bucket. A group is dropped once its bucket
// has refilled. groupOf must be quick and safe for concurrent use.
func BuildPerGroup[K, G comparable](b Builder, groupOf func(K) G) (workqueue.TypedRateLimiter[K], error) {
	var problems []error
	if !b.hasBucket {
		problems = append(problems, errors.New("groups need a bucket, from WithBucket"))
	}
	if groupOf == nil {
		problems = append(problems, errors.New("groupOf is nil"))
	}
	if err := b.validate(problems...); err != nil {
		return nil, err
	}
	if b.hasOverall {
		return &nested[K, G]{
			backoff: backoff[K]{curve: b.curve}, groupOf: groupOf, epoch: time.Now(),
			overall: newCalendar(b.overallPerSecond, b.overallBurst), blank: newCalendar(b.perSecond, b.burst),
		}, nil
	}
	buckets := &groupBuckets[K, G]{groupOf: groupOf, perSecond: rate.Limit(b.perSecond), burst: b.burst}
	return workqueue.NewTypedMaxOfRateLimiter(&backoff[K]{curve: b.curve}, buckets), nil
}

func (b Builder) validate(problems ...error) error {
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	c := b.curve
	switch c.shape {
	case exponential:
		require(c.floor > 0, "base %v is not above zero", c.floor)
		require(c.ceiling >= c.floor, "ceiling %v is below base %v", c.ceiling, c.floor)
	case fastSlow:
		require(c.floor > 0, "fast delay %v is not above zero", c.floor)
		require(c.ceiling >= c.floor, "slow delay %v is below fast delay %v", c.ceiling, c.floor)
		require(c.fastAttempts > 0, "fast attempts %d is not above zero", c.fastAttempts)
	default:
		require(false, "the Builder did not come from Exponential, FastSlow or CloudAPI")
	}
	require(c.jitter >= 0 && c.jitter <= 1, "jitter %v is not from 0 to 1", c.jitter)
	if b.hasBucket {
		require(b.perSecond > 0 && !math.IsInf(b.perSecond, 1), "bucket rate %v is not a finite number above zero", b.perSecond)
		require(b.burst > 0, "bucket burst %d is not above zero", b.burst)
	}
	if b.hasOverall {
		require(b.overallPerSecond > 0 && !math.IsInf(b.overallPerSecond, 1), "overall rate %v is not a finite number above zero", b.overallPerSecond)
		require(b.overallBurst > 0, "overall burst %d is not above zero", b.overallBurst)
	}
	if len(problems) > 0 {
		return fmt.Errorf("invalid rate limiter: %w", errors.Join(problems...))
	}
	return nil
}
