package nodegroup

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// stableFor is how long a node must be well to have recovered, unless its symptom's
// patience is shorter.
const stableFor = 5 * time.Minute

// symptom is one of unhealthyConditions.
type symptom struct {
	condition corev1.NodeConditionType
	status    corev1.ConditionStatus
	patience  time.Duration
}

// episode is a stretch in which one condition of a node has been bad, with no more
// than short breaks.
type episode struct {
	// symptom is the latest, as a condition can go from one bad status to another.
	symptom
	began time.Time
	// well is when the present break began, or zero.
	well time.Time
}

// due is when the episode has lasted long enough for a repair.
func (e episode) due() time.Time { return e.began.Add(e.patience) }

// over is when a break will have been long enough to end the episode.
func (e episode) over() time.Time { return e.well.Add(min(e.patience, stableFor)) }

func (e episode) reason() string {
	if !e.well.IsZero() {
		return "recovering from " + string(e.condition) + "=" + string(e.status)
	}
	return string(e.condition) + "=" + string(e.status)
}

// follow returns a node's episodes, given those that it had before.
func follow(past []episode, node *corev1.Node, symptoms []symptom, now time.Time) []episode {
	next := slices.DeleteFunc(slices.Clone(past), func(e episode) bool { return !e.well.IsZero() && !now.Before(e.over()) })
	for i, e := range next {
		if s, sick := shown(fact.Condition(node, e.condition), symptoms); sick {
			next[i].symptom, next[i].well = s, time.Time{}
		} else if e.well.IsZero() {
			next[i].well = now
		}
	}
	for _, c := range node.Status.Conditions {
		s, sick := shown(c, symptoms)
		if !sick || slices.ContainsFunc(next, func(e episode) bool { return e.condition == c.Type }) {
			continue
		}
		began := c.LastTransitionTime.Time
		if began.IsZero() || began.After(now) { // the node's clock is not ours
			began = now
		}
		next = append(next, episode{symptom: s, began: began})
	}
	return next
}

func shown(c corev1.NodeCondition, symptoms []symptom) (symptom, bool) {
	for _, s := range symptoms {
		if s.condition == c.Type && s.status == c.Status {
			return s, true
		}
	}
	return symptom{}, false
}

// neverReady reports whether node is still as unready as when it registered.
func neverReady(node *corev1.Node) bool {
	ready := fact.Condition(node, corev1.NodeReady)
	return ready.Status == "" || ready.Status == corev1.ConditionFalse && ready.LastTransitionTime.Sub(node.CreationTimestamp.Time) <= time.Second
}

// inTransit reports whether a journal is bringing a machine up or taking it down, so
// that its conditions are the engine's to judge.
func inTransit(j *fact.Journal, providerID string) bool {
	if j == nil || !j.Involves(providerID) {
		return false
	}
	return j.Spec.Node.ProviderID != providerID || j.Status.Retired || j.Status.Step == v1.StepTerminating || j.Status.Step == v1.StepJoining
}
