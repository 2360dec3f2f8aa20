// Package selftest tries a provider on a real cloud account, and reports which of its
// permissions and assumptions hold there. The command cyclekit-controller self-test runs it.
//
// It needs no Kubernetes cluster, and so drains nothing: give it a scratch group.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers"
)

// Options say what to test.
type Options struct {
	// Group is a name that the provider accepts.
	Group string
	// Confirm must repeat Group for anything to be changed. Machines are then terminated with
	// no drain. If it is empty the test only reads, and is safe on production.
	Confirm string
	// Poll is the time between reads. The default is 2 seconds.
	Poll time.Duration
	// Patience is how long each goal may take. The default is 20 minutes.
	Patience time.Duration
	// Progress, if set, hears of each check as it ends, before anything is redacted.
	Progress func(Check)
}

// Examiner is an optional ability of a provider: checks in its own cloud's terms.
type Examiner interface {
	// Examine tries each permission on a group. Unless mayWrite is set it only reads, and
	// otherwise it also makes calls that change nothing.
	Examine(ctx context.Context, group *providers.Group, mayWrite bool) []Check
	// Review checks what the cloud says of machines that the test has removed: one by the
	// goal [providers.Replace], and one by [providers.RollBack] unless that ID is empty. It also
	// checks that the group's settings are what they were.
	Review(ctx context.Context, before, after *providers.Group, replaced, rolledBack string) []Check
}

// Run tests a provider. If ctx ends during a surge, it rolls that back before it returns.
func Run(ctx context.Context, provider providers.CloudProvider, opts Options) Report {
	t := &test{provider: provider, Options: opts, report: Report{private: privateIn(opts.Group)}}
	if t.Poll <= 0 {
		t.Poll = 2 * time.Second
	}
	if t.Patience <= 0 {
		t.Patience = 20 * time.Minute
	}
	t.run(ctx)
	return t.report
}

// test is one run.
type test struct {
	Options
	provider providers.CloudProvider
	report   Report
	// found is the first read of the group, and group the latest.
	found, group *providers.Group
	// lag is the longest that a read has taken to show a call.
	lag time.Duration
}

func (t *test) note(c Check) {
	if t.report.Checks = append(t.report.Checks, c); t.Progress != nil {
		t.Progress(c)
	}
}

// check notes a check, and reports whether it passed.
func (t *test) check(name string, err error) bool {
	t.note(Check{Name: name, Err: err})
	return err == nil
}

func (t *test) run(ctx context.Context) {
	mayWrite := t.Confirm != ""
	if mayWrite && t.Confirm != t.Group {
		t.check("The group is confirmed as scratch", errors.New("the confirmation does not repeat the group's name"))
		return
	}
	if !t.check("The group can be read", t.find(ctx)) {
		return
	}
	t.check("Each machine has a provider ID that a Node can be matched by", t.checkMembers())
	for _, warning := range t.found.Warnings {
		t.note(Check{Name: "The group's settings", Err: errors.New(warning), Optional: true})
	}
	canReplace := t.check("The strategy TerminateFirst is not refused", refusal(t.found.ReplaceBlockers))
	noSurge := refusal(t.found.SurgeBlockers)
	t.note(Check{Name: "The strategy Surge is not refused", Err: noSurge, Optional: true})
	mayWrite = mayWrite && canReplace && t.check("The group is at rest", t.checkRest())

	examiner, examines := t.provider.(Examiner)
	if examines {
		for _, c := range examiner.Examine(ctx, t.found, mayWrite) {
			t.note(c)
		}
	}
	if !mayWrite || t.report.Failed() {
		return
	}
	t.report.Changed = true
	replaced, rolledBack := t.exercise(ctx, noSurge == nil)

	// What was left behind matters most when the test has been interrupted.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.Patience)
	defer cancel()
	t.check("Reads show a change within 20 seconds", t.checkLag())
	t.check("The group is left as it was found", t.checkRestored(ctx))
	if examines {
		for _, c := range examiner.Review(ctx, t.found, t.group, replaced, rolledBack) {
			t.note(c)
		}
	}
}

func refusal(blockers []string) error {
	if len(blockers) == 0 {
		return nil
	}
	return errors.New(strings.Join(blockers, "; "))
}

// find reads the group, or the first of those that its name stands for.
func (t *test) find(ctx context.Context) (err error) {
	if t.found, err = t.provider.ReadGroup(ctx, t.Group); err == nil && len(t.found.Parts) > 0 {
		t.report.private = append(t.report.private, privateIn(t.found.Parts[0])...)
		t.found, err = t.provider.ReadGroup(ctx, t.found.Parts[0])
	}
	if t.group = t.found; err == nil {
		t.report.private = append(t.report.private, privateIn(t.found.ID)...)
	}
	return err
}

func (t *test) checkMembers() error {
	for _, m := range t.found.Members {
		if id, err := t.provider.CanonicalProviderID(m.ProviderID); m.State == providers.InService && (err != nil || id != m.ProviderID) {
			return fmt.Errorf("%s has the provider ID %q", m.ID, m.ProviderID)
		}
	}
	return nil
}

func (t *test) checkRest() error {
	switch {
	case t.group.Busy != "":
		return errors.New(t.group.Busy)
	case t.group.Full != "":
		return errors.New(t.group.Full)
	case len(t.group.Members) == 0:
		return errors.New("it has no machine to replace")
	}
	for _, id := range slices.Sorted(maps.Keys(t.group.Members)) {
		if m := t.group.Members[id]; m.State != providers.InService {
			return fmt.Errorf("%s is %s", id, m.CloudState)
		}
	}
	return nil
}

// exercise runs each goal, and then again with every call sent twice. It stops at the first
// failure. A termination comes first, since a surge cannot be undone without one.
func (t *test) exercise(ctx context.Context, surges bool) (replaced, rolledBack string) {
	for _, twice := range []bool{false, true} {
		how := ""
		if twice {
			how = ", with each call sent twice"
		}
		r, err := t.cycle(ctx, twice, providers.Replace)
		if !t.check("A machine is terminated and its place refilled"+how, err) {
			return replaced, rolledBack
		}
		if replaced = r.old.ID; !surges {
			continue
		}
		if r, err = t.cycle(ctx, twice, providers.Surge, providers.RollBack); !t.check("A surge is rolled back"+how, err) {
			return replaced, rolledBack
		}
		rolledBack = r.surged
		if _, err = t.cycle(ctx, twice, providers.Surge, providers.Retire); !t.check("A surge is followed by a retirement"+how, err) {
			return replaced, rolledBack
		}
	}
	return replaced, rolledBack
}

func (t *test) checkLag() error {
	if t.lag > assumedLag {
		return fmt.Errorf("one took %s", t.lag.Round(time.Second))
	}
	return nil
}

// checkRestored gives the cloud time to act by itself, and then compares the group.
func (t *test) checkRestored(ctx context.Context) error {
	before := t.group
	if err := sleep(ctx, min(15*t.Poll, time.Minute)); err != nil {
		return err
	}
	if err := t.read(ctx); err != nil {
		return err
	}
	if t.group.Size != t.found.Size {
		return fmt.Errorf("its size is %d, and was %d: set that by hand", t.group.Size, t.found.Size)
	}
	return errors.Join(t.checkRest(), checkBystanders(before, t.group))
}
