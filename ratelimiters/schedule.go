package ratelimiters

import (
	"fmt"
	"strings"
	"time"
)

// Delay is the range from which jitter draws one wait. Without jitter, Min and
// Max are equal.
type Delay struct{ Min, Max time.Duration }

// Schedule is the wait after each of a key's failures in a row.
type Schedule []Delay

// Schedule returns the waits after a key's first n failures, leaving out any wait
// for a bucket, which depends on other keys. It refuses what Build refuses.
func (b Builder) Schedule(n int) (Schedule, error) {
	if err := b.validate(); err != nil {
		return nil, err
	}
	if n < 0 {
		return nil, fmt.Errorf("the number of failures, %d, is negative", n)
	}
	s := make(Schedule, n)
	for i := range s {
		s[i] = b.curve.after(i)
	}
	return s, nil
}

// String returns a line for each failure, for people to read.
func (s Schedule) String() string {
	lines := make([]string, len(s))
	for i, d := range s {
		lines[i] = fmt.Sprintf("failure %d: wait %v", i+1, d.Min)
		if d.Max != d.Min {
			lines[i] += fmt.Sprintf(" to %v", d.Max)
		}
	}
	return strings.Join(lines, "\n")
}
