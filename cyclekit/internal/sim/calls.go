package sim

import (
	"errors"
	"net/url"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

const (
	apiLatency, cloudLatency = 10 * time.Millisecond, 200 * time.Millisecond
	// callTimeout is how long an answer is waited for.
	callTimeout = 10 * time.Second
)

var (
	errNoAnswer = &url.Error{Op: "Call", URL: "the API server", Err: errors.New("no answer")}
	errDeposed  = &url.Error{Op: "Call", URL: "the API server", Err: errors.New("another controller has taken over")}

	errCloudDown = errors.New("the cloud is down")
	errThrottled = providers.Errorf(providers.Throttled, "the cloud says slow down")
	errUnknown   = providers.Errorf(providers.OutcomeUnknown, "the cloud has not answered")
	errDenied    = providers.Errorf(providers.Denied, "the cloud denies the call")
	errBlocked   = providers.Errorf(providers.Blocked, "the cloud needs a person")
)

// local answers without a call, so it works in an outage too.
func (p *process) local(then func(error)) { p.after(0, func() { then(nil) }) }

// queue has send called once the client's rate limit allows, with how long each way takes.
func (p *process) queue(send func(way time.Duration)) {
	w := p.w
	at, latency := max(w.now, p.nextCall), apiLatency+w.setup.Latency
	if w.setup.QPS > 0 {
		p.nextCall = at + time.Second/time.Duration(w.setup.QPS)
	}
	if w.during(SlowAPI) {
		latency += 2 * time.Second
	}
	if way := w.about(latency) / 2; at > w.now {
		p.after(at-w.now, func() { send(way) })
	} else {
		send(way)
	}
}

// read has the API server run look.
func (p *process) read(look func(), then func(error)) {
	p.queue(func(way time.Duration) {
		p.w.after(way, func() {
			var err error
			if p.w.during(APIOutage) {
				err = errNoAnswer
			} else {
				look()
			}
			p.after(way, func() { then(err) })
		})
	})
}

// write has the API server run apply, which may be after then has been told that it failed.
func (p *process) write(j *job, name Point, apply func() error, then func(error)) {
	p.queue(func(way time.Duration) {
		if err := p.fence(); err != nil {
			p.after(way, func() { then(err) })
			return
		}
		if p.w.now > j.expires {
			p.after(0, func() { then(errNoAnswer) })
			return
		}
		p.w.pass(j.Name, name, AnyWrite, Move)
		p.transmit(way, errNoAnswer, func() error {
			if p.w.during(APIOutage) {
				return errNoAnswer
			}
			return apply()
		}, then)
	})
}

// fence ends a process that finds out that it has been deposed.
func (p *process) fence() error {
	if p.w.during(APIOutage) {
		return errNoAnswer
	}
	if p.w.now >= p.deposed+trust {
		p.dead = true
		return errDeposed
	}
	return nil
}

// transmit carries a write and its answer over a network that may lose or hold either.
func (p *process) transmit(way time.Duration, unknown error, apply func() error, then func(error)) {
	w := p.w
	var fault Event
	if len(w.armed) > 0 {
		fault, w.armed = w.armed[0], w.armed[1:]
	}
	there := way
	if fault.Kind == Late {
		there += fault.For
		w.faultsOver = max(w.faultsOver, w.now+there)
	}
	lost := fault.Kind == LoseRequest || fault.Kind == LoseAnswer || there >= callTimeout
	if lost {
		p.after(callTimeout, func() { then(unknown) })
	}
	if fault.Kind != LoseRequest {
		w.after(there, func() {
			if err := apply(); !lost {
				p.after(way, func() { then(err) })
			}
		})
	}
}

// cloudError returns why the cloud answers no call, or nil.
func (w *world) cloudError() error {
	switch {
	case w.during(CloudOutage):
		return errCloudDown
	case w.during(Throttle) && (w.random == nil || w.random.IntN(4) > 0):
		return errThrottled
	}
	return nil
}

func (p *process) readGroup(e *fact.ReadGroup, then func(error)) {
	w, way := p.w, p.w.about(cloudLatency)/2
	w.after(way, func() {
		group, err := w.readGroup(), w.cloudError()
		p.after(way, func() {
			if err == nil {
				// The copy tells the judge when this read began.
				e.Group = ptr.To(*group)
				e.Group.Data, _ = e.Began.Time.MarshalJSON() // the year has four digits
			}
			then(err)
		})
	})
}

func (p *process) step(j *job, e *fact.Step, then func(error)) {
	w, from := p.w, p.origin(j)
	w.judge.providerAsked(e, p.stepping, j.mutated)
	p.stepping = true
	finish := func(err error) {
		p.stepping = false
		then(err)
	}
	if e.Step.Intent != "" {
		err := p.fence()
		if err == nil && w.time().After(e.Expires) {
			err = errors.New("the intent has expired")
		}
		if e.Unsent = err != nil; e.Unsent {
			p.after(apiLatency, func() { finish(err) })
			return
		}
		w.judge.callSent(from, e)
	}
	m := w.step(e.Step)
	if m.mutation == nil {
		e.Answer = m.answer()
		p.local(finish)
		return
	}
	w.pass(j.Name, Send, AnyWrite, Move)
	var accepted bool
	p.transmit(w.about(cloudLatency)/2, errUnknown, func() (err error) {
		accepted, err = w.mutate(from, e, m.mutation)
		return err
	}, func(err error) {
		if err == nil && accepted {
			m.Accepted, m.At = m.Intent, w.now
		}
		e.Answer, j.mutated = m.answer(), w.now
		finish(err)
	})
}

// mutate is the cloud's side of a call.
func (w *world) mutate(from origin, e *fact.Step, call *mutation) (accepted bool, err error) {
	switch err := w.cloudError(); {
	case errors.Is(err, errCloudDown):
		return false, errUnknown
	case err != nil:
		return false, err
	case w.during(Deny):
		return false, errDenied
	case w.during(Block):
		w.judge.blocked(from)
		return false, errBlocked
	}
	target, places, size := w.group.member(call.member), w.group.places(), w.group.size
	wasAlive := target != nil && target.alive()
	if !call.apply(target) {
		return false, nil
	}
	switch {
	case wasAlive && !target.alive():
		w.judge.machineEnded(from, e, target)
	case w.group.places() > places:
		w.judge.surged(from, e)
	case w.group.size > size:
		w.judge.grew(from, e)
	}
	return true, nil
}
