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
	// An old instance that died on standby took the extra place with it.
	if r.Unparked {
		if result, err := m.shed(ctx, &r.New); err != nil || result.Next != providers.Done {
			return result, err
		}
	}
	return m.restoreMax(ctx)
}

func (m move) keepBoth(ctx context.Context) (providers.Result, error) {
	if m.Record.Parked {
		if result, err := m.unpark(ctx); err != nil || result.Next != providers.Done {
			return result, err
		}
	}
	return m.restoreMax(ctx)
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
	case m.anyPeer(isLowering), r.Raised == nil && m.anyPeer(hasRaised):
		return m.awaitPeer()
	case m.Group.Size >= m.facts.Max:
		// Drain first, so that MaxSize is raised for seconds rather than a whole drain.
		if member := m.Group.Members[r.New]; m.Goal == providers.RollBack && counts(member) {
			return m.removeDrained(ctx, member, func(ctx context.Context, _ providers.Member) (providers.Result, error) {
				return m.raiseMax(ctx)
			})
		}
		return m.raiseMax(ctx)
	}
	return m.attempt(unpark(old.ID), func() error {
		_, err := invoke(ctx, m.provider.autoscaling.ExitStandby, &autoscaling.ExitStandbyInput{
			AutoScalingGroupName: &m.Group.ID, InstanceIds: []string{old.ID},
		})
		return err
	})
}
