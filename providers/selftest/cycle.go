package selftest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
)

// assumedLag is how far the controller takes reads to be behind at the most.
const assumedLag = 20 * time.Second

// replacement is one machine on its way through some goals.
type replacement struct {
	before *providers.Group
	old    providers.Member
	twice  bool

	state   providers.State
	drained string
	// current is the machine that the provider has claimed, and surged the one that Surge gave.
	current, surged string
	// called is when a call was made that reads have yet to show.
	called time.Time
	// waiting is the provider's last word.
	waiting string
}

// cycle takes a machine through some goals, and checks the group after each.
func (t *test) cycle(ctx context.Context, twice bool, goals ...providers.Goal) (*replacement, error) {
	r := &replacement{before: t.group, twice: twice}
	if len(t.group.Members) == 0 {
		return r, errors.New("the group has no machine left")
	}
	old := t.group.Members[slices.Min(slices.Collect(maps.Keys(t.group.Members)))]
	r.old = providers.Member{ID: old.ID, Incarnation: old.Incarnation, ProviderID: old.ProviderID, Zone: old.Zone}
	for _, goal := range goals {
		err := t.reach(ctx, r, goal)
		if err == nil {
			err = t.checkGoal(r, goal)
		}
		if err != nil {
			return r, errors.Join(fmt.Errorf("%s: %w", goal, err), t.cleanUp(ctx, r, goal))
		}
	}
	return r, nil
}

// cleanUp undoes a surge, or finishes what has been interrupted.
func (t *test) cleanUp(ctx context.Context, r *replacement, goal providers.Goal) error {
	if goal == providers.Surge {
		goal = providers.RollBack
	} else if ctx.Err() == nil || len(r.state) == 0 {
		return nil
	}
	r.twice = false
	if err := t.reach(context.WithoutCancel(ctx), r, goal); err != nil {
		return fmt.Errorf("cleaning up: %w", err)
	}
	return nil
}

// reach steps as the controller does, until the goal is Done.
func (t *test) reach(ctx context.Context, r *replacement, goal providers.Goal) error {
	for deadline := time.Now().Add(t.Patience); time.Now().Before(deadline); {
		if err := sleep(ctx, t.Poll); err != nil {
			return err
		}
		last, done := t.group, false
		err := t.read(ctx)
		if err == nil {
			t.timeLag(r, last)
			done, err = t.step(ctx, r, goal)
		}
		if done || providers.KindOf(err).Permanent() {
			return err
		}
		if err != nil {
			r.waiting = err.Error()
		}
	}
	return fmt.Errorf("not done after %s: %s", t.Patience, r.waiting)
}

func (t *test) read(ctx context.Context) error {
	group, err := t.provider.ReadGroup(ctx, t.found.ID)
	if err == nil {
		t.group = group
	}
	return err
}

// timeLag notes how long reads went on showing the group as it was before a call.
func (t *test) timeLag(r *replacement, last *providers.Group) {
	if last.Size != t.group.Size || !maps.Equal(last.Members, t.group.Members) || !slices.Equal(last.Data, t.group.Data) {
		r.called = time.Time{}
	}
	if !r.called.IsZero() {
		t.lag = max(t.lag, time.Since(r.called))
	}
}

func (t *test) step(ctx context.Context, r *replacement, goal providers.Goal) (done bool, err error) {
	step := providers.Step{Goal: goal, Group: t.group, Old: r.old, State: r.state, Drained: r.drained}
	for _, id := range slices.Sorted(maps.Keys(t.group.Members)) {
		state := t.group.Members[id].State
		if _, was := r.before.Members[id]; !was && id != r.current && (state == providers.Pending || state == providers.InService) {
			step.Candidates = append(step.Candidates, id)
		}
	}
	result, err := t.provider.Step(ctx, step)
	if err == nil && result.Next == providers.Call {
		step.State, step.Intent, r.state = result.State, result.Intent, result.State
		result, err = t.provider.Step(ctx, step)
		if err == nil && r.called.IsZero() {
			r.called = time.Now()
		}
		if err == nil && r.twice {
			// This is what the controller does if it crashes before it has stored the answer.
			_, _ = t.provider.Step(ctx, step)
		}
	}
	if len(result.State) > 0 {
		r.state = result.State
	}
	if err != nil {
		return false, err
	}
	if r.current, r.waiting = result.Replacement, result.Message; result.Next == providers.Drain {
		r.drained = result.Drain
	}
	return result.Next == providers.Done, nil
}

// checkGoal holds a group that has reached a goal to the contract.
func (t *test) checkGoal(r *replacement, goal providers.Goal) error {
	if err := checkBystanders(r.before, t.group, r.old.ID); err != nil {
		return err
	}
	old, listed := t.group.Members[r.old.ID]
	runs := listed && old.State != providers.Leaving && old.Incarnation == r.old.Incarnation
	fresh := t.group.Members[r.current]
	switch {
	case goal == providers.Surge && !runs, goal == providers.RollBack && (!runs || old.State != providers.InService):
		return fmt.Errorf("the old machine %s is out of service", r.old.ID)
	case runs && (goal == providers.Retire || goal == providers.Replace):
		return fmt.Errorf("%s is still listed with the same identity, so a rebuilt machine cannot be told from the old one", r.old.ID)
	case goal != providers.RollBack && fresh.Drift != "":
		return fmt.Errorf("the new machine %s is outdated: it %s", fresh.ID, fresh.Drift)
	case goal == providers.Surge:
		if r.surged = fresh.ID; len(t.group.Members) != len(r.before.Members)+1 {
			return fmt.Errorf("the group went from %d machines to %d, and not up by one", len(r.before.Members), len(t.group.Members))
		}
	case t.group.Size != r.before.Size:
		return fmt.Errorf("the group's size went from %d to %d", r.before.Size, t.group.Size)
	}
	return nil
}

// checkBystanders fails if a machine has gone that no call named.
func checkBystanders(before, after *providers.Group, named ...string) error {
	for id, was := range before.Members {
		m, listed := after.Members[id]
		if was.State == providers.InService && !slices.Contains(named, id) && (!listed || m.State == providers.Leaving || m.Incarnation != was.Incarnation) {
			return fmt.Errorf("the cloud ended %s, which no call named", id)
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
