package aws

import (
	"context"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers"
)

func (m move) surge(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	if r.Released {
		// Someone removed the replacement together with its place. Go back to the
		// start, and surge again.
		if result, err := m.rollBack(ctx); err != nil || result.Next != providers.Done {
			return result, err
		}
		if result, err := m.restore(ctx); err != nil || result.Next != providers.Done {
			return result, err
		}
		*r = record{Matched: r.Matched, Pause: r.Pause, Shift: r.Shift}
		clear(m.Calls)
	}
	if r.New != "" {
		return m.awaitReplacement(ctx)
	}
	if !m.started() {
		old, listed := m.Group.Members[m.Old.ID]
		switch {
		case m.Group.Busy != "":
			return m.Wait("%s", m.Group.Busy)
		case m.facts.Unsurveyed:
			return m.Wait("checking that nothing else is replacing the group's instances")
		case len(m.Group.SurgeBlockers) > 0:
			return m.Fail(providers.Errorf(providers.Blocked, "%s", strings.Join(m.Group.SurgeBlockers, "; ")))
		case !listed:
			return m.Wait("%s is no longer in the group", m.Old.ID)
		case m.anyPeer(func(_ providers.Peer, j journal) bool { return j.Calls[release(old.ID)].MayBeUnseen() }):
			return m.Wait("another replacement is removing %s", old.ID)
		case old.State == providers.Parked:
			return m.Fail(providers.Errorf(providers.Blocked, "someone else has put %s on standby: return it to service first", old.ID))
		case old.State != providers.InService:
			return m.awaitState(old)
		case m.facts.Settling:
			return m.awaitSettling()
		case m.yields():
			return m.awaitCensus()
		}
		r.Mechanism, r.Vacant, r.Began, r.Outdated = byStandby, true, time.Now().UTC(), old.Drift != ""
		if m.facts.Launch && (m.Group.Size < m.facts.Max || !m.site.settings.standbyFallback) {
			r.Mechanism, r.Vacant = byLaunch, false
		}
	}
	switch old := m.Group.Members[m.Old.ID]; {
	case r.Mechanism == byLaunch && !r.Vacant:
		return m.launch(ctx)
	case r.Mechanism == byStandby && !r.Parked && counts(old):
		return m.enterStandby(ctx, park(old.ID), old.ID, false)
	default:
		return m.awaitReplacement(ctx)
	}
}

// started reports whether a surge may have changed anything.
func (m move) started() bool {
	return m.Calls[park(m.Old.ID)].MayHaveLanded() || launchCall(m.Journal).MayHaveLanded()
}

func (m move) replace(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	old, listed := m.Group.Members[m.Old.ID]
	switch {
	case r.Mechanism == "" && len(m.Group.ReplaceBlockers) > 0:
		return m.Fail(providers.Errorf(providers.Blocked, "%s", strings.Join(m.Group.ReplaceBlockers, "; ")))
	case r.Mechanism == "" && counts(old) && m.facts.Settling:
		return m.awaitSettling()
	case r.Mechanism == "" && counts(old) && m.isStarved(old.Zone):
		return m.refuseStarved(old)
	case m.facts.Weights != nil && !m.Record.Released && old.State != providers.Parked:
		return m.replaceUnits(ctx)
	case old.State == providers.Parked:
		// It has no place, so the group will launch nothing for it.
		r.Mechanism, r.Vacant, r.Released = byTermination, false, true
		return m.finishOff(ctx, old)
	case counts(old):
		r.Mechanism, r.Vacant, r.Outdated = byTermination, true, old.Drift != ""
		return m.finishOff(ctx, old)
	case m.mustTraceOld():
		fate, err := m.fateOf(ctx, m.Old.ID)
		if err != nil {
			return m.Fail(err)
		}
		if fate == undecided {
			return m.Wait("finding out why %s left the group", m.Old.ID)
		}
		r.Mechanism, r.Traced = byTermination, true
		r.Released, r.Vacant = fate == shrunk, fate != shrunk
	}
	if !r.Released {
		if result, err := m.awaitReplacement(ctx); err != nil || result.Next != providers.Done && !r.Released {
			return result, err
		}
	}
	if listed {
		return m.awaitState(old)
	}
	return m.Done()
}

// replaceUnits replaces an instance of a weighted group, which refills the place with
// no instance, one or several. It is Done once the units in service reach the size.
func (m move) replaceUnits(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	r.Mechanism = byTermination
	old, listed := m.Group.Members[m.Old.ID]
	if counts(old) {
		return m.finishOff(ctx, old)
	}
	if !counts(m.Group.Members[r.New]) {
		r.New, r.Seen, m.Replacement = "", false, ""
		if spare := m.unclaimed(); len(spare) > 0 {
			r.New, r.Seen, m.Replacement = spare[0], true, spare[0]
		}
	}
	serving, launched := 0, 0
	for id, member := range m.Group.Members {
		if member.State == providers.InService {
			serving += m.facts.Weights[id]
		}
		if counts(member) {
			launched += m.facts.Weights[id]
		}
	}
	switch member := m.Group.Members[r.New]; {
	case launched < m.Group.Size:
		return m.awaitLaunch(ctx)
	case serving < m.Group.Size || member.State == providers.Pending:
		return m.Wait("%d of the group's %d units are in service", serving, m.Group.Size)
	case listed:
		return m.awaitState(old)
	}
	return m.Done()
}

// mustTraceOld reports whether a scale-in may have taken the old instance, and
// its place, before our call reached it.
func (m move) mustTraceOld() bool {
	r := &m.Record
	if r.New != "" || r.Released || r.Traced {
		return false
	}
	if !m.Calls[terminate(m.Old.ID)].Accepted {
		return true
	}
	m.adopt(&r.New)
	return r.New == "" && m.waited("launch") >= lateLaunch && m.facts.Shortfall <= 0
}

// awaitReplacement is Done while the replacement is in service.
func (m move) awaitReplacement(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	if member := m.Group.Members[r.New]; r.New != "" && (member.ID == "" || member.State == providers.Leaving) {
		if err := m.traceReplacement(ctx); err != nil {
			return m.Fail(err)
		}
		if r.Released {
			return m.Wait("the replacement was removed by a scale-in")
		}
	}
	if r.Vacant {
		m.adopt(&r.New)
	}
	if m.placeTaken() {
		r.Vacant, r.Released = false, true
		return m.Wait("a scale-in has taken the replacement's place")
	}
	member, listed := m.Group.Members[r.New]
	r.Displaced = r.Displaced && m.displaces(member)
	switch {
	case r.Displaced:
		return m.refuseDisplaced(member)
	case r.New == "":
		return m.awaitLaunch(ctx)
	case !listed:
		return m.Wait("the group does not list %s", r.New)
	case member.State == providers.Pending && time.Since(launchCall(m.Journal).At) < leastBoot:
		return m.WaitUntil(launchCall(m.Journal).At.Add(leastBoot), "%s is %s", member.ID, member.CloudState)
	case member.State != providers.InService:
		return m.awaitState(member)
	case r.Outdated && m.facts.ImageUnknown != "":
		return m.Wait("cannot tell whether %s is up to date: %s", r.New, m.facts.ImageUnknown)
	}
	return m.Done()
}
