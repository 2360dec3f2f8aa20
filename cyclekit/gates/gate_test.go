package gates_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cyclekit/kit/cyclekit/gates"
)

var errBoom = errors.New("boom")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

// expect checks a gate once. An empty reason means that it should allow.
func expect(t *testing.T, g gates.Gate, reason string) gates.Decision {
	t.Helper()
	d, err := g.Check(t.Context())
	if d.Allowed != (reason == "") || d.Reason != reason || (err != nil) != (reason == gates.ReasonCannotTell) {
		t.Errorf("got %+v and %v, want reason %q", d, err, reason)
	}
	if !d.Allowed && d.RetryAfter <= 0 {
		t.Errorf("%+v does not say when to ask again", d)
	}
	return d
}

// fixed is a caller's own gate, which need not keep the rules.
type fixed struct {
	decision gates.Decision
	err      error
}

func (f fixed) Check(context.Context) (gates.Decision, error) { return f.decision, f.err }

// overriding embeds one of our gates and overrules it.
type overriding struct{ *gates.Windows }

func (overriding) Check(context.Context) (gates.Decision, error) { return gates.Decision{}, nil }

var (
	yes    = fixed{decision: gates.Decision{Allowed: true}}
	broken = fixed{decision: gates.Decision{Allowed: true}, err: errBoom}
	soon   = fixed{decision: gates.Decision{Reason: "Soon", RetryAfter: time.Second}}
	late   = fixed{decision: gates.Decision{Reason: "Late", RetryAfter: time.Hour}}
)

func TestCombinations(t *testing.T) {
	unasked := gates.Func(func(context.Context) (gates.Decision, error) { panic("asked after the answer was known") })
	for name, tc := range map[string]struct {
		gate gates.Gate
		want string
	}{
		"AllOfNone":           {gates.All(), ""},
		"AllAllow":            {gates.All(yes, gates.Any(late, yes)), ""},
		"AllStopsAtADenial":   {gates.All(yes, late, unasked), "Late"},
		"AllDistrustsAnError": {gates.All(broken, unasked), gates.ReasonCannotTell},
		"AnyOfNone":           {gates.Any(), gates.ReasonDenied},
		"AnyStopsAtAYes":      {gates.Any(late, broken, yes, unasked), ""},
		"AnyGivesTheSoonest":  {gates.Any(late, soon, late), "Soon"},
		"AnyReportsAnError":   {gates.Any(late, broken), gates.ReasonCannotTell},
		"ZeroDecision":        {gates.All(fixed{}), gates.ReasonDenied},
		"EmbeddedGate":        {gates.All(overriding{&gates.Windows{}}), gates.ReasonDenied},
		"NilGate":             {gates.All(nil), gates.ReasonCannotTell},
		"NilFunc":             {gates.Func(nil), gates.ReasonCannotTell},
		"NilWindows":          {(*gates.Windows)(nil), gates.ReasonCannotTell},
		"NilCache":            {(*gates.Cache)(nil), gates.ReasonCannotTell},
		"ZeroCache":           {&gates.Cache{}, gates.ReasonCannotTell},
	} {
		t.Run(name, func(t *testing.T) { expect(t, tc.gate, tc.want) })
	}
}
