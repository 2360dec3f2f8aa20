package ratelimiters

import (
	"math"
	"time"
)

// never is later than any process lives, and early enough for sums not to overflow.
const never = time.Duration(math.MaxInt64 / 4)

// calendar is a token bucket that can be drawn on for any future moment, in any order,
// which rate.Limiter cannot. Token n falls due at n*every, and keeps for burst such
// intervals. Moments count from the limiter's epoch.
type calendar struct {
	every time.Duration
	burst int64
	// taken leads from a token that is gone to a later one that may be free.
	taken table[int64, int64]
}

func newCalendar(perSecond float64, burst int) calendar {
	every := min(math.Ceil(float64(time.Second)/perSecond), float64(never))
	return calendar{every: time.Duration(every), burst: int64(burst)}
}

func (c *calendar) oldest(at time.Duration) int64 { return int64(at/c.every) - c.burst + 1 }

// free returns the first moment from at that has a token, and that token.
func (c *calendar) free(at time.Duration) (moment time.Duration, token int64) {
	first := c.oldest(at)
	for token = first; ; {
		next, taken := c.taken.entries[token]
		if !taken {
			break
		}
		token = next
	}
	// The next search skips all that this one walked past.
	for n := first; n != token; {
		next := c.taken.entries[n]
		c.taken.entries[n], n = token, next
	}
	if token <= int64(at/c.every) {
		return at, token
	}
	return min(time.Duration(token)*c.every, never), token
}

func (c *calendar) take(token int64) { c.taken.set(token, token+1) }

// sweep forgets the tokens that would have lapsed anyway.
func (c *calendar) sweep(now time.Time, at time.Duration) {
	oldest := c.oldest(at)
	c.taken.sweep(now, func(token, _ int64) bool { return token < oldest })
}
