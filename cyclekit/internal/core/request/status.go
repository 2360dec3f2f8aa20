package request

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// The CRD's limits on the lists in a status.
const maxCurrent, maxListed, maxWarnings = 12, 25, 8

// summarise fills in the parts of the status that follow from the rest.
func (p *pass) summarise() {
	s, current := p.status, slices.SortedFunc(slices.Values(p.inFlight), longestFirst)
	if p.queue != nil {
		s.Progress.Done, s.Progress.InFlight = min(count(p.queue.done), s.Progress.Total), count(len(p.inFlight))
		// While healing the queue may be a stub, so the stored list stands.
		if blocked, n := p.blocked(); !p.halted() || n > len(s.BlockedNodes) {
			s.BlockedNodes, s.Progress.Blocked = blocked, count(n)
		}
		s.Progress.Blocked = max(s.Progress.Blocked, count(len(s.BlockedNodes)))
	}
	if s.ChosenAt != nil {
		s.CurrentNodes = nil
		for _, j := range current[:min(len(current), maxCurrent)] {
			s.CurrentNodes = append(s.CurrentNodes, progressOf(j))
		}
	}

	if p.halted() || s.Phase.Ended() {
		s.ClosedGate = nil
	}
	if s.Phase.Ended() && s.Stage != nil {
		s.Stage = &v1.StageStatus{Passed: s.Stage.Passed}
	}
	if s.Message = cause(s.Message); s.Phase == v1.PhaseHealing && p.failure != nil {
		s.Message += cleanUpWaits + text.Short("the API server: "+p.failure.Error())
	} else if s.Phase == v1.PhaseHealing && len(current) > 0 && current[0].Unreadable == nil {
		s.Message += cleanUpWaits + text.Short("node "+describeNode(current[0]))
	}

	reason := cmp.Or(string(s.Reason), string(s.Phase))
	set := func(kind string, holds bool, reason string, message v1.Message) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, ObservedGeneration: p.request.Generation, LastTransitionTime: wholeSeconds(p.Now.Time)}
		if holds {
			c.Status, c.Message = metav1.ConditionTrue, string(message)
		}
		meta.SetStatusCondition(&s.Conditions, c)
	}
	set(v1.ConditionAccepted, true, v1.ConditionAccepted, "")
	set(v1.ConditionFinished, s.Phase.Ended(), reason, "")
	set(v1.ConditionSuccessful, s.Phase == v1.PhaseSuccessful, reason, "")
	set(v1.ConditionFailed, s.Phase == v1.PhaseFailed, reason, s.Message)
}

func longestFirst(a, b *fact.Journal) int {
	return cmp.Or(a.Status.Since.Compare(b.Status.Since.Time), cmp.Compare(a.Spec.Node.Name, b.Spec.Node.Name))
}

// cleanUpWaits parts why a request has halted from what it is still waiting for.
const cleanUpWaits = " | Clean-up is waiting for "

func cause(message v1.Message) v1.Message {
	before, _, _ := strings.Cut(string(message), cleanUpWaits)
	return v1.Message(before)
}

func describeNode(j *fact.Journal) string {
	if j.Waiting == "" {
		return fmt.Sprintf("%s (%s)", j.Spec.Node.Name, j.Status.Step)
	}
	return fmt.Sprintf("%s (%s): %s", j.Spec.Node.Name, j.Status.Step, j.Waiting)
}

func progressOf(j *fact.Journal) v1.NodeProgress {
	n := v1.NodeProgress{Name: j.Spec.Node.Name, Step: j.Status.Step, Since: wholeSeconds(j.Status.Since.Time), Waiting: text.Short(j.Waiting)}
	if j.Unreadable != nil {
		n.Waiting = text.Short("waiting for a person: " + j.Unreadable.Error())
	}
	if j.Status.Replacement != nil {
		n.Replacement = j.Status.Replacement.Name
	}
	return n
}

// wholeSeconds is t as it will be read back, so that it does not look like a change.
// A zero time would be stored as null, which the schema refuses.
func wholeSeconds(t time.Time) metav1.Time { return metav1.Unix(max(t.Unix(), 1), 0) }

// blocked returns the first of the blocked nodes, and how many there are.
func (p *pass) blocked() (listed []v1.BlockedNode, n int) {
	listed = restoredIn(p.status)
	n = len(listed)
	var waiting []*choice
	for _, c := range p.queue.aside {
		if c.isBlocked() {
			waiting = append(waiting, c)
		}
	}
	slices.SortFunc(waiting, func(a, b *choice) int { return cmp.Or(a.blocked.Compare(b.blocked), cmp.Compare(a.id.Name, b.id.Name)) })
	for _, c := range waiting[:min(len(waiting), maxListed-n)] {
		listed = append(listed, v1.BlockedNode{Name: c.id.Name, Since: wholeSeconds(c.blocked), Message: text.Short(c.reason)})
	}
	return listed, n + len(waiting)
}

func describeBlocked(listed []v1.BlockedNode, n int) string {
	return fmt.Sprintf("%s could not be drained. Node %s: %s", text.Count(n, "node"), listed[0].Name, listed[0].Message)
}

// describe says what a running request is waiting for.
func (p *pass) describe() {
	switch q := p.queue; {
	case p.halted():
	case p.request.Spec.Paused:
		p.status.Message = v1.Message(fmt.Sprintf("Paused with %s in flight", text.Count(len(p.inFlight), "node")))
	case len(p.inFlight) > 0:
		message := "Node " + describeNode(slices.MinFunc(p.inFlight, longestFirst))
		// That the request's own nodes go first is plain from their progress.
		if gate := p.status.ClosedGate; gate != nil && !slices.Contains([]string{reasonCanary, reasonStage, reasonZone}, gate.Reason) {
			message += ". No other starts, as " + string(gate.Message)
		}
		p.status.Message = text.Long(message)
	case p.status.ClosedGate != nil && (p.status.ClosedGate.Reason != reasonZone || len(q.aside) == 0):
		_ = p.waitForGate()
	case p.status.ClosedGate != nil:
		_ = p.waitFor("node %s: %s", q.aside[0].id.Name, q.aside[0].reason)
	case len(q.todo) > 0:
		_ = p.waitFor("room to start node %s", q.todo[0].id.Name)
	case len(q.aside) > 0:
		first := slices.MinFunc(q.aside, func(a, b *choice) int { return cmp.Compare(a.id.Name, b.id.Name) })
		_ = p.waitFor("node %s: %s", first.id.Name, first.reason)
	}
}

func (p *pass) waitForGate() error {
	gate := p.status.ClosedGate
	return p.waitFor("a gate (%s): %s", gate.Reason, gate.Message)
}

func count(n int) int32 { return int32(n) } //nolint:gosec // Counts of nodes and pods are far below the limit.
