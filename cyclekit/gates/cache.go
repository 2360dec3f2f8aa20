package gates

import (
	"context"
	"errors"
	"sync"
	"time"
)

// errorTTL is short so that a blip is soon over, and not zero so that a crowd of
// callers does not hammer an API server that is already failing.
const errorTTL = time.Second

// Cache is a gate that shares another's answer. Make one with [Cached].
type Cache struct {
	gate Gate
	ttl  time.Duration

	mu     sync.Mutex
	epoch  uint64 // counts invalidations
	latest *snapshot
}

// snapshot is one check. Until done is closed, only done and epoch are set.
type snapshot struct {
	reading
	done      chan struct{}
	epoch     uint64
	taken     time.Time
	expires   time.Time
	finished  bool
	abandoned bool
}

// Cached asks g at most once in ttl, with one check in flight however many callers
// there are. With a ttl of zero, only callers that overlap share a check.
//
// A burst cannot pass on one stale yes. If g is a [Threshold] or an
// [UnhealthyShare], alone or within [All] or [Any], the cache holds the allowance
// that was left, each caller that is allowed uses one, and the rest are denied
// until the next check. So ttl should be long enough for an admission to show in
// the count. The yes of a gate of your own is shared without limit.
//
// An answer is not kept past the edge of a window, nor an error for more than a
// second. A caller whose context ends does not spoil the check for the others.
func Cached(g Gate, ttl time.Duration) *Cache {
	return &Cache{gate: g, ttl: ttl}
}

// Invalidate makes all later callers wait for a new check, which brings a new
// allowance. Call it when you know that what the gate reads has changed.
func (c *Cache) Invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.epoch++
}

// Check returns the shared answer, and asks for a new one if that is too old.
func (c *Cache) Check(ctx context.Context) (Decision, error) {
	r := c.read(ctx)
	return r.Decision, r.err
}

func (c *Cache) read(ctx context.Context) reading {
	if c == nil {
		return fail(errNilGate)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// An invalidation that comes later does not bind this caller, or a stream of
	// them would keep it waiting for ever.
	epoch := c.epoch
	usable := func(s *snapshot) bool { return !s.abandoned && s.epoch >= epoch }
	for ctx.Err() == nil {
		s := c.latest
		switch {
		case s != nil && !s.finished:
			c.await(ctx, s)
			// A newer check brings its own allowance, and the two must not add up.
			if s.finished && usable(s) && !s.lapsed() && (s == c.latest || s.allowance == unlimited || !s.Allowed) {
				return s.admit()
			}
		case s != nil && usable(s) && time.Now().Before(s.expires):
			return s.admit()
		default:
			if s = c.refresh(ctx); !s.abandoned {
				return s.admit()
			}
		}
	}
	return fail(context.Cause(ctx))
}

// await releases the lock while it waits.
func (c *Cache) await(ctx context.Context, s *snapshot) {
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-s.done:
	case <-ctx.Done():
	}
}

// refresh checks the gate on the caller's goroutine, without the lock meanwhile.
func (c *Cache) refresh(ctx context.Context) *snapshot {
	s := &snapshot{done: make(chan struct{}), epoch: c.epoch}
	c.latest = s
	c.mu.Unlock()

	r := fail(errors.New("the gate panicked"))
	defer func() {
		c.mu.Lock()
		ttl := c.ttl
		if r.err != nil {
			ttl = min(ttl, errorTTL)
		}
		s.reading, s.taken = r, time.Now()
		s.expires = earlier(s.taken.Add(ttl), r.until)
		s.finished, s.abandoned = true, r.err != nil && ctx.Err() != nil
		close(s.done)
	}()
	r = read(ctx, c.gate)
	return s
}

func (s *snapshot) lapsed() bool { return !s.until.IsZero() && !time.Now().Before(s.until) }

// admit returns one caller's share of the snapshot.
func (s *snapshot) admit() reading {
	r := s.reading
	// Asking again before the snapshot expires would be in vain.
	left := max(time.Until(s.expires), time.Millisecond)
	switch {
	case !r.Allowed:
		r.RetryAfter = max(r.RetryAfter-time.Since(s.taken), left)
	case r.allowance == 0:
		r = deny(ReasonAllowanceUsed, "others have used all that the last check allowed", left)
	case r.allowance != unlimited:
		s.allowance--
		r.allowance = 1
	}
	return r
}
