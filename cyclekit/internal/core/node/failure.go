package node

import (
	"cmp"
	"fmt"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

func (p *pass) noReplacement(limit time.Duration, waiting string) error {
	return p.fail(v1.ReasonReplacementFailed, "no usable replacement after %s: %s", limit, waiting)
}

func (p *pass) notDrained(limit time.Duration, waiting string) error {
	return p.fail(v1.ReasonNodesBlocked, "not drained after %s: %s", limit, waiting)
}

func (p *pass) notRecovered(limit time.Duration, waiting string) error {
	return p.fail(v1.ReasonWorkloadsNotRecovered, "not recovered after %s: %s", limit, waiting)
}

// note records the node's first failure.
func (p *pass) note(reason v1.Reason, message string) {
	if p.Status.Failure != nil {
		return
	}
	if p.Spec.Canary && (reason == v1.ReasonReplacementFailed || reason == v1.ReasonWorkloadsNotRecovered) {
		reason = v1.ReasonCanaryFailed
	}
	p.Status.Failure = &v1.Failure{Reason: reason, Message: text.Long(message)}
}

// fail records a failure, and leaves the way out to obeyHalt. A node that is blocked, or
// has failed on its way out, can only turn back.
func (p *pass) fail(reason v1.Reason, format string, args ...any) error {
	again := p.Status.Failure != nil
	p.note(reason, fmt.Sprintf(format, args...))
	if reversible(p.CycleNodeStatus) && (again || reason == v1.ReasonNodesBlocked) {
		return p.leave(turnedBack)
	}
	return errAgain
}

func (p *pass) halted() bool { return p.orders.Halt || p.haltSeen || p.Status.Failure != nil }

// obeyHalt turns the node around if it has failed or its request has halted.
func (p *pass) obeyHalt() error {
	if p.DeletionTimestamp != nil && reversible(p.CycleNodeStatus) {
		p.note(v1.ReasonCancelled, "its journal was deleted")
	}
	if !p.halted() {
		return nil
	}
	if reversible(p.CycleNodeStatus) {
		old := p.old()
		underRepair := p.orders.Repair || old != nil && old.Labels[v1.LabelRepair] != ""
		// The replacement is kept if the old node is nothing to go back to.
		switch {
		case !p.surges() || !fact.Serving(p.replacement()):
			return p.leave(turnedBack)
		case underRepair && p.Status.Failure == nil:
		case fact.Ready(old) || !p.mayEnd(old):
			return p.leave(turnedBack)
		case !p.oldIsDown() || old == nil && p.Clocks.Elapsed(clockOldDown) < downAfter: // it may register anew
			return holdFor("node %s to be Ready again or to stay down", p.Spec.Node.Name)
		}
	}
	if step := p.Status.Step; step == v1.StepJoining || step == v1.StepRecovering || step == v1.StepSoaking {
		p.Spec.Canary = false // it has not passed
		return p.leave(cutShort)
	}
	return nil
}

// refused handles a permanent error of the cloud's, and returns nil if the step has to go
// on trying. Where there is no way back the request halts at once, and granting a
// permission lets the node finish.
func (p *pass) refused(err error) error {
	switch kind := providers.KindOf(err); {
	case p.Status.Step == v1.StepFinished:
	case reversible(p.CycleNodeStatus) || p.Status.Failure == nil:
		return p.fail(v1.ReasonCloudRefused, "%v", err)
	case kind == providers.Blocked, kind == providers.NotFound && p.Clocks.Run(clockNoGroup, cleanUpWarning):
		return p.giveUp(err.Error())
	}
	return nil
}

// giveUp ends a node whose machines need a person, and names them. No timeout leads here:
// after an outage, however long, clean-up goes on.
func (p *pass) giveUp(why string) error {
	if earlier := p.Status.Leftover; earlier != "" && p.Status.Step == v1.StepKeepingBoth {
		p.Status.Leftover = text.Short(string(earlier) + "; " + why)
	}
	p.noteLeftover(why)
	return p.leave(needsPerson)
}

func (p *pass) noteLeftover(why string) {
	machines := describe(&p.Spec.Node)
	if extra := cmp.Or(p.Status.Surplus, p.Status.Replacement); extra != nil {
		machines += " and " + describe(extra)
	}
	p.Status.Leftover = cmp.Or(p.Status.Leftover, text.Short(machines+": "+why))
}
