package aws

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// No count of the zones makes a call safe, because reads lag:
//
//  1. We read 3/3, and remove an instance from the first zone.
//  2. Just before, an autoscaler has added one, and AWS has put it in the second.
//  3. The zones are 2/4, and AWS terminates an undrained instance.
//
// So AZRebalance is suspended before any call that changes a zone's count. Replacements share
// one suspension. The last of them resumes the process, on a read that shows its own last
// call and therefore every resize before that.

const (
	suspend, resume = "suspend AZRebalance", "resume AZRebalance"
	// unpausedFor is how long a denial lets calls go ahead with the process active.
	unpausedFor = 10 * time.Minute

	unpausedWarning = "AZRebalance stays active during our calls, so a resize just before one can cost an undrained instance: " +
		"grant autoscaling:SuspendProcesses and autoscaling:ResumeProcesses"
)

// pause is a share in a suspension of AZRebalance that is ours to end.
type pause struct {
	// Starved are the zones that AWS had been unable to fill when the suspension began.
	Starved []string `json:"starved,omitempty"`
	// Sent is when the last call to suspend was made, by us or by a peer.
	Sent time.Time `json:"sent,omitzero"`
	// Stored is set once this share is sure to outlive a crash.
	Stored bool `json:"stored,omitempty"`
	// Ending is set once this replacement has no more use for it, and Resuming while
	// a call that ends it may have landed.
	Ending   bool `json:"ending,omitempty"`
	Resuming bool `json:"resuming,omitempty"`
}

// sharedPause returns our share or a peer's, or nil.
func (m move) sharedPause() *pause {
	p := m.Record.Pause
	for _, j := range m.peers() {
		if p == nil {
			p = j.Record.Pause
		}
	}
	return p
}

// awaitPause ends the step unless AZRebalance is suspended, or cannot be.
func (m move) awaitPause(ctx context.Context) (result providers.Result, waits bool, err error) {
	r, shared := &m.Record, m.sharedPause()
	switch resumed, age, _ := m.site.resumed.Get(m.Group.ID); {
	case r.Pause != nil && r.Pause.Resuming:
		if result, err = m.resume(ctx); err == nil && result.Next == providers.Done {
			result, err = m.Wait("AZRebalance has been resumed")
		}
		return result, true, err
	case m.anyPeer(func(_ providers.Peer, j journal) bool { return j.Record.Pause != nil && j.Record.Pause.Resuming }):
		result, err = m.Wait("waiting for another replacement to resume AZRebalance")
		return result, true, err
	case resumed && age < turn.Lag && (m.paused || !m.facts.Rebalances):
		// A read can be older than the last, and our suspension would then pass for the owner's.
		result, err = m.Wait("waiting for the group to show that AZRebalance is active")
		return result, true, err
	case !m.facts.Rebalances:
		return result, false, nil
	case !m.paused && m.cannotPause() && !m.Permits(suspend):
		if m.suspensionUnseen() {
			result, err = m.awaitSuspension()
			return result, true, err
		}
		m.dropPause() // or it would be a claim on a suspension that the owner makes later
		return result, false, nil
	case !m.paused && m.anyPeer(isSuspending):
		result, err = m.WaitUntil(time.Now().Add(m.pauseDelay()), "waiting for another replacement to suspend AZRebalance")
		return result, true, err
	case shared == nil && m.facts.Settling:
		result, err = m.awaitSettling()
		return result, true, err
	case shared == nil:
		r.Pause = &pause{Starved: slices.Sorted(slices.Values(m.facts.Census.refill(m.facts.Shortfall).starved()))}
	case r.Pause == nil:
		r.Pause = &pause{Starved: shared.Starved, Sent: shared.Sent}
	}
	if r.Pause.Ending = false; m.paused {
		delete(r.Since, "suspension")
		return result, false, nil
	}
	result, err = m.Mutate(suspend, func() error { return m.sendSuspend(ctx) })
	if call := m.Calls[suspend]; call.MayHaveLanded() {
		r.Pause.Sent = call.At
	}
	denied := lacksPermission(err)
	if m.Sent && (denied || err == nil) {
		m.site.unpaused.Put(m.Group.ID, denied)
	}
	if denied {
		// The permission is optional.
		if !m.Calls[suspend].MayHaveLanded() {
			r.Pause = nil
		}
		result, err = m.Wait("%s", unpausedWarning)
	}
	result, err = m.Restate(result, err)
	return result, true, err
}

func (m move) cannotPause() bool {
	denied, age, _ := m.site.unpaused.Get(m.Group.ID)
	unresumable, _, _ := m.site.unresumable.Get(m.Group.ID)
	return denied && age < unpausedFor || unresumable
}

// suspensionUnseen reports whether the read may be from before the suspension that we have a share in.
func (m move) suspensionUnseen() bool {
	p := m.Record.Pause
	return p != nil && !m.paused && (m.Calls[suspend].MayBeUnseen() || time.Since(p.Sent) < turn.Lag)
}

func (m move) awaitSuspension() (providers.Result, error) {
	return m.Wait("waiting for the group to show that AZRebalance is suspended")
}

// orSuspend offers the owner's own suspension as a way to something. During ours it is none.
func (m move) orSuspend(to string) string {
	if m.paused {
		return ""
	}
	return ": " + to + ", " + suspendRebalance(m.name)
}

// pauseDelay is how soon to look for a peer's suspension, which mostly shows at once.
func (m move) pauseDelay() time.Duration { return max(m.waited("suspension"), time.Second/10) }

func isSuspending(_ providers.Peer, j journal) bool {
	return j.Record.Pause != nil && j.Calls[suspend].MayHaveLanded() && time.Since(j.Calls[suspend].At) < turn.Lag
}

// endPause is Done once the suspension is over, or a peer's to end.
//
// Only a stored share can be left to do that:
//
//  1. A peer takes a share, and we drop ours and finish.
//  2. The controller crashes before it has stored the peer's State.
//  3. The suspension now passes for the owner's, and stays for good.
func (m move) endPause(ctx context.Context) (providers.Result, error) {
	p := m.Record.Pause
	if p == nil {
		return m.Done()
	}
	if p.Ending = true; p.Resuming {
		return m.resume(ctx)
	}
	inUse := func(stored bool) bool {
		return m.anyPeer(func(peer providers.Peer, j journal) bool {
			other := j.Record.Pause
			// A queued node gets no step in which to yield its own share.
			return other != nil && !other.Ending && other.Stored == stored && !m.mustYield(peer.Goal, j)
		})
	}
	switch {
	case m.suspensionUnseen():
		return m.awaitSuspension()
	case inUse(true):
		m.dropPause()
		return m.Done()
	case inUse(false):
		return m.Wait("waiting for another replacement to take over the suspension of AZRebalance")
	case !m.paused:
		m.dropPause()
		return m.Done()
	case !m.evenNow(p.Starved):
		return m.keepPause()
	}
	return m.resume(ctx)
}

// evenNow reports whether AWS would leave the zones alone as they are, some left out. It does
// not wait for the surges that have no share to end.
func (m move) evenNow(except []string) bool {
	ahead, _ := m.withUnseenLaunches(m.facts.Census).refill(m.facts.Shortfall).skew(except)
	return len(ahead) == 0
}

// reviewResume has a resumption that came to nothing decided afresh. A mere repeat would do harm:
//
//  1. We resume AZRebalance, and the next replacement suspends it and launches.
//  2. The controller crashes before it has stored our end.
//  3. The read shows the process suspended, as if our call had been lost.
//
// The zones can also have become uneven while the call was being refused.
func (m move) reviewResume() {
	p, call := m.Record.Pause, m.Calls[resume]
	if p != nil && p.Resuming && m.paused && !call.Accepted && !call.MayBeUnseen() {
		p.Resuming = false
		delete(m.Calls, resume)
	}
}

func (m move) dropPause() {
	m.Record.Pause = nil
	delete(m.Calls, suspend)
	delete(m.Calls, resume)
}

// keepPause gives up on zones that no shift can even out.
func (m move) keepPause() (providers.Result, error) {
	if m.waited("uneven zones") < turn.Lag {
		return m.Wait("the zones are uneven: waiting to see whether they stay so")
	}
	return m.Fail(providers.Errorf(providers.Blocked,
		"AZRebalance stays suspended, as resuming it would make AWS rebalance with no drain: even out the zones, and %s", resumeRebalance(m.name)))
}

// resume is Done once AZRebalance is active again.
func (m move) resume(ctx context.Context) (providers.Result, error) {
	call := m.Calls[resume]
	// A repeat that is still on its way would end the next replacement's suspension.
	answered := call.Accepted && call.Open == 1
	switch late := time.Since(call.At) >= turn.Lag; {
	case m.Permits(resume):
	case !m.paused && (answered || late), call.Accepted && late:
		m.dropPause()
		return m.Done()
	case !m.paused, call.MayHaveLanded() && !call.Accepted:
		return m.WaitUntil(call.At.Add(turn.Lag), "waiting for the unanswered call to %s to expire", resume)
	}
	m.Record.Pause.Resuming = true
	result, err := m.Mutate(resume, func() error { return m.sendResume(ctx) })
	m.reviewResume()
	if lacksPermission(err) {
		err = providers.Errorf(providers.Denied, "AZRebalance stays suspended: grant autoscaling:ResumeProcesses, and %s: %w",
			resumeRebalance(m.name), err)
	}
	return m.Restate(result, err)
}

// yieldPause gives AZRebalance back to EKS, whose updates count on it.
func (m move) yieldPause(ctx context.Context) (providers.Result, error) {
	if p := m.Record.Pause; p == nil || !p.Resuming && !m.mustYield(m.Goal, m.Journal) {
		return m.Done()
	}
	return m.endPause(ctx)
}

// mustYield reports whether EKS is at work, the zones are even, and every call of a surge shows.
func (m move) mustYield(goal providers.Goal, j journal) bool {
	return goal == providers.Surge && m.facts.Managed && m.Group.Busy != "" &&
		!j.Record.Released && !launchInDoubt(j) && !m.launchUnseen(j) && m.evenNow(nil)
}

func (m move) sendSuspend(ctx context.Context) error {
	_, err := invoke(ctx, m.site.autoscaling.SuspendProcesses,
		&autoscaling.SuspendProcessesInput{AutoScalingGroupName: &m.name, ScalingProcesses: []string{"AZRebalance"}})
	if err == nil {
		m.site.resumed.Put(m.Group.ID, false)
	}
	return err
}

func (m move) sendResume(ctx context.Context) error {
	_, err := invoke(ctx, m.site.autoscaling.ResumeProcesses,
		&autoscaling.ResumeProcessesInput{AutoScalingGroupName: &m.name, ScalingProcesses: []string{"AZRebalance"}})
	if err == nil || providers.KindOf(err) == providers.OutcomeUnknown {
		m.site.resumed.Put(m.Group.ID, true)
	}
	return err
}
