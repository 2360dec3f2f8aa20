package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Exit is why a node leaves a step.
type Exit string

const (
	usable          Exit = "the replacement is usable"
	admitted        Exit = "there is room under concurrency"
	emptied         Exit = "no pod is in the way"
	detached        Exit = "its volumes have detached, or their time is up"
	recovered       Exit = "the moved workloads are whole"
	soaked          Exit = "the soak is over"
	confirmed       Exit = "live reads show it empty"
	podFound        Exit = "a live read shows a pod"
	relapsed        Exit = "a moved workload is no longer whole"
	terminated      Exit = "the old machine is gone"
	neverTerminated Exit = "no call can have ended the machine"
	placeGone       Exit = "a scale-in has taken its place"
	replacementLost Exit = "the replacement is gone or down"
	oldDied         Exit = "the old machine has gone by itself, and the replacement is Ready"
	turnedBack      Exit = "it has failed or halted, or has lost the old machine"
	cutShort        Exit = "it has failed or halted, and keeps its replacement"
	surplusStays    Exit = "the surplus will not drain"
	cleanedUp       Exit = "the provider is done"
	needsPerson     Exit = "only a person can go on"
)

// Condition narrows an exit to some journals.
type Condition string

const (
	always         Condition = ""
	isCanary       Condition = "canary"
	isRetired      Condition = "retired"
	recoversLast   Condition = "recoverLast"
	terminateFirst Condition = "TerminateFirst"
)

func (c Condition) holds(j *v1.CycleNodeStatus) bool {
	switch c {
	case isCanary:
		return j.Spec.Canary
	case isRetired:
		return j.Status.Retired
	case recoversLast:
		return j.Status.RecoverLast && j.Status.Surplus == nil
	case terminateFirst:
		return j.Spec.Strategy == v1.StrategyTerminateFirst
	default:
		return true
	}
}

// Row is one transition.
type Row struct {
	From []v1.Step
	On   Exit
	If   Condition
	To   v1.Step
}

// Table is a node's life. The first row that fits is taken, and nothing else sets a step.
func Table() []Row {
	from := func(steps ...v1.Step) []v1.Step { return steps }
	return []Row{
		{from(v1.StepSurging), usable, always, v1.StepQueued},
		{from(v1.StepQueued), admitted, always, v1.StepDraining},
		{from(v1.StepDraining), emptied, always, v1.StepDetaching},
		{from(v1.StepDetaching), detached, recoversLast, v1.StepConfirming},
		{from(v1.StepDetaching), detached, always, v1.StepRecovering},
		{from(v1.StepRecovering), recovered, isCanary, v1.StepSoaking},
		{from(v1.StepRecovering), recovered, isRetired, v1.StepFinished},
		{from(v1.StepRecovering), recovered, always, v1.StepConfirming},
		{from(v1.StepSoaking), soaked, isRetired, v1.StepFinished},
		{from(v1.StepSoaking), soaked, always, v1.StepConfirming},
		{from(v1.StepConfirming), confirmed, always, v1.StepTerminating},
		{from(v1.StepConfirming, v1.StepTerminating), podFound, always, v1.StepDraining},
		{from(v1.StepConfirming), relapsed, always, v1.StepRecovering},
		{from(v1.StepTerminating), terminated, terminateFirst, v1.StepJoining},
		{from(v1.StepTerminating), terminated, recoversLast, v1.StepRecovering},
		{from(v1.StepTerminating), terminated, always, v1.StepFinished},
		{from(v1.StepTerminating), neverTerminated, always, v1.StepRollingBack},
		{from(v1.StepJoining), usable, always, v1.StepRecovering},
		{from(v1.StepJoining), placeGone, always, v1.StepRecovering},

		{from(v1.StepQueued, v1.StepDraining, v1.StepDetaching, v1.StepRecovering, v1.StepConfirming), replacementLost, always, v1.StepSurging},
		{reversibleSteps(), oldDied, always, v1.StepTerminating},
		{reversibleSteps(), turnedBack, always, v1.StepRollingBack},
		{from(v1.StepJoining, v1.StepRecovering, v1.StepSoaking), cutShort, isRetired, v1.StepFinished},
		{from(v1.StepRecovering, v1.StepSoaking), cutShort, always, v1.StepConfirming},
		{from(v1.StepRollingBack, v1.StepTerminating), surplusStays, always, v1.StepKeepingBoth},
		{from(v1.StepRollingBack, v1.StepKeepingBoth), cleanedUp, always, v1.StepFinished},
		{append(reversibleSteps(), v1.StepTerminating, v1.StepJoining, v1.StepRollingBack, v1.StepKeepingBoth), needsPerson, always, v1.StepFinished},
	}
}

func firstStep(strategy v1.Strategy) v1.Step {
	if strategy == v1.StrategyTerminateFirst {
		return v1.StepQueued
	}
	return v1.StepSurging
}

func reversibleSteps() []v1.Step {
	return []v1.Step{v1.StepSurging, v1.StepQueued, v1.StepDraining, v1.StepDetaching, v1.StepRecovering, v1.StepSoaking, v1.StepConfirming}
}

// reversible reports whether the old machine can still be gone back to.
func reversible(j *v1.CycleNodeStatus) bool {
	return !j.Status.Retired && slices.Contains(reversibleSteps(), j.Status.Step)
}

// cleanUpWarning is the least time that the cloud gets to finish removing or restoring a
// machine before there is a warning, however short the request's own timeouts are.
const cleanUpWarning = 15 * time.Minute

// rules are what a step does, how long it may wait, and what it does then.
type rules struct {
	run    func() error
	limit  time.Duration
	expire func(limit time.Duration, waiting string) error
}

func (p *pass) rules() rules {
	o := p.orders
	switch p.Status.Step {
	case v1.StepSurging:
		return rules{p.surging, o.ScaleUp, p.noReplacement}
	case v1.StepQueued:
		return rules{p.queued, o.Cycling, p.notDrained}
	case v1.StepDraining:
		return rules{p.draining, p.drainLimit(), p.notDrained}
	case v1.StepDetaching:
		return rules{p.detaching, o.VolumeDetach, func(time.Duration, string) error { return p.drained() }}
	case v1.StepRecovering:
		return rules{p.recovering, o.Recovery, p.notRecovered}
	case v1.StepSoaking:
		return rules{p.soaking, o.Recovery, p.notRecovered}
	case v1.StepConfirming:
		return rules{p.confirming, o.Cycling, p.notDrained}
	case v1.StepTerminating:
		return rules{p.terminating, o.Cycling + max(o.ScaleUp, cleanUpWarning), nil}
	case v1.StepJoining:
		return rules{p.joining, o.ScaleUp, p.noReplacement}
	case v1.StepRollingBack:
		return rules{p.rollingBack, o.Cycling + max(o.ScaleUp, cleanUpWarning), nil}
	case v1.StepKeepingBoth:
		return rules{p.keepingBoth, cleanUpWarning, nil}
	default:
		return rules{p.finishing, cleanUpWarning, nil}
	}
}

// errAgain starts the decision over from the top, as the state has changed.
var errAgain = errors.New("decide again")

// leave takes an exit from the current step, in memory.
func (p *pass) leave(exit Exit) error {
	s := &p.Status
	for _, row := range Table() {
		if row.On != exit || !slices.Contains(row.From, s.Step) || !row.If.holds(p.CycleNodeStatus) {
			continue
		}
		p.Tell(fact.Stepped{From: s.Step, To: row.To, Exit: string(exit), Took: p.Since(s.Since.Time)})
		s.Step, s.Since = row.To, metav1.NewMicroTime(p.Now.Time)
		p.Waiting, p.checks, p.lastLook, p.warned, p.drain.refused = "", nil, fact.Moment{}, false, false
		p.pass = passState{}
		p.Forget()
		if row.To == v1.StepQueued || row.To == v1.StepDraining || row.To == v1.StepRecovering {
			p.cloud.read = nil // a large group's is megabytes, and these steps can last
		}
		return errAgain
	}
	return contradiction{fmt.Errorf("it is at the step %s, which cannot end because %s", s.Step, exit)}
}
