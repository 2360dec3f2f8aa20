package aws

import (
	"context"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// AWS puts a scale-up in the zones that look emptiest, and our surges make theirs look full.
// So a retirement can leave the zones uneven. It then does what AZRebalance would, but with a
// drain: it replaces a new instance of the fullest zone with one in the emptiest.

// shiftPatience is how long a shift gets for its new instance.
const shiftPatience = 15 * time.Minute

// shift is a further replacement, which takes over the record of one that has retired.
type shift struct {
	// Old is to leave the zone From, for an instance in To.
	Old  string `json:"old"`
	From string `json:"from"`
	To   string `json:"to"`
	// Goal is its own. The caller's stays Retire.
	Goal providers.Goal `json:"goal"`
	// Kept is the replacement that the caller knows of.
	Kept string `json:"kept,omitempty"`
}

// goalUnder returns the shift's goal while the caller's is the given one.
func (s *shift) goalUnder(outer providers.Goal) providers.Goal {
	if outer == providers.KeepBoth {
		return outer
	}
	return s.Goal
}

// shifting returns the move as the shift on record sees it.
func (m move) shifting() move {
	if s := m.Record.Shift; s != nil {
		m.Old, m.Goal = providers.Member{ID: s.Old, Zone: s.From}, s.goalUnder(m.Goal)
	}
	return m
}

// beginShift is Done if the zones need no shift, or if none can be made.
func (m move) beginShift(context.Context) (providers.Result, error) {
	r := &m.Record
	// Two at once would both fill the same gap, and open the opposite one.
	shifting := func(_ providers.Peer, j journal) bool {
		return j.Record.Shift != nil && j.Record.Pause != nil && !j.Record.Pause.Ending
	}
	if r.Pause == nil || r.Pause.Resuming || !m.paused || m.Goal != providers.Retire || m.anyPeer(shifting) {
		return m.Done()
	}
	ahead, behind := m.skew("")
	// Our own replacement has just taken pods in, so it comes last.
	old := m.newIn(ahead, append(m.unclaimed(), r.New))
	if old == "" {
		delete(r.Since, "skew")
		return m.Done()
	}
	owed := m.anyPeer(m.mayClaim)
	if waited := m.waited("skew"); waited < turn.Lag || owed && waited < haltTime {
		return m.Wait("the zones are uneven: waiting to see whether they stay so")
	} else if owed {
		return m.Done() // The instance could be that peer's.
	}
	s := &shift{Old: old, From: m.Group.Members[old].Zone, To: behind, Goal: providers.Surge, Kept: r.New}
	if r.Shift != nil {
		s.Kept = r.Shift.Kept
	}
	r.Pause.Ending = false
	*r = record{Shift: s, Pause: r.Pause, Matched: r.Matched}
	clear(m.Calls)
	return m.Wait("replacing %s with an instance in %s, to keep the zones even", s.Old, s.To)
}

// pursueShift does the caller's part: it drains the old instance between Surge and Retire,
// and turns a surge back that comes to nothing.
func (m move) pursueShift(ctx context.Context) (providers.Result, error) {
	s, old := m.Record.Shift, m.Group.Members[m.Old.ID]
	runs := old.ID != "" && old.State != providers.Leaving
	// The caller holds the drain until the new instance has joined, and it may die first.
	if m.Goal == providers.Retire && runs && !m.Record.Retiring && !m.IsDrained(old) && !counts(m.Group.Members[m.Record.New]) {
		s.Goal, m.Goal = providers.Surge, providers.Surge
	}
	if m.Goal == providers.Surge {
		if !runs || m.waited("shift") > shiftPatience {
			s.Goal = providers.RollBack
		} else {
			result, err := m.pursue(ctx)
			switch {
			case providers.KindOf(err) == providers.Blocked && !m.Sent:
				s.Goal = providers.RollBack
			case err != nil || result.Next != providers.Done:
				return result, err
			default:
				s.Goal = providers.Retire
			}
		}
		m.Goal = s.Goal
	}
	if m.Goal == providers.Retire && runs && m.Record.Surplus == "" && !m.IsDrained(old) {
		return m.Drain(old)
	}
	return m.pursue(ctx)
}

// skew returns what [census.skew] does, of the zones as they will be once the peers
// have finished, and with one instance fewer in a zone.
func (m move) skew(fewer string) (ahead []string, behind string) {
	c := m.facts.Census.refill(m.facts.Shortfall).move("", fewer)
	for peer, j := range m.peers() {
		old, fresh := m.Group.Members[peer.Old], m.Group.Members[j.Record.New]
		switch {
		case j.Record.Mechanism != byLaunch || j.Record.GaveUp || peer.Goal == providers.KeepBoth:
		case m.launchUnseen(j):
			c = c.move(j.Record.Token.Zone, old.Zone)
		case !counts(old) || !counts(fresh):
		case peer.Goal == providers.RollBack:
			c = c.move("", fresh.Zone)
		default:
			c = c.move("", old.Zone)
		}
	}
	return c.skew(m.sharedPause().Starved)
}
