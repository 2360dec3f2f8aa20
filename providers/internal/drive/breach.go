package drive

import (
	"fmt"

	"github.com/cyclekit/kit/providers"
)

// The rules that hold in every step.
const (
	ruleIntent = "A step makes at most one mutation, and only the one that its Intent names"
	ruleResult = "A step returns one of the four actions, with the field that goes with it, and Wait after a mutation"
	ruleDrain  = "No running machine is ended without a drain, by a call or because of one"
	ruleClaim  = "A machine replaces only one other"
)

// Breach is a broken rule of the contract.
type Breach struct {
	Rule, Call string
	// Err says what happened, and what was expected.
	Err error
}

func (b *Breach) Error() string {
	return fmt.Sprintf("\nrule: %s\ncall: %s\nseen: %v", b.Rule, b.Call, b.Err)
}

func (b *Breach) Unwrap() error { return b.Err }

func breach(rule, call, format string, args ...any) error {
	return &Breach{Rule: rule, Call: call, Err: fmt.Errorf(format, args...)}
}

// Describe names a step as a person would look for it.
func Describe(step providers.Step) string {
	return fmt.Sprintf("Step(%s of %s, Intent %q)", step.Goal, step.Old.ID, step.Intent)
}

// LastCalls describes the latest step and, if that is another, the latest that mutated.
func (d *Driver) LastCalls() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lastMutation == "" || d.lastMutation == d.lastStep {
		return d.lastStep
	}
	return d.lastStep + ", after " + d.lastMutation
}
