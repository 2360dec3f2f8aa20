// Package drive steps replacements as the controller does, with no Kubernetes
// behind it, and checks the provider's side of the contract as it goes.
package drive

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Driver runs the replacements of one group.
type Driver struct {
	// Poll is the time between reads, and Patience is how long Until waits.
	Poll, Patience time.Duration
	// Mutations, if set, counts the mutations that the cloud has received.
	Mutations func() int
	// Repeat makes every step twice, and drops the first result.
	Repeat bool
	// Forget, if set, says whether to drop the result of a step that has just
	// mutated, as a crash would.
	Forget func() bool
	// Group is the latest read.
	Group *providers.Group

	provider providers.CloudProvider
	cloud    cloudsim.Observer
	name     string
	active   []*Replacement
	reads    int
	appeared map[string]int
	unwatch  func()

	mu      sync.Mutex
	running map[string]cloudsim.Machine
	drained map[string]bool
	harm    error
	// lastStep and lastMutation describe steps. The second is set before its call.
	lastStep, lastMutation string
}

// Replacement is one machine on its way out.
type Replacement struct {
	Old   providers.Member
	Goal  providers.Goal
	State providers.State
	// Last is the latest result, and Err is the latest step's error.
	Last providers.Result
	Err  error
	// New is the claimed replacement.
	New string
	// HoldDrain leaves the provider's requests for a drain unanswered.
	HoldDrain bool
	// Idle gives it no steps, like a node that is queued or being drained.
	Idle bool

	stored  providers.State
	drained string
	began   int
}

// Done reports whether the goal is reached.
func (r *Replacement) Done() bool { return r.Err == nil && r.Last.Next == providers.Done }

// Crash drops what the contract allows a crash to lose.
func (r *Replacement) Crash() { r.State, r.drained = r.stored, "" }

// New returns a driver that has read its group once. Close it after use.
func New(ctx context.Context, provider providers.CloudProvider, cloud cloudsim.Observer, group string) (*Driver, error) {
	d := &Driver{
		Poll: time.Second, Patience: 15 * time.Minute,
		provider: provider, cloud: cloud, name: group,
		appeared: map[string]int{}, running: map[string]cloudsim.Machine{}, drained: map[string]bool{},
	}
	if err := d.read(ctx); err != nil {
		return nil, err
	}
	d.unwatch = cloud.Watch(d.observe)
	return d, nil
}

// Close stops watching the cloud.
func (d *Driver) Close() { d.unwatch() }

func (d *Driver) observe(m cloudsim.Machine) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, ran := d.running[m.ID]
	switch {
	case m.Phase == cloudsim.Running:
		d.running[m.ID] = m
	case ran:
		delete(d.running, m.ID)
		if m.ProvokedBy != "" {
			d.harm = breach(ruleDrain, d.lastMutation, "the call %s made the cloud end %s (%s), which was not drained; want it left running", m.ProvokedBy, m.ProviderID, m.ChosenFor)
		} else if m.EndedByProvider && !d.drained[m.ID] {
			d.harm = breach(ruleDrain, d.lastMutation, "the provider terminated %s, which was not drained; want a result of Drain first", m.ProviderID)
		}
	}
}

// Machine returns the machine that a member runs, or the zero value.
func (d *Driver) Machine(member providers.Member) cloudsim.Machine {
	for _, m := range d.cloud.Machines() {
		if id, err := d.provider.CanonicalProviderID(m.ProviderID); err == nil && id == member.ProviderID {
			return m
		}
	}
	return cloudsim.Machine{}
}

func (d *Driver) drain(member providers.Member) {
	id := d.Machine(member).ID
	d.mu.Lock()
	defer d.mu.Unlock()
	d.drained[id] = true
}

// Members returns the IDs in the latest read, in order.
func (d *Driver) Members() []string { return slices.Sorted(maps.Keys(d.Group.Members)) }

// Begin starts to replace a member.
func (d *Driver) Begin(id string, goal providers.Goal) *Replacement {
	m := d.Group.Members[id]
	r := &Replacement{
		Old:   providers.Member{ID: m.ID, Incarnation: m.Incarnation, ProviderID: m.ProviderID, Zone: m.Zone},
		began: d.reads,
	}
	// As in the controller, it may claim whatever one that has no machine yet still could.
	for _, peer := range d.active {
		if peer.New == "" {
			r.began = min(r.began, peer.began)
		}
	}
	d.active = append(d.active, r)
	d.Aim(r, goal)
	return r
}

// Aim changes a replacement's goal, and drains the old machine if the goal needs that.
func (d *Driver) Aim(r *Replacement, goal providers.Goal) {
	r.Goal, r.Last, r.Err = goal, providers.Result{}, nil
	if (goal == providers.Retire || goal == providers.Replace) && d.Group.Members[r.Old.ID].Incarnation == r.Old.Incarnation {
		d.drain(r.Old)
	}
}

// Finish runs rounds until the replacements reach their goals.
func (d *Driver) Finish(ctx context.Context, replacements ...*Replacement) error {
	return d.Until(ctx, func() bool {
		return !slices.ContainsFunc(replacements, func(r *Replacement) bool { return !r.Done() })
	})
}

// Until runs at least one round, and more until done returns true. It fails on
// a permanent error or a breach of the contract.
func (d *Driver) Until(ctx context.Context, done func() bool) error {
	for deadline := time.Now().Add(d.Patience); time.Now().Before(deadline); {
		if err := d.round(ctx); err != nil {
			return err
		}
		if done() {
			return nil
		}
	}
	var stuck []string
	for _, r := range d.active {
		stuck = append(stuck, fmt.Sprintf("%s of %s is at %s %q (error: %v) with state %s", r.Goal, r.Old.ID, r.Last.Next, r.Last.Message, r.Err, r.State))
	}
	return fmt.Errorf("no end after %v, want progress: %s", d.Patience, strings.Join(stuck, "; "))
}

func (d *Driver) round(ctx context.Context) error {
	time.Sleep(d.Poll)
	if err := d.read(ctx); err != nil {
		if providers.KindOf(err).Permanent() {
			return err
		}
		return ctx.Err()
	}
	for _, r := range slices.Clone(d.active) {
		if r.Idle {
			continue
		}
		if err := d.advance(ctx, r); err != nil {
			return fmt.Errorf("%s of %s: %w", r.Goal, r.Old.ID, err)
		}
		if r.Done() && r.Goal != providers.Surge {
			d.active = slices.DeleteFunc(d.active, func(other *Replacement) bool { return other == r })
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.harm
}

func (d *Driver) read(ctx context.Context) error {
	group, err := d.provider.ReadGroup(ctx, d.name)
	if err != nil {
		return err
	}
	d.Group = group
	d.reads++
	for id := range group.Members {
		if d.appeared[id] == 0 {
			d.appeared[id] = d.reads
		}
	}
	return nil
}

func (d *Driver) advance(ctx context.Context, r *Replacement) error {
	if err := d.step(ctx, r, ""); err != nil || r.Err != nil {
		return err
	}
	switch r.Last.Next {
	case providers.Call:
		if r.Last.Intent == "" {
			return breach(ruleResult, d.LastCalls(), "a Call has no Intent; want it to name the mutation")
		}
		r.stored = r.State
		return d.step(ctx, r, r.Last.Intent)
	case providers.Drain:
		member, listed := d.Group.Members[r.Last.Drain]
		if !listed {
			return breach(ruleResult, d.LastCalls(), "asked to drain %q, which is not a member; want an ID from Group.Members", r.Last.Drain)
		}
		if !r.HoldDrain {
			d.drain(member)
			r.drained = member.ID
		}
	case providers.Wait, providers.Done:
	default:
		return breach(ruleResult, d.LastCalls(), "unknown action %q; want Wait, Call, Drain or Done", r.Last.Next)
	}
	return nil
}

func (d *Driver) step(ctx context.Context, r *Replacement, intent string) error {
	step := d.describe(r, intent)
	if d.Repeat {
		if _, _, broken := d.checkedStep(ctx, step); broken != nil {
			return broken
		}
	}
	outcome, mutated, broken := d.checkedStep(ctx, step)
	if broken != nil {
		return broken
	}
	if mutated && d.Forget != nil && d.Forget() {
		r.Last = providers.Result{Next: providers.Wait}
		r.Crash()
		return nil
	}
	if len(outcome.State) > 0 {
		r.State = outcome.State
	}
	if r.Err = outcome.err; r.Err != nil {
		if providers.KindOf(r.Err).Permanent() {
			return r.Err
		}
		return nil
	}
	r.Last = outcome.Result
	if id := outcome.Replacement; id != r.New && id != "" {
		if slices.ContainsFunc(step.Peers, func(p providers.Peer) bool { return p.Replacement == id }) {
			return breach(ruleClaim, Describe(step), "claimed %s, which another replacement has; want one of Step.Candidates or its own", id)
		}
		r.stored = r.State
	}
	r.New = outcome.Replacement
	return nil
}

type outcome struct {
	providers.Result
	err error
}

func (d *Driver) checkedStep(ctx context.Context, step providers.Step) (o outcome, mutated bool, broken error) {
	count := func() int {
		if d.Mutations == nil {
			return 0
		}
		return d.Mutations()
	}
	before, call := count(), Describe(step)
	d.mu.Lock()
	if d.lastStep = call; step.Intent != "" {
		d.lastMutation = call
	}
	d.mu.Unlock()
	o.Result, o.err = d.provider.Step(ctx, step)
	switch n := count() - before; {
	case n > 0 && step.Intent == "":
		return o, true, breach(ruleIntent, call, "a step mutated without an Intent; want a result of Call first")
	case n > 1:
		return o, true, breach(ruleIntent, call, "one step made %d mutations; want 1", n)
	case n == 1 && o.err == nil && o.Next != providers.Wait:
		return o, true, breach(ruleResult, call, "a step mutated and then returned %s; want Wait", o.Next)
	default:
		return o, n > 0, nil
	}
}

func (d *Driver) describe(r *Replacement, intent string) providers.Step {
	step := providers.Step{Goal: r.Goal, Group: d.Group, Old: r.Old, State: r.State, Intent: intent, Drained: r.drained}
	claimed := map[string]bool{r.New: true}
	for _, peer := range d.active {
		if peer != r {
			claimed[peer.New] = true
			step.Peers = append(step.Peers, providers.Peer{Old: peer.Old.ID, Replacement: peer.New, Goal: peer.Goal, State: peer.State})
		}
	}
	for id, m := range d.Group.Members {
		if d.appeared[id] > r.began && !claimed[id] && (m.State == providers.Pending || m.State == providers.InService) {
			step.Candidates = append(step.Candidates, id)
		}
	}
	slices.Sort(step.Candidates)
	slices.SortStableFunc(step.Candidates, func(a, b string) int { return d.appeared[b] - d.appeared[a] })
	return step
}
