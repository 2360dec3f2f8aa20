package node

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// finishing lifts the marks, and then removes the journal.
func (p *pass) finishing() error {
	if !p.Over {
		if err := p.liftMarks(); err != nil {
			return err
		}
	}
	p.record()
	// An outcome that the request has to remember stays in the journal until it does.
	if p.HasOutcome() && !p.released && p.orders.Request != nil {
		if p.isStored() && p.store.stored.Status.Step != v1.StepFinished {
			return p.save()
		}
		return holdFor("the request to record the outcome")
	}
	if err := p.awaitHistory(); err != nil {
		return err
	}
	if p.isStored() {
		return p.Do(&fact.RemoveJournal{Journal: p.DeepCopy()})
	}
	return p.depart()
}

// liftMarks lifts what the journal has set. The request's own marks stay with it.
func (p *pass) liftMarks() error {
	var read *fact.Read
	if p.Status.Leftover != "" {
		var err error
		if read, err = p.read(fact.Need{After: p.cloud.after, MaxAge: maxPoll}); err != nil && !providers.KindOf(err).Permanent() {
			return err
		}
	}
	var failed error
	for _, id := range p.Machines() {
		edit := liftingFor(read, id)
		if id == &p.Spec.Node && p.cloud.sent && !p.Status.Retired && p.Status.Surplus == nil {
			edit = keepCordon() // the read may not show the call yet
		}
		node, err := p.nodeOf(id)
		if err == nil {
			err = p.Mark("lift", node, false, edit)
		}
		// A drain that is given up here has had no rollback to put its pods' labels back.
		if err == nil && node != nil && p.Status.Leftover != "" {
			err = p.restoreLabels(node.Name)
		}
		if errors.Is(err, fact.ErrAsked) {
			return err
		}
		failed = errors.Join(failed, err)
	}
	return failed
}

func (p *pass) restoreLabels(node string) error {
	pods, err := p.pods(node, true)
	if err == nil {
		_, err = fact.Ask(&p.Pass, node, &fact.RestoreLabels{Pods: pods})
	}
	return err
}

func (p *pass) removed(e *fact.RemoveJournal) error {
	if e.Err != nil {
		p.store.stale++
		return e.Err
	}
	return p.depart()
}

// depart takes the node out of flight, which frees its place.
func (p *pass) depart() error {
	var ended fact.Ended
	if failure := p.Status.Failure; failure != nil {
		ended.Problem = string(failure.Message)
	}
	if p.Unreadable == nil && journal.Stored(p.CycleNodeStatus) {
		p.announce()
	}
	p.Tell(ended)
	// Its request keeps the journal for a while, which must not keep a large group's reads.
	p.out.Gone, p.pass, p.cloud, *p.Memory = true, passState{}, cloudState{}, fact.Memory{}
	return errIdle
}

// Replaced describes a finished node that went as planned, or returns "". Those come in
// crowds, so their request announces them.
func Replaced(j *fact.Journal) string {
	switch s := &j.Status; {
	case !s.Retired || s.Failure != nil || s.Leftover != "":
		return ""
	case s.Replacement == nil:
		return "node " + j.Spec.Node.Name
	default:
		return fmt.Sprintf("node %s with %s", j.Spec.Node.Name, describe(s.Replacement))
	}
}

func (p *pass) announce() {
	old, status := &p.Spec.Node, &p.Status
	switch {
	case status.Leftover != "":
		p.event(true, string(v1.ReasonCleanupIncomplete), string(status.Leftover))
	case status.Failure != nil:
		p.event(true, string(status.Failure.Reason), fmt.Sprintf("Node %s: %s", old.Name, status.Failure.Message))
	case !status.Retired:
		p.event(false, "NodeRolledBack", "Rolled back node "+old.Name)
	}
}

func (p *pass) event(warning bool, reason, note string) {
	if p.orders == nil || p.orders.Request == nil {
		return
	}
	// Naming the node as related keeps one node's event from merging into another's.
	related := &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: p.Spec.Node.Name, UID: p.Spec.Node.UID}
	p.Tell(fact.Event{Object: p.orders.Request, Related: related, Warning: warning, Reason: reason, Action: "Cycle", Note: string(text.Long(note))})
}
