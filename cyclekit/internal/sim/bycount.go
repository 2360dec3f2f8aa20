package sim

import (
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
)

// fullPatience is how long a full group may have no machine for a surge, before a
// scale-in is taken to have removed its place.
const fullPatience = time.Minute

func counts(m providers.Member) bool {
	return m.State == providers.Pending || m.State == providers.InService
}

// byCount is the provider of a cloud that does not say which machine it has launched for
// which. A surge parks the old machine, and the group refills its place.
func (m *move) byCount() providers.Result {
	if m.New != "" && !counts(m.Group.Members[m.New]) && !m.did("discard") {
		m.New = "" // the group refills its place
	}
	old, listed := m.Group.Members[m.Old.ID]
	switch m.Goal {
	case providers.Surge:
		return m.surge(old)
	case providers.Retire:
		if listed {
			result := m.end(old)
			result.Final = m.mutation != nil
			return result
		}
		return done
	case providers.Replace:
		if m.adopt(); listed {
			return m.end(old)
		}
		return m.awaitNew()
	case providers.RollBack:
		return m.rollBack(old)
	default:
		if m.Token != "" && (old.State == providers.Parked || m.behind(old.ID)) {
			return m.unpark(old)
		}
		return done
	}
}

func (m *move) surge(old providers.Member) providers.Result {
	switch {
	case m.Restarting && (old.State == providers.Parked || m.behind(old.ID)):
		return m.unpark(old)
	case m.Restarting:
		m.record = record{}
	}
	if old.State == providers.InService && m.New == "" {
		return m.mutate("park", old.ID, func(target *machine) bool {
			if target == nil || target.state != providers.InService {
				return false
			}
			m.w.setState(target, providers.Parked)
			return true
		})
	}
	if m.Token == "" {
		return wait("%s is not in service", m.Old.ID)
	}
	m.adopt()
	m.Restarting = m.placeTaken()
	return m.awaitNew()
}

func (m *move) awaitNew() providers.Result {
	if m.New == "" {
		return wait("waiting for the group to launch a machine")
	}
	return await(m.Group.Members[m.New])
}

func (m *move) shortfall() int {
	n := m.Group.Size
	for _, member := range m.Group.Members {
		if counts(member) {
			n--
		}
	}
	return n
}

// owed reports whether the read shows the place that a replacement waits for.
func (m *move) owed(old string, r record) bool {
	done := m.w.group.done
	vacant := r.Token != "" && !counts(m.Group.Members[r.New]) && !done[r.Token+"discard"]
	return vacant && (!counts(m.Group.Members[old]) || done[r.Token+"unpark"])
}

// adopt goes by the count: of the places that are waited for, all but the shortfall have
// been filled, by that many of the likeliest candidates. It takes one of the old zone.
func (m *move) adopt() {
	if !m.owed(m.Old.ID, m.record) {
		return
	}
	owed, candidates := 1, slices.Clone(m.Candidates)
	for _, peer := range m.Peers {
		r := recordOf(peer.State)
		if m.owed(peer.Old, r) {
			owed++
		}
		candidates = slices.DeleteFunc(candidates, func(id string) bool { return id == r.New })
	}
	if filled := min(owed-m.shortfall(), owed, len(candidates)); filled > 0 {
		m.New = candidates[max(0, slices.IndexFunc(candidates[:filled], func(id string) bool { return m.Group.Members[id].Zone == m.Old.Zone }))]
	}
}

func (m *move) placeTaken() bool {
	if !m.owed(m.Old.ID, m.record) || len(m.Candidates) > 0 || m.shortfall() > 0 {
		m.Full = 0
		return false
	}
	if m.Full == 0 {
		m.Full = m.w.now
	}
	return m.w.now-m.Full > fullPatience
}

func (m *move) end(old providers.Member) providers.Result {
	if old.State == providers.Leaving {
		return await(old)
	}
	return m.mutate("terminate", old.ID, func(target *machine) bool {
		if target == nil || !target.alive() {
			return false
		}
		m.w.terminate(target)
		return true
	})
}

func (m *move) unpark(old providers.Member) providers.Result {
	if old.State != providers.Parked {
		return wait("finding out whether %s is parked", m.Old.ID)
	}
	return m.mutate("unpark", old.ID, func(target *machine) bool {
		if target == nil || target.state != providers.Parked {
			return false
		}
		m.w.group.size++
		m.w.setState(target, providers.InService)
		return true
	})
}

func (m *move) rollBack(old providers.Member) providers.Result {
	if m.Token == "" {
		return done
	}
	if m.adopt(); old.State == providers.Parked || m.behind(m.Old.ID) {
		return m.unpark(old)
	}
	_, listed := m.Group.Members[m.New]
	switch {
	case !m.did("unpark"): // it was never parked, or has taken the extra place with it
		return done
	case m.did("discard") && listed:
		return wait("%s is leaving", m.New)
	case m.did("discard"):
		return done
	case m.New != "" && m.Drained != m.New:
		return providers.Result{Next: providers.Drain, Drain: m.New}
	case m.New == "" && m.placeTaken():
		return done
	case m.New == "" && m.shortfall() <= 0:
		return wait("waiting to see which machine has the extra place")
	}
	// With no machine in the extra place, the place alone is given up.
	id := m.New
	return m.mutate("discard", id, func(target *machine) bool {
		switch g := &m.w.group; {
		case m.did("discard"):
			return false
		case target != nil && target.counts():
			m.w.drop(target)
		case id == "" && g.shortfall() > 0:
			g.size--
			m.w.publish()
		default:
			return false
		}
		return true
	})
}
