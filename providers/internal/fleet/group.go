package fleet

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
)

// State is where a member is in its life.
type State int

// The states of a member.
const (
	Creating   State = iota // It has no machine, as the launch is failing.
	Booting                 // Its machine is starting.
	Serving                 // Its machine is running.
	Parking                 // It is on its way to Parked.
	Parked                  // Its machine runs but does not count toward the size.
	Unparking               // It is on its way back to Serving.
	Recreating              // Its machine is ending, and another will take its name.
	Deleting                // Its machine is ending, and it will go too.
	Gone                    // It has left the group.
)

// Cause is who made a change.
type Cause int

// The causes of a change.
const (
	API     Cause = iota // A call that the simulator served.
	Outside              // An autoscaler or a person.
	Failure              // Bad luck.
)

// Member is one place in a group.
type Member struct {
	Group *Group
	Name  string
	Zone  string
	State State
	// Serial is unique to each machine, and grows.
	Serial int
	// Version is the position in Group.Images of what the machine runs, from 1.
	Version int
	// Machine is zero while there is none.
	Machine     cloudsim.Machine
	LaunchError string
	// Born is when its machine was launched, and Since when its state last changed.
	Born, Since time.Time
	// Weight is how much of the group's size it fills, if not one.
	Weight int
	// Spot is set if the cloud may take its machine back.
	Spot bool
	// Protected is set if no scale-in may choose it.
	Protected bool
	// Dead is set if its machine has gone and the group still lists it.
	Dead bool

	// pinned is the Version of its next machine, if not the newest.
	pinned int
	// epoch lets a timer see that something else has happened since it was set.
	epoch int
}

// Units returns how much of the group's size the member fills.
func (m *Member) Units() int { return max(m.Weight, 1) }

// Counts reports whether the member counts toward the group's size.
func (m *Member) Counts() bool {
	return m.State != Parking && m.State != Parked && m.State != Deleting && m.State != Gone
}

// Bounds are a group's size and the limits on it.
type Bounds struct{ Size, Min, Max int }

// EventKind is what happened to a member.
type EventKind int

// The kinds of event.
const (
	Ended EventKind = iota
	Launched
	LaunchFailed
	WasParked
	WasUnparked
	Cancelled
)

// Event is an entry in a group's history.
type Event struct {
	Kind   EventKind
	At     time.Time
	Member string
	Cause  Cause
	// Shrunk is set if the size was lowered along with it.
	Shrunk      bool
	LaunchError string
	// Reason is set if the cloud chose the member, and Call if a call led to that.
	Reason cloudsim.Reason
	Call   string
	// Text, if set, is the cause in the cloud's own words.
	Text string
}

// Group is a group of machines that keeps itself at its size.
type Group struct {
	ID, Name string
	Zones    []string
	// Images are all that were published. The group launches the last.
	Images      []string
	LaunchError string
	// Rules, if set, take the place of the plain behaviour.
	Rules *Rules

	fleet       *Fleet
	bounds      Bounds
	undisturbed int
	members     map[string]*Member
	counted     int
	perZone     map[string]int
	events      []Event
	// shrinker last left the group with more machines than places, so it answers for a scale-in.
	shrinker   Cause
	shrinkCall string
	view       view

	blame blame
	// queued is set while the group is in Fleet.changed, and due while Rules.Act is on a timer.
	queued, due bool
	wake        time.Time
}

func newGroup(f *Fleet, id string, zones []string, spec cloudsim.GroupSpec) *Group {
	g := &Group{
		ID: id, Name: spec.Name, Zones: zones, Images: []string{spec.Image},
		fleet:       f,
		bounds:      Bounds{Size: spec.Size, Max: math.MaxInt32},
		undisturbed: spec.Size,
		members:     map[string]*Member{},
		perZone:     map[string]int{},
		view:        view{members: map[string]Member{}},
	}
	g.record(nil)
	return g
}

// Bounds returns the true size and limits.
func (g *Group) Bounds() Bounds { return g.bounds }

// Members returns the true members, oldest first.
func (g *Group) Members() []*Member {
	return slices.SortedFunc(maps.Values(g.members), func(a, b *Member) int { return cmp.Compare(a.Serial, b.Serial) })
}

// Member returns the true member of that name, or nil.
func (g *Group) Member(name string) *Member { return g.members[name] }

// SetLimits changes the limits and leaves the size alone.
func (g *Group) SetLimits(minSize, maxSize int) {
	g.bounds.Min, g.bounds.Max = minSize, maxSize
	g.record(nil)
}

// Resize changes the size, and the group then launches or terminates to match.
func (g *Group) Resize(delta int, cause Cause) {
	g.bounds.Size += delta
	if delta < 0 {
		g.shrinker, g.shrinkCall = cause, g.fleet.call
	}
	g.record(nil)
	if g.Rules == nil {
		g.fleet.after(g.fleet.timing.Transition, g.reconcile)
	}
}

// Create adds a member and raises the size. The group chooses a name or a zone
// that is empty.
func (g *Group) Create(name, zone string) *Member {
	g.bounds.Size++
	return g.Launch(name, zone, 0, "")
}

// Delete terminates a member and lowers the size, even if it did not count.
func (g *Group) Delete(m *Member, cause Cause) {
	if g.bounds.Size -= m.Units(); !m.Counts() {
		g.shrinker, g.shrinkCall = cause, g.fleet.call
	}
	g.end(m, Deleting, Event{Cause: cause, Shrunk: true})
	g.Resize(0, cause)
}

// Terminate ends a member's machine and leaves the size alone.
func (g *Group) Terminate(m *Member, cause Cause) { g.terminate(m, Event{Cause: cause}) }

func (g *Group) terminate(m *Member, event Event) {
	if g.fleet.flavor.KeepsNames {
		g.end(m, Recreating, event)
		return
	}
	g.end(m, Deleting, event)
	g.Resize(0, event.Cause)
}

// Park stops a member counting, and changes the size by delta.
func (g *Group) Park(m *Member, delta int) {
	g.bounds.Size += delta
	g.events = append(g.events, Event{Kind: WasParked, At: g.fleet.now, Member: m.Name, Shrunk: delta < 0})
	m.Machine.Parked = true
	takes := g.fleet.timing.Transition + g.delay(m, Parking)
	g.set(m, Parking)
	g.then(m, takes, func() { g.set(m, Parked) })
	g.announce(m)
	g.Resize(0, API)
}

// Unpark makes a member count again, and raises the size.
func (g *Group) Unpark(m *Member) {
	g.bounds.Size += m.Units()
	g.events = append(g.events, Event{Kind: WasUnparked, At: g.fleet.now, Member: m.Name})
	m.Machine.Parked = false
	g.set(m, Unparking)
	g.then(m, g.fleet.timing.Transition, func() { g.set(m, Serving) })
	g.announce(m)
}

func (g *Group) reconcile() {
	if g.Rules != nil {
		g.Review()
		return
	}
	for g.counted < g.bounds.Size {
		if g.LaunchError != "" && !g.fleet.flavor.KeepsNames {
			g.events = append(g.events, Event{Kind: LaunchFailed, At: g.fleet.now, LaunchError: g.LaunchError})
			return
		}
		g.Launch("", "", 0, "")
	}
	if g.counted <= g.bounds.Size {
		return
	}
	// The oldest go first, which is the worst choice: they are the ones with pods.
	for _, m := range g.Members() {
		if m.Counts() && g.counted > g.bounds.Size {
			g.end(m, Deleting, Event{Cause: g.shrinker, Shrunk: true, Reason: cloudsim.ScaleIn, Call: g.shrinkCall})
		}
	}
}

func (g *Group) add(name, zone string) *Member {
	g.fleet.serial++
	if name == "" {
		name = g.fleet.flavor.MemberName(g, g.fleet.serial)
	}
	if zone == "" {
		zone = slices.MinFunc(g.Zones, func(a, b string) int { return cmp.Compare(g.perZone[a], g.perZone[b]) })
	}
	m := &Member{Group: g, Name: name, Zone: zone, State: Gone, Serial: g.fleet.serial}
	g.members[name] = m
	return m
}

func (g *Group) start(m *Member, text string) {
	if m.LaunchError = g.LaunchError; m.LaunchError != "" {
		m.Version = cmp.Or(m.pinned, len(g.Images))
		g.set(m, Creating)
		return
	}
	g.events = append(g.events, Event{Kind: Launched, At: g.fleet.now, Member: m.Name, Text: text})
	g.boot(m, g.fleet.timing.Boot+g.delay(m, Booting))
}

func (g *Group) boot(m *Member, takes time.Duration) {
	m.Version, m.Born = cmp.Or(m.pinned, len(g.Images)), g.fleet.now
	if g.Rules != nil && g.Rules.Equip != nil {
		g.Rules.Equip(m)
	}
	m.Machine = cloudsim.Machine{Group: g.ID, Zone: m.Zone, Image: g.Images[m.Version-1], Phase: cloudsim.Booting}
	m.Machine.ID, m.Machine.ProviderID, m.Machine.NodeName = g.fleet.flavor.Identify(g, m)
	g.fleet.machines[m.Machine.ID] = m
	g.set(m, Booting)
	g.announce(m)
	g.then(m, takes, func() {
		m.Machine.Phase = cloudsim.Running
		g.set(m, Serving)
		g.announce(m)
	})
}

// end takes a member through Deleting or Recreating.
func (g *Group) end(m *Member, how State, event Event) {
	if m.State == Deleting || m.State == Gone || m.State == how {
		return
	}
	event.At, event.Member = g.fleet.now, m.Name
	g.events = append(g.events, event)
	if m.pinned = 0; event.Cause == Failure && g.Rules != nil && g.Rules.RepairsKeepVersion {
		m.pinned = m.Version
	}
	takes := g.fleet.timing.Transition + g.delay(m, how)
	g.shutDown(m, event)
	g.set(m, how)
	g.then(m, takes, func() {
		g.release(m)
		if how == Deleting {
			delete(g.members, m.Name)
			g.set(m, Gone)
			return
		}
		g.fleet.serial++
		m.Serial = g.fleet.serial
		g.start(m, "")
	})
}

// shutDown takes a member's machine, if it has one, to Terminating.
func (g *Group) shutDown(m *Member, event Event) {
	if m.Machine.ID != "" && m.Machine.Phase != cloudsim.Terminating {
		m.Machine.Phase, m.Machine.EndedByProvider = cloudsim.Terminating, event.Cause == API
		m.Machine.ChosenFor, m.Machine.ProvokedBy = event.Reason, event.Call
		g.announce(m)
	}
}

// release takes a member's machine, if it has one, to Terminated.
func (g *Group) release(m *Member) {
	m.Machine.Phase = cloudsim.Terminated
	g.announce(m)
	delete(g.fleet.machines, m.Machine.ID)
	m.Machine = cloudsim.Machine{}
}

// then runs fn after d, unless the member's state changes first.
func (g *Group) then(m *Member, d time.Duration, fn func()) {
	epoch := m.epoch
	g.fleet.after(d, func() {
		if m.epoch == epoch {
			fn()
		}
	})
}

func (g *Group) set(m *Member, state State) {
	tally := func(n int) {
		if m.Counts() {
			g.counted += n * m.Units()
			g.perZone[m.Zone] += n
		}
	}
	tally(-1)
	m.State, m.Since = state, g.fleet.now
	m.epoch++
	tally(1)
	g.record(m)
}

func (g *Group) announce(m *Member) {
	if m.Machine.ID == "" {
		return
	}
	for _, watcher := range g.fleet.watchers {
		(*watcher)(m.Machine)
	}
}
