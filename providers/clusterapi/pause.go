package clusterapi

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
)

// To take a replica from a set of our choice, the deployment is paused, that set is lowered, and
// the write that lowers the deployment lifts the pause. Without a pause the deployment's
// controller could put the set's replicas back, since it writes them with no resourceVersion.
//
// If the place is empty, the set is paused too. Its controller may be creating the Machine just
// as we lower it, and would then have one too many, and delete one that is marked or unhealthy
// though it may be serving. Once it says that it has paused, all that it created can be read.

func (d *decision) pause() outcome {
	if d.Stopped { // Its next word has to be about our pause.
		return waitFor("Cluster API has not resumed its work on %s", d.group.ID)
	}
	d.Lowering = lowering{}
	return d.editOwner("pause", nil, map[string]any{paused: ourPause, pausedFor: d.old})
}

func (d *decision) resume() outcome { return d.editOwner("lift the pause", nil, d.unpause()) }

func (d *decision) whilePaused(hooked *machine) outcome {
	begun := d.set(d.Lowering.Set)
	lowered := begun != nil && begun.Replicas <= d.Lowering.To
	if lowered && begun.PausedFor == d.old { // Not by us, as our write would have lifted that.
		d.Lowering, lowered = lowering{}, false
	}
	held := hooked != nil && hooked.Deleting
	switch {
	case !d.surged() || !d.Paused:
		return d.resume()
	case !d.Stopped:
		return waitFor("Cluster API has not paused its work on %s", d.group.ID)
	case lowered && !begun.Seen:
		return waitFor("Cluster API has not seen MachineSet %s lowered", begun.Name)
	case lowered && held && d.mayBeMeant(hooked) && d.excess() >= 0:
		return d.keepReplica(d.unpause()) // A scale-in has lowered the deployment for this very Machine.
	case lowered, d.excess() < 0:
		return d.dropReplica(d.unpause())
	case held:
		return d.withdrawHeld(hooked)
	case d.victim() != nil:
		return d.resume()
	}
	return d.withdrawEmpty()
}

func (d *decision) withdrawHeld(m *machine) outcome {
	switch own := d.set(m.Set); {
	case d.mayBeMeant(m) && d.excess() > 0:
		return d.keepReplica(d.unpause()) // A scale-in is on its way for this very Machine.
	case d.spare(own, noticed) > 0:
		return d.lower(own, nil)
	}
	return d.placeTaken(m, d.unpause())
}

func (d *decision) withdrawEmpty() outcome {
	switch s := d.withEmptyPlace(); {
	case s == nil:
		d.Empty = time.Time{}
		return d.resume()
	case d.Lone:
		return d.dropReplica(d.unpause())
	case s.PausedFor != d.old && s.Stopped:
		return waitFor("Cluster API has not resumed its work on MachineSet %s", s.Name)
	case s.PausedFor != d.old:
		return editSet("pause MachineSet "+s.Name, s, nil, map[string]any{paused: ourPause, setPausedFor: d.old})
	case !s.Paused:
		return resumeSet(s)
	case !s.Stopped:
		return waitFor("Cluster API has not paused its work on MachineSet %s", s.Name)
	default:
		return d.lower(s, s.unpause())
	}
}

// withEmptyPlace returns a set with a place that has no Machine, or one that others are deleting.
func (d *decision) withEmptyPlace() *set {
	for i := range slices.Backward(d.Sets) { // The newest set owes ours.
		if s := &d.Sets[i]; !d.full() && d.spare(s, func(m machine) bool { return m.Noticed && !d.held(m) }) > 0 {
			return s
		}
	}
	return nil
}

func (d *decision) lower(s *set, also map[string]any) outcome {
	d.Lowering = lowering{s.Name, s.Replicas - 1}
	return editSet(fmt.Sprintf("lower MachineSet %s to %d", s.Name, d.Lowering.To), s, ptr.To(d.Lowering.To), also)
}

// needlesslyPaused returns a set whose pause has to be lifted before o. One is needed only within
// the deployment's, while we wait or write to that set.
func (d *decision) needlesslyPaused(o outcome) *set {
	for i := range d.Sets {
		s := &d.Sets[i]
		needed := s.PausedFor == d.old && d.PausedFor == d.old && (o.wait != "" || o.write != nil && o.write.resource == machineSets && o.write.name == s.Name)
		if s.PausedFor != "" && !needed && !slices.Contains(d.peers, s.PausedFor) {
			return s
		}
	}
	return nil
}

func resumeSet(s *set) outcome {
	return editSet("lift the pause of MachineSet "+s.Name, s, nil, s.unpause())
}

func editSet(intent string, s *set, replicas *int, annotations map[string]any) outcome {
	return outcome{write: &write{intent: intent, resource: machineSets, name: s.Name, version: s.Version, replicas: replicas, annotations: annotations}}
}

func (v *view) unpause() map[string]any { return unpause(pausedFor, v.Paused) }
func (s *set) unpause() map[string]any  { return unpause(setPausedFor, s.Paused) }

// unpause lifts the key that goes with a pause, and the pause itself only if it is still ours.
func unpause(key string, ours bool) map[string]any {
	if ours {
		return map[string]any{key: nil, paused: nil}
	}
	return map[string]any{key: nil}
}
