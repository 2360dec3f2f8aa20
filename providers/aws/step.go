package aws

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

const providerName = "aws"

type mechanism string

const (
	byStandby     mechanism = "standby"
	byLaunch      mechanism = "launch"
	byTermination mechanism = "terminate"
)

// record is the State of one replacement.
//
// A surge holds one extra place in the group. Exactly one thing gives it back:
// the end of the old instance while it is on standby, or one decrement of the
// desired capacity. Where it can, a decrement rides on EnterStandby, which AWS
// accepts only once, and the termination that follows carries none.
type record struct {
	Mechanism mechanism `json:"mechanism,omitempty"`
	// Began is when the surge did.
	Began time.Time `json:"began,omitzero"`
	// Token makes a repeated LaunchInstances return the first one's answer.
	Token *launchToken `json:"token,omitempty"`
	// LaunchError is why the last launch failed, and RetryAt is when to try again.
	LaunchError string    `json:"launchError,omitempty"`
	RetryAt     time.Time `json:"retryAt,omitzero"`
	// Ahead is when a launch that is still to come asked for AZRebalance to be suspended.
	Ahead time.Time `json:"ahead,omitzero"`

	// New is the replacement. Seen is set once a read has listed it.
	New  string `json:"new,omitempty"`
	Seen bool   `json:"seen,omitempty"`
	// Vacant is set while the group owes this replacement an instance.
	Vacant bool `json:"vacant,omitempty"`
	// Parked and Unparked are set once the old instance was seen to enter
	// standby, and to leave it again.
	Parked   bool `json:"parked,omitempty"`
	Unparked bool `json:"unparked,omitempty"`
	// Surplus is the instance that Retire removes along with the extra place: the
	// old one, or whichever the group launched when that one died.
	Surplus  string `json:"surplus,omitempty"`
	Retiring bool   `json:"retiring,omitempty"`
	// Traced is set once Replace knows why the old instance left without its call.
	Traced bool `json:"traced,omitempty"`
	// Released is set once the extra place is known to be gone.
	Released bool `json:"released,omitempty"`

	// Outdated is set if the old instance had drifted at the start.
	Outdated bool `json:"outdated,omitempty"`
	// Displaced is set while a refill in another zone has left the zones uneven.
	Displaced bool `json:"displaced,omitempty"`
	// GaveUp is set while the replacement is refused, so that peers do not wait for it.
	GaveUp bool `json:"gaveUp,omitempty"`

	// Guard is the scale-in protection of a write, and Matched is set if that held up a scale-in.
	Guard   *guard `json:"guard,omitempty"`
	Matched bool   `json:"matched,omitempty"`
	// Pause is set while AZRebalance is suspended for this replacement. With Shift, the rest
	// of the record is about that.
	Pause *pause `json:"pause,omitempty"`
	Shift *shift `json:"shift,omitempty"`
	// Floor, Raised and Lowering are changes to the group's own numbers.
	Floor    *floor `json:"floor,omitempty"`
	Raised   *raise `json:"raised,omitempty"`
	Lowering *lower `json:"lowering,omitempty"`

	// Since holds when each long wait began. Looked paces reads of activities, and Checked of EC2.
	Since   map[string]time.Time `json:"since,omitempty"`
	Looked  time.Time            `json:"looked,omitzero"`
	Checked time.Time            `json:"checked,omitzero"`
}

// move is one step of one replacement.
type move struct {
	*turn.Turn[record]
	site *site
	// name is the Auto Scaling group's, which its ID need not be.
	name  string
	facts facts
	// paused is set if the read shows AZRebalance suspended, and that is our doing.
	paused bool
}

// Step implements [providers.CloudProvider].
func (p *Provider) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	t, err := turn.Begin[record](providerName, step)
	if err != nil {
		return providers.Result{}, err
	}
	switch t.Record.Mechanism {
	case "", byStandby, byLaunch, byTermination:
	default:
		return providers.Result{}, turn.Unreadable("the saved state names an unknown mechanism %q", t.Record.Mechanism)
	}
	s, ref, err := p.locate(ctx, step.Group.ID)
	if err != nil {
		return providers.Result{}, err
	}
	m := move{Turn: t, site: s, name: ref.name}
	if err := json.Unmarshal(step.Group.Data, &m.facts); err != nil {
		return providers.Result{}, providers.Errorf(providers.Blocked, "group %q was not read by the AWS provider: %w", step.Group.ID, err)
	}
	// The zones have to be even when it is resumed, so their rules go on applying.
	if m.paused = !m.facts.Rebalances && m.sharedPause() != nil; m.paused && step.Goal != providers.Replace {
		m.facts.Rebalances = true
	}
	result, err := m.shifting().advance(ctx)
	// The caller gives up after this, and no later step will resume it.
	if providers.KindOf(err) == providers.Blocked && step.Goal != providers.Surge && m.Record.Pause != nil && !m.Record.Pause.Ending {
		err = providers.Errorf(providers.Blocked, "AZRebalance stays suspended: once the zones are even, %s; %w", resumeRebalance(m.name), err)
	}
	if s := m.Record.Shift; s != nil && err == nil {
		if result.Replacement = s.Kept; !counts(m.Group.Members[s.Kept]) {
			result.Replacement = ""
		}
	}
	return result, err
}

func (m move) advance(ctx context.Context) (providers.Result, error) {
	r := &m.Record
	shared := r.Pause != nil
	if shared && m.Intent != "" {
		r.Pause.Stored = true
	}
	m.observe()
	if !m.Permits(resume) {
		m.reviewResume()
	}
	pursue := m.pursue
	if r.Shift != nil {
		pursue = m.pursueShift
	}
	result, err := pursue(ctx)
	if !shared && r.Pause != nil && result.Next != providers.Call {
		r.Pause = nil // A share is taken with a call, so that it is stored.
		result, err = m.Restate(result, err)
	}
	return m.tidy(ctx, result, err)
}

// tidy puts back what the goal no longer needs changed, before its result is passed on.
// So a replacement that ends, even in a refusal, leaves nothing behind.
func (m move) tidy(ctx context.Context, result providers.Result, err error) (providers.Result, error) {
	blocked := providers.KindOf(err) == providers.Blocked
	m.Record.GaveUp = blocked
	if m.Sent || result.Next == providers.Call || err != nil && !blocked {
		return result, err
	}
	chores := []func(context.Context) (providers.Result, error){m.liftGuard, m.yieldPause}
	switch {
	case blocked && m.Goal == providers.Surge: // Its rollback needs the pause.
		chores = append(chores[:0], m.restore, m.clearDead)
	case blocked:
		chores = append(chores[:0], m.restore, m.clearDead, m.endPause)
	case result.Next == providers.Done && m.Goal != providers.Surge:
		chores = append(chores[:0], m.restore, m.clearDead, m.beginShift, m.endPause)
	}
	for _, chore := range chores {
		next, failure := chore(ctx)
		if blocked && providers.KindOf(failure) == providers.Blocked {
			failure = providers.Errorf(providers.Blocked, "%w; %w", failure, err)
		}
		// A wait of the guard's must not hide a drain, or what the goal waits for.
		if m.Sent || failure != nil || next.Next == providers.Call || next.Next == providers.Wait && (blocked || result.Next == providers.Done) {
			return next, failure
		}
	}
	if err == nil && result.Next == providers.Done && m.Record.Matched && m.Goal != providers.Surge {
		err = providers.Errorf(providers.Blocked,
			"the group grew just as its size was written, and every instance was kept: its desired capacity may be one too high")
	}
	return m.Restate(result, err)
}

func (m move) pursue(ctx context.Context) (providers.Result, error) {
	if m.Record.Released && m.Record.Lowering != nil {
		return m.noteLowered()
	}
	switch m.Goal {
	case providers.Surge:
		return m.surge(ctx)
	case providers.Retire:
		return m.retire(ctx)
	case providers.Replace:
		return m.replace(ctx)
	case providers.RollBack:
		return m.rollBack(ctx)
	default:
		return m.keepBoth(ctx)
	}
}

// observe records what the read shows.
func (m move) observe() {
	r := &m.Record
	if old := m.Group.Members[m.Old.ID]; r.Mechanism == byStandby {
		r.Parked = r.Parked || (old.State == providers.Parked || slices.Contains(m.facts.Dead, m.Old.ID)) && m.Calls[park(m.Old.ID)].MayHaveLanded()
		// Only an exit of our own is taken on one read's word, in case that read is
		// older than the last.
		r.Unparked = r.Unparked || r.Parked && counts(old) &&
			(m.Calls[unpark(old.ID)].MayHaveLanded() || time.Since(m.Calls[park(old.ID)].At) > turn.Lag)
	}
	member, listed := m.Group.Members[r.New]
	r.Seen = r.Seen || listed
	if r.Floor != nil && m.facts.Min <= r.Floor.To {
		r.Floor.Seen = true
	}
	if listed && member.State != providers.Leaving || !r.Seen {
		m.Replacement = r.New
	}
}

// The intents. They key the saved calls, so their wording must not change.

func park(id string) string      { return "move " + id + " to standby" }
func unpark(id string) string    { return "move " + id + " out of standby" }
func release(id string) string   { return "move " + id + " to standby and lower the capacity" }
func terminate(id string) string { return "terminate " + id }
func discard(id string) string   { return "terminate " + id + " and lower the capacity" }

// attempt makes a mutation that AWS checks against the group's true state. A
// refusal then means that our read is behind, and the next will tell more.
func (m move) attempt(intent string, send func() error) (providers.Result, error) {
	result, err := m.Mutate(intent, send)
	if refusalCode(err) == "ValidationError" {
		return m.Wait("%v", err)
	}
	return result, err
}

func (m move) enterStandby(ctx context.Context, intent, id string, decrement bool) (providers.Result, error) {
	return m.attempt(intent, func() error {
		_, err := invoke(ctx, m.site.autoscaling.EnterStandby, &autoscaling.EnterStandbyInput{
			AutoScalingGroupName: &m.name, InstanceIds: []string{id}, ShouldDecrementDesiredCapacity: &decrement,
		})
		return err
	})
}

func (m move) terminate(ctx context.Context, intent, id string, decrement bool) (providers.Result, error) {
	return m.attempt(intent, func() error {
		_, err := invoke(ctx, m.site.autoscaling.TerminateInstanceInAutoScalingGroup,
			&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &id, ShouldDecrementDesiredCapacity: &decrement})
		return err
	})
}

// finishOff ends an instance without touching the desired capacity.
func (m move) finishOff(ctx context.Context, member providers.Member) (providers.Result, error) {
	if member.State == providers.Leaving || is(member, types.LifecycleStateEnteringStandby) {
		return m.awaitState(member)
	}
	return m.terminate(ctx, terminate(member.ID), member.ID, false)
}

func (m move) awaitState(member providers.Member) (providers.Result, error) {
	if is(member, types.LifecycleStateTerminatingRetained) {
		return m.Fail(providers.Errorf(providers.Blocked,
			"the group retains %s because its termination hook was abandoned: terminate it by hand", member.ID))
	}
	return m.Wait("%s is %s", member.ID, member.CloudState)
}

func is(member providers.Member, state types.LifecycleState) bool {
	return member.CloudState == string(state)
}

// waited returns how long the named wait has lasted, and starts it if need be.
func (m move) waited(what string) time.Duration {
	if m.Record.Since == nil {
		m.Record.Since = map[string]time.Time{}
	}
	if m.Record.Since[what].IsZero() {
		m.Record.Since[what] = time.Now().UTC()
	}
	return time.Since(m.Record.Since[what])
}

type journal = turn.Journal[record]

// peers yields the other replacements whose State can be read. One that cannot
// be read is blocked, and changes nothing.
func (m move) peers() iter.Seq2[providers.Peer, journal] {
	return func(yield func(providers.Peer, journal) bool) {
		for _, peer := range m.Peers {
			j, err := turn.Open[record](providerName, peer.State)
			if s := j.Record.Shift; s != nil {
				peer.Old, peer.Goal = s.Old, s.goalUnder(peer.Goal)
			}
			if err == nil && !yield(peer, j) {
				return
			}
		}
	}
}

func (m move) anyPeer(test func(providers.Peer, journal) bool) bool {
	for peer, j := range m.peers() {
		if test(peer, j) {
			return true
		}
	}
	return false
}
