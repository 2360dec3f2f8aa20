package aws

import (
	"context"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	// pendingPatience is how long a surplus instance gets to come into service,
	// from where it can be removed by calls that are safe to repeat.
	pendingPatience = 5 * time.Minute
	// discardGap is the only guard against decrementing twice for one that does not.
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
		return m.finishOff(ctx, old)
	}

	if !r.Retiring {
		r.Retiring, r.Surplus, r.Vacant = true, m.Old.ID, false
	}
	result, err := m.shed(ctx, &r.Surplus)
	if err == nil && result.Next == providers.Done && listed {
		return m.finishOff(ctx, old)
	}
	return result, err
}

// shed removes the instance id together with the extra place. If the group has
// lost that instance and launches another, id follows.
func (m move) shed(ctx context.Context, id *string) (providers.Result, error) {
	r := &m.Record
	member, listed := m.Group.Members[*id]
	present := listed && member.State != providers.Leaving
	if member.State == providers.Parked && m.Calls[release(*id)].MayHaveLanded() ||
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
	if r.Released {
		if !listed {
			return m.Done()
		}
		return m.removeDrained(ctx, member, m.finishOff)
	}
	if *id == "" {
		if m.adopt(id); *id == "" {
			return m.withdraw(ctx, id)
		}
		member = m.Group.Members[*id]
	}
	return m.removeDrained(ctx, member, m.decrement)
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
	case m.Group.Size <= m.facts.Min:
		// A scale-in has taken the extra place already.
		m.Record.Released = true
		return m.finishOff(ctx, member)
	case member.State == providers.Pending:
		return m.terminate(ctx, discard(member.ID), member.ID, true)
	}
	return m.enterStandby(ctx, release(member.ID), member.ID, true)
}
