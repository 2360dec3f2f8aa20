package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// A group's sizes can only be overwritten, and a MaxSize or desired capacity that is too
// low makes AWS terminate instances of its own choosing. So those two are written only
// where no call that names an instance will do: by one replacement at a time, under the
// guard, and after one more read. No value of MinSize can start a scale-in.

const (
	// launchPatience is how long to wait for a launch that nothing shows to be failing.
	launchPatience = 2 * time.Minute
	// roomPatience is how long an old instance waits for room that a scale-up has taken.
	roomPatience = 5 * time.Minute
	// clockSkew is how far our clock may be ahead of the times in activities.
	clockSkew = 5 * time.Second
)

// raise records a MaxSize that was raised to let an instance out of standby.
type raise struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// floor records a MinSize that was lowered, to let the extra place go before the old
// instance returns.
type floor struct {
	From int  `json:"from"`
	To   int  `json:"to"`
	Seen bool `json:"seen,omitempty"`
}

func lowerMinTo(size int) string   { return fmt.Sprintf("lower MinSize to %d", size) }
func restoreMinTo(size int) string { return fmt.Sprintf("restore MinSize to %d", size) }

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
	return peer.Goal == providers.RollBack && !j.Record.Released && !j.Record.GaveUp && (j.Record.Unparked || j.Calls[unpark(peer.Old)].MayBeUnseen())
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
	asg, err := m.site.describe(ctx, m.name)
	if err != nil {
		// The write was not sent.
		return providers.Errorf(cmp.Or(providers.KindOf(err), providers.Throttled), "%w", err)
	}
	group, f := translate(m.Group.ID, asg)
	if group.Size != m.Group.Size || f.Min != m.facts.Min || f.Max != m.facts.Max || unfilled > 0 && shortfall(group) < unfilled {
		return providers.Errorf(providers.Throttled, "the group changed just before its size was to be written")
	}
	return write()
}

func (m move) update(ctx context.Context, intent string, in autoscaling.UpdateAutoScalingGroupInput) (providers.Result, error) {
	in.AutoScalingGroupName = &m.name
	return m.Mutate(intent, func() error {
		return m.ifUnchanged(ctx, 0, func() error {
			_, err := invoke(ctx, m.site.autoscaling.UpdateAutoScalingGroup, &in)
			return err
		})
	})
}

func (m move) setMax(ctx context.Context, intent string, size int) (providers.Result, error) {
	return m.update(ctx, intent, autoscaling.UpdateAutoScalingGroupInput{MaxSize: awssdk.Int32(int32(size))})
}

func (m move) raiseMax(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	if m.anyPeer(isResizing) || r.Raised == nil && m.anyPeer(hasRaised) {
		return m.awaitPeer()
	}
	return m.guarded(ctx, func() (providers.Result, error) {
		if r.Raised == nil || m.facts.Max != r.Raised.From && m.facts.Max != r.Raised.To {
			r.Raised = &raise{From: m.facts.Max}
		}
		r.Raised.To = m.Group.Size + 1
		return m.setMax(ctx, raiseTo(r.Raised.To), r.Raised.To)
	})
}

// restore is Done once the group's settings are as they were.
func (m move) restore(ctx context.Context) (providers.Result, error) {
	if result, err := m.restoreBounds(ctx); err != nil || result.Next != providers.Done {
		return result, err
	}
	return m.liftGuard(ctx)
}

func (m move) restoreBounds(ctx context.Context) (providers.Result, error) {
	if result, err := m.restoreMin(ctx); err != nil || result.Next != providers.Done {
		return result, err
	}
	return m.restoreMax(ctx)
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
		m.Record.Raised = nil
		return m.Done()
	}
	if m.anyPeer(isResizing) {
		return m.awaitPeer()
	}
	return m.guarded(ctx, func() (providers.Result, error) { return m.setMax(ctx, restoreTo(size), size) })
}

func (m move) lowerMin(ctx context.Context) (providers.Result, error) {
	if m.Group.Busy != "" {
		return m.Wait("%s", m.Group.Busy)
	}
	if m.anyPeer(isLowering) || m.anyPeer(m.isMoving) {
		return m.awaitPeer()
	}
	f := &floor{From: m.facts.Min, To: m.Group.Size - 1}
	for _, other := range m.floors() {
		f.From = max(f.From, other.From)
	}
	m.Record.Floor = f
	return m.update(ctx, lowerMinTo(f.To), autoscaling.UpdateAutoScalingGroupInput{MinSize: awssdk.Int32(int32(f.To))})
}

// floors returns the changes to MinSize that are on record, ours included.
func (m move) floors() (all []*floor) {
	if m.Record.Floor != nil {
		all = append(all, m.Record.Floor)
	}
	for _, j := range m.peers() {
		if j.Record.Floor != nil {
			all = append(all, j.Record.Floor)
		}
	}
	return all
}

// restoreMin is Done once MinSize is as it was, or someone else has set it.
func (m move) restoreMin(ctx context.Context) (providers.Result, error) {
	f := m.Record.Floor
	if f == nil {
		return m.Done()
	}
	ours := slices.ContainsFunc(m.floors(), func(other *floor) bool { return other.To <= m.facts.Min })
	switch {
	case !f.Seen && m.Calls[lowerMinTo(f.To)].MayBeUnseen():
		return m.Wait("waiting for the group to show its lowered MinSize")
	case m.facts.Min >= f.From || !ours || f.From > m.facts.Max:
		m.Record.Floor = nil
		return m.Done()
	case m.anyPeer(m.isBelowSize):
		return m.awaitPeer() // The group would launch an instance into the place of its old one.
	}
	return m.update(ctx, restoreMinTo(f.From), autoscaling.UpdateAutoScalingGroupInput{MinSize: awssdk.Int32(int32(f.From))})
}

// isBelowSize reports whether a peer may have given up its extra place before its old
// instance has returned.
func (m move) isBelowSize(peer providers.Peer, j journal) bool {
	r := j.Record
	return !r.GaveUp && peer.Goal != providers.Retire && r.Parked && m.Group.Members[peer.Old].State == providers.Parked &&
		(r.Released || r.Lowering != nil || j.Calls[release(r.New)].MayHaveLanded() || j.Calls[discard(r.New)].MayHaveLanded())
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
			r.Vacant, r.Released = false, true
			return m.noteLowered()
		}
		delete(m.Calls, r.Lowering.intent())
		// Peers must hold still until a State that gives up on this write is stored,
		// or after a crash their changes would pass for ours. Both a new call and a
		// new replacement are stored.
		r.Lowering = &lower{From: m.Group.Size}
		if m.facts.Shortfall <= 0 || m.Group.Size <= m.facts.Min {
			r.Lowering = nil
			m.adopt(id)
			return m.Wait("the group has changed, so its desired capacity was not lowered")
		}
	}

	if r.Lowering == nil {
		waited := m.waited("withdrawal")
		switch {
		case m.Group.Size <= m.facts.Min && m.facts.Min > 0 && m.anyPeer(m.isBelowSize):
			return m.lowerMin(ctx)
		case m.Group.Size <= m.facts.Min:
			r.Vacant, r.Released = false, true
			return m.Done()
		case m.facts.Shortfall <= 0 && waited > launchPatience:
			return m.Fail(providers.Errorf(providers.Blocked,
				"cannot tell which instance the group launched for %s: its desired capacity may be one too high", m.Old.ID))
		case m.facts.Shortfall <= 0:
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
		if result, waits, err := m.awaitPause(ctx); waits {
			return result, err
		}
		r.Lowering = &lower{From: m.Group.Size}
	}
	return m.guarded(ctx, func() (providers.Result, error) { return m.setDesired(ctx, r.Lowering.intent(), r.Lowering.From-1, 1) })
}

// noteLowered has the State stored before peers are let go, by a call that sends nothing:
//
//  1. We lower the capacity from 8 to 7, see that, and do not store it.
//  2. A peer returns its instance to service, which makes it 8 again.
//  3. After a crash, 8 looks like a write that never landed, and we repeat it.
func (m move) noteLowered() (providers.Result, error) {
	const intent = "confirm the lowered capacity"
	delete(m.Calls, intent)
	return m.Mutate(intent, func() error {
		m.Record.Lowering = nil
		return nil
	})
}

func (m move) setDesired(ctx context.Context, intent string, size, unfilled int) (providers.Result, error) {
	return m.Mutate(intent, func() error {
		return m.ifUnchanged(ctx, unfilled, func() error {
			_, err := invoke(ctx, m.site.autoscaling.SetDesiredCapacity, &autoscaling.SetDesiredCapacityInput{
				AutoScalingGroupName: &m.name, DesiredCapacity: awssdk.Int32(int32(size)),
			})
			return err
		})
	})
}
