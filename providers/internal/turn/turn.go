// Package turn is the part of a step that is the same on every cloud: opening
// the State, announcing a mutation before making it, and remembering which
// calls may have taken effect.
package turn

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/cyclekit/kit/providers"
)

const version = 1

const (
	// Lag is how long reads are taken to trail a mutation at the most.
	Lag = 20 * time.Second
	// doubt is the pause before a call of unknown outcome is sent again. It gives
	// reads a chance to settle the matter.
	doubt = 2 * time.Second
	// CallTimeout bounds every call to a cloud.
	CallTimeout = 20 * time.Second
)

// Call is what is known about one mutation.
type Call struct {
	// Open counts the attempts that were announced and not plainly refused.
	Open int `json:"open,omitempty"`
	// Accepted is set once the cloud has acknowledged it.
	Accepted bool `json:"ok,omitempty"`
	// At is when it was last announced or sent.
	At time.Time `json:"at"`
	// Quiet is when it may be sent again.
	Quiet time.Time `json:"quiet,omitzero"`
}

// MayHaveLanded reports whether the mutation can have taken effect.
func (c Call) MayHaveLanded() bool { return c.Open > 0 }

// MayBeUnseen reports whether it can have taken effect without reads showing it yet.
// One that the cloud acknowledged is bound to show, so it gets much longer.
func (c Call) MayBeUnseen() bool {
	if c.Accepted {
		return time.Since(c.At) < 6*Lag
	}
	return c.Open > 0 && time.Since(c.At) < Lag
}

// Journal is the content of a State.
type Journal[R any] struct {
	Version  int    `json:"version"`
	Provider string `json:"provider"`
	// Announced is the intent that this State was stored for.
	Announced string `json:"announced,omitempty"`
	// Calls are keyed by intent.
	Calls map[string]Call `json:"calls,omitempty"`
	// Drains holds the incarnation of the member that was last asked to be drained.
	Drains map[string]string `json:"drains,omitempty"`
	// Record is the provider's own part.
	Record R `json:"record"`
}

// Unreadable refuses a State. The controller then keeps the journal until a person has
// seen to it, where after any other refusal it would give the replacement up.
func Unreadable(format string, args ...any) error {
	return unreadable{providers.Errorf(providers.Blocked, format, args...)}
}

type unreadable struct{ error }

func (unreadable) UnreadableState() {}
func (e unreadable) Unwrap() error  { return e.error }

// Open reads a State that the named provider wrote.
func Open[R any](provider string, state providers.State) (Journal[R], error) {
	var j Journal[R]
	if len(state) == 0 {
		return Journal[R]{Version: version, Provider: provider, Calls: map[string]Call{}}, nil
	}
	if err := json.Unmarshal(state, &j); err != nil {
		return j, Unreadable("the saved state of this replacement is unreadable: %w", err)
	}
	if j.Version != version || j.Provider != provider {
		return j, Unreadable("the saved state of this replacement is version %d of provider %q, and this is version %d of %q",
			j.Version, j.Provider, version, provider)
	}
	if j.Calls == nil {
		j.Calls = map[string]Call{}
	}
	return j, nil
}

// Turn is one step in progress. Its methods build the step's result.
type Turn[R any] struct {
	providers.Step
	Journal[R]
	// Replacement goes into the result.
	Replacement string
	// Sent is set once this step has made its mutation.
	Sent bool

	permitted string
}

// Begin checks a step and opens its State.
func Begin[R any](provider string, step providers.Step) (*Turn[R], error) {
	switch step.Goal {
	case providers.Surge, providers.Retire, providers.Replace, providers.RollBack, providers.KeepBoth:
	default:
		return nil, providers.Errorf(providers.Blocked, "unknown goal %q", step.Goal)
	}
	if step.Group == nil || step.Old.ID == "" {
		return nil, providers.Errorf(providers.Blocked, "a step needs a read of the group and the ID of the old member")
	}
	journal, err := Open[R](provider, step.State)
	if err != nil {
		return nil, err
	}
	t := &Turn[R]{Step: step, Journal: journal}
	if step.Intent == journal.Announced {
		t.permitted = step.Intent
	}
	t.Announced = ""
	return t, nil
}

// Done reports that the goal is reached.
func (t *Turn[R]) Done() (providers.Result, error) {
	return t.result(providers.Result{Next: providers.Done}, nil)
}

// Wait asks for a later read.
func (t *Turn[R]) Wait(format string, args ...any) (providers.Result, error) {
	return t.result(providers.Result{Next: providers.Wait, Message: fmt.Sprintf(format, args...)}, nil)
}

// WaitUntil asks for a step at the given time.
func (t *Turn[R]) WaitUntil(when time.Time, format string, args ...any) (providers.Result, error) {
	result, err := t.Wait(format, args...)
	result.RetryAfter = max(time.Until(when), 0)
	return result, err
}

// Fail returns err together with the State.
func (t *Turn[R]) Fail(err error) (providers.Result, error) {
	return t.result(providers.Result{}, err)
}

// Drain asks for m to be emptied.
func (t *Turn[R]) Drain(m providers.Member) (providers.Result, error) {
	t.Drains = map[string]string{m.ID: m.Incarnation}
	return t.result(providers.Result{Next: providers.Drain, Drain: m.ID}, nil)
}

// IsDrained reports whether the caller has emptied m, rather than an earlier
// machine of the same name.
func (t *Turn[R]) IsDrained(m providers.Member) bool {
	incarnation, asked := t.Drains[m.ID]
	return t.Drained == m.ID && asked && incarnation == m.Incarnation
}

// Mutate announces a mutation that is safe to repeat, or makes it if the caller
// has stored the announcement. The intent reads as an order: "delete web-1".
func (t *Turn[R]) Mutate(intent string, send func() error) (providers.Result, error) {
	call, now := t.Calls[intent], time.Now().UTC()
	if t.permitted != intent {
		if now.Before(call.Quiet) {
			return t.Wait("waiting for the cloud to show the call to %s", intent)
		}
		call.Open++
		call.At = now
		t.Calls[intent], t.Announced = call, intent
		return t.result(providers.Result{Next: providers.Call, Intent: intent}, nil)
	}

	t.Sent = true
	err := send()
	call.At = time.Now().UTC()
	switch providers.KindOf(err) {
	case providers.Throttled, providers.Conflict, providers.Denied, providers.NoCapacity, providers.NotFound, providers.Blocked:
		call.Open = max(call.Open-1, 0)
	default:
		call.Quiet = call.At.Add(doubt)
	}
	if err == nil {
		call.Accepted, call.Quiet = true, call.At.Add(Lag)
	}
	t.Calls[intent] = call
	if err != nil {
		return t.Fail(err)
	}
	return t.Wait("asked the cloud to %s", intent)
}

// Restate returns a result of this step again, with the State as it is by now.
func (t *Turn[R]) Restate(r providers.Result, err error) (providers.Result, error) {
	return t.result(r, err)
}

// Permits reports whether Mutate would send the mutation now.
func (t *Turn[R]) Permits(intent string) bool { return t.permitted == intent }

// Due paces a look at the cloud: it reports whether interval has passed since
// last, and if so sets last to now.
func Due(last *time.Time, interval time.Duration) bool {
	if time.Since(*last) < interval {
		return false
	}
	*last = time.Now().UTC()
	return true
}

func (t *Turn[R]) result(r providers.Result, err error) (providers.Result, error) {
	state, marshalErr := json.Marshal(t.Journal)
	if marshalErr != nil {
		return providers.Result{}, providers.Errorf(providers.Blocked, "recording the state of this replacement: %w", marshalErr)
	}
	r.State, r.Replacement = state, t.Replacement
	return r, err
}
