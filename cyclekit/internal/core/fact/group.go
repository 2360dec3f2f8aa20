package fact

import (
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	minGap, maxGap = 60 * time.Millisecond, 11 * time.Second
	// gapPerMember spaces out the reads of huge groups, which are costly at both ends.
	gapPerMember = time.Millisecond
	// maxReads is how many reads of one group may be under way. With only one, a
	// decision that just missed its start would wait for nearly two.
	maxReads = 3
	// A read this young is good enough to act on: the cloud's own lag is no shorter.
	freshFor = 2 * time.Second
	// longestRead is more than a call to the cloud may take. A read that took longer has lain
	// in a frozen process, and would pass for a fresh one.
	longestRead = 35 * time.Second
)

// Need says how new a read of a group has to be. With only Group set, it takes any.
type Need struct {
	Group string
	// After rules out reads begun before then.
	After Moment
	// MaxAge rules out older reads, if it is set.
	MaxAge time.Duration
	// Fresh rules out reads that are too old to act on.
	Fresh bool
	// Settled rules out reads begun before the group's last mutation.
	Settled bool
	// Passive starts no read, and only waits for one that another decision needs.
	Passive bool
	// Ahead is for a read that will soon be needed. Nothing waits for it.
	Ahead bool
}

// Group is what is known of one cloud group. Its reads are shared and paced.
type Group struct {
	// Name is the canonical id, once a read has shown that.
	Name   string
	Latest *Read

	reading        []Moment
	tried, mutated Moment
	boot           time.Duration
	// After a failure, err stands for the group until resume.
	err      error
	failures int
	resume   time.Time
}

// Groups holds each cloud group that has been asked for, under every spelling. The zero
// value is empty.
type Groups struct{ byName map[string]*Group }

// Get returns the group of a name. Nothing is known of one that is not tracked.
func (gs *Groups) Get(name string) *Group {
	if g := gs.byName[name]; g != nil {
		return g
	}
	return &Group{Name: name}
}

// Track is Get, for a group that is about to be changed.
func (gs *Groups) Track(name string) *Group {
	if gs.byName == nil {
		gs.byName = map[string]*Group{}
	}
	gs.byName[name] = gs.Get(name)
	return gs.byName[name]
}

// Meets reports whether read is as new as need asks.
func (g *Group) Meets(read *Read, need Need, now time.Time) bool {
	if read == nil || !g.lateEnough(read.Began, need) {
		return false
	}
	age := now.Sub(read.Ended)
	return (need.MaxAge == 0 || age <= need.MaxAge) && (!need.Fresh || age <= max(freshFor, g.gap()))
}

func (g *Group) lateEnough(began Moment, need Need) bool {
	return began.After(need.After) && (!need.Settled || began.After(g.mutated))
}

// Failure returns why the group cannot be read for now, or nil. A refusal stands only
// until the next try is due, and not for a need from after it: it may have been put right.
func (g *Group) Failure(need Need, now time.Time) error {
	if providers.KindOf(g.err).Permanent() && (need.After.After(g.tried) || !now.Before(g.resume)) {
		return nil
	}
	return g.err
}

// TriedSince reports whether a read that began after m has ended, and none is under way.
func (g *Group) TriedSince(m Moment) bool { return g.tried.After(m) && len(g.reading) == 0 }

// Failures counts the calls in a row that have failed.
func (g *Group) Failures() int { return g.failures }

// gap is the least time from the start of one read to that of the next. It follows the
// time that a machine takes to boot: waiting a sixteenth of that costs little.
func (g *Group) gap() time.Duration {
	gap := g.boot/16 - 250*time.Millisecond
	if r := g.Latest; r != nil {
		gap = max(gap, r.Ended.Sub(r.Began.Time)/maxReads, time.Duration(len(r.Members))*gapPerMember)
	}
	return min(max(gap, minGap), maxGap)
}

// Begin starts a read for need if the pace allows. Otherwise it returns how long to wait,
// or 0 if the end of a read under way is to be waited for.
func (g *Group) Begin(need Need, now Moment) (*ReadGroup, time.Duration) {
	if slices.ContainsFunc(g.reading, func(began Moment) bool { return g.lateEnough(began, need) }) ||
		len(g.reading) >= maxReads || len(g.reading) > 0 && (g.err != nil || g.Latest == nil) {
		return nil, 0
	}
	gap := g.gap()
	if need.Settled {
		gap = minGap // a rollback needs a read for each mutation, and must not crawl
	}
	wait := gap - now.Time.Sub(g.tried.Time)
	if g.Failure(need, now.Time) != nil {
		wait = max(wait, g.resume.Sub(now.Time))
	}
	if wait > 0 {
		return nil, wait
	}
	g.tried, g.reading = now, append(g.reading, now)
	return &ReadGroup{Name: g.Name, Began: now}, 0
}

// End takes in the answer to a read, and returns the group that its name now leads to.
func (gs *Groups) End(e *ReadGroup, nodes *Nodes, now time.Time) *Group {
	g := gs.Track(e.Name)
	g.reading = slices.DeleteFunc(g.reading, func(began Moment) bool { return began == e.Began })
	if e.Err != nil {
		g.backOff(e.Err, now)
		return g
	}
	g = gs.Track(e.Group.ID)
	gs.byName[e.Name] = g
	g.err, g.failures, g.resume = nil, 0, time.Time{}
	if e.Began.After(g.tried) {
		g.tried = e.Began
	}
	if now.Sub(e.Began.Time) <= longestRead && (g.Latest == nil || e.Began.After(g.Latest.Began)) {
		g.Latest = newRead(e.Group, nodes, e.Began, now)
	}
	return g
}

// Mutated notes that a call to change the group has returned.
func (g *Group) Mutated(err error, now Moment) {
	if g.mutated = now; providers.KindOf(err) == providers.Throttled {
		g.backOff(err, now.Time)
	}
}

func (g *Group) backOff(err error, now time.Time) {
	g.failures++
	g.err, g.resume = err, now.Add(Backoff(time.Second, time.Minute, g.failures, g.Name))
}

// Slow reports whether reads take so long that it pays to make one before it is needed.
func (g *Group) Slow() bool {
	return g.Latest != nil && g.Latest.Ended.Sub(g.Latest.Began.Time) >= 2*minGap
}

// AskBy returns when to begin a read that is to end just after a machine has booted, if
// that takes as long as the last one did.
func (g *Group) AskBy(launched time.Time) time.Time {
	if !g.Slow() {
		return launched
	}
	return launched.Add(g.boot - g.Latest.Ended.Sub(g.Latest.Began.Time)*9/10)
}

// Booting notes that a machine has been booting for d, or took d if it is done.
func (g *Group) Booting(d time.Duration, done bool) {
	if done || d > g.boot {
		g.boot = d
	}
}
