// Package providerkit is the part of a provider that is the same on every cloud:
// opening and versioning the State, announcing a mutation before making it, and
// remembering which calls may have taken effect.
//
// A provider's Step calls [Begin], looks at the group and at its record, and returns
// what one of the [Turn]'s methods does.
package providerkit

import (
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// Turn is one step in progress. R is what the provider remembers of a replacement. It
// is stored as JSON, so a later release may add fields but must read the earlier ones.
type Turn[R any] struct {
	providers.Step
	// Record goes into the result's State. It is sure to be stored only when Mutate
	// announces a call, or when Replacement changes.
	Record *R
	// Replacement goes into the result. Set it in each step that knows the new machine.
	Replacement string

	inner *turn.Turn[R]
}

// Begin checks a step and opens its State. It refuses, as [providers.Blocked], one
// that was not written under the same provider name.
func Begin[R any](provider string, step providers.Step) (*Turn[R], error) {
	inner, err := turn.Begin[R](provider, step)
	if err != nil {
		return nil, err
	}
	return &Turn[R]{Step: step, Record: &inner.Record, inner: inner}, nil
}

func (t *Turn[R]) ending() *turn.Turn[R] {
	t.inner.Replacement = t.Replacement
	return t.inner
}

// Done reports that the goal is reached.
func (t *Turn[R]) Done() (providers.Result, error) { return t.ending().Done() }

// Wait asks for another step with a later read, and says what is awaited.
func (t *Turn[R]) Wait(format string, args ...any) (providers.Result, error) {
	return t.ending().Wait(format, args...)
}

// Fail returns err together with the State.
func (t *Turn[R]) Fail(err error) (providers.Result, error) { return t.ending().Fail(err) }

// Drain asks for m to be emptied.
func (t *Turn[R]) Drain(m providers.Member) (providers.Result, error) { return t.ending().Drain(m) }

// IsDrained reports whether the caller has emptied m, and not an earlier machine of its name.
func (t *Turn[R]) IsDrained(m providers.Member) bool { return t.inner.IsDrained(m) }

// Mutate announces a mutation, or calls send if the caller has stored the announcement.
// The intent names it and reads as an order: "delete web-1". It must be safe to repeat.
//
// The same intent is announced again 20 seconds after a success and 2 seconds after an
// unknown outcome, so that reads can show it first. An error from send counts as a
// refusal if it has a [providers.Kind] other than OutcomeUnknown.
func (t *Turn[R]) Mutate(intent string, send func() error) (providers.Result, error) {
	return t.ending().Mutate(intent, send)
}

// Permits reports whether Mutate would send this mutation now.
func (t *Turn[R]) Permits(intent string) bool { return t.inner.Permits(intent) }

// MayHaveLanded reports whether a mutation was ever announced and not refused.
func (t *Turn[R]) MayHaveLanded(intent string) bool { return t.inner.Calls[intent].MayHaveLanded() }

// RecordOf returns a peer's record, or the zero value if it is unreadable.
func (t *Turn[R]) RecordOf(peer providers.Peer) (record R) {
	if journal, err := turn.Open[R](t.inner.Provider, peer.State); err == nil {
		record = journal.Record
	}
	return record
}
