package replace

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/providers"
)

const (
	// intentLife is how long a saved call may be sent for. Clouds have no fencing, so
	// this is also how long a call of unknown outcome is left before it is reversed.
	intentLife = 30 * time.Second

	// Polls start at the first of these after any news and double up to the last.
	// After a launch they start later, as the Node's arrival will be news.
	minPoll, launchPoll, maxPoll = 250 * time.Millisecond, 2 * time.Second, 20 * time.Second
)

// poll is the flight's conversation with the provider about one goal.
type poll struct {
	goal providers.Goal
	// after is what any read that the provider sees must be later than.
	after cloud.Moment
	// result came from read.
	result providers.Result
	read   *cloud.Read
	news   time.Time
	due    time.Time
	// err is returned again until due.
	err error
}

// question is what a step wants to know from the provider.
type question struct {
	// fresh asks for an answer that is good enough to act on.
	fresh   bool
	drained string
	// guard runs before a mutation is saved, and can hold it back.
	guard func(context.Context, *cloud.Read) (*wait, error)
}

func goalOf(j *v1.CycleNodeStatus) providers.Goal {
	switch step := j.Status.Step; {
	case step == v1.StepKeepingBoth:
		return providers.KeepBoth
	case j.Spec.Strategy == v1.StrategyTerminateFirst:
		return providers.Replace
	case step == v1.StepTerminating || j.Status.Retired:
		return providers.Retire
	case step == v1.StepRollingBack || step == v1.StepFinished:
		return providers.RollBack
	default:
		return providers.Surge
	}
}

func (f *flight) cloudKey() string { return f.name + "/cloud" }

func (f *flight) paced(d time.Duration) *wait {
	f.runAgain(d)
	if reason := f.waiting(); reason != "" {
		return (&wait{reason: reason}).patiently()
	}
	return waitFor("the next read of the cloud group").patiently()
}

// read returns a read of the group for the flight's own use.
func (f *flight) read(ctx context.Context, need cloud.Need) (*cloud.Read, *wait, error) {
	read, delay, err := f.group.Read(ctx, need)
	if read == nil && err == nil {
		return nil, f.paced(delay), nil
	}
	if err == nil {
		err = f.vouch(read)
	}
	if err != nil {
		return nil, nil, err
	}
	return read, nil, nil
}

// ask moves the provider toward the current step's goal, as far as one mutation.
// Its answer is in f.poll. It returns a wait unless that is Done or Drain.
func (f *flight) ask(ctx context.Context, q question) (*wait, error) {
	p := &f.poll
	if goal := goalOf(f.j); p.goal != goal {
		*p = poll{goal: goal, after: p.after, news: time.Now()}
	}
	if p.err != nil && time.Now().Before(p.due) {
		f.runAgain(time.Until(p.due))
		return nil, p.err
	}
	f.e.mu.Lock()
	nudge := f.nudge
	f.nudge, f.awaits.cloud = nil, true
	f.e.mu.Unlock()
	if nudge != nil && p.result.Next == providers.Wait {
		p.news, p.due = time.Now(), time.Time{}
		if nudge.After(p.after) {
			p.after = *nudge
		}
	}

	turn, err := f.group.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer turn.End()
	if w, err := f.converse(ctx, turn, q); w != nil || err != nil {
		return w, err
	}
	f.runAgain(time.Until(p.due))
	if p.result.Next == providers.Wait {
		if p.result.Message == "" {
			return waitFor("the cloud"), nil
		}
		return &wait{reason: p.result.Message}, nil
	}
	f.expect(func(a *awaits) { a.cloud = false })
	return nil, nil
}

func (f *flight) converse(ctx context.Context, turn cloud.Turn, q question) (*wait, error) {
	p := &f.poll
	need := cloud.Need{After: p.after, Fresh: true}
	if repeat := p.result.Next == providers.Drain && q.drained != ""; !q.fresh && !repeat || p.result.Next == providers.Wait {
		if p.read != nil && p.read.Began().After(need.After) {
			need.After = p.read.Began()
		}
		// Until its own poll is due, a flight only shares the reads that others make.
		if time.Now().Before(p.due) && !turn.Meets(turn.Latest(), need) {
			return nil, nil
		}
	}
	for {
		read, delay, err := turn.Read(ctx, need)
		if read == nil {
			if err != nil {
				f.runAgain(delay)
				return nil, err
			}
			return f.paced(delay), nil
		}
		if err := f.vouch(read); err != nil {
			return nil, err
		}
		step := f.step(read, q.drained)
		result, err := turn.Step(ctx, step)
		if err = f.absorb(ctx, read, result, err); err != nil {
			return nil, err
		}
		if result.Next != providers.Call {
			return nil, nil
		}
		// Undoing can mean setting a size, which must allow for the peers' calls.
		need = cloud.Need{After: p.after, Fresh: true, Settled: p.goal == providers.RollBack || p.goal == providers.KeepBoth}
		p.result, p.read, p.due = providers.Result{}, nil, time.Time{}
		if turn.Meets(read, need) {
			return f.call(ctx, turn, read, step, result.Intent, q)
		}
	}
}

func (f *flight) step(read *cloud.Read, drained string) providers.Step {
	old, peers := &f.j.Spec.Node, f.peers()
	if drained != "" && rebuilt(read, f.j.Status.Surplus) {
		drained = "" // that was its predecessor
	}
	return providers.Step{
		Goal: f.poll.goal, Group: read.Group, State: providers.State(f.j.Status.ProviderState), Drained: drained,
		Old:   providers.Member{ID: old.MachineID, Incarnation: old.Incarnation, ProviderID: old.ProviderID, Zone: old.Zone},
		Peers: peers, Candidates: f.candidates(read, peers),
	}
}

// call saves an intent and then has the provider carry it out.
func (f *flight) call(ctx context.Context, turn cloud.Turn, read *cloud.Read, step providers.Step, intent string, q question) (*wait, error) {
	// Whichever step asks, no call that can end the old machine goes unguarded.
	if step.Goal == providers.Retire || step.Goal == providers.Replace {
		q.guard = f.guardTermination
	}
	if q.guard != nil {
		if w, err := q.guard(ctx, read); w != nil || err != nil {
			return w, err
		}
	}
	// An earlier call that was never answered may still be on its way.
	inDoubt := f.callInDoubt() > 0
	expires := time.Now().Add(intentLife)
	f.j.Status.Intent = &v1.Intent{Call: intent, Expires: metav1.NewMicroTime(expires)}
	if err := f.save(ctx); err != nil {
		return nil, err
	}
	if err := f.e.Cluster.Fence.Check(ctx); err != nil {
		return nil, err
	}
	callCtx, cancel := context.WithDeadline(ctx, expires)
	defer cancel()
	if err := callCtx.Err(); err != nil {
		return nil, err
	}
	step.State, step.Intent = providers.State(f.j.Status.ProviderState), intent
	result, err := turn.Step(callCtx, step)

	kind := providers.KindOf(err)
	refused := kind != "" && kind != providers.OutcomeUnknown
	f.j.Status.Intent.Answered = !inDoubt && (err == nil || refused)
	f.drain.sent = f.drain.sent || !refused
	p := &f.poll
	p.after, p.news = f.e.Groups.Now(), time.Now()
	if result.Next != providers.Wait {
		result.Next, result.RetryAfter = providers.Wait, 0 // whatever it says, the next word needs a newer read
	}
	if err = f.absorb(ctx, read, result, err); err != nil {
		return nil, err
	}
	f.e.backoff.Forget(f.cloudKey())
	if p.due = time.Now().Add(result.RetryAfter); p.goal == providers.Surge {
		p.due = time.Now().Add(max(result.RetryAfter, launchPoll))
	}
	return nil, nil
}

// callInDoubt returns how much longer a call of unknown outcome could be sent for.
func (f *flight) callInDoubt() time.Duration {
	if intent := f.j.Status.Intent; intent != nil && !intent.Answered {
		return time.Until(intent.Expires.Time)
	}
	return 0
}

// absorb takes in what a step of the provider's returned.
func (f *flight) absorb(ctx context.Context, read *cloud.Read, result providers.Result, err error) error {
	p := &f.poll
	if len(result.State) > 0 {
		f.j.Status.ProviderState = string(result.State)
	}
	if p.err = err; err != nil {
		p.after, p.due = f.e.Groups.Now(), time.Now().Add(f.e.backoff.When(f.cloudKey()))
		p.result, p.read = providers.Result{}, nil
		f.publish()
		return err
	}
	p.result, p.read = result, read
	switch {
	case result.RetryAfter > 0:
		p.due = time.Now().Add(result.RetryAfter)
	case result.Next != providers.Wait:
		p.due = time.Now().Add(maxPoll)
	case p.goal == providers.Surge && f.cachedReplacement() == nil:
		p.due = time.Now().Add(min(max(2*time.Since(p.news), launchPoll), maxPoll))
	default:
		p.due = time.Now().Add(min(max(time.Since(p.news), minPoll), maxPoll))
	}
	changed, err := f.claim(ctx, read, result.Replacement)
	if err != nil {
		p.result, p.read, p.due = providers.Result{}, nil, time.Time{}
		return err
	}
	// A call saves the claim along with its intent.
	if changed && result.Next != providers.Call {
		return f.save(ctx)
	}
	f.publish()
	return nil
}

// claim follows the provider's word on which machine is the replacement. It reports
// whether the journal has to be saved before that machine's Node is touched.
func (f *flight) claim(ctx context.Context, read *cloud.Read, id string) (changed bool, err error) {
	status := &f.j.Status
	if id == "" && f.poll.goal != providers.Surge {
		return false, nil // its Node may still have to be removed
	}
	if was := status.Replacement; was != nil && (was.MachineID != id || rebuilt(read, was)) {
		if err := f.forget(ctx, read, was); err != nil {
			return false, err
		}
		status.Replacement, status.ChecksSince, f.probes, changed = nil, nil, nil, true
	}
	if id == "" {
		return changed, nil
	}
	if status.Replacement == nil {
		status.Replacement, changed = &v1.NodeIdentity{MachineID: id}, true
	}
	if m := read.Members[id]; status.Replacement.ProviderID == "" && m.ProviderID != "" {
		status.Replacement.ProviderID, status.Replacement.Zone, changed = m.ProviderID, m.Zone, true
	}
	return changed, nil
}
