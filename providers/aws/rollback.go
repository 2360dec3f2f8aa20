package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
)

func (m move) rollBack(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	switch {
	case !m.started():
		return m.Done()
	case launchInDoubt(m.Journal):
		// Only a repeat fences a request that may still be on its way.
		result, err := m.launch(ctx)
		if r.Token == nil {
			return m.Wait("the launch had failed")
		}
		return result, err
	case r.Mechanism == byLaunch:
		return m.shed(ctx, &r.New)
	case !r.Parked:
		// If the old instance has left meanwhile, the group's size is right either way.
		if counts(m.Group.Members[m.Old.ID]) && m.Calls[park(m.Old.ID)].MayBeUnseen() {
			return m.Wait("waiting to see whether %s enters standby", m.Old.ID)
		}
		return m.Done()
	}

	if r.Vacant {
		m.adopt(&r.New)
	}
	if result, err := m.unpark(ctx); err != nil || result.Next != providers.Done {
		return result, err
	}
	if !r.Unparked {
		// An old instance that died on standby took the extra place with it.
		return m.takeBack(ctx, r.New)
	}
	if result, err := m.follow(ctx, &r.New); err != nil || result.Next != providers.Done {
		return result, err
	}
	if r.Released {
		if result, err := m.restoreBounds(ctx); err != nil || result.Next != providers.Done {
			return result, err
		}
	}
	return m.shed(ctx, &r.New)
}

func (m move) keepBoth(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	if r.Parked {
		if result, err := m.unpark(ctx); err != nil || result.Next != providers.Done {
			return result, err
		}
	}
	if r.Surplus != "" && r.Surplus != m.Old.ID {
		return m.takeBack(ctx, r.Surplus)
	}
	return m.takeBack(ctx, r.New)
}

// takeBack is Done once an instance that we had moved to standby, to remove it, is in service
// again.
func (m move) takeBack(ctx context.Context, id string) (providers.Result, error) {
	member, back := m.Group.Members[id], m.Calls[unpark(id)].MayHaveLanded()
	switch {
	case !m.Calls[release(id)].MayHaveLanded() || m.Calls[terminate(id)].MayHaveLanded():
		return m.Done()
	case is(member, types.LifecycleStateStandby):
		return m.returnAlone(ctx, member)
	case member.State == providers.Parked, member.State == providers.Pending && back, counts(member) && !back && m.removing(id):
		return m.awaitState(member)
	}
	return m.Done()
}

// unpark is Done once the old instance is back in service or gone, and the
// record says whether it left standby.
func (m move) unpark(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	old, listed := m.Group.Members[m.Old.ID]
	exit := m.Calls[unpark(m.Old.ID)]
	switch {
	case !listed || old.State == providers.Leaving:
		if r.Unparked = r.Unparked || exit.Accepted; !r.Unparked && exit.MayHaveLanded() {
			if exit.MayBeUnseen() {
				return m.Wait("finding out whether %s left standby before it ended", m.Old.ID)
			}
			var err error
			if r.Unparked, err = m.leftStandby(ctx); err != nil {
				return m.Fail(err)
			}
		}
		return m.Done()
	case r.Unparked && old.State == providers.InService:
		return m.Done()
	case r.Unparked || !is(old, types.LifecycleStateStandby):
		return m.awaitState(old)
	}
	switch died, err := m.oldHasDied(ctx); {
	case err != nil:
		return m.Fail(err)
	case died:
		return m.Wait("%s has been terminated on standby", old.ID)
	case m.Goal == providers.KeepBoth:
		return m.returnAlone(ctx, old)
	}
	return m.swapBack(ctx, old)
}

// swapBack makes the first of the two calls that undo a surge by standby: the old instance
// returns, and the extra place goes. Their order is the one that keeps the zones even and
// the group within its bounds. The drain comes before both, so that the group is one above
// or below its size for seconds only.
func (m move) swapBack(ctx context.Context, old providers.Member) (providers.Result, error) {
	r := &m.Record
	if !m.facts.Rebalances && m.Group.Size < m.facts.Max && r.Lowering == nil && !m.Calls[release(r.New)].MayHaveLanded() && !m.removing(r.New) {
		return m.exitStandby(ctx, old) // Nothing depends on the order, and this way it serves sooner.
	}
	if result, err := m.follow(ctx, &r.New); err != nil || result.Next != providers.Done {
		return result, err
	}
	if r.Lowering != nil {
		if result, err := m.withdraw(ctx, &r.New); err != nil || result.Next != providers.Done {
			return result, err
		}
	}
	if r.Released {
		return m.returnAlone(ctx, old)
	}
	if m.inDoubt() || !m.Calls[release(r.New)].MayHaveLanded() && !m.Calls[unpark(old.ID)].MayHaveLanded() && m.yields() {
		return m.awaitCensus()
	}
	fresh, withdrawn := m.Group.Members[r.New], 0
	if r.New == "" {
		withdrawn = min(max(m.facts.Shortfall, 0), 1)
	}
	returning, removing := m.Calls[unpark(old.ID)].MayBeUnseen(), m.removing(r.New)
	if !returning && !removing && !m.staysEven(old.Zone, fresh.Zone, withdrawn) && !m.peersWillEven() {
		return m.swapAnother(ctx, old, fresh)
	}
	order := func(ctx context.Context, fresh providers.Member) (providers.Result, error) {
		if result, waits, err := m.awaitPause(ctx); waits {
			return result, err
		}
		mayReturn := !removing && m.staysEven(old.Zone, "", 0)
		// With AZRebalance suspended, a gap between the two calls is better than a write of MaxSize.
		mayRemove := !returning && (m.staysEven("", fresh.Zone, withdrawn) || m.paused && (mayReturn || removing))
		switch {
		case mayReturn && m.Group.Size < m.facts.Max:
			return m.exitStandby(ctx, old)
		case mayRemove && m.Group.Size <= m.facts.Min && m.facts.Min > 0:
			if removing {
				return m.awaitState(fresh)
			}
			return m.lowerMin(ctx)
		case mayRemove && m.Group.Size > 0 && r.New == "":
			if result, err := m.withdraw(ctx, &r.New); err != nil || result.Next != providers.Done {
				return result, err
			}
			return m.Wait("the extra place is gone")
		case mayRemove && m.Group.Size > 0:
			return m.decrement(ctx, fresh)
		case mayReturn && !returning:
			return m.raiseMax(ctx)
		case returning || removing:
			return m.Wait("waiting for the group to show our last call")
		}
		return m.swapAnother(ctx, old, fresh)
	}
	if r.New == "" {
		return order(ctx, fresh)
	}
	return m.removeDrained(ctx, fresh, order)
}

// swapAnother deals with a surge that cannot be undone with the zones even:
//
//  1. The zones are 2/1/1. The old instance is in the first, and the refill lands in the second.
//  2. Another node's replacement moves from the second to the first, and finishes.
//  3. Undoing the first would leave 3/0/1.
//
// Another new instance then goes in the replacement's place. With none, both stay.
func (m move) swapAnother(ctx context.Context, old, fresh providers.Member) (providers.Result, error) {
	if result, waits, err := m.awaitEven(); waits {
		return result, err
	}
	if fresh.ID == "" {
		return m.awaitRefill(ctx)
	}
	if other := m.standIn(old.Zone); other != "" && !m.staysEven(old.Zone, fresh.Zone, 0) {
		m.claim(&m.Record.New, other)
		return m.Wait("%s is to go in the place of %s, to keep the zones even", other, fresh.ID)
	}
	return m.returnAlone(ctx, old) // shed then keeps the replacement
}

// returnAlone returns an instance to service with no removal to go with it.
func (m move) returnAlone(ctx context.Context, member providers.Member) (providers.Result, error) {
	returning := m.Calls[unpark(member.ID)].MayBeUnseen()
	switch {
	case m.inDoubt():
		return m.awaitCensus()
	case !m.staysEven(member.Zone, "", 0):
		if returning {
			return m.awaitState(member)
		}
		if result, waits, err := m.awaitEven(); waits {
			return result, err
		}
		// A replacement that has given up its place already must not be left as well.
		if fresh, listed := m.Group.Members[m.Record.New]; listed && m.Record.Released && m.Goal == providers.RollBack && member.ID == m.Old.ID {
			return m.removeDrained(ctx, fresh, m.finishOff)
		}
		return m.refuseUneven(member.ID + " runs on standby, as returning it to service")
	case m.Group.Size < m.facts.Max:
		return m.exitStandby(ctx, member)
	case returning:
		return m.awaitState(member)
	case m.Goal != providers.KeepBoth && m.waited("room") < roomPatience:
		return m.Wait("waiting for room under the group's MaxSize of %d, to return %s to service", m.facts.Max, member.ID)
	}
	return m.raiseMax(ctx)
}

func (m move) exitStandby(ctx context.Context, member providers.Member) (providers.Result, error) {
	if m.anyPeer(isLowering) {
		return m.awaitPeer()
	}
	if result, waits, err := m.awaitPause(ctx); waits {
		return result, err
	}
	return m.attempt(unpark(member.ID), func() error {
		_, err := invoke(ctx, m.site.autoscaling.ExitStandby, &autoscaling.ExitStandbyInput{
			AutoScalingGroupName: &m.name, InstanceIds: []string{member.ID},
		})
		return err
	})
}
