package gates

import (
	"context"
	"errors"
	"math"
	"time"
)

// Gate decides whether something may go ahead.
type Gate interface {
	// Check returns the decision for this moment. With an error, it is a denial.
	// Being allowed can use something up, such as a Breaker's trial or a part of
	// a Cache's allowance, so ask when you are about to act.
	Check(context.Context) (Decision, error)
}

// Decision is a gate's answer. The zero value denies.
type Decision struct {
	// Allowed is whether to go ahead. If so, the other fields can be ignored.
	Allowed bool
	// Reason is one word in CamelCase, and Message a sentence for people.
	Reason, Message string
	// RetryAfter is when to ask again. Where a gate cannot know when its answer
	// will change, it is 30 seconds.
	RetryAfter time.Duration
}

// The reasons for which this package's gates deny.
const (
	// ReasonCannotTell comes with an error.
	ReasonCannotTell = "CannotTell"
	// ReasonDenied stands in for a reason that a gate of yours left out.
	ReasonDenied = "Denied"
	// ReasonOverLimit is a [Threshold]'s.
	ReasonOverLimit = "OverLimit"
	// ReasonTooManyUnhealthy is an [UnhealthyShare]'s.
	ReasonTooManyUnhealthy = "TooManyUnhealthy"
	// ReasonOutsideWindow is that of [Windows].
	ReasonOutsideWindow = "OutsideWindow"
	// ReasonAllowanceUsed is a [Cache]'s, once it has admitted all that it may.
	ReasonAllowanceUsed = "AllowanceUsed"
	// ReasonKeepsFailing is a [Breaker]'s, when one of its rules has tripped it.
	ReasonKeepsFailing = "KeepsFailing"
	// ReasonPermanentError is a [Breaker]'s, when a permanent error has tripped it.
	ReasonPermanentError = "PermanentError"
)

// Func is a function that is a [Gate].
type Func func(context.Context) (Decision, error)

// Check calls f, and makes sure that an error denies, and that a denial has a
// reason and a time.
func (f Func) Check(ctx context.Context) (Decision, error) {
	if f == nil {
		return cannotTell(errNilGate), errNilGate
	}
	d, err := f(ctx)
	if err != nil && (d.Allowed || d.Reason == "") {
		return cannotTell(err), err
	}
	if !d.Allowed && d.Reason == "" {
		d.Reason = ReasonDenied
	}
	if !d.Allowed && d.RetryAfter <= 0 {
		d.RetryAfter = recheckAfter
	}
	return d, err
}

const (
	recheckAfter = 30 * time.Second
	unlimited    = math.MaxInt
)

var errNilGate = errors.New("the gate is nil")

func cannotTell(err error) Decision {
	return Decision{Reason: ReasonCannotTell, Message: err.Error(), RetryAfter: recheckAfter}
}

// reading is a decision with what a Cache must know in order to share it.
type reading struct {
	Decision
	err error
	// allowance is how many callers a yes is good for.
	allowance int
	// until is when the decision is known to lapse, or zero.
	until time.Time
}

func allow(allowance int) reading {
	return reading{Decision: Decision{Allowed: true}, allowance: allowance}
}

func deny(reason, message string, retryAfter time.Duration) reading {
	return reading{Decision: Decision{Reason: reason, Message: message, RetryAfter: retryAfter}}
}

func fail(err error) reading { return reading{Decision: cannotTell(err), err: err} }

// meter is a gate that gives full readings.
type meter func(context.Context) reading

func (m meter) Check(ctx context.Context) (Decision, error) {
	r := m(ctx)
	return r.Decision, r.err
}

// read asks any gate. It goes by concrete types, since a method would be
// inherited by a caller's type that embeds one of them, and bypass its Check.
func read(ctx context.Context, g Gate) reading {
	switch g := g.(type) {
	case nil:
		return fail(errNilGate)
	case meter:
		return g(ctx)
	case *Windows:
		return g.read()
	case *Cache:
		return g.read(ctx)
	}
	d, err := Func(g.Check).Check(ctx)
	return reading{Decision: d, err: err, allowance: unlimited}
}

// earlier returns the earlier of two times, where zero is never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
