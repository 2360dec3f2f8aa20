package cloud

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	callTimeout = 30 * time.Second
	minGap      = 60 * time.Millisecond
	maxGap      = 11 * time.Second
	// A read this young is good enough to act on: the cloud's own lag is no shorter.
	freshFor = 2 * time.Second
)

// Moment orders reads against other happenings, even within one tick of the clock.
type Moment struct {
	tick uint64
	time time.Time
}

// Now returns a moment that is after every read begun so far.
func (gs *Groups) Now() Moment { return Moment{gs.ticks.Add(1), time.Now()} }

// After reports whether m is later than other.
func (m Moment) After(other Moment) bool { return m.tick > other.tick }

// Time is the moment by the clock.
func (m Moment) Time() time.Time { return m.time }

// Read is one read of a group.
type Read struct {
	*providers.Group
	began Moment
	ended time.Time
}

// Began is when the read was asked of the cloud.
func (r *Read) Began() Moment { return r.began }

// Need says how new a read has to be. The zero value takes any.
type Need struct {
	// After rules out reads begun before then.
	After Moment
	// MaxAge rules out older reads, if it is set.
	MaxAge time.Duration
	// Fresh rules out reads that are too old to act on.
	Fresh bool
	// Settled rules out reads begun before the group's last mutation.
	Settled bool
}

// Group is the one writer of a cloud group.
type Group struct {
	groups *Groups
	name   string
	turn   chan struct{}
	boot   atomic.Int64

	// The rest belongs to whoever has the turn.
	latest  *Read
	tried   Moment
	mutated Moment
	err     error
	resume  time.Time
}

func newGroup(gs *Groups, name string) *Group {
	return &Group{groups: gs, name: name, turn: make(chan struct{}, 1)}
}

// Turn is the right to call the cloud for one group.
type Turn struct {
	group *Group
	// End gives the turn up. It may be called again.
	End func()
}

// Take waits for the group's turn.
func (g *Group) Take(ctx context.Context) (Turn, error) {
	select {
	case g.turn <- struct{}{}:
		return Turn{g, sync.OnceFunc(func() { <-g.turn })}, nil
	case <-ctx.Done():
		return Turn{}, ctx.Err()
	}
}

// Read is Turn.Read in a turn of its own.
func (g *Group) Read(ctx context.Context, need Need) (*Read, time.Duration, error) {
	turn, err := g.Take(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer turn.End()
	return turn.Read(ctx, need)
}

// Booting tells the group that a machine has been booting for d, or took d if it
// is done. Reads are paced to the boot time: waiting a sixteenth of it costs little.
func (g *Group) Booting(d time.Duration, done bool) {
	if done || int64(d) > g.boot.Load() {
		g.boot.Store(int64(d))
	}
}

// gap is the least time from one read to the next.
func (g *Group) gap() time.Duration {
	gap := time.Duration(g.boot.Load())/16 - 250*time.Millisecond
	if g.latest != nil {
		gap = max(gap, 4*g.latest.ended.Sub(g.latest.began.time)) // huge groups are costly to read
	}
	return min(max(gap, minGap), maxGap)
}

// Latest returns the group's newest read, or nil.
func (t Turn) Latest() *Read { return t.group.latest }

// Meets reports whether read is as new as need asks.
func (t Turn) Meets(read *Read, need Need) bool {
	if read == nil || !read.began.After(need.After) || need.Settled && !read.began.After(t.group.mutated) {
		return false
	}
	age := time.Since(read.ended)
	return (need.MaxAge == 0 || age <= need.MaxAge) && (!need.Fresh || age <= max(freshFor, t.group.gap()))
}

// Read returns a read that meets need, making one if it must. If the pace does not
// allow that yet, it returns how long to wait, and the error that set the pace if
// one did.
func (t Turn) Read(ctx context.Context, need Need) (*Read, time.Duration, error) {
	g := t.group
	if t.Meets(g.latest, need) {
		return g.latest, 0, nil
	}
	// A refusal from before the caller's time may have been put right since.
	outdated := providers.KindOf(g.err).Permanent() && need.After.After(g.tried)
	if wait := time.Until(g.resume); wait > 0 && !outdated {
		return nil, wait, g.err
	}
	gap := g.gap()
	if need.Settled {
		gap = minGap // a rollback needs a read for each mutation, and must not crawl
	}
	if wait := gap - time.Since(g.tried.time); wait > 0 {
		return nil, wait, nil
	}

	g.tried = g.groups.Now()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ctx, done := g.groups.telemetry.CloudCall(ctx, "ReadGroup")
	group, err := g.groups.provider.ReadGroup(ctx, g.name)
	done(err)
	if err != nil {
		return nil, g.backOff(err), err
	}
	g.groups.backoff.Forget(g.name)
	g.latest = &Read{Group: group, began: g.tried, ended: time.Now()}
	if group.ID != g.name {
		g.groups.learn(g.name, g.latest)
	}
	g.groups.OnRead(group.ID)
	return g.latest, 0, nil
}

func (g *Group) backOff(err error) time.Duration {
	wait := g.groups.backoff.When(g.name)
	g.err, g.resume = err, time.Now().Add(wait)
	return wait
}

// Step runs one step of the provider's. The context of a step with an intent must
// end when that intent expires.
func (t Turn) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	g := t.group
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if step.Intent == "" {
		return g.groups.provider.Step(ctx, step)
	}
	ctx, done := g.groups.telemetry.CloudCall(ctx, string(step.Goal))
	result, err := g.groups.provider.Step(ctx, step)
	done(err)
	g.mutated = g.groups.Now()
	if providers.KindOf(err) == providers.Throttled {
		g.backOff(err)
	}
	return result, err
}
