package node

import (
	"errors"
	"fmt"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// pass is one decision in the making.
type pass struct {
	*State
	fact.Pass
	orders           *Orders
	myTurn, unstored bool
	out              Decision
}

// passState lasts to the end of a pass, or of the step within it.
type passState struct {
	// answer is from the provider, call is one that asks for a mutation, and send is that
	// mutation once its intent is being saved.
	answer, call, send *fact.Step
	// read is the one behind those.
	read *fact.Read
	// asked is set once the provider has answered, and drained is what it was told.
	asked   bool
	drained string
	turn    bool
	// confirmed is set if live reads have just shown the old node empty.
	confirmed bool
	// listed is when pods were first asked for live, and relisted is set once that proved too long ago.
	listed   time.Time
	relisted bool
	// live is set if the caches have just been compared with the API server.
	live      bool
	conflicts int
	watch     fact.Watch
}

// wait is a step's answer when it cannot go on.
type wait struct {
	reason string
	// hold stops the step's clock: the wait is for room, or for a time that was asked for.
	hold bool
}

func (w wait) Error() string { return w.reason }

// waitIn returns the wait that err is, if it is one.
func waitIn(err error) (w wait, ok bool) {
	ok = errors.As(err, &w)
	return w, ok
}

func waitFor(format string, args ...any) error {
	return wait{reason: "waiting for " + fmt.Sprintf(format, args...)}
}

func holdFor(format string, args ...any) error {
	return wait{reason: "waiting for " + fmt.Sprintf(format, args...), hold: true}
}

var (
	errTurn = errors.New("waiting for its turn to call the cloud")
	// errIdle ends a pass in which the node may do nothing.
	errIdle = errors.New("idle")
)

// Decide moves s on as far as the facts allow, and says what to do next.
func Decide(s *State, f Facts) Decision {
	p := &pass{State: s, Pass: fact.Pass{Facts: f.Facts, Memory: &s.memory}, orders: f.Orders, myTurn: f.Turn, unstored: f.Unstored}
	err := p.prepare()
	if err == nil {
		err = p.run()
	} else if !errors.Is(err, fact.ErrAsked) {
		p.Clocks.Stop()
	}
	if !errors.Is(err, fact.ErrAsked) && !p.out.Gone {
		p.rest(err)
	}
	saved := p.store.stored.Status.Replacement
	s.ClaimUnsaved = s.Status.Replacement != nil && (saved == nil || saved.MachineID != s.Status.Replacement.MachineID)
	p.out.Decision, p.out.HoldsTurn = p.Decision, s.pass.turn
	return p.out
}

// prepare takes in the last effect's answer, and returns nil if the step can run.
func (p *pass) prepare() error {
	switch e := p.Answered().(type) {
	case *fact.SaveJournal:
		if err := p.saved(e); err != nil {
			return err
		}
	case *fact.RemoveJournal:
		return p.removed(e)
	case *fact.Step:
		p.stepped(e)
	case *fact.Evict:
		p.evicted(e)
	}
	if p.Stalled() {
		p.pass.call, p.pass.confirmed, p.pass.live = nil, false, false
	}
	if send := p.pass.send; send != nil {
		if p.pass.send = nil; !p.guardHasAged() {
			return p.Do(send)
		}
	}
	if err := p.reload(); err != nil {
		return err
	}
	if err := p.changeOwner(); err != nil {
		return err
	}
	if p.Unreadable != nil || p.orders == nil {
		return errIdle
	}
	if !p.began {
		p.began = true
		p.Tell(fact.Began{Request: p.Spec.RequestName, Node: p.Spec.Node.Name, Step: p.Status.Step, TraceParent: p.Spec.TraceParent})
	}
	return p.Tick()
}

// run goes from step to step, until one has to ask or wait.
func (p *pass) run() error {
	for {
		err := p.advance()
		if !errors.Is(err, errAgain) && !errors.Is(err, fact.ErrAsked) && !errors.Is(err, errIdle) {
			err = p.stalled(err)
		}
		if !errors.Is(err, errAgain) {
			return err
		}
	}
}

// advance runs the current step once. It never returns nil.
func (p *pass) advance() error {
	p.followHealth()
	for _, first := range []func() error{p.absorb, p.lookAgain, p.collectEvidence, p.obeyWindow, p.obeyHalt, p.saveTurns} {
		if err := first(); err != nil {
			return err
		}
	}
	return p.rules().run()
}

// stalled deals with a step that cannot go on because of err.
func (p *pass) stalled(err error) error {
	p.pass.turn = false
	if p.markUnreadable(err) {
		return errIdle
	}
	if providers.KindOf(err).Permanent() {
		if moved := p.refused(err); moved != nil {
			return moved
		}
	}
	if r := p.rules(); p.counts(err) && p.Clocks.Run(string(p.Status.Step), r.limit) {
		switch {
		case r.expire == nil:
			p.warnOfCleanUp(r.limit, err)
		case p.lastLook.IsZero():
			return p.beginLastLook()
		default:
			return r.expire(r.limit, err.Error())
		}
	}
	if saving := p.saveIfLingering(); saving != nil {
		return saving
	}
	return err
}

// counts reports whether the time spent on err counts toward the step's limit. An outage
// of the cloud or the API server says nothing about the node, and neither does our pace.
func (p *pass) counts(err error) bool {
	if p.cloudHolds() {
		return false
	}
	if w, ok := waitIn(err); ok {
		return !w.hold
	}
	_, unread := fact.Unread(err)
	switch kind := providers.KindOf(err); {
	case interrupted(err):
		return false
	case p.rules().expire == nil:
		return true // it only earns a warning
	case unread || kind == providers.Throttled:
		return false
	case errors.Is(err, p.cloud.err):
		// The cloud can be read, but will not give us a machine.
		return kind == providers.NoCapacity || p.Status.Replacement == nil
	}
	return !fact.Unavailable(err)
}

func interrupted(err error) bool { return errors.Is(err, fact.ErrReading) || errors.Is(err, errTurn) }

// beginLastLook has the step run once more before its limit fires, on reads begun from now.
func (p *pass) beginLastLook() error {
	p.lastLook, p.pass = p.Now, passState{}
	p.cloud.after, p.cloud.due = p.Now, time.Time{}
	p.Forget()
	return errAgain
}

// lookAgain brings the cache of both Nodes up to date. A watch can break without a sign.
func (p *pass) lookAgain() error {
	if p.lastLook.IsZero() || p.pass.live {
		return nil
	}
	if _, err := p.LiveNode(p.Spec.Node.Name); err != nil {
		return err
	}
	if r := p.Status.Replacement; r != nil {
		node, err := p.liveNodeOf(&v1.NodeIdentity{ProviderID: r.ProviderID})
		if err != nil {
			return err
		}
		if node != nil && p.Nodes.Of(r.ProviderID) == nil {
			p.WakeIn(fact.Heartbeat)
			return holdFor("the watch of Nodes to show new node %s", node.Name)
		}
	}
	if p.Status.Step == v1.StepDraining {
		if err := p.checkPodWatch(); err != nil {
			return err
		}
	}
	p.pass.live = true
	return nil
}

func (p *pass) warnOfCleanUp(limit time.Duration, err error) {
	if !p.warned {
		p.warned = true
		p.event(true, "CleanupSlow", fmt.Sprintf("Node %s is still %s after %s, and is not given up: %v", p.Spec.Node.Name, p.Status.Step, limit, err))
	}
}

// rest ends a pass that has to wait.
func (p *pass) rest(err error) {
	_, waits := waitIn(err)
	idle, short := errors.Is(err, errIdle), interrupted(err)
	failed := !waits && !idle && !short
	if reason := string(text.Long(err.Error())); !idle && (!short || p.Waiting == "") {
		if failed && reason != p.Waiting {
			p.Tell(fact.Log{Message: "Will try again", Err: err, Values: []string{"node", p.Spec.Node.Name, "step", string(p.Status.Step)}})
		}
		p.Waiting = reason
	}
	if c := &p.cloud; p.pass.answer != nil {
		c.result, c.read, c.due = providers.Result{}, nil, time.Time{} // its claim was not made, so it is asked for again
	}
	if !short {
		p.lastLook = fact.Moment{}
	}
	if watches := p.pass.watch != (fact.Watch{}); watches || p.watching {
		p.watching = watches
		p.Tell(p.pass.watch)
	}
	p.out.AwaitsTurn, p.pass = errors.Is(err, errTurn), passState{}
	p.out.Hurries = p.out.AwaitsTurn && p.hurries()
	p.Rest(p.Name, failed, short)
}

func (p *pass) surges() bool { return p.Spec.Strategy == v1.StrategySurge }

// check returns the latest result of a check that runs in the background.
func (p *pass) check(name string, again bool, try fact.Effect) error {
	if p.checks == nil {
		p.checks = map[string]*fact.Check{}
	}
	if p.checks[name] == nil {
		p.checks[name] = &fact.Check{}
	}
	return p.Check(p.checks[name], again, try)
}
