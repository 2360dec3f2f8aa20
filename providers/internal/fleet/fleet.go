// Package fleet is the model behind every simulated cloud: machines, groups,
// timers, read lag, faults and the call log. A simulator adds its cloud's names
// and API.
//
// The methods of [Fleet] take its lock. Those of [Group] need it held, so they
// are for use inside [Fleet.Do] and [Fleet.Serve].
package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
)

// Flavor is how one cloud differs from the others.
type Flavor struct {
	// Describe returns the canonical ID and the zones of a new group.
	Describe func(spec cloudsim.GroupSpec) (id string, zones []string)
	// MemberName names a member that a group launches by itself.
	MemberName func(g *Group, serial int) string
	// Identify names the machine that is about to boot for m.
	Identify func(g *Group, m *Member) (id, providerID, nodeName string)
	// KeepsNames makes a member outlive its machines: it exists while its launch
	// fails, and a dead machine is rebuilt under the same name.
	KeepsNames bool
	// Added, if set, adjusts a new group before its first machines are launched.
	Added func(g *Group)
}

// Fleet is all the machines and groups of one cloud.
type Fleet struct {
	timing cloudsim.Timing
	flavor Flavor

	mu sync.Mutex
	// now is read once per lock, so that lag never shows half of one change.
	now       time.Time
	serial    int
	groups    map[string]*Group
	machines  map[string]*Member
	watchers  []*func(cloudsim.Machine)
	timers    map[*time.Timer]struct{}
	intercept func(cloudsim.Call) cloudsim.Fault
	calls     []cloudsim.Call
	closed    bool

	// call names the API call that holds the lock, if one does.
	call string
	// unprompted is set while the cloud acts by itself.
	unprompted bool
	// changed are the groups whose Rules have yet to hear of a change.
	changed []*Group
}

var _ cloudsim.Cloud = (*Fleet)(nil)

// New returns a cloud with no groups.
func New(timing cloudsim.Timing, flavor Flavor) *Fleet {
	return &Fleet{
		timing:   timing,
		flavor:   flavor,
		groups:   map[string]*Group{},
		machines: map[string]*Member{},
		timers:   map[*time.Timer]struct{}{},
	}
}

// Do runs fn with the lock held.
func (f *Fleet) Do(fn func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now, f.call, f.unprompted = time.Now(), "", false
	fn()
	f.applyRules()
}

// Edit runs fn on a group with the lock held. It panics if there is no such group.
func (f *Fleet) Edit(group string, fn func(*Group)) {
	f.Do(func() {
		g := f.groups[group]
		if g == nil {
			panic(fmt.Sprintf("cloudsim: no group %q", group))
		}
		fn(g)
	})
}

// Serve logs an API call, runs it with the lock held as often as its fate says,
// and returns that fate.
func (f *Fleet) Serve(call cloudsim.Call, run func()) cloudsim.Fault {
	var intercept func(cloudsim.Call) cloudsim.Fault
	f.Do(func() {
		call.At = f.now
		f.calls = append(f.calls, call)
		intercept = f.intercept
	})
	fault := cloudsim.NoFault
	if intercept != nil {
		fault = intercept(call)
	}
	named := func() {
		f.call = call.Name
		run()
	}
	switch fault {
	case cloudsim.NoFault, cloudsim.LoseReply:
		f.Do(named)
	case cloudsim.Double:
		f.Do(named)
		f.Do(named)
	}
	return fault
}

// Group returns the group with the given canonical ID, or nil. It needs the lock held.
func (f *Fleet) Group(id string) *Group { return f.groups[id] }

// Member returns the member that runs a machine, or nil. It needs the lock held.
func (f *Fleet) Member(machineID string) *Member { return f.machines[machineID] }

// Groups returns every group, in the order of their IDs. It needs the lock held.
func (f *Fleet) Groups() []*Group {
	return slices.SortedFunc(maps.Values(f.groups), func(a, b *Group) int { return cmp.Compare(a.ID, b.ID) })
}

// Later runs fn with the lock held after one transition, as part of the present
// call. It needs the lock held.
func (f *Fleet) Later(fn func()) {
	call := f.call
	f.after(f.timing.Transition, func() {
		f.call, f.unprompted = call, false
		fn()
	})
}

// after runs fn with the lock held once d has passed, and at once if d is zero.
func (f *Fleet) after(d time.Duration, fn func()) {
	if d <= 0 {
		fn()
		return
	}
	if f.closed {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(d, func() {
		f.Do(func() {
			delete(f.timers, timer)
			if !f.closed {
				f.unprompted = true
				fn()
			}
		})
	})
	f.timers[timer] = struct{}{}
}

// Machines implements [cloudsim.Observer].
func (f *Fleet) Machines() (machines []cloudsim.Machine) {
	f.Do(func() { machines = f.living() })
	return machines
}

func (f *Fleet) living() []cloudsim.Machine {
	members := slices.SortedFunc(maps.Values(f.machines), func(a, b *Member) int { return cmp.Compare(a.Serial, b.Serial) })
	machines := make([]cloudsim.Machine, len(members))
	for i, m := range members {
		machines[i] = m.Machine
	}
	return machines
}

// Watch implements [cloudsim.Observer].
func (f *Fleet) Watch(fn func(cloudsim.Machine)) (stop func()) {
	f.Do(func() {
		for _, m := range f.living() {
			fn(m)
		}
		f.watchers = append(f.watchers, &fn)
	})
	return func() {
		f.Do(func() {
			f.watchers = slices.DeleteFunc(f.watchers, func(w *func(cloudsim.Machine)) bool { return w == &fn })
		})
	}
}

// Size implements [cloudsim.Observer].
func (f *Fleet) Size(group string) (actual, undisturbed int) {
	f.Edit(group, func(g *Group) { actual, undisturbed = g.bounds.Size, g.undisturbed })
	return actual, undisturbed
}

// AddGroup implements [cloudsim.Cloud].
func (f *Fleet) AddGroup(spec cloudsim.GroupSpec) string {
	spec.Zones = max(spec.Zones, 1)
	spec.Image = cmp.Or(spec.Image, "v1")
	id, zones := f.flavor.Describe(spec)
	f.Do(func() {
		if f.groups[id] != nil {
			panic(fmt.Sprintf("cloudsim: group %q exists already", id))
		}
		g := newGroup(f, id, zones, spec)
		f.groups[id] = g
		if f.flavor.Added != nil {
			f.flavor.Added(g)
		}
		for range spec.Size {
			g.boot(g.add("", ""), 0)
		}
		if units := g.Capacity(); units != spec.Size {
			g.bounds.Size, g.undisturbed = units, units
			g.record(nil)
		}
		g.catchUp(f.now)
	})
	return id
}

// Publish implements [cloudsim.Cloud].
func (f *Fleet) Publish(group, image string) {
	f.Edit(group, func(g *Group) { g.Publish(image) })
}

// Grow implements [cloudsim.Cloud].
func (f *Fleet) Grow(group string, n int) {
	f.Edit(group, func(g *Group) {
		g.undisturbed += n
		if size := g.bounds.Size + n; size > g.bounds.Max {
			g.SetLimits(g.bounds.Min, size)
		}
		g.Resize(n, Outside)
	})
}

// Remove implements [cloudsim.Cloud].
func (f *Fleet) Remove(machineID string) (removed bool) {
	f.Do(func() {
		m := f.machines[machineID]
		if m == nil || m.Machine.Phase == cloudsim.Terminating || m.Group.bounds.Size-m.Units() < m.Group.bounds.Min {
			return
		}
		m.Group.undisturbed -= m.Units()
		m.Group.Delete(m, Outside)
		removed = true
	})
	return removed
}

// Kill implements [cloudsim.Cloud].
func (f *Fleet) Kill(machineID string) {
	f.Do(func() {
		if m := f.machines[machineID]; m != nil {
			m.Group.Fail(m, Event{})
		}
	})
}

// FailLaunches implements [cloudsim.Cloud].
func (f *Fleet) FailLaunches(group, reason string) {
	f.Edit(group, func(g *Group) {
		g.LaunchError = reason
		for _, m := range g.Members() {
			if m.State == Creating {
				g.start(m, "")
			}
		}
		g.reconcile()
	})
}

// Intercept implements [cloudsim.Cloud].
func (f *Fleet) Intercept(fn func(cloudsim.Call) cloudsim.Fault) {
	f.Do(func() { f.intercept = fn })
}

// Calls implements [cloudsim.Cloud].
func (f *Fleet) Calls() (calls []cloudsim.Call) {
	f.Do(func() { calls = slices.Clone(f.calls) })
	return calls
}

// Close implements [cloudsim.Cloud].
func (f *Fleet) Close() {
	f.Do(func() {
		f.closed = true
		for timer := range f.timers {
			timer.Stop()
		}
		clear(f.timers)
	})
}
