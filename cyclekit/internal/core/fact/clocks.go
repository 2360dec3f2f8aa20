package fact

import (
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Heartbeat is the longest that a decision sleeps while one of its clocks runs.
const Heartbeat = 10 * time.Second

// Clocks count observed time: time in which the controller was running, could reach the
// API server, and saw a condition hold. The zero value has counted nothing.
type Clocks struct {
	all []clock
	// last is when they last gained, and unproven how long the API server had been silent by then.
	last     time.Time
	unproven time.Duration
	// patience is how much may go unsaved after a restart, or 0 if there was none.
	patience time.Duration
}

type clock struct {
	name                   string
	elapsed, stored, limit time.Duration
	// A clock runs from the end of a pass that has renewed it to the end of the next.
	running, renewed bool
	// transient clocks are never stored, so a restart resets them.
	transient bool
}

// ClocksOf returns stored clocks, standing still.
func ClocksOf(stored []v1.Clock) (c Clocks) {
	c.patience = time.Minute
	for _, s := range stored {
		d := time.Duration(s.Milliseconds) * time.Millisecond
		c.all = append(c.all, clock{name: s.Name, elapsed: d, stored: d})
	}
	return c
}

func (c *Clocks) find(name string) *clock {
	i := slices.IndexFunc(c.all, func(k clock) bool { return k.name == name })
	if i < 0 {
		i, c.all = len(c.all), append(c.all, clock{name: name})
	}
	return &c.all[i]
}

// Elapsed returns what a clock has counted.
func (c *Clocks) Elapsed(name string) time.Duration { return c.find(name).elapsed }

// Unsaved returns how much of that a restart would lose.
func (c *Clocks) Unsaved(name string) time.Duration {
	return c.find(name).elapsed - c.find(name).stored
}

// Run says that a clock's condition holds, and reports whether its limit is up.
func (c *Clocks) Run(name string, limit time.Duration) (up bool) {
	k := c.find(name)
	k.renewed, k.limit = true, limit
	return k.elapsed >= limit
}

// RunTransient is Run for a condition that has to hold without a break. Nobody knows
// what happened while the controller was down, so the clock is not stored.
func (c *Clocks) RunTransient(name string, limit time.Duration) (up bool) {
	c.find(name).transient = true
	return c.Run(name, limit)
}

// Reset sets clocks to zero and stops them.
func (c *Clocks) Reset(names ...string) {
	for i, k := range c.all {
		if slices.Contains(names, k.name) {
			c.all[i] = clock{name: k.name}
		}
	}
}

// Stop keeps every clock from gaining until it is run again.
func (c *Clocks) Stop() {
	for i := range c.all {
		c.all[i].running, c.all[i].renewed = false, false
	}
}

func (c *Clocks) running() bool {
	return slices.ContainsFunc(c.all, func(k clock) bool { return k.running })
}

// gain adds the time since the last decision. Of a longer gap than was asked for, the
// process may have been frozen for the rest, and what was gained with no word from the API
// server comes off that.
func (c *Clocks) gain(now, contact time.Time) {
	gap := max(now.Sub(c.last), 0)
	if gap > Heartbeat+time.Second {
		gap = Heartbeat + time.Second - c.unproven
	}
	c.unproven = min(max(now.Sub(contact), 0), Heartbeat)
	for i := range c.all {
		if k := &c.all[i]; k.running {
			k.elapsed += gap
		}
	}
	c.last = now
}

// rest ends a pass, and returns when the next has to be, or 0. A pass that was cut short
// by a wait for the cloud has not seen any condition end.
func (c *Clocks) rest(cutShort bool, now time.Time) (wake time.Duration) {
	for i := range c.all {
		k := &c.all[i]
		k.running, k.renewed = (k.renewed || cutShort && k.running) && k.elapsed < k.limit, false
		if k.running {
			wake = Sooner(wake, min(k.limit-k.elapsed, Heartbeat))
		}
	}
	c.last = now
	return wake
}

// WorthSaving reports whether the clocks have earned a write of their own: half of a limit
// is unsaved, or since a restart one minute is, then two, then four. Without the second
// rule, a controller that keeps crashing would never reach a limit.
func (c *Clocks) WorthSaving() bool {
	return slices.ContainsFunc(c.all, func(k clock) bool {
		unsaved := k.elapsed - k.stored
		return !k.transient && k.limit > 0 && (unsaved > max(k.limit/2, time.Second) || c.patience > 0 && unsaved >= c.patience)
	})
}

// Store returns the clocks in the form to store, for a write that is about to be made.
func (c *Clocks) Store() (stored []v1.Clock) {
	for i := range c.all {
		k := &c.all[i]
		if !k.transient && k.elapsed-k.stored >= c.patience {
			c.patience *= 2
		}
		if k.stored = k.elapsed; !k.transient && k.elapsed >= time.Second {
			stored = append(stored, v1.Clock{Name: k.name, Milliseconds: k.elapsed.Milliseconds()})
		}
	}
	return stored
}
