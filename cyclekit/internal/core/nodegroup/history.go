package nodegroup

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/ratelimiters"
)

// The wait after a setback doubles from firstRest to longestRest.
const firstRest, longestRest = 30 * time.Second, time.Hour

// request is a stored one, which must not be changed.
type request struct {
	*v1.CycleNodeRequest
	target target
}

func (r request) purpose() v1.Purpose { return cmp.Or(r.Spec.Purpose, v1.PurposeRollout) }

// generator returns the UID of the NodeGroup that made r, or "".
func (r request) generator() types.UID { return types.UID(r.Labels[v1.LabelNodeGroup]) }

func (r request) ended() time.Time { return cmp.Or(r.Status.FinishedAt, &r.CreationTimestamp).Time }

func (r request) succeeded() bool { return r.Status.Phase == v1.PhaseSuccessful && !r.Spec.DryRun }

// futile reports whether r was generated and found nothing to do.
func (r request) futile() bool {
	return r.succeeded() && r.Status.Progress.Total == 0 && r.generator() != ""
}

// vetoed reports whether r was generated and a person cancelled it.
func (r request) vetoed() bool {
	return r.Status.Phase == v1.PhaseCancelled && r.Status.Reason == v1.ReasonCancelled && r.generator() != ""
}

// byEnd orders finished requests. Times are in seconds, so the order of the last
// writes settles a tie.
func byEnd(a, b request) int {
	written, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion) // 0 if it cannot tell
	return cmp.Or(a.ended().Compare(b.ended()), written)
}

// cleared reports whether a later success has made up for a failed request.
func cleared(failed request, all []request) bool {
	return slices.ContainsFunc(all, func(r request) bool {
		return r.proves() && r.purpose() == failed.purpose() && r.target.same(failed.target) && byEnd(failed, r) < 0
	})
}

// superseded reports whether r is a failure that has been marked as made up for.
func (r request) superseded() bool {
	c := meta.FindStatusCondition(r.Status.Conditions, v1.ConditionSuperseded)
	return c != nil && c.Status == metav1.ConditionTrue
}

// annotationRoutine marks a rollout that brings nothing new. If those began a soak, a group that
// renews a node each day would hold later priorities for ever.
const annotationRoutine = "cyclekit.dev/routine"

// beginsSoak reports whether r has put something new into service.
func (r request) beginsSoak() bool {
	return r.Status.Phase.Ended() && r.purpose() == v1.PurposeRollout && r.Status.Progress.Done > r.Status.Progress.Skipped && r.Annotations[annotationRoutine] == ""
}

// cutShort reports whether a person cancelled r after it had put something new into service,
// and no rollout has done so since.
func (r request) cutShort(rolledOutAt *metav1.Time) bool {
	return r.Status.Reason == v1.ReasonCancelled && r.beginsSoak() && len(r.Spec.NodeNames) == 0 && (rolledOutAt == nil || !rolledOutAt.After(r.ended()))
}

// proves reports whether r makes up for earlier failures. One with nothing to do has tried nothing.
func (r request) proves() bool {
	return r.succeeded() && r.Status.Progress.Total > r.Status.Progress.Skipped
}

// history is what the requests of one purpose say about a group.
type history struct {
	// active is the one at work, or else the next in line, or nil.
	active *request
	// finished are those for the very same cloud groups, in the order that they ended.
	finished []request
}

func historyOf(all []request, t target, purpose v1.Purpose) (h history) {
	for _, r := range all {
		switch {
		case r.Spec.DryRun || r.purpose() != purpose || !r.target.overlaps(t):
		case !r.Status.Phase.Ended():
			if h.active == nil || byTurn(r, *h.active) < 0 {
				h.active = &r
			}
		case r.target.same(t) && r.DeletionTimestamp == nil && !r.superseded():
			h.finished = append(h.finished, r)
		}
	}
	slices.SortFunc(h.finished, byEnd)
	return h
}

func byTurn(a, b request) int {
	if started := a.Status.StartedAt != nil; started != (b.Status.StartedAt != nil) {
		if started {
			return -1
		}
		return 1
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// sortOut returns the broken nodes that no failure has found blocked, and the history that counts
// for them. Such a failure is about its own nodes, and holds up only those.
func (h history) sortOut(broken []string) (free []string, theirs history) {
	blocked := func(r request) bool { return r.Status.Reason == v1.ReasonNodesBlocked }
	failures := h.failures()
	free = slices.DeleteFunc(slices.Clone(broken), func(name string) bool {
		return slices.ContainsFunc(failures, func(r request) bool {
			return blocked(r) && slices.ContainsFunc(r.Status.BlockedNodes, func(b v1.BlockedNode) bool { return b.Name == name })
		})
	})
	return free, history{h.active, slices.DeleteFunc(slices.Clone(h.finished), blocked)}
}

// failures are those that count: the ones since the last success.
func (h history) failures() (failed []request) {
	for _, r := range h.finished {
		if r.proves() {
			failed = nil
		} else if r.Status.Phase == v1.PhaseFailed {
			failed = append(failed, r)
		}
	}
	return failed
}

// lastFailure names the newest request that counts as failed or is rolling back
// because it has failed, or returns "".
func (h history) lastFailure() string {
	if r := h.active; r != nil && r.Status.Phase == v1.PhaseHealing && fact.Fails(r.Status.Reason) {
		return r.Name
	}
	if failed := h.failures(); len(failed) > 0 {
		return failed[len(failed)-1].Name
	}
	return ""
}

// rest returns until when no request should be generated, and after which one.
func (h history) rest() (until time.Time, after request) {
	setbacks := 0
	for _, r := range h.finished {
		switch {
		case r.vetoed():
			until, after = r.ended().Add(longestRest), r
		case r.futile() || r.Status.Phase == v1.PhaseFailed:
			setbacks++
			waits, _ := ratelimiters.Exponential(firstRest, longestRest).Schedule(setbacks) // the constants are valid
			until, after = r.ended().Add(waits[setbacks-1].Min), r
		case r.succeeded():
			setbacks, until = 0, time.Time{}
		}
	}
	return until, after
}

// broughtUp returns the last successful request during which a node joined, or that
// left a new machine under its name, or nil.
func (h history) broughtUp(node string, joined time.Time) *request {
	for _, r := range slices.Backward(h.finished) {
		if !r.succeeded() || r.Status.StartedAt == nil || joined.After(r.ended()) {
			continue
		}
		if joined.After(r.Status.StartedAt.Time) || slices.Contains(r.Spec.NodeNames, node) {
			return &r
		}
	}
	return nil
}
