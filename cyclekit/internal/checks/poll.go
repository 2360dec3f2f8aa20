package checks

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Interval is the pause between two tries of a check.
const Interval = 2 * time.Second

// ErrPending is the result of a check whose first try has not ended.
var ErrPending = errors.New("no answer yet")

// Poll runs one check in the background, so that no reconcile waits for it. The
// zero value is ready for use.
type Poll struct {
	mu      sync.Mutex
	running bool
	ended   time.Time
	err     error
}

// Runner starts background work, and is told when a try has ended.
type Runner struct {
	Go   func(func(context.Context)) (stop func())
	Done func()
}

// Result returns the outcome of the latest try, and starts another if one is due.
// A check that has passed is tried again only if again is set.
func (p *Poll) Result(r Runner, again bool, try func(context.Context) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.ended.IsZero()
	if !p.running && (first || (again || p.err != nil) && time.Since(p.ended) >= Interval) {
		p.running = true
		r.Go(func(ctx context.Context) {
			err := try(ctx)
			p.mu.Lock()
			p.running, p.ended, p.err = false, time.Now(), err
			p.mu.Unlock()
			r.Done()
		})
	}
	if first {
		return ErrPending
	}
	return p.err
}
