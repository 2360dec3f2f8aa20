package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
)

// Rules are how a real cloud runs a group. All but Act are optional.
type Rules struct {
	// Act does whatever the group would do by itself, launching and scaling in
	// included. It runs within one transition of each change, its own too, and
	// never inside another change.
	Act func()
	// Equip adjusts a member whose machine is about to boot.
	Equip func(*Member)
	// Delay returns the extra time that a member will spend in its next state.
	Delay func(m *Member, next State) time.Duration
	// Overlooks reports whether the group would keep listing m if its machine died.
	Overlooks func(*Member) bool
	// RepairsKeepVersion rebuilds a failed machine from the image that it had.
	RepairsKeepVersion bool
}

// blame remembers which calls left a group in a state that it will correct.
// A name is empty where the change came from outside.
type blame struct {
	// last made the latest change that was not the group's own.
	last             string
	gap, surplus     int
	gapBy, surplusBy string
	unevenSince      time.Time
}

func (f *Fleet) applyRules() {
	for len(f.changed) > 0 {
		g := f.changed[0]
		f.changed, g.queued = f.changed[1:], false
		g.assignBlame()
		if g.due {
			continue
		}
		g.due = true
		f.after(f.timing.Transition, func() {
			g.due, f.call, f.unprompted = false, "", true
			if g.Rules != nil {
				g.Rules.Act()
			} else {
				g.reconcile()
			}
		})
	}
}

func (g *Group) assignBlame() {
	b := &g.blame
	byCount := func(x, y string) int { return cmp.Compare(g.perZone[x], g.perZone[y]) }
	gap := g.perZone[slices.MaxFunc(g.Zones, byCount)] - g.perZone[slices.MinFunc(g.Zones, byCount)]
	surplus := g.counted - g.bounds.Size
	if gap > b.gap {
		b.gapBy = b.last
	}
	if b.gap < 2 {
		b.unevenSince = g.fleet.now
	}
	if surplus > b.surplus {
		b.surplusBy = b.last
	}
	b.gap, b.surplus = gap, surplus
}

// Uneven reports whether two zones differ by two members, since when, and by which call.
func (g *Group) Uneven() (since time.Time, call string, uneven bool) {
	g.assignBlame()
	return g.blame.unevenSince, g.blame.gapBy, g.blame.gap >= 2
}

// AnswerForGap blames the present call for uneven zones, unless another has the blame.
func (g *Group) AnswerForGap() { g.blame.gapBy = cmp.Or(g.blame.gapBy, g.fleet.call) }

// SurplusBy returns the call that left the group above its size, if one did.
func (g *Group) SurplusBy() string {
	g.assignBlame()
	return g.blame.surplusBy
}

// LastCall returns the call behind the group's latest change, if there was one.
func (g *Group) LastCall() string { return g.blame.last }

// Attribute makes a call, or none, answer for what the group does next by itself.
func (g *Group) Attribute(call string) { g.blame.last = call }

// Review makes the group's Rules act, as they do after a change.
func (g *Group) Review() {
	if g.Rules != nil && !g.queued {
		g.queued = true
		g.fleet.changed = append(g.fleet.changed, g)
	}
}

// Reached reports whether a time has come. If not, the Rules act again by then.
func (g *Group) Reached(at time.Time) bool {
	now := g.fleet.now
	if !at.After(now) {
		return true
	}
	if !g.wake.After(now) || at.Before(g.wake) {
		g.wake = at
		g.After(at.Sub(now), g.Review)
	}
	return false
}

// After runs fn with the lock held once d has passed.
func (g *Group) After(d time.Duration, fn func()) { g.fleet.after(d, fn) }

// Every runs step with the lock held at intervals, for as long as it returns true.
func (g *Group) Every(d time.Duration, step func() bool) {
	g.After(d, func() {
		if step() {
			g.Every(d, step)
		}
	})
}

// Capacity returns how much of the size the members fill.
func (g *Group) Capacity() int { return g.counted }

// InZone returns how many members count in a zone.
func (g *Group) InZone(zone string) int { return g.perZone[zone] }

// Undisturbed returns the size that the group would have if no call had touched it.
func (g *Group) Undisturbed() int { return g.undisturbed }

// Steady reports whether the group is full, with no member on its way in or out.
func (g *Group) Steady() bool {
	for _, m := range g.members {
		if m.State != Serving && m.State != Parked {
			return false
		}
	}
	return g.counted >= g.bounds.Size
}

// Publish makes the group launch image from now on.
func (g *Group) Publish(image string) {
	g.Images = append(g.Images, image)
	g.Review()
}

// Shift changes the size for the group's owner, so the undisturbed size moves too.
func (g *Group) Shift(delta int) {
	g.undisturbed += delta
	g.Attribute("")
	g.Resize(delta, Outside)
}

// Reserve returns a name that no member will be given otherwise.
func (g *Group) Reserve() string {
	g.fleet.serial++
	return g.fleet.flavor.MemberName(g, g.fleet.serial)
}

// Launch adds a member and leaves the size alone. The group chooses a name, a
// zone or a version that is zero. The text goes into its history.
func (g *Group) Launch(name, zone string, version int, text string) *Member {
	m := g.add(name, zone)
	m.pinned = version
	g.start(m, text)
	return m
}

// Evict removes a member of the cloud's own choosing and leaves the size alone.
func (g *Group) Evict(m *Member, event Event) {
	if event.Call == "" && event.Cause == API {
		event.Cause = Outside
	}
	g.Attribute(event.Call)
	g.end(m, Deleting, event)
	g.Resize(0, event.Cause)
}

// Retire removes a member for the group's owner, and lowers the size with it.
func (g *Group) Retire(m *Member, reason cloudsim.Reason) {
	g.undisturbed -= m.Units()
	g.bounds.Size -= m.Units()
	g.Evict(m, Event{Reason: reason, Shrunk: true})
}

// Fail ends a member's machine behind the group's back.
func (g *Group) Fail(m *Member, event Event) {
	event.Cause = Failure
	g.Attribute("")
	if g.Rules == nil || g.Rules.Overlooks == nil || !g.Rules.Overlooks(m) {
		g.terminate(m, event)
		return
	}
	g.shutDown(m, event)
	g.release(m)
	m.Dead = true
	g.record(m)
}

// Protect sets whether a scale-in may choose a member.
func (g *Group) Protect(m *Member, protected bool) {
	m.Protected = protected
	g.record(m)
}

// Note adds to the group's history.
func (g *Group) Note(event Event) {
	event.At = g.fleet.now
	g.events = append(g.events, event)
}

func (g *Group) delay(m *Member, next State) time.Duration {
	if g.Rules == nil || g.Rules.Delay == nil {
		return 0
	}
	return g.Rules.Delay(m, next)
}
