package ratelimiters

import (
	"math/rand/v2"
	"sync"
	"time"
)

type shape int

const (
	exponential shape = iota + 1
	fastSlow
)

// curve turns a count of failures into a delay.
type curve struct {
	shape          shape
	floor, ceiling time.Duration
	fastAttempts   int
	jitter         float64
}

// after returns the delay for a failure that has some earlier ones before it.
func (c curve) after(earlier int) Delay {
	d := c.ceiling
	switch {
	case c.shape == exponential && c.floor <= c.ceiling>>earlier:
		d = c.floor << earlier
	case c.shape == fastSlow && earlier < c.fastAttempts:
		d = c.floor
	}
	spread := d
	if scaled := float64(d) * c.jitter; scaled < float64(d) {
		spread = time.Duration(scaled)
	}
	// The range is cut and not the draw, or half of all keys would land exactly
	// on the ceiling.
	return Delay{Min: max(d-spread, c.floor), Max: d + min(spread, c.ceiling-d)}
}

// backoff counts failures by key. client-go's limiters do too, but they never
// give back the memory of an outage.
type backoff[K comparable] struct {
	curve curve

	mu       sync.Mutex
	failures table[K, int]
}

func (b *backoff[K]) When(key K) time.Duration {
	b.mu.Lock()
	earlier := b.failures.entries[key]
	b.failures.set(key, earlier+1)
	b.mu.Unlock()

	d := b.curve.after(earlier)
	return d.Min + rand.N(d.Max-d.Min+1) //nolint:gosec // jitter is no secret
}

func (b *backoff[K]) Forget(key K) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failures.delete(key)
}

func (b *backoff[K]) NumRequeues(key K) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failures.entries[key]
}
