package providers

import (
	"errors"
	"fmt"
)

// Kind sorts a provider's errors by what the caller should do about them. An
// error without a kind is taken to be passing.
type Kind string

const (
	// Throttled calls had no effect and can be repeated after a pause.
	Throttled Kind = "Throttled"
	// Conflict means that a mutation had no effect, because its object had changed
	// since it was read.
	Conflict Kind = "Conflict"
	// NoCapacity means that the cloud has no machine to give for now, for lack of
	// stock or quota.
	NoCapacity Kind = "NoCapacity"
	// Denied means that the credentials are wrong or lack a permission.
	Denied Kind = "Denied"
	// NotFound means that the name is malformed or that there is no such group.
	NotFound Kind = "NotFound"
	// Blocked means that nothing can be done until a person changes something.
	Blocked Kind = "Blocked"
	// OutcomeUnknown means that a mutation may or may not have taken effect.
	OutcomeUnknown Kind = "OutcomeUnknown"
)

// Permanent reports whether repeating the call is pointless.
func (k Kind) Permanent() bool { return k == Denied || k == NotFound || k == Blocked }

// Errorf is [fmt.Errorf] for an error of the given kind.
func Errorf(kind Kind, format string, args ...any) error {
	return &kindError{kind: kind, error: fmt.Errorf(format, args...)}
}

// KindOf returns the kind of err or of the first error that it wraps which has
// one. It returns "" if there is none.
func KindOf(err error) Kind {
	if e := (*kindError)(nil); errors.As(err, &e) {
		return e.kind
	}
	return ""
}

type kindError struct {
	error
	kind Kind
}

func (e *kindError) Unwrap() error { return e.error }
