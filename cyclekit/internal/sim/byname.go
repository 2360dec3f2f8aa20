package sim

import (
	"strconv"

	"github.com/cyclekit/kit/providers"
)

// byName is the provider of the clouds that launch a member under a name that it is given.
func (m *move) byName() providers.Result {
	old, oldListed := m.Group.Members[m.Old.ID]
	member, listed := m.Group.Members[m.New]
	switch m.Goal {
	case providers.Surge:
		if listed {
			return await(member)
		}
		return m.create()
	case providers.Retire:
		if oldListed {
			return m.delete(old, old.Incarnation == m.Old.Incarnation)
		}
	case providers.Replace:
		if oldListed {
			return m.rebuild(old)
		}
	case providers.RollBack:
		if listed {
			return m.delete(member, false)
		}
		if m.behind(m.New) {
			return wait("%s is not listed yet", m.New)
		}
	case providers.KeepBoth:
	}
	return done
}

func (m *move) create() providers.Result {
	if m.behind(m.New) {
		return wait("%s is not listed yet", m.New)
	}
	if m.New == "" || m.did("create") { // a scale-in has taken that one
		m.record = record{New: m.w.newMemberID()}
	}
	return m.mutate("create", m.New, func(*machine) bool {
		if m.did("create") {
			return false
		}
		m.w.group.size++
		m.w.addMachine(m.New)
		m.w.launchSoon()
		return true
	})
}

// delete goes by name alone, so it ends whichever machine has that name by then.
func (m *move) delete(member providers.Member, drained bool) providers.Result {
	switch {
	case member.State == providers.Leaving:
		return await(member)
	case !drained && m.Drained != member.ID:
		return providers.Result{Next: providers.Drain, Drain: member.ID}
	}
	return m.mutate("delete", member.ID, func(target *machine) bool {
		if target == nil || target.dropped {
			return false
		}
		m.w.drop(target)
		return true
	})
}

func (m *move) rebuild(old providers.Member) providers.Result {
	if old.Incarnation != m.Old.Incarnation {
		result := await(old)
		result.Replacement = old.ID
		return result
	}
	if old.State == providers.Leaving {
		return await(old)
	}
	return m.mutate("rebuild", old.ID, func(target *machine) bool {
		if target == nil || !target.alive() || m.did("rebuild") || m.w.setup.Cloud == ByName && strconv.Itoa(target.incarnation) != old.Incarnation {
			return false
		}
		m.w.terminate(target)
		return true
	})
}
