package node

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

const (
	// intentLife is how long a saved call may be sent for. Clouds have no fencing, so
	// this is also how long a call of unknown outcome is left before it is reversed.
	intentLife = 30 * time.Second
	// guardLife is how long a node that was seen empty is taken to stay so.
	guardLife = 3 * time.Second

	// Polls start at the first of these after any news and double up to the last.
	// After a launch they start later, as the Node's arrival will be news.
	minPoll, launchPoll, maxPoll = 250 * time.Millisecond, 2 * time.Second, 20 * time.Second
)

// cloudState is where the provider has got to with one goal.
type cloudState struct {
	goal providers.Goal
	// after is what any read that the provider sees must be later than.
	after fact.Moment
	// result came from read.
	result providers.Result
	read   *fact.Read
	// news is when a Node last came or went, or a call was made. Any new read may show what
	// that was about, but one begun afterwards is sure to be made.
	news fact.Moment
	// due is when to poll next, and launched when the last call was made.
	due, launched time.Time
	// timed is set if due is for a read of its own, and not for one that is under way by then.
	timed bool
	// timedAt is when that read was asked for. It is timed to show the news that comes meanwhile.
	timedAt fact.Moment
	// err is returned again until due.
	err      error
	failures int
	// settle asks for a read begun after every peer's last call.
	settle bool
	// inDoubt is set if a call before the last may still be on its way, and sent once any
	// call to end the old machine may have landed.
	inDoubt, sent bool
	// final is set once the provider has said that the old machine's end is certain.
	final bool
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

// read returns a read of the node's group.
func (p *pass) read(need fact.Need) (*fact.Read, error) {
	need.Group = p.Spec.Group
	read, err := p.Read(need)
	if err != nil {
		return nil, err
	}
	return read, p.crossCheck(read)
}

func (p *pass) takeTurn() error {
	if !p.myTurn {
		return errTurn
	}
	p.pass.turn = true
	return nil
}

// hurries reports whether the node's turn goes before others. Otherwise nodes that began together
// would stay together, and each would wait for all the others' calls at every step.
func (p *pass) hurries() bool {
	if p.Status.Step == v1.StepTerminating {
		_, present := p.Groups.Get(p.Spec.Group).Latest.Present(&p.Spec.Node)
		return !present
	}
	return p.Status.Step == v1.StepSurging && p.Status.Intent == nil
}

// ask moves the provider toward the current step's goal, as far as one mutation. It
// returns nil if the answer, which is in p.cloud, is Done or Drain. No other code can
// change the cloud, so a step that does not ask cannot launch or end a machine.
func (p *pass) ask(drained string) error {
	c := &p.cloud
	if goal := goalOf(p.CycleNodeStatus); c.goal != goal {
		*c = cloudState{goal: goal, after: c.after, sent: c.sent, news: fact.Moment{Time: p.Now.Time}}
	}
	switch {
	case c.err != nil && p.Now.Time.Before(c.due):
		p.WakeAt(c.due)
		return c.err
	case p.pass.call != nil:
		return p.call()
	case !p.pass.asked || p.pass.drained != drained:
		if err := p.consult(drained); err != nil {
			return err
		}
	}
	p.WakeAt(c.due)
	if c.result.Next != providers.Wait {
		return nil
	}
	p.Needs = append(p.Needs, p.nextRead(true))
	return wait{reason: cmp.Or(c.result.Message, "waiting for the cloud")}
}

func (p *pass) nextRead(passive bool) fact.Need {
	c := &p.cloud
	need := fact.Need{Group: p.Spec.Group, After: c.after, Fresh: true, Settled: c.settle, Passive: passive}
	if c.read != nil && c.read.Began.After(need.After) {
		need.After = c.read.Began
	}
	return need
}

// pollIsDue reports whether to ask the provider again. Until its own time has come, a node
// only shares the reads that others make.
func (p *pass) pollIsDue() bool {
	group := p.Groups.Get(p.Spec.Group)
	return !p.Now.Time.Before(p.cloud.due) || group.Meets(group.Latest, p.nextRead(true), p.Now.Time)
}

// getReady takes the group's turn and returns the read to ask the provider with, or nil if
// its last answer still stands.
func (p *pass) getReady(drained bool) (*fact.Read, error) {
	c, need := &p.cloud, p.nextRead(false)
	if c.timed && !p.Now.Time.Before(c.due) {
		c.timed, c.timedAt, c.news = false, p.Now, p.Now
	}
	if c.result.Next == providers.Drain && drained {
		need.After = c.after // the drain is the news, and needs no other read
	} else if !p.pollIsDue() {
		return nil, nil
	}
	if group := p.Groups.Get(p.Spec.Group); c.news.After(need.After) && !group.Meets(group.Latest, need, p.Now.Time) {
		need.After = cmp.Or(c.timedAt, c.news)
	}
	read, err := p.read(need)
	if err != nil {
		return nil, err
	}
	return read, p.takeTurn()
}

// consult asks the provider what is next, unless its last answer still stands.
func (p *pass) consult(drained string) error {
	c := &p.cloud
	read, err := p.getReady(drained != "")
	if read == nil || err != nil {
		return err
	}
	p.pass.read, p.pass.drained = read, drained
	old, peers := &p.Spec.Node, p.peers()
	if drained != "" && rebuilt(read, p.Status.Surplus) {
		drained = "" // that was its predecessor
	}
	return p.Do(&fact.Step{Step: providers.Step{
		Goal: c.goal, Group: read.Group, State: providers.State(p.Status.ProviderState), Drained: drained,
		Old:   providers.Member{ID: old.MachineID, Incarnation: old.Incarnation, ProviderID: old.ProviderID, Zone: old.Zone},
		Peers: peers, Candidates: p.candidates(read, peers),
	}})
}

// call saves an intent, after which prepare has the provider carry it out.
func (p *pass) call() error {
	asked, read := p.pass.call, p.pass.read
	switch asked.Step.Goal {
	case providers.Surge:
		if !read.Alive(&p.Spec.Node) {
			return p.oldGone()
		}
		if p.Status.Intent == nil && read.Busy != "" {
			return p.notBusy(read)
		}
	case providers.Retire, providers.Replace:
		if err := p.guardTermination(read); err != nil {
			return err
		}
	default:
	}
	if _, err := p.claim(read, asked.Answer.Replacement); err != nil {
		return err
	}
	p.keepState(asked.Answer)
	expires := p.Now.Time.Add(intentLife)
	p.cloud.inDoubt, p.cloud.settle, p.store.uncalled = p.callInDoubt() > 0, false, false
	p.Status.Intent = &v1.Intent{Call: asked.Answer.Intent, Expires: metav1.NewMicroTime(expires)}
	send := &fact.Step{Step: asked.Step, Expires: expires}
	send.Step.State, send.Step.Intent = providers.State(p.Status.ProviderState), asked.Answer.Intent
	p.pass.call, p.pass.send = nil, send
	return p.save()
}

// guardHasAged takes back a call that is about to be sent, if the list of pods that it rests
// on is old by now. It does so once: if the API server is always this slow, no list is younger.
func (p *pass) guardHasAged() bool {
	if p.pass.listed.IsZero() || p.Since(p.pass.listed) <= guardLife || p.pass.relisted {
		return false
	}
	p.Status.Intent.Answered, p.pass = !p.cloud.inDoubt, passState{turn: true, relisted: true}
	p.Forget()
	return true
}

// callInDoubt returns how much longer a call of unknown outcome could be sent for.
func (p *pass) callInDoubt() time.Duration {
	if intent := p.Status.Intent; intent != nil && !intent.Answered {
		return intent.Expires.Sub(p.Now.Time)
	}
	return 0
}

func (p *pass) keepState(answer providers.Result) {
	if len(answer.State) > 0 {
		p.Status.ProviderState = string(answer.State)
	}
}

// stepped takes in what the provider has answered, as far as that needs no effect.
func (p *pass) stepped(e *fact.Step) {
	c, now, sent := &p.cloud, p.Now.Time, e.Step.Intent != ""
	c.result, c.read, c.due, c.timedAt, c.err = providers.Result{}, nil, time.Time{}, fact.Moment{}, e.Err
	if !sent && e.Err == nil && e.Answer.Next == providers.Call {
		// Undoing can mean setting a size, which must allow for the peers' calls.
		c.settle = c.goal == providers.RollBack || c.goal == providers.KeepBoth
		if p.Groups.Get(p.Spec.Group).Meets(p.pass.read, fact.Need{Settled: c.settle}, now) {
			p.pass.call = e
		}
		p.pass.asked = false
		return
	}
	p.keepState(e.Answer)
	if sent {
		kind := providers.KindOf(e.Err)
		refused := e.Unsent || kind != "" && kind != providers.OutcomeUnknown
		p.Status.Intent.Answered = !c.inDoubt && (e.Err == nil || refused)
		c.sent = c.sent || (!refused || c.inDoubt) && p.Status.Step == v1.StepTerminating
		c.after, c.news, c.launched, p.pass.confirmed = p.Now, p.Now, now, false
		c.final = c.final || e.Answer.Final && e.Err == nil && c.goal == providers.Retire
	}
	if e.Err != nil {
		c.failures++
		c.after, c.due = p.Now, now.Add(fact.Backoff(200*time.Millisecond, maxPoll, c.failures, p.Name))
		p.pass.turn = false
		return
	}
	c.result, c.read, p.pass.answer, p.pass.asked = e.Answer, p.pass.read, e, true
	if sent {
		if c.failures = 0; c.result.Next != providers.Wait {
			c.result.Next, c.result.RetryAfter = providers.Wait, 0 // whatever it says, the next word needs a newer read
		}
	}
	c.due = now.Add(p.pollAfter(sent))
	// One more poll is timed to end as the machine should be up.
	up := p.Groups.Get(p.Spec.Group).AskBy(c.launched)
	c.timed = c.result.Next == providers.Wait && c.result.RetryAfter == 0 && p.replacement() == nil && up.After(now) && up.Before(c.due)
	if c.timed {
		c.due = up
	}
}

func (p *pass) pollAfter(sent bool) time.Duration {
	c, quiet := &p.cloud, p.Since(p.cloud.news.Time)
	switch {
	case sent && c.goal == providers.Surge:
		return max(c.result.RetryAfter, launchPoll)
	case sent || c.result.RetryAfter > 0:
		return c.result.RetryAfter
	case c.result.Next != providers.Wait:
		return maxPoll
	case c.news.After(c.read.Began):
		return 0
	case c.goal == providers.Surge && p.replacement() == nil:
		return min(max(2*quiet, launchPoll), maxPoll)
	}
	return min(max(quiet, minPoll), maxPoll)
}

// absorb follows the provider's last word on the replacement, and then ends the turn.
func (p *pass) absorb() error {
	e := p.pass.answer
	if e == nil {
		return nil
	}
	changed, err := p.claim(p.pass.read, e.Answer.Replacement)
	if err != nil {
		return err
	}
	p.pass.answer, p.pass.turn = nil, false
	if changed {
		return p.save()
	}
	return nil
}

// claim makes the member id the replacement. It reports whether the journal has to be
// saved before that machine's Node is touched.
func (p *pass) claim(read *fact.Read, id string) (changed bool, err error) {
	status := &p.Status
	if id == "" && p.cloud.goal != providers.Surge {
		return false, nil // its Node may still have to be removed
	}
	if was := status.Replacement; was != nil && (was.MachineID != id || rebuilt(read, was)) {
		// A Node that the surplus has taken over keeps its cordon.
		if s := status.Surplus; s == nil || s.ProviderID != was.ProviderID {
			if err := p.forget(read, was); err != nil {
				return false, err
			}
		}
		if step := status.Step; (step == v1.StepSurging || step == v1.StepJoining) && p.lostMachine != was.MachineID {
			p.countLoss()
		}
		status.Replacement, status.ChecksSince, p.checks, p.lostMachine, changed = nil, nil, nil, "", true
		p.Clocks.Reset(clockHealth)
	}
	if id == "" {
		return changed, nil
	}
	if status.Replacement == nil {
		status.Replacement, changed = &v1.NodeIdentity{MachineID: id}, true
	}
	r, m := status.Replacement, read.Members[id]
	if r.Incarnation = cmp.Or(r.Incarnation, m.Incarnation); r.ProviderID == "" && m.ProviderID != "" {
		r.ProviderID, r.Zone, changed = m.ProviderID, m.Zone, true
	}
	return changed, nil
}
