package replace

import (
	"fmt"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// cloudPatience is the least time that the cloud gets to finish removing or
// restoring a machine, however short the request's own timeouts are.
const cloudPatience = 15 * time.Minute

// reversible reports whether the old machine can still be gone back to.
func reversible(j *v1.CycleNodeStatus) bool {
	switch j.Status.Step {
	case v1.StepSurging, v1.StepQueued, v1.StepDraining, v1.StepDetaching, v1.StepRecovering, v1.StepSoaking, v1.StepConfirming:
		return !j.Status.Retired
	default:
		return false
	}
}

// deadline is when the current step stops waiting.
func (f *flight) deadline() (at time.Time, limited bool) {
	since, s := f.j.Status.Since.Time, f.orders.Settings
	switch f.j.Status.Step {
	case v1.StepSurging, v1.StepJoining:
		return since.Add(s.ScaleUp), true
	case v1.StepQueued, v1.StepConfirming:
		return f.troubleSince().Add(s.Cycling), true
	case v1.StepDraining:
		return f.cordonedAt().Add(f.drainLimit()), true
	case v1.StepDetaching:
		return since.Add(s.VolumeDetach), true
	case v1.StepRecovering:
		return since.Add(s.Recovery), true
	case v1.StepSoaking:
		return since.Add(s.Soak + s.Recovery), true
	case v1.StepTerminating, v1.StepRollingBack:
		return f.notAtOnce(since.Add(s.Cycling+max(s.ScaleUp, cloudPatience)), cloudPatience), true
	case v1.StepKeepingBoth:
		return f.notAtOnce(since.Add(cloudPatience), cloudPatience), true
	default:
		return time.Time{}, false
	}
}

// notAtOnce puts off a deadline for giving up until this process has had some time to
// try. Otherwise a controller that was down for long would leave machines behind.
func (f *flight) notAtOnce(deadline time.Time, try time.Duration) time.Time {
	if earliest := f.takenUp.Add(try); earliest.After(deadline) {
		return earliest
	}
	return deadline
}

// troubleSince is when a step that may wait patiently for long last did so.
func (f *flight) troubleSince() time.Time {
	if f.calm.After(f.j.Status.Since.Time) {
		return f.calm
	}
	return f.j.Status.Since.Time
}

// expire moves on from a step that is still waiting at its deadline.
func (f *flight) expire(waiting string) {
	s := f.orders.Settings
	switch f.j.Status.Step {
	case v1.StepSurging, v1.StepJoining:
		f.fail(v1.ReasonReplacementFailed, "no usable replacement after %s: %s", s.ScaleUp, waiting)
	case v1.StepQueued, v1.StepDraining, v1.StepConfirming:
		f.fail(v1.ReasonNodesBlocked, "not drained after %s: %s", s.Cycling, waiting)
	case v1.StepDetaching:
		f.drained()
	case v1.StepRecovering, v1.StepSoaking:
		f.fail(v1.ReasonWorkloadsNotRecovered, "not recovered after %s: %s", s.Recovery, waiting)
	default:
		f.giveUp(waiting)
	}
}

// refused handles a permanent error of the cloud's, and reports whether that has
// moved the flight on. Where there is no way back the request halts at once, but
// the step keeps trying, so that granting a permission lets it finish.
func (f *flight) refused(err error) bool {
	if reversible(f.j) && (f.j.Status.Failure == nil || !f.finishesForward()) {
		f.fail(v1.ReasonCloudRefused, "%v", err)
		return true
	}
	if f.j.Status.Failure == nil {
		f.note(v1.ReasonCloudRefused, err.Error())
		return true
	}
	if providers.KindOf(err) == providers.Blocked && f.j.Status.Step != v1.StepFinished && !reversible(f.j) {
		f.giveUp(err.Error()) // the provider has found that only a person can go on
		return true
	}
	return false
}

// note records the flight's first failure.
func (f *flight) note(reason v1.Reason, message string) {
	if f.j.Status.Failure != nil {
		return
	}
	if f.j.Spec.Canary && (reason == v1.ReasonReplacementFailed || reason == v1.ReasonWorkloadsNotRecovered) {
		reason = v1.ReasonCanaryFailed
	}
	f.j.Status.Failure = &v1.Failure{Reason: reason, Message: text.Long(message)}
	f.publish()
}

// fail records a failure and takes the best way out that is left.
func (f *flight) fail(reason v1.Reason, format string, args ...any) {
	again := f.j.Status.Failure != nil
	f.note(reason, fmt.Sprintf(format, args...))
	switch {
	case !reversible(f.j):
		f.enter(v1.StepFinished)
	case again || reason == v1.ReasonNodesBlocked || !f.onlyReplacementWorks():
		f.enter(v1.StepRollingBack)
	case f.j.Status.Step == v1.StepSurging:
		f.enter(v1.StepQueued)
	}
}

// obeyHalt turns the flight around if its request has halted.
func (f *flight) obeyHalt() {
	if f.j.DeletionTimestamp != nil && reversible(f.j) {
		f.note(v1.ReasonCancelled, "its journal was deleted")
	}
	if !f.halted() {
		return
	}
	switch step := f.j.Status.Step; {
	case reversible(f.j) && !f.finishesForward():
		f.enter(v1.StepRollingBack)
	case step == v1.StepJoining || step == v1.StepRecovering || step == v1.StepSoaking:
		f.j.Spec.Canary = false // it has not passed
		if f.j.Status.Retired {
			f.enter(v1.StepFinished)
		} else {
			f.enter(v1.StepConfirming)
		}
	}
}

func (f *flight) halted() bool { return f.orders.Halt || f.j.Status.Failure != nil }

// finishesForward reports whether a halted flight should keep its replacement,
// because the old node is nothing to go back to.
func (f *flight) finishesForward() bool {
	old := f.cachedOld()
	underRepair := f.orders.Repair || old != nil && old.Labels[v1.LabelRepair] != ""
	return f.onlyReplacementWorks() || underRepair && f.j.Status.Failure == nil && f.surges() && cluster.Serving(f.cachedReplacement())
}

func (f *flight) onlyReplacementWorks() bool {
	return f.surges() && !cluster.Ready(f.cachedOld()) && cluster.Serving(f.cachedReplacement())
}

// giveUp ends a flight whose machines need a person, and names them.
func (f *flight) giveUp(why string) {
	f.leave(why)
	f.enter(v1.StepFinished)
}

func (f *flight) leave(why string) {
	if f.j.Status.Leftover != "" {
		return
	}
	machines := describe(&f.j.Spec.Node)
	if extra := f.extra(); extra != nil {
		machines += " and " + describe(extra)
	}
	f.j.Status.Leftover = text.Short(fmt.Sprintf("%s: %s", machines, why))
}

func (f *flight) extra() *v1.NodeIdentity {
	if f.j.Status.Surplus != nil {
		return f.j.Status.Surplus
	}
	return f.j.Status.Replacement
}
