package aws

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

const (
	// settlingTime is how long AWS gets to even out zones that others have left uneven. A zone
	// that is still behind then is taken to have no capacity, and is left out of the count.
	settlingTime = 3 * time.Minute
	// haltTime is how long peers get to turn back too, and undoTime to finish doing so.
	haltTime, undoTime = 2 * time.Minute, 30 * time.Minute

	censusInDoubt = "waiting for other changes to the group's zones to show"
)

func censusOf(group *providers.Group) census {
	c := census{}
	for _, zone := range group.Zones {
		c[zone] = 0
	}
	for _, m := range group.Members {
		if _, has := c[m.Zone]; has && counts(m) {
			c[m.Zone]++
		}
	}
	return c
}

// noteSettling finds out whether AWS may be rebalancing the group, or be about to.
func (s *site) noteSettling(group *providers.Group, f *facts) {
	since, _, _ := s.unsettled.Get(group.ID)
	switch short := f.Shortfall; {
	case !f.Rebalances || f.Weights != nil:
		return
	case short >= 0 && f.Census.refill(short).even():
		if short == 0 {
			since = time.Time{}
		}
	case since.IsZero():
		since = time.Now()
		fallthrough
	default:
		f.Settling = time.Since(since) < settlingTime
	}
	s.unsettled.Put(group.ID, since)
}

func (m move) awaitSettling() (providers.Result, error) {
	return m.Wait("the zones are uneven, or the group is above its size: giving AWS time to rebalance it")
}

// census counts the zones that AWS can fill, with the launches that reads do not show yet.
func (m move) census() census {
	c := maps.Clone(m.facts.Census)
	if !m.facts.Settling {
		for _, zone := range c.refill(m.facts.Shortfall).starved() {
			delete(c, zone)
		}
	}
	return m.withUnseenLaunches(c)
}

func (m move) withUnseenLaunches(c census) census {
	for _, j := range m.peers() {
		if m.launchUnseen(j) {
			c = c.move(j.Record.Token.Zone, "")
		}
	}
	return c
}

func (m move) launchUnseen(j journal) bool {
	_, listed := m.Group.Members[j.Record.New]
	return launchCall(j).Accepted && j.Record.New != "" && !j.Record.Seen && !listed
}

// staysEven reports whether the zones are even with one more instance in a zone, one fewer
// in another, and so many fewer empty places.
func (m move) staysEven(more, fewer string, withdrawn int) bool {
	return !m.facts.Rebalances || m.census().move(more, fewer).refill(m.facts.Shortfall-withdrawn).even()
}

// isMoving reports whether a peer has made a call that changes a zone, and the read lacks it.
func (m move) isMoving(peer providers.Peer, j journal) bool {
	r := j.Record
	leaving := func(id string) bool {
		return counts(m.Group.Members[id]) && (j.Calls[release(id)].MayBeUnseen() || j.Calls[discard(id)].MayBeUnseen() ||
			j.Calls[terminate(id)].MayBeUnseen() || !r.Parked && j.Calls[park(id)].MayBeUnseen())
	}
	returning := func(id string) bool {
		return m.Group.Members[id].State == providers.Parked && j.Calls[unpark(id)].MayBeUnseen()
	}
	return launchInDoubt(j) || r.Lowering != nil || slices.ContainsFunc([]string{peer.Old, r.New, r.Surplus}, func(id string) bool { return leaving(id) || returning(id) })
}

// refilling reports whether AWS may be filling an empty place just now, in a zone that no
// read shows yet. One that stays empty for longer is failing to launch.
func (m move) refilling() bool {
	if m.facts.Shortfall <= 0 {
		delete(m.Record.Since, "refill")
		return false
	}
	return m.waited("refill") < turn.Lag
}

// pairs returns those of the peers that surge by a launch. It reports false if the
// census is in doubt.
func (m move) pairs() (pairs []pair, certain bool) {
	for peer, j := range m.peers() {
		r, old, fresh := j.Record, m.Group.Members[peer.Old], m.Group.Members[j.Record.New]
		if m.launchUnseen(j) {
			fresh = providers.Member{Zone: r.Token.Zone, State: providers.Pending}
		}
		switch {
		case r.Mechanism != byLaunch || !counts(old) || !counts(fresh) || r.GaveUp:
			if m.isMoving(peer, j) {
				return nil, false
			}
		case peer.Goal == providers.Retire:
			pairs = append(pairs, pair{old: old.Zone})
		case peer.Goal == providers.RollBack:
			pairs = append(pairs, pair{new: fresh.Zone})
		default:
			pairs = append(pairs, pair{old.Zone, fresh.Zone})
		}
	}
	return pairs, !m.refilling()
}

// launchZone returns where to launch, which is the old instance's zone if that keeps the
// zones even, or else why to wait.
func (m move) launchZone() (zone, why string) {
	zones := slices.Clone(m.Group.Zones)
	rank := func(zone string) int {
		switch {
		case zone == m.Old.Zone:
			return 0
		case m.anyPeer(func(peer providers.Peer, _ journal) bool { return m.Group.Members[peer.Old].Zone == zone }):
			return 2
		}
		return 1
	}
	slices.SortStableFunc(zones, func(a, b string) int { return rank(a) - rank(b) })
	if len(zones) == 0 {
		return m.Old.Zone, ""
	}
	if s := m.Record.Shift; s != nil {
		return s.To, ""
	}
	if !m.facts.Rebalances {
		return zones[0], ""
	}
	pairs, certain := m.pairs()
	if !certain {
		return "", censusInDoubt
	}
	c := m.census().refill(m.facts.Shortfall)
	for _, zone := range zones {
		if _, fillable := c[zone]; (fillable || zone == m.Old.Zone) && c.move(zone, "").evenInAnyOrder(append(pairs, pair{m.Old.Zone, zone})) {
			return zone, ""
		}
	}
	// A pair within one zone leaves the counts as they were, whichever of the two goes. But EKS
	// may need AZRebalance back before then.
	if m.paused && !m.facts.Managed {
		return zones[0], ""
	}
	return "", "waiting for other replacements, as one more could make AWS rebalance the zones" + m.orSuspend("to replace more at once")
}

// displaces reports whether the group refilled the old instance's place in a zone that
// leaves the old one's two behind, as it does when that has no capacity.
func (m move) displaces(fresh providers.Member) bool {
	c := m.facts.Census.refill(m.facts.Shortfall)
	behind, has := c[m.Old.Zone]
	return m.facts.Rebalances && has && counts(fresh) && c[fresh.Zone]-behind >= 2
}

// refuseDisplaced turns a surge back, since AWS would rebalance once the zone recovers.
func (m move) refuseDisplaced(fresh providers.Member) (providers.Result, error) {
	why := fmt.Sprintf("the group launched %s in %s, which leaves %s two instances behind", fresh.ID, fresh.Zone, m.Old.Zone)
	if m.waited("displacement") < 2*turn.Lag {
		return m.Wait("%s", why)
	}
	return m.Fail(providers.Errorf(providers.Blocked,
		"%s, so AWS would rebalance and terminate an undrained instance: wait for that zone to have capacity, or %s", why, suspendRebalance(m.name)))
}

// isStarved reports whether a zone has stayed two behind although AWS could have rebalanced,
// so that a place in it would be refilled in another.
func (m move) isStarved(zone string) bool {
	_, fillable := m.census()[zone]
	return m.facts.Rebalances && !fillable && slices.Contains(m.Group.Zones, zone) &&
		len(m.protectable(func(id string) bool { return !m.facts.Protected[id] })) > 0
}

func (m move) refuseStarved(old providers.Member) (providers.Result, error) {
	return m.Fail(providers.Errorf(providers.Blocked,
		"%s is two instances behind, so the place of %s would move to another zone, and AWS would later terminate an undrained instance there: wait for that zone to have capacity, or %s",
		old.Zone, old.ID, suspendRebalance(m.name)))
}

// undoing returns the zones in which a replacement that is turning back has yet to add
// and to remove an instance, and how many empty places it has yet to withdraw.
func (m move) undoing(old string, r record) (more, fewer string, withdrawn int) {
	if was := m.Group.Members[old]; r.Mechanism == byStandby && r.Parked && !r.Unparked {
		if was.State != providers.Parked {
			return "", "", 0
		}
		more = was.Zone
	}
	switch fresh := m.Group.Members[r.New]; {
	case r.Released:
	case counts(fresh):
		fewer = fresh.Zone
	case r.Vacant && m.facts.Shortfall > 0:
		withdrawn = 1
	}
	return more, fewer, withdrawn
}

// peersWillEven reports whether the zones come out even once every replacement that is
// turning back has done so. Some call is then always safe, and the others can wait for it.
func (m move) peersWillEven() bool {
	more, fewer, withdrawn := m.undoing(m.Old.ID, m.Record)
	c, helped := m.census().move(more, fewer), false
	for peer, j := range m.peers() {
		if !j.Record.GaveUp && (peer.Goal == providers.RollBack || peer.Goal == providers.Surge && j.Record.Released) {
			more, fewer, n := m.undoing(peer.Old, j.Record)
			c, withdrawn, helped = c.move(more, fewer), withdrawn+n, helped || more != "" || fewer != ""
		}
	}
	return helped && c.refill(m.facts.Shortfall-withdrawn).even()
}

// awaitEven waits for whatever may yet make a call safe for the zones. It reports false
// if nothing will.
func (m move) awaitEven() (result providers.Result, waits bool, err error) {
	waited := m.waited("even zones")
	inFlight := m.anyPeer(func(_ providers.Peer, j journal) bool { return j.Record.Mechanism != "" && !j.Record.GaveUp })
	switch {
	case m.facts.Settling:
		result, err = m.awaitSettling()
	case waited < turn.Lag, waited < haltTime && inFlight, waited < undoTime && m.Goal != providers.KeepBoth && m.peersWillEven():
		result, err = m.Wait("waiting for the zones to be such that AWS will not rebalance them")
	default:
		return result, false, nil
	}
	return result, true, err
}

// inDoubt reports whether the census may lack a change that has been made.
func (m move) inDoubt() bool {
	return m.facts.Rebalances && (m.anyPeer(m.isMoving) || m.refilling() || m.overfull())
}

// overfull reports whether AWS is about to end an instance, in a zone of its choosing.
func (m move) overfull() bool { return m.facts.Settling && m.facts.Shortfall < 0 }

// yields reports whether to let a peer make the second of the two calls that undo its surge.
// A refill or a launch in between could take the zone that it is about to return to.
func (m move) yields() bool {
	between := func(peer providers.Peer, j journal) bool {
		more, fewer, withdrawn := m.undoing(peer.Old, j.Record)
		begun := j.Record.Released || j.Calls[unpark(peer.Old)].MayHaveLanded() || j.Calls[release(j.Record.New)].MayHaveLanded() || j.Record.Lowering != nil
		return j.Record.Parked && !j.Record.GaveUp && peer.Goal != providers.Retire && begun && more+fewer != "" &&
			(m.isMoving(peer, j) || m.staysEven(more, fewer, withdrawn))
	}
	if !m.facts.Rebalances || !m.anyPeer(between) {
		delete(m.Record.Since, "peer's swap")
		return false
	}
	return m.waited("peer's swap") < haltTime
}

func (m move) awaitCensus() (providers.Result, error) {
	return m.Wait(censusInDoubt)
}

// mayClaim reports whether any new instance could be a peer's.
func (m move) mayClaim(peer providers.Peer, j journal) bool {
	return launchInDoubt(j) || m.isOwed(peer.Old, j.Record)
}

// standIn returns another new instance that can go with the zones left even, or "".
func (m move) standIn(more string) string {
	if m.anyPeer(m.mayClaim) {
		return ""
	}
	for _, id := range m.unclaimed() {
		if member := m.Group.Members[id]; member.State == providers.InService && !m.facts.Protected[id] && m.staysEven(more, member.Zone, 0) {
			return id
		}
	}
	return ""
}

func (m move) refuseUneven(what string) (providers.Result, error) {
	return m.Fail(providers.Errorf(providers.Blocked, "%s would make AWS rebalance the zones and terminate an undrained instance: %s, and do that by hand",
		what, suspendRebalance(m.name)))
}
