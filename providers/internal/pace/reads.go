// Package pace keeps a provider's reads within a cloud's rate limits.
package pace

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	minGap       = 50 * time.Millisecond
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 8 * time.Second
	// maxRunning reads of a group may overlap, so that one who asks just after a slow
	// read has begun need not wait for two.
	maxRunning = 3
)

// Reads shares and spaces out the reads of each group. Unlike singlesharedRead, it
// never gives a caller a read that began before the caller asked. The zero
// value is ready for use.
type Reads struct {
	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	running   []*sharedRead
	next      *sharedRead
	notBefore time.Time
	backoff   time.Duration
}

type sharedRead struct {
	done  chan struct{}
	group *providers.Group
	err   error
	// abandoned is set if the context of the caller that led the read ended.
	abandoned bool
}

// Do returns the result of a call to read that began after Do did.
func (r *Reads) Do(ctx context.Context, group string, read func(context.Context) (*providers.Group, error)) (*providers.Group, error) {
	for ctx.Err() == nil {
		l, f, leads := r.join(group)
		if leads {
			r.lead(ctx, l, f, read)
			return f.group, f.err
		}
		select {
		case <-f.done:
			if !f.abandoned {
				return f.group, f.err
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (r *Reads) join(group string) (l *lane, f *sharedRead, leads bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l = r.lanes[group]; l == nil {
		if r.lanes == nil {
			r.lanes = map[string]*lane{}
		}
		maps.DeleteFunc(r.lanes, func(_ string, l *lane) bool {
			return len(l.running) == 0 && l.next == nil && time.Since(l.notBefore) > time.Minute
		})
		l = &lane{}
		r.lanes[group] = l
	}
	if leads = l.next == nil; leads {
		l.next = &sharedRead{done: make(chan struct{})}
	}
	return l, l.next, leads
}

func (r *Reads) lead(ctx context.Context, l *lane, f *sharedRead, read func(context.Context) (*providers.Group, error)) {
	defer close(f.done)
	f.err = r.awaitTurn(ctx, l)

	r.mu.Lock()
	l.next = nil
	if f.err != nil {
		f.abandoned = true
		r.mu.Unlock()
		return
	}
	l.running, l.notBefore = append(l.running, f), time.Now().Add(minGap)
	r.mu.Unlock()

	f.group, f.err = read(ctx)
	f.abandoned = f.err != nil && ctx.Err() != nil

	r.mu.Lock()
	defer r.mu.Unlock()
	l.running = slices.DeleteFunc(l.running, func(other *sharedRead) bool { return other == f })
	if providers.KindOf(f.err) == providers.Throttled {
		l.backoff = min(max(2*l.backoff, firstBackoff), maxBackoff)
		l.notBefore = time.Now().Add(l.backoff)
	} else {
		l.backoff = 0
	}
}

func (r *Reads) awaitTurn(ctx context.Context, l *lane) error {
	for {
		r.mu.Lock()
		var finished <-chan struct{}
		if len(l.running) >= maxRunning || len(l.running) > 0 && l.backoff > 0 {
			finished = l.running[0].done
		}
		pause := time.Until(l.notBefore)
		r.mu.Unlock()

		var paused <-chan time.Time
		switch {
		case finished != nil:
		case pause > 0:
			paused = time.After(pause)
		default:
			return nil
		}
		select {
		case <-finished:
		case <-paused:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
