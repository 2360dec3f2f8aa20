package aws

import (
	"context"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	// pendingPatience is how long a surplus instance gets to come into service,
	// from where it can be removed by calls that are safe to repeat.
	pendingPatience = 5 * time.Minute
	// discardGap is the pause before a decrement by way of one that does not is sent again.
	discardGap = 2 * time.Minute
)

func (m move) retire(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	old, listed := m.Group.Members[m.Old.ID]
	if !m.started() || r.Mechanism == byStandby && !r.Parked && counts(old) {
		if !listed {
			return m.Done()
		}
		return m.Fail(providers.Errorf(providers.Blocked, "%s cannot be retired before its surge is done", m.Old.ID))
	}
	if r.Mechanism == byStandby && !r.Unparked {
		if !listed {
			return m.Done()
		}
		if counts(old) {
			// Either this read is old or someone has ended the standby. Time tells.
			return m.awaitState(old)
		}
		result, err := m.finishOff(ctx, old)
		// A refusal can be a mere wait, and a suspension has more calls to come.
		result.Final = m.Sent && err == nil && m.Calls[terminate(old.ID)].Accepted && r.Pause == nil
		return result, err
	}

	if !r.Retiring {
		r.Retiring, r.Surplus, r.Vacant = true, m.Old.ID, false
	}
	result, err := m.shed(ctx, &r.Surplus)
	if m.Sent && r.Mechanism == byLaunch {
		result.RetryAfter = time.Second // Leaving a load balancer takes longer, and peers may share the read.
	}
	if err == nil && result.Next == providers.Done && listed {
		return m.finishOff(ctx, old)
	}
	return result, err
}

// shed removes the instance id together with the extra place. If the group has
// lost that instance and launches another, id follows.
func (m move) shed(ctx context.Context, id *string) (providers.Result, error) {
	if result, err := m.follow(ctx, id); err != nil || result.Next != providers.Done {
		return result, err
	}
	member, listed := m.Group.Members[*id]
	switch {
	case m.Record.Released && !listed:
		return m.Done()
	case m.Record.Released:
		return m.removeDrained(ctx, member, m.finishOff)
	case *id == "" && (m.Record.Lowering != nil || m.facts.Shortfall <= 0 || m.staysEven("", "", 1)):
		return m.withdraw(ctx, id)
	case *id == "":
		return m.awaitRefill(ctx)
	case !counts(member) || m.Group.Size <= m.facts.Min && !m.anyPeer(m.isBelowSize):
	case m.paused && m.Record.Mechanism == byLaunch:
		// Only the counts at the end matter, and a retirement can mend those with a shift.
		if other := m.evenerThan(member); other != "" {
			m.claim(id, other)
			return m.Wait("%s is to go in the place of %s, to keep the zones even", other, member.ID)
		}
	case m.mayRemoveAtAnyTime(member):
	case m.inDoubt():
		return m.awaitCensus()
	case !m.staysEven("", member.Zone, 0):
		return m.shedAnother(ctx, id)
	}
	return m.removeDrained(ctx, member, m.decrement)
}

// follow is Done once the record says whether the extra place is gone, and id which
// instance is in it, if any.
func (m move) follow(ctx context.Context, id *string) (providers.Result, error) {
	r := &m.Record
	member, listed := m.Group.Members[*id]
	present := listed && member.State != providers.Leaving
	if (member.State == providers.Parked || slices.Contains(m.facts.Dead, *id)) && m.Calls[release(*id)].MayHaveLanded() ||
		!present && (m.Calls[release(*id)].Accepted || m.Calls[discard(*id)].Accepted) {
		r.Released = true
	}
	if !r.Released && !present && *id != "" {
		if err := m.trace(ctx, id); err != nil {
			return m.Fail(err)
		}
		if !r.Released && *id != "" {
			return m.Wait("finding out what became of %s", *id)
		}
	}
	if !r.Released && *id == "" {
		m.adopt(id)
	}
	return m.Done()
}

func (m move) mayRemoveAtAnyTime(member providers.Member) bool {
	if !m.facts.Rebalances {
		return true
	}
	pairs, certain := m.pairs()
	return certain && !m.overfull() && m.census().refill(m.facts.Shortfall).evenInAnyOrder(append(pairs, pair{old: member.Zone}))
}

// shedAnother deals with an instance whose zone has become one of the emptiest, as when an
// autoscaler has added to the others. The extra place has to go with a new instance in a
// fuller zone. An old instance, which must go too, is left for the group to refill.
func (m move) shedAnother(ctx context.Context, id *string) (providers.Result, error) {
	r, member := &m.Record, m.Group.Members[*id]
	if m.removing(member.ID) {
		return m.awaitState(member)
	}
	if result, waits, err := m.awaitEven(); waits && !m.Calls[terminate(member.ID)].MayHaveLanded() {
		return result, err
	}
	switch other := m.standIn(""); {
	case member.ID == m.Old.ID:
		return m.finishOff(ctx, member)
	case m.Goal == providers.Retire && member.State != providers.InService:
		return m.awaitState(member) // It makes up for the one that is about to be drained.
	case other != "":
		m.claim(id, other)
	case m.Goal == providers.Retire && counts(m.Group.Members[r.New]) && m.staysEven("", m.Group.Members[r.New].Zone, 0):
		r.New, r.Surplus, m.Replacement = r.Surplus, r.New, r.Surplus
	default:
		return m.keepUneven(member)
	}
	return m.Wait("%s is to go in the place of %s, to keep the zones even", *id, member.ID)
}

// evenerThan returns a new instance for a rollback to remove in the place of one whose zone
// would end up two behind, or "".
func (m move) evenerThan(member providers.Member) string {
	ahead, behind := m.skew(member.Zone)
	asked := m.Calls[release(member.ID)].MayHaveLanded() || m.Calls[discard(member.ID)].MayHaveLanded()
	if m.Goal != providers.RollBack || behind != member.Zone || asked || m.anyPeer(m.mayClaim) {
		return ""
	}
	return m.newIn(ahead, m.unclaimed())
}

// newIn returns the first of some new instances that is in one of the zones and that its owner
// has not protected, or "".
func (m move) newIn(zones, ids []string) string {
	for _, id := range ids {
		if member := m.Group.Members[id]; counts(member) && slices.Contains(zones, member.Zone) && !m.facts.Protected[id] {
			return id
		}
	}
	return ""
}

func (m move) claim(id *string, other string) {
	if *id = other; id == &m.Record.New {
		m.Replacement = other
	}
}

func (m move) keepUneven(member providers.Member) (providers.Result, error) {
	return m.refuseUneven("both are left in service, as removing " + member.ID)
}

// awaitRefill waits for an instance in a place that cannot be withdrawn with the zones even.
func (m move) awaitRefill(ctx context.Context) (providers.Result, error) {
	result, err := m.awaitLaunch(ctx)
	result.Message += "; without one AWS would rebalance the zones" + m.orSuspend("to go on now")
	return result, err
}

// removing reports whether a decrement by way of id may have been made, unseen so far.
func (m move) removing(id string) bool {
	return m.Calls[release(id)].MayBeUnseen() || m.Calls[discard(id)].MayBeUnseen()
}

// trace finds out what became of the missing instance id.
func (m move) trace(ctx context.Context, id *string) error {
	if id == &m.Record.New {
		return m.traceReplacement(ctx)
	}
	found, err := m.fateOf(ctx, *id)
	switch found {
	case shrunk:
		m.Record.Released = true
	case refilled:
		*id, m.Record.Vacant = "", true
	case unexplained:
		return providers.Errorf(providers.Blocked,
			"%s left the group and its scaling activities do not say why: check whether the desired capacity is one too high", *id)
	}
	return err
}

// removeDrained calls remove once the member is known to be empty.
func (m move) removeDrained(ctx context.Context, member providers.Member,
	remove func(context.Context, providers.Member) (providers.Result, error),
) (providers.Result, error) {
	switch {
	case member.State == providers.Leaving:
		return m.awaitState(member)
	case member.State == providers.Pending && m.waited("boot of "+member.ID) < pendingPatience:
		return m.Wait("waiting for %s to leave the state %s, so that it can be removed", member.ID, member.CloudState)
	case member.ID != m.Old.ID && !m.IsDrained(member):
		return m.Drain(member)
	}
	return remove(ctx, member)
}

// decrement gives the extra place back by way of the instance in it.
func (m move) decrement(ctx context.Context, member providers.Member) (providers.Result, error) {
	discarded := m.Calls[discard(member.ID)]
	switch {
	case member.State == providers.Parked:
		return m.Fail(providers.Errorf(providers.Blocked, "someone else has put %s on standby: return it to service first", member.ID))
	case m.anyPeer(isLowering):
		return m.awaitPeer()
	case discarded.MayHaveLanded() && !m.Permits(discard(member.ID)) && time.Since(discarded.At) < discardGap:
		return m.Wait("waiting for the group to show that %s is terminating", member.ID)
	case m.Group.Size <= m.facts.Min && m.facts.Min > 0 && m.anyPeer(m.isBelowSize):
		return m.lowerMin(ctx)
	case m.Group.Size <= m.facts.Min:
		// A scale-in has taken the extra place already.
		m.Record.Released = true
		return m.finishOff(ctx, member)
	}
	if result, waits, err := m.awaitPause(ctx); waits {
		return result, err
	}
	if member.State == providers.Pending {
		// This call can be carried out twice, and the second would cost another instance.
		return m.guarded(ctx, func() (providers.Result, error) { return m.terminate(ctx, discard(member.ID), member.ID, true) })
	}
	return m.enterStandby(ctx, release(member.ID), member.ID, true)
}
