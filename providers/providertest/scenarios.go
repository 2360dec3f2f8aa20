package providertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

type scenario struct {
	name string
	run  func(*rig) error
	// rule is what a failure breaks, unless it is one that holds in every step.
	rule     string
	calmOnly bool
}

func scenarios(backend Backend) []scenario {
	const (
		refusal = "A goal that the group's blockers rule out fails as Blocked, and changes nothing"
		undone  = "RollBack leaves the old machine in service, and the group at the size that it would have had"
		oldLost = "If the old machine dies, the group still ends at the size that it would have had"
		newLost = "A replacement that dies is followed by another, and the group ends at the size that it would have had"
		noStock = "A failing launch is reported in the cloud's words, and can be withdrawn or waited out"
	)
	all := []scenario{
		{"Read", readGroup, "A read shows the group's ID, size and zones, and each member with its drift and canonical provider ID", true},
		{"ReadErrors", readErrors, "A read's error has the kind that fits, or wraps the context's", true},
		{"ForeignState", foreignState, "A State that cannot be read is refused as Blocked, with no mutation", true},
	}
	if backend.NoReplace {
		all = append(all, scenario{"ReplaceIsRefused", replaceIsRefused, refusal, false})
	} else {
		all = append(all, []scenario{
			{"ReplaceInPlace", replaceInPlace, "Replace is Done once the old machine is gone and a new one serves in its place", false},
			{"ReplaceAfterScaleIn", replaceAfterScaleIn, "Replace is Done with no replacement if a scale-in has taken the place", false},
		}...)
	}
	if backend.NoSurge {
		return append(all, scenario{"SurgeIsRefused", surgeIsRefused, refusal, false})
	}
	return append(all, []scenario{
		{"StaleIntent", staleIntent, "An Intent that the provider did not announce permits nothing", true},
		{"Denied", denied, "A denied call fails as Denied, and leaves nothing to roll back", true},
		{"SlidingWindow", slidingWindow, "Surge is Done with a machine of its own beside the old one, and Retire restores the size", false},
		{"RollBackFromEveryPoint", rollBackFromEveryPoint, undone, false},
		{"SomeRollBack", someRollBack, undone, false},
		{"KeepBoth", keepBoth, "KeepBoth leaves both machines running", false},
		{"NoCapacity", noCapacity, noStock, false},
		{"CapacityReturns", capacityReturns, noStock, false},
		{"GroupResized", groupResized, "Others' changes to the group's size are kept", false},
		{"OldDiesThenRetire", oldDies(providers.Retire), oldLost, false},
		{"OldDiesThenRollBack", oldDies(providers.RollBack), oldLost, false},
		{"OldDiesDuringRollBack", oldDiesDuringRollBack, oldLost, false},
		{"NewDiesThenRetire", newDies(providers.Retire, groupSize-1), newLost, false},
		{"NewDiesThenRollBack", newDies(providers.RollBack, groupSize), newLost, false},
		{"NewScaledIn", newScaledIn, "A scale-in that takes the replacement has undone the surge, which is then made again", false},
	}...)
}

func surgeIsRefused(r *rig) error {
	started, err := r.surged()
	if providers.KindOf(err) != providers.Blocked || len(r.Group.SurgeBlockers) == 0 {
		return fmt.Errorf("got %v and the blockers %q, want an error of kind Blocked", err, r.Group.SurgeBlockers) //nolint:errorlint // It may be nil, and is not the cause.
	}
	if err := r.reach(providers.RollBack, started...); err != nil {
		return err
	}
	if n := r.mutations(); n > 0 {
		return fmt.Errorf("a refused surge made %d mutations, want none", n)
	}
	return r.expect(0, groupSize)
}

func replaceIsRefused(r *rig) error {
	err := r.Finish(r.ctx, r.begin(1, providers.Replace)...)
	if providers.KindOf(err) != providers.Blocked || len(r.Group.ReplaceBlockers) == 0 || r.mutations() > 0 {
		return fmt.Errorf("got %v, the blockers %q and %d mutations, want an error of kind Blocked, a blocker and none", err, r.Group.ReplaceBlockers, r.mutations()) //nolint:errorlint // It may be nil, and is not the cause.
	}
	return nil
}

func readGroup(r *rig) error {
	g := r.Group
	r.call = fmt.Sprintf("ReadGroup(%q)", r.group)
	if g.ID != r.group || g.Size != groupSize || len(g.Members) != groupSize || len(g.Zones) != max(r.backend.Zones, 1) {
		return fmt.Errorf("read %+v, want group %s of size %d", g, r.group, groupSize)
	}
	for id, m := range g.Members {
		if m.ID != id || m.State != providers.InService || m.Drift == "" || !slices.Contains(g.Zones, m.Zone) || r.Machine(m).Zone != m.Zone {
			return fmt.Errorf("member %s is %+v, want an outdated machine in service, found by its provider ID", id, m)
		}
		if again, err := r.provider.CanonicalProviderID(m.ProviderID); err != nil || again != m.ProviderID {
			r.call = fmt.Sprintf("CanonicalProviderID(%q)", m.ProviderID)
			return fmt.Errorf("provider ID %q is not canonical: got %q (%v), want it unchanged", m.ProviderID, again, err) //nolint:errorlint // It may be nil, and is not the cause.
		}
	}
	foreign := "elsewhere://machine"
	if r.backend.AnyProviderID {
		foreign = ""
	}
	r.call = fmt.Sprintf("CanonicalProviderID(%q)", foreign)
	if _, err := r.provider.CanonicalProviderID(foreign); err == nil {
		return errors.New("a provider ID that names no member was accepted, want an error")
	}
	return nil
}

func readErrors(r *rig) error {
	for _, name := range []string{"", r.group + "-missing"} {
		r.call = fmt.Sprintf("ReadGroup(%q)", name)
		if _, err := r.provider.ReadGroup(r.ctx, name); providers.KindOf(err) != providers.NotFound {
			return fmt.Errorf("reading group %q: got %v, want an error of kind NotFound", name, err) //nolint:errorlint // It may be nil, and is not the cause.
		}
	}
	r.call = fmt.Sprintf("ReadGroup(%q)", r.group)
	ended, cancel := context.WithCancel(r.ctx)
	cancel()
	if _, err := r.provider.ReadGroup(ended, r.group); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("reading with a cancelled context: got %v, want context.Canceled", err) //nolint:errorlint // It may be nil, and is not the cause.
	}
	for fault, want := range map[cloudsim.Fault]providers.Kind{cloudsim.Throttle: providers.Throttled, cloudsim.Deny: providers.Denied} {
		r.cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return fault })
		if _, err := r.provider.ReadGroup(r.ctx, r.group); providers.KindOf(err) != want {
			return fmt.Errorf("reading under the fault %s: got %v, want an error of kind %s", fault, err, want) //nolint:errorlint // It may be nil, and is not the cause.
		}
	}
	return nil
}

func foreignState(r *rig) error {
	old := r.Group.Members[r.Members()[0]]
	for _, goal := range []providers.Goal{providers.Surge, providers.Retire, providers.Replace, providers.RollBack, providers.KeepBoth} {
		for _, state := range []string{`{"vers`, `[]`, `{"version":999999}`} {
			step := providers.Step{Goal: goal, Group: r.Group, Old: old, State: providers.State(state), Intent: "anything"}
			r.call = drive.Describe(step)
			_, err := r.provider.Step(r.ctx, step)
			if providers.KindOf(err) != providers.Blocked || r.mutations() > 0 {
				return fmt.Errorf("%s with state %s: got %v and %d mutations, want an error of kind Blocked and none", goal, state, err, r.mutations()) //nolint:errorlint // It may be nil, and is not the cause.
			}
		}
	}
	return nil
}

func staleIntent(r *rig) error {
	step := providers.Step{Goal: providers.Surge, Group: r.Group, Old: r.Group.Members[r.Members()[0]]}
	r.call = drive.Describe(step)
	result, err := r.provider.Step(r.ctx, step)
	if err != nil {
		return err
	}
	step.State, step.Intent = result.State, "something else"
	r.call = drive.Describe(step)
	if _, err := r.provider.Step(r.ctx, step); err != nil || r.mutations() > 0 {
		return fmt.Errorf("a step with the wrong Intent made %d mutations (error: %v), want none and no error", r.mutations(), err) //nolint:errorlint // It may be nil, and is not the cause.
	}
	return nil
}

func denied(r *rig) error {
	r.deny = true
	started, err := r.surged()
	if providers.KindOf(err) != providers.Denied {
		return fmt.Errorf("got %v, want an error of kind Denied", err) //nolint:errorlint // It may be nil, and is not the cause.
	}
	r.Aim(started[0], providers.RollBack)
	if err := r.idle(0); err != nil {
		return err
	}
	if !started[0].Done() {
		return fmt.Errorf("rolling back a refused surge gave %s, want Done at once", started[0].Last.Next)
	}
	return r.expect(0, groupSize)
}

// slidingWindow starts each replacement at a different time, so that finished
// ones are among the candidates of those that follow.
func slidingWindow(r *rig) error {
	queue, replaced := r.Members(), map[string]bool{}
	var window []*drive.Replacement
	var problem error
	err := r.Until(r.ctx, func() bool {
		window = slices.DeleteFunc(window, func(x *drive.Replacement) bool { return x.Goal == providers.Retire && x.Done() })
		for _, x := range window {
			if x.Goal != providers.Surge || !x.Done() {
				continue
			}
			m := r.Group.Members[x.New]
			if m.State != providers.InService || m.Drift != "" || replaced[x.New] || r.Machine(x.Old).Phase != cloudsim.Running {
				problem = fmt.Errorf("the surge of %s is Done with %+v, want a new machine of its own in service beside the old one", x.Old.ID, m)
			}
			replaced[x.New] = true
			r.Aim(x, providers.Retire)
		}
		if len(window) < 3 && len(queue) > 0 {
			window, queue = append(window, r.Begin(queue[0], providers.Surge)), queue[1:]
		}
		return len(window) == 0
	})
	if err := errors.Join(err, problem); err != nil {
		return err
	}
	return r.expect(0, 0)
}

func replaceInPlace(r *rig) error {
	started := r.begin(2, providers.Replace)
	if err := r.Finish(r.ctx, started...); err != nil {
		return err
	}
	for _, x := range started {
		if m := r.Group.Members[x.New]; m.State != providers.InService || m.Drift != "" {
			return fmt.Errorf("%s was replaced by %+v, want a new machine in service", x.Old.ID, m)
		}
	}
	return r.expect(0, groupSize-2)
}

func replaceAfterScaleIn(r *rig) error {
	x := r.begin(1, providers.Replace)[0]
	if !r.cloud.Remove(r.Machine(x.Old).ID) {
		return nil // The group is at its minimum, where an autoscaler removes nothing.
	}
	if err := r.Finish(r.ctx, x); err != nil {
		return err
	}
	if x.New != "" {
		return fmt.Errorf("%s was claimed for a place that no longer exists, want no Replacement", x.New)
	}
	return r.expect(0, groupSize-1)
}

func rollBackFromEveryPoint(r *rig) error {
	for rounds, surged := 0, false; !surged; rounds++ {
		if rounds > 60 {
			return errors.New("the surge takes over a minute, want it Done by then")
		}
		if err := r.reset(); err != nil {
			return err
		}
		x := r.begin(1, providers.Surge)[0]
		for range rounds {
			if err := r.nextPoint(x); err != nil {
				return err
			}
		}
		if surged = x.Done(); r.trouble.forget {
			x.Crash()
		}
		err := r.reach(providers.RollBack, x)
		if err == nil {
			err = r.expect(0, groupSize)
		}
		if err != nil {
			return fmt.Errorf("rolling back after %d steps: %w", rounds, err)
		}
	}
	return nil
}

// nextPoint runs one round. In real time, where each point costs a launch, it runs on while the
// provider's answer stays the same.
func (r *rig) nextPoint(x *drive.Replacement) error {
	answer := func() string { return fmt.Sprint(x.Last.Next, x.Last.Message, x.New, x.Err, r.mutations()) }
	before := answer()
	return r.Until(r.ctx, func() bool { return r.backend.Settle == 0 || x.Done() || answer() != before })
}

func someRollBack(r *rig) error {
	started := r.begin(groupSize, providers.Surge)
	if err := r.idle(time.Second); err != nil {
		return err
	}
	r.Aim(started[0], providers.RollBack)
	if err := r.surgeAsMany(started[1:]); err != nil {
		return err
	}
	r.Aim(started[1], providers.RollBack)
	r.Aim(started[3], providers.RollBack)
	if !started[2].Done() {
		if err := r.Finish(r.ctx, started[2]); err != nil {
			return err
		}
	}
	r.Aim(started[2], providers.Retire)
	if err := r.Finish(r.ctx, started...); err != nil {
		return err
	}
	return r.expect(0, groupSize-1)
}

// rollingBack returns a replacement whose rollback waits for a drain.
func rollingBack(r *rig) (*drive.Replacement, error) {
	started, err := r.surged()
	if err != nil {
		return nil, err
	}
	x := started[0]
	x.HoldDrain = true
	r.Aim(x, providers.RollBack)
	return x, r.Until(r.ctx, func() bool { return x.Last.Next == providers.Drain })
}

func keepBoth(r *rig) error {
	x, err := rollingBack(r)
	if err != nil {
		return err
	}
	err = r.reach(providers.KeepBoth, x)
	if providers.KindOf(err) == providers.Blocked && r.backend.Zones > 1 {
		// One more in the old one's zone would make the cloud rebalance.
		time.Sleep(time.Minute)
		machines := r.cloud.Machines()
		if len(machines) != groupSize+1 || slices.ContainsFunc(machines, func(m cloudsim.Machine) bool { return m.Phase != cloudsim.Running }) {
			return fmt.Errorf("after %w, the machines are %+v, want both running", err, machines)
		}
		return nil
	}
	if err != nil {
		return err
	}
	return r.expect(1, groupSize)
}

// starved returns n surges that each report the cloud's reason for not launching.
func starved(r *rig, n int) ([]*drive.Replacement, error) {
	const reason = "the shelves are bare"
	r.cloud.FailLaunches(r.group, reason)
	started, told := r.begin(n, providers.Surge), map[*drive.Replacement]bool{}
	return started, r.Until(r.ctx, func() bool {
		for _, x := range started {
			if strings.Contains(fmt.Sprint(x.Last.Message, x.Err), reason) {
				told[x] = true
			}
		}
		return len(told) == n
	})
}

func noCapacity(r *rig) error {
	started, err := starved(r, 3)
	if err != nil {
		return err
	}
	if err := r.reach(providers.RollBack, started...); err != nil {
		return err
	}
	// A request that was not withdrawn would be met now.
	r.cloud.FailLaunches(r.group, "")
	return r.expect(0, groupSize)
}

func capacityReturns(r *rig) error {
	started, err := starved(r, 3)
	if err != nil {
		return err
	}
	if err := r.reach(providers.RollBack, started[0]); err != nil {
		return err
	}
	r.cloud.FailLaunches(r.group, "")
	if err := r.Finish(r.ctx, started[1:]...); err != nil {
		return err
	}
	if err := r.reach(providers.Retire, started[1:]...); err != nil {
		return err
	}
	return r.expect(0, groupSize-2)
}

func groupResized(r *rig) error {
	started := r.begin(2, providers.Surge)
	if err := r.idle(0); err != nil {
		return err
	}
	r.cloud.Grow(r.group, 2)
	if err := r.surgeAsMany(started); err != nil {
		return err
	}
	if !started[0].Done() {
		slices.Reverse(started)
	}
	outdated := groupSize - 1
	aim := func() error {
		r.Aim(started[0], providers.Retire)
		r.Aim(started[1], providers.RollBack)
		return r.idle(0)
	}
	remove := func() error {
		bystander := r.bystander(started)
		if !r.cloud.Remove(bystander.ID) {
			return fmt.Errorf("the cloud refused to remove %s, want Remove to take a machine that no replacement has", bystander.ID)
		}
		if bystander.Image == "v1" {
			outdated--
		}
		return r.idle(r.trouble.timing.ReadLag)
	}
	steps := []func() error{aim, remove}
	if r.backend.Zones > 1 {
		// No provider can keep zones even against a removal that reads do not show yet.
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	if err := r.Finish(r.ctx, started...); err != nil {
		return err
	}
	return r.expect(0, outdated)
}

// bystander returns a machine that no replacement has, in the fullest zone that has one.
func (r *rig) bystander(started []*drive.Replacement) cloudsim.Machine {
	inZone, free := map[string]int{}, []providers.Member{}
	for _, id := range r.Members() {
		m := r.Group.Members[id]
		if m.State == providers.Parked {
			continue
		}
		if inZone[m.Zone]++; !slices.ContainsFunc(started, func(x *drive.Replacement) bool { return x.Old.ID == id || x.New == id }) {
			free = append(free, m)
		}
	}
	return r.Machine(slices.MaxFunc(free, func(a, b providers.Member) int { return inZone[a.Zone] - inZone[b.Zone] }))
}

func oldDies(goal providers.Goal) func(*rig) error {
	return func(r *rig) error {
		started, err := r.surged()
		if err != nil {
			return err
		}
		x := started[0]
		r.cloud.Kill(r.Machine(x.Old).ID)
		if err := r.idle(20 * time.Second); err != nil {
			return err
		}
		if err := r.reach(goal, x); err != nil {
			return err
		}
		return r.expect(0, groupSize-1+r.rebuiltAsBefore(x))
	}
}

func oldDiesDuringRollBack(r *rig) error {
	x, err := rollingBack(r)
	if err != nil {
		return err
	}
	r.cloud.Kill(r.Machine(x.Old).ID)
	time.Sleep(20 * time.Second)
	x.Crash()
	x.HoldDrain = false
	if err := r.Finish(r.ctx, x); err != nil {
		return err
	}
	return r.expect(0, groupSize-1+r.rebuiltAsBefore(x))
}

// rebuiltAsBefore is 1 if the cloud has repaired the old member from the image that it had.
func (r *rig) rebuiltAsBefore(x *drive.Replacement) int {
	if m := r.Group.Members[x.Old.ID]; m.Drift != "" && m.Incarnation != x.Old.Incarnation {
		return 1
	}
	return 0
}

func newDies(goal providers.Goal, outdated int) func(*rig) error {
	return func(r *rig) error {
		started, err := r.surged()
		if err != nil {
			return err
		}
		x := started[0]
		r.cloud.Kill(r.Machine(r.Group.Members[x.New]).ID)
		// Reads get time to show the death, which no provider could know of sooner.
		if err := r.idle(r.trouble.timing.ReadLag + time.Second); err != nil {
			return err
		}
		if goal == providers.Retire {
			if err := r.Finish(r.ctx, x); err != nil {
				return err
			}
		}
		if err := r.reach(goal, x); err != nil {
			return err
		}
		return r.expect(0, outdated)
	}
}

// newScaledIn has an autoscaler take the replacement for waste. That undoes the
// surge, so the group ends at the size that it began with.
func newScaledIn(r *rig) error {
	started, err := r.surged()
	if err != nil {
		return err
	}
	x := started[0]
	if !r.cloud.Remove(r.Machine(r.Group.Members[x.New]).ID) {
		return nil // The group is at its minimum, where an autoscaler removes nothing.
	}
	if err := r.Until(r.ctx, func() bool { return !x.Done() && x.Err == nil }); err != nil {
		return err
	}
	if err := r.Finish(r.ctx, x); err != nil {
		return err
	}
	if err := r.reach(providers.Retire, x); err != nil {
		return err
	}
	return r.expect(1, groupSize-1)
}
