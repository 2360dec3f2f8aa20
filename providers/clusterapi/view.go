package clusterapi

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// view is what steps need of a read, beside the Group.
type view struct {
	Name, Version        string
	Lone, Rolls          bool
	Frozen, Ending       bool
	Generation, Observed int64
	Replicas             int
	// Surged has the old Machine of each token.
	Surged []string
	// PausedFor is set while a pause is ours, and Paused while that has not been lifted or
	// replaced by others. Stopped is Cluster API's word that it has noticed a pause.
	PausedFor       string
	Paused, Stopped bool
	// Stalled is why Machines are not being created.
	Stalled string
	// Sets has the oldest first.
	Sets     []set
	Machines []machine
}

type set struct {
	Name, Version string
	Replicas      int
	// Old is set only if it is sure to create no Machine.
	Old bool
	// Seen is set once its controller has worked on this version.
	Seen bool
	// These are as in view, for a deployment's set.
	PausedFor       string `json:",omitempty"`
	Paused, Stopped bool   `json:",omitempty"`
}

type machine struct {
	Name, Version, Set string
	UID                types.UID
	// Noticed is set once Cluster API's own cache is known to show it Deleting.
	Deleting, Noticed bool `json:",omitempty"`
	// Marked is set if someone, such as an autoscaler, wants it to go first.
	Marked    bool   `json:",omitempty"`
	HookedFor string `json:",omitempty"`
}

func (s *snapshot) view() view {
	o := &s.owner
	v := view{
		Name: o.Name, Version: o.ResourceVersion, Lone: s.lone, Rolls: s.rollsItself(), Frozen: s.frozen() != "", Ending: s.ending(),
		Generation: o.Generation, Observed: o.observed(), Replicas: o.Spec.Replicas,
		PausedFor: o.Annotations[pausedFor], Paused: o.Annotations[paused] == ourPause, Stopped: meta.IsStatusConditionTrue(o.Status.Conditions, "Paused"),
	}
	for key, old := range o.Annotations {
		if strings.HasPrefix(key, tokenPrefix) {
			v.Surged = append(v.Surged, old)
		}
	}
	for i := range s.sets {
		ms := &s.sets[i]
		v.Sets = append(v.Sets, set{
			Name: ms.Name, Version: ms.ResourceVersion, Replicas: ms.Spec.Replicas, Old: s.isOld(ms), Seen: ms.observed() >= ms.Generation,
			PausedFor: ms.Annotations[setPausedFor], Paused: ms.Annotations[paused] == ourPause, Stopped: meta.IsStatusConditionTrue(ms.Status.Conditions, "Paused"),
		})
		if c := meta.FindStatusCondition(ms.Status.Conditions, "ScalingUp"); c != nil && c.Status == metav1.ConditionTrue {
			v.Stalled = oneLine(c.Message)
		}
	}
	for i := range s.machines {
		m := &s.machines[i]
		v.Machines = append(v.Machines, machine{
			Name: m.Name, Version: m.ResourceVersion, Set: s.setOf(m).Name, UID: m.UID,
			Deleting: m.DeletionTimestamp != nil, Noticed: m.DeletionTimestamp != nil && meta.IsStatusConditionTrue(m.Status.Conditions, "Deleting"),
			Marked: metav1.HasAnnotation(m.ObjectMeta, deleteFirst), HookedFor: m.Annotations[hook],
		})
	}
	return v
}

// isOld trusts a set's annotation only once the deployment's controller has succeeded with the
// present generation: a template that is changed back makes an old set the new one.
func (s *snapshot) isOld(set *scalable) bool {
	return set.Spec.Template.Spec != s.owner.Spec.Template.Spec || !s.lone && set.Annotations[createsNone] == "true" && s.owner.Status.ObservedGeneration >= s.owner.Generation
}

func (v *view) machine(name string) *machine {
	return v.find(func(m machine) bool { return m.Name == name })
}

func (v *view) find(match func(machine) bool) *machine {
	if i := slices.IndexFunc(v.Machines, match); i >= 0 {
		return &v.Machines[i]
	}
	return nil
}

func (v *view) count(match func(machine) bool) (n int) {
	for _, m := range v.Machines {
		if match(m) {
			n++
		}
	}
	return n
}

func (v *view) alive(name string) bool {
	m := v.machine(name)
	return m != nil && !m.Deleting
}

func (v *view) set(name string) *set {
	if i := slices.IndexFunc(v.Sets, func(s set) bool { return s.Name == name }); i >= 0 {
		return &v.Sets[i]
	}
	return nil
}

// held reports whether m has been deleted for a surge whose replica is still there.
func (v *view) held(m machine) bool {
	return m.Deleting && m.HookedFor != "" && slices.Contains(v.Surged, m.HookedFor)
}

// awaitsRelease reports whether m has been deleted for a surge whose replica has gone.
func (v *view) awaitsRelease(m machine) bool { return m.Deleting && m.HookedFor != "" && !v.held(m) }

// full reports whether every replica has a living Machine.
func (v *view) full() bool {
	return v.count(func(m machine) bool { return !m.Deleting }) >= v.Replicas
}

// launched is full, but for the replicas that peers are about to take away.
func (v *view) launched() bool {
	return v.count(func(m machine) bool { return !m.Deleting || v.held(m) }) >= v.Replicas
}

// excess is how far the sets' replicas are above the deployment's.
func (v *view) excess() int {
	sum := 0
	for _, s := range v.Sets {
		sum += s.Replicas
	}
	return sum - v.Replicas
}

// shrinking reports a lowering of the replicas that Cluster API has yet to act on. Until it has,
// a raise would cancel it, and the count of Machines does not show which places are empty.
func (v *view) shrinking() bool {
	deleting := func(m machine) bool { return m.Deleting }
	return v.excess() > 0 || slices.ContainsFunc(v.Sets, func(s set) bool { return v.spare(&s, deleting) < 0 })
}

func noticed(m machine) bool { return m.Noticed }

// spare is how far a set can be lowered before it deletes a Machine that is not going.
func (v *view) spare(s *set, going func(machine) bool) int {
	return s.Replicas - v.count(func(m machine) bool { return m.Set == s.Name && !going(m) })
}

// absorbs reports whether lowering the deployment is sure to cost only m's place. Cluster
// API takes a replica from the oldest set that has any, and from the new set last,
// whichever Machine is meant. A set then counts those that are being deleted first.
func (v *view) absorbs(m *machine) bool {
	own := v.set(m.Set)
	filled := slices.DeleteFunc(slices.Clone(v.Sets), func(s set) bool { return s.Replicas == 0 })
	takenFirst := len(filled) > 0 && filled[0].Name == own.Name && (own.Old || len(filled) == 1)
	return !v.Rolls && takenFirst && v.spare(own, noticed) > max(v.excess(), 0)
}
