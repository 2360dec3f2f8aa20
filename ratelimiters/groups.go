package ratelimiters

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// groupBuckets keeps a token bucket for each group that has lately used one.
type groupBuckets[K, G comparable] struct {
	groupOf   func(K) G
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	buckets table[G, *rate.Limiter]
}

func (g *groupBuckets[K, G]) When(key K) time.Duration {
	group := g.groupOf(key)
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.sweep(now)
	bucket, ok := g.buckets.entries[group]
	if !ok {
		bucket = rate.NewLimiter(g.perSecond, g.burst)
		g.buckets.set(group, bucket)
	}
	return bucket.ReserveN(now, 1).DelayFrom(now)
}

// Forget returns no token. It sweeps because, once an outage is over, it is the
// only method still being called.
func (g *groupBuckets[K, G]) Forget(K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sweep(time.Now())
}

func (g *groupBuckets[K, G]) NumRequeues(K) int { return 0 }

// sweep drops full buckets, which are the same as new ones.
func (g *groupBuckets[K, G]) sweep(now time.Time) {
	g.buckets.sweep(now, func(_ G, bucket *rate.Limiter) bool { return bucket.TokensAt(now) >= float64(g.burst) })
}
