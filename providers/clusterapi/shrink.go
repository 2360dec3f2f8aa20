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
// Where step 2 may cost another set a Machine, as in a rollback, it is made under a pause.

// launchPatience is how long a replica is given to get a Machine that can be removed by name.
const launchPatience = 20 * time.Second

// shrink is Retire and RollBack, until their Machine is deleted and after it is released.
func (d *decision) shrink(hooked *machine) outcome {
	victim := d.victim()
	switch {
	case hooked != nil && hooked != victim:
		return unhook(hooked)
	case victim == nil && !d.surged() && d.owed() != nil:
		return d.resumeScaleIn()
	case victim == nil && !d.surged():
		return d.awaitRemoval()
	case d.group.Busy != "":
		return waitFor("%s", d.group.Busy)
	case victim == nil && d.scaledIn() && d.Rolls:
		return outcome{refusal: fmt.Sprintf("Cluster API has rolled group %s out meanwhile, and no Machine is known to be extra; it may have one replica too many", d.group.ID)}
	case victim == nil && d.scaledIn():
		return d.giveUp()
	case victim == nil && d.shrinking():
		return d.awaitScaleIn()
	case victim == nil && d.overdue():
		return d.pause()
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
	if m := d.owed(); m != nil && d.surged() && d.Victim == m.Name {
		return m
	}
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
	switch {
	case !d.surged():
		return d.release(m)
	case !m.Noticed:
		return waitFor("Cluster API has not begun to delete Machine %s", m.Name)
	case d.absorbs(m):
		return d.dropReplica(nil)
	case d.Lone:
		return d.placeTaken(m, nil)
	case d.mayBeMeant(m) && d.excess() > 0 && d.find(d.awaitsRelease) != nil:
		return d.awaitScaleIn() // Under a pause, that peer's lowering would pass for a scale-in of m.
	}
	return d.pause()
}

// release is step 3. A deployment's conditions speak of a new generation even if its controller
// failed before it lowered the set. Were the Machine to go then, the set would refill its place,
// and once lowered would delete any Machine. So the sets' replicas have to add up as well, but
// for a rollout's: that keeps them higher, and waits for this Machine to go.
func (d *decision) release(m *machine) outcome {
	if d.Lowered == 0 {
		d.Lowered = d.Generation
	}
	if own := d.set(m.Set); d.Observed < d.Lowered || !own.Old && !own.Seen || !d.Rolls && d.excess() > 0 {
		return awaitPlace(m)
	}
	return unhook(m)
}

func awaitPlace(m *machine) outcome {
	return waitFor("Cluster API has not taken the place of Machine %s away yet", m.Name)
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
