package clusterapi

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers"
)

// Lowering a deployment removes a Machine of Cluster API's choice, and deleting a Machine
// has it refilled. So one Machine and one replica are removed like this:
//
//  1. Hook the Machine, and delete it. It stays counted, so nothing refills its place.
//  2. Once Cluster API has noticed, lower the deployment, and drop the token in that write.
//     Its set gives up the place of a Machine that is being deleted before any other.
//  3. Once Cluster API has acted on that, lift the hook.
//
// Step 2 may cost another set a Machine, as in a rollback. Then the deployment is paused, the
// right set is lowered, and step 2 lifts the pause. Without a pause the deployment's controller
// could put the set's replicas back, since it writes them with no resourceVersion.

// launchPatience is how long a replica is given to get a Machine that can be removed by name.
const launchPatience = 20 * time.Second

// shrink is Retire and RollBack, until their Machine is deleted and after it is released.
func (d *decision) shrink(hooked *machine) outcome {
	victim := d.victim()
	switch {
	case hooked != nil && hooked != victim:
		return unhook(hooked)
	case victim == nil && !d.surged():
		return d.awaitRemoval()
	case d.group.Busy != "":
		return waitFor("%s", d.group.Busy)
	case victim == nil && d.scaledIn():
		return d.giveUp()
	case victim == nil && d.overdue():
		return d.withdraw()
	case victim == nil:
		return d.awaitLaunch()
	case !d.surged() && victim != d.oldMachine:
		return outcome{refusal: fmt.Sprintf("the annotation %s was taken off group %s, so Machine %s may not be extra any more", token(d.old), d.group.ID, victim.Name)}
	}
	d.Victim, d.Empty = victim.Name, time.Time{}
	switch {
	case victim != d.oldMachine && !d.drained(victim.Name):
		return outcome{drain: victim.Name}
	case hooked == nil && d.surged():
		return setHook("hold Machine ", victim, d.old)
	}
	return remove(victim)
}

// victim returns the living Machine that has to go, if there is one.
func (d *decision) victim() *machine {
	if d.goal == providers.RollBack && d.surged() {
		d.adopt()
	}
	switch {
	case d.oldAlive() && d.goal == providers.Retire:
		return d.oldMachine
	case d.oldAlive():
		return d.machine(d.New)
	case !d.surged():
		return nil
	}
	// The replacement has taken the old one's place, so a refill of that is extra.
	refills := slices.DeleteFunc(slices.Clone(d.candidates), func(name string) bool { return name == d.New })
	switch {
	case slices.Contains(refills, d.Victim):
		return d.machine(d.Victim)
	case len(refills) > 0 && d.launched():
		return d.machine(refills[0])
	}
	return nil
}

func (d *decision) awaitRemoval() outcome {
	if m := d.machine(d.Victim); m != nil && m.Deleting {
		return awaitEnd(m)
	}
	if d.goal == providers.Retire && d.oldMachine != nil {
		return awaitEnd(d.oldMachine)
	}
	return outcome{}
}

func (d *decision) overdue() bool {
	if d.Empty.IsZero() {
		d.Empty = d.now
	}
	return d.now.Sub(d.Empty) >= launchPatience
}

// takePlaceOf is steps 2 and 3.
func (d *decision) takePlaceOf(m *machine) outcome {
	if !d.surged() {
		if d.Lowered == 0 {
			d.Lowered = d.Generation
		}
		if own := d.set(m.Set); d.Observed < d.Lowered || !own.Old && !own.Seen {
			return waitFor("Cluster API has not taken the place of Machine %s away yet", m.Name)
		}
		return unhook(m)
	}
	switch {
	case !m.Noticed:
		return waitFor("Cluster API has not begun to delete Machine %s", m.Name)
	case d.absorbs(m):
		return d.dropReplica(nil)
	}
	return d.withdraw()
}

// giveUp is for a replica that a scale-in has taken. If that was meant for a Machine which
// is still there, it is passed on.
func (d *decision) giveUp() outcome {
	if d.setWith(marked) != nil {
		return d.withdraw()
	}
	return d.keepReplica(nil)
}

func marked(m machine) bool { return m.Marked && !m.Deleting }

// withdraw takes a replica from a set of our choice.
func (d *decision) withdraw() outcome {
	switch {
	case d.Lone && d.donor(d.hooked()) != nil:
		return d.dropReplica(nil)
	case d.Lone && d.scaledIn():
		return d.keepReplica(nil)
	case d.Lone:
		return d.awaitLaunch()
	case d.Stopped: // Its next word has to be about our pause.
		return waitFor("Cluster API has not resumed its work on %s", d.group.ID)
	}
	d.Lowering = lowering{}
	return d.editOwner("pause", nil, map[string]any{paused: "true", pausedFor: d.old})
}

func (d *decision) whilePaused(hooked *machine) outcome {
	held := hooked != nil && hooked.Deleting
	begun := d.set(d.Lowering.Set)
	switch {
	case !d.surged() || !d.Paused:
		return d.editOwner("lift the pause", nil, unpause())
	case !d.Stopped:
		return waitFor("Cluster API has not paused its work on %s", d.group.ID)
	case begun != nil && begun.Replicas <= d.Lowering.To && !begun.Seen:
		return waitFor("Cluster API has not seen MachineSet %s lowered", begun.Name)
	case begun != nil && begun.Replicas <= d.Lowering.To, d.excess() < 0:
		return d.dropReplica(unpause())
	case !held && d.goal != providers.Surge && d.victim() != nil:
		return d.editOwner("lift the pause", nil, unpause())
	}
	if s := d.donor(hooked); s != nil {
		d.Lowering = lowering{s.Name, s.Replicas - 1}
		intent := fmt.Sprintf("lower MachineSet %s to %d", s.Name, d.Lowering.To)
		return outcome{write: &write{intent: intent, resource: machineSets, name: s.Name, version: s.Version, replicas: ptr.To(d.Lowering.To)}}
	}
	if held || d.scaledIn() {
		return d.keepReplica(unpause())
	}
	d.Empty = time.Time{}
	return d.editOwner("lift the pause", nil, unpause())
}

// donor returns a set that can lose a replica at no cost but a Machine that is meant to go.
func (d *decision) donor(hooked *machine) *set {
	if hooked != nil && d.spare(d.set(hooked.Set), func(m machine) bool { return m.Noticed }) > 0 {
		return d.set(hooked.Set)
	}
	if hooked == nil && !d.full() {
		// The place is empty, or others are deleting its Machine. The newest set owes ours.
		for i := range slices.Backward(d.Sets) {
			if s := &d.Sets[i]; d.spare(s, func(m machine) bool { return m.Noticed && !d.held(m) }) > 0 {
				return s
			}
		}
		return nil
	}
	return d.setWith(marked)
}

// setWith returns a set that still has a place for a Machine that matches.
func (d *decision) setWith(match func(machine) bool) *set {
	for _, m := range d.Machines {
		if s := d.set(m.Set); match(m) && d.spare(s, func(m machine) bool { return m.Noticed || match(m) }) > 0 {
			return s
		}
	}
	return nil
}

func (d *decision) dropReplica(also map[string]any) outcome {
	d.Lowered = 0
	return d.editOwner("remove a replica", ptr.To(max(d.Replicas-1, 0)), d.withoutToken(also))
}

func (d *decision) keepReplica(also map[string]any) outcome {
	return d.editOwner("leave the replicas as they are", nil, d.withoutToken(also))
}

func (d *decision) withoutToken(also map[string]any) map[string]any {
	all := map[string]any{token(d.old): nil}
	maps.Copy(all, also)
	return all
}
