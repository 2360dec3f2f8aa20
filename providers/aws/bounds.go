package aws

import (
	"context"
	"fmt"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// MaxSize and the desired capacity can only be overwritten, and a value that is
// too low makes AWS terminate instances of its own choosing. So one replacement
// at a time writes them, while its peers hold still, and it reads the group
// once more just before.

const (
	// launchPatience is how long to wait for a launch that nothing shows to be failing.
	launchPatience = 2 * time.Minute
	// clockSkew is how far our clock may be ahead of the times in activities.
	clockSkew = 5 * time.Second
)

// raise records a MaxSize that was raised to let an instance out of standby.
type raise struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// lower records a desired capacity that is being lowered by one.
type lower struct {
	From int `json:"from"`
}

func (l lower) intent() string { return fmt.Sprintf("lower the desired capacity from %d", l.From) }

func raiseTo(size int) string   { return fmt.Sprintf("raise MaxSize to %d", size) }
func restoreTo(size int) string { return fmt.Sprintf("restore MaxSize to %d", size) }

func hasRaised(_ providers.Peer, j journal) bool  { return j.Record.Raised != nil }
func isLowering(_ providers.Peer, j journal) bool { return j.Record.Lowering != nil }

// willShed reports whether a peer's rollback has raised the desired capacity, and is
// yet to lower it.
func willShed(peer providers.Peer, j journal) bool {
	return peer.Goal == providers.RollBack && !j.Record.Released && (j.Record.Unparked || j.Calls[unpark(peer.Old)].MayBeUnseen())
}

// isResizing reports whether a peer may have changed the desired capacity in a
// way that reads do not show yet.
func isResizing(peer providers.Peer, j journal) bool {
	r := j.Record
	decrementing := func(id string) bool { return j.Calls[release(id)].MayBeUnseen() || j.Calls[discard(id)].MayBeUnseen() }
	return r.Lowering != nil ||
		!r.Unparked && j.Calls[unpark(peer.Old)].MayBeUnseen() ||
		!r.Released && (decrementing(r.New) || decrementing(r.Surplus)) ||
		!r.Seen && !r.Vacant && !r.Released && launchCall(j).MayBeUnseen()
}

func (m move) awaitPeer() (providers.Result, error) {
	return m.Wait("waiting for another replacement to finish changing the group's size")
}

// ifUnchanged calls write if a new read agrees with the step's, and has at least
// the given number of unfilled places.
func (m move) ifUnchanged(ctx context.Context, unfilled int, write func() error) error {
	asg, err := m.provider.describe(ctx, m.Group.ID)
	if err != nil {
		return err
	}
	group, err := m.provider.translate(asg)
	if err != nil {
		return err
	}
	if group.Size != m.Group.Size || int(awssdk.ToInt32(asg.MaxSize)) != m.facts.Max || unfilled > 0 && shortfall(group) < unfilled {
		return providers.Errorf(providers.Throttled, "the group changed just before its size was to be written")
	}
	return write()
}

func (m move) setMax(ctx context.Context, intent string, size int) (providers.Result, error) {
	return m.Mutate(intent, func() error {
		return m.ifUnchanged(ctx, 0, func() error {
			_, err := invoke(ctx, m.provider.autoscaling.UpdateAutoScalingGroup, &autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: &m.Group.ID, MaxSize: awssdk.Int32(int32(size)),
			})
			return err
		})
	})
}

func (m move) raiseMax(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	if r.Raised == nil || m.facts.Max != r.Raised.From && m.facts.Max != r.Raised.To {
		r.Raised = &raise{From: m.facts.Max}
	}
	r.Raised.To = m.Group.Size + 1
	return m.setMax(ctx, raiseTo(r.Raised.To), r.Raised.To)
}

// restoreMax is Done once MaxSize is as low as it can go without a scale-in, or
// someone else has set it.
func (m move) restoreMax(ctx context.Context) (providers.Result, error) {
	raised := m.Record.Raised
	if raised == nil {
		return m.Done()
	}
	if !m.Record.Unparked && m.facts.Max < raised.To && m.Calls[raiseTo(raised.To)].MayBeUnseen() &&
		!m.Calls[restoreTo(raised.From)].MayHaveLanded() {
		return m.Wait("waiting for the group to show its raised MaxSize")
	}
	size := max(raised.From, m.Group.Size)
	if size > raised.From && m.facts.Max == raised.To && m.Goal != providers.KeepBoth && m.anyPeer(willShed) {
		return m.awaitPeer()
	}
	if m.facts.Max != raised.To || size >= raised.To {
		return m.Done()
	}
	return m.setMax(ctx, restoreTo(size), size)
}

// withdraw gives back an extra place that the group has not filled. With no
// instance to carry a decrement, it has to write the desired capacity. If the
// place is filled after all, it sets id to that instance.
func (m move) withdraw(ctx context.Context, id *string) (providers.Result, error) {
	r := &m.Record
	if r.Lowering != nil && !m.Permits(r.Lowering.intent()) {
		call := m.Calls[r.Lowering.intent()]
		switch moved := m.Group.Size != r.Lowering.From; {
		case !moved && call.MayBeUnseen():
			return m.Wait("waiting for the group to show its lowered capacity")
		case call.Accepted || moved && call.MayHaveLanded():
			// If it was someone else who moved it, one extra instance is the safe mistake.
			r.Lowering, r.Vacant, r.Released = nil, false, true
			return m.Done()
		}
		delete(m.Calls, r.Lowering.intent())
		// Peers must hold still until a State that gives up on this write is stored,
		// or after a crash their changes would pass for ours. Both a new call and a
		// new replacement are stored.
		r.Lowering = &lower{From: m.Group.Size}
		if shortfall(m.Group) <= 0 || m.Group.Size <= m.facts.Min {
			r.Lowering = nil
			m.adopt(id)
			return m.Wait("the group has changed, so its desired capacity was not lowered")
		}
	}

	if r.Lowering == nil {
		waited := m.waited("withdrawal")
		switch {
		case m.Group.Size <= m.facts.Min:
			r.Vacant, r.Released = false, true
			return m.Done()
		case shortfall(m.Group) <= 0 && waited > launchPatience:
			return m.Fail(providers.Errorf(providers.Blocked,
				"cannot tell which instance the group launched for %s: its desired capacity may be one too high", m.Old.ID))
		case shortfall(m.Group) <= 0:
			return m.Wait("looking for the instance that the group launched")
		case m.anyPeer(isResizing):
			return m.awaitPeer()
		case waited < launchPatience:
			// A launch that is going well must be left to show itself.
			reason := ""
			if turn.Due(&r.Looked, lookInterval) {
				var err error
				if reason, err = m.launchError(ctx, m.Record.Began.Add(-clockSkew)); err != nil {
					return m.Fail(err)
				}
			}
			if reason == "" {
				return m.Wait("waiting to see whether the group launches an instance")
			}
		}
		r.Lowering = &lower{From: m.Group.Size}
	}
	return m.Mutate(r.Lowering.intent(), func() error {
		return m.ifUnchanged(ctx, 1, func() error {
			_, err := invoke(ctx, m.provider.autoscaling.SetDesiredCapacity, &autoscaling.SetDesiredCapacityInput{
				AutoScalingGroupName: &m.Group.ID, DesiredCapacity: awssdk.Int32(int32(r.Lowering.From - 1)),
			})
			return err
		})
	})
}
