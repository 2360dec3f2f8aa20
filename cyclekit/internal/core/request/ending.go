package request

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// gonePatience is how long reads may show a machine in service before that fails the request.
const gonePatience = time.Minute

// conclude ends a request with no node in flight, unless one may yet start.
func (p *pass) conclude(windowClosed bool) error {
	q := p.queue
	switch {
	case p.halted():
		return nil
	case p.request.Spec.Paused && q.left() > 0:
		return nil // its window may not end it, or the next would make one that is not paused
	case windowClosed && len(restoredIn(p.status)) > 0:
		return p.stop(v1.ReasonNodesBlocked, "%s", describeBlocked(p.blocked())) // or each window would try the same node
	case windowClosed && q.left() > 0:
		return p.stop(v1.ReasonWindowClosed, "The window closed with %s left", text.Count(q.left(), "node"))
	case len(q.todo) > 0 || slices.ContainsFunc(q.aside, func(c *choice) bool { return !c.isBlocked() || !c.hopeless || !q.overdue }):
		return nil
	}
	if blocked, n := p.blocked(); n > 0 {
		return p.stop(v1.ReasonNodesBlocked, "%s", describeBlocked(blocked, n))
	}
	return p.verify()
}

// verify ends the request well if a fresh read shows no machine of its record.
func (p *pass) verify() error {
	reads, err := p.read(p.status.Groups, fact.Need{After: p.since, Fresh: true})
	if err != nil {
		return err
	}
	var going, staying []string
	for m := range fact.Members(reads) {
		if !p.chosen.has(machineOf(m)) {
			continue
		}
		name := m.ID
		if node := p.Nodes.Of(m.ProviderID); node != nil {
			name = node.Name
		}
		if m.State == providers.Leaving || p.Holder(m.ProviderID) != nil {
			going = append(going, name)
		} else {
			staying = append(staying, name)
		}
	}
	slices.Sort(going)
	slices.Sort(staying)
	if len(staying) > 0 && p.Clocks.Run(clockPresent, gonePatience) {
		p.queue.done = max(0, p.queue.done-len(staying))
		return p.stop(v1.ReasonNodesNotReplaced, "The machine of node %s is still there, but its Node or its label %s was removed", text.Some(staying), p.label)
	}
	if present := slices.Concat(staying, going); len(present) > 0 {
		p.WakeIn(5 * time.Second)
		return p.waitFor("the machine of node %s to be gone", text.Some(present))
	}
	switch err := p.nothingFails(reads[0]); {
	case errors.Is(err, errClosed):
		return errWait
	case err != nil:
		return err
	}
	if err := p.lift(); err != nil {
		return err
	}
	total, skipped := p.status.Progress.Total, p.status.Progress.Skipped
	message := "Replaced " + text.Count(total-skipped, "node")
	if skipped > 0 {
		message += fmt.Sprintf(", and skipped %d that no longer matched", skipped)
	} else if total == 0 {
		message = "No node needed replacing"
	}
	return p.end(v1.PhaseSuccessful, message)
}

// heal cleans up after a halt, and then ends the request.
func (p *pass) heal() error {
	// The first lift comes at once, so that pods can go back to the old nodes.
	if p.status.StartedAt != nil && (!p.lifted || len(p.inFlight) == 0) {
		if err := p.lift(); err != nil {
			return err
		}
		p.lifted = true
	}
	if len(p.inFlight) > 0 {
		return nil
	}
	// A journal that was removed by force leaves marks, and so does a stripped label.
	if p.status.ChosenAt != nil {
		if err := sweep(&p.Pass); err != nil {
			return err
		}
	}
	phase, message := v1.PhaseFailed, string(cause(p.status.Message))
	switch reason := p.status.Reason; {
	case len(p.status.Leftovers) > 0:
		p.status.Reason = v1.ReasonCleanupIncomplete
		message = fmt.Sprintf("Clean-up is incomplete: %s. %s", p.status.Leftovers[0], message)
	case !fact.Fails(reason):
		phase = v1.PhaseCancelled
	}
	return p.end(phase, message)
}

// lift takes the request's marks off its nodes, other than those in flight.
func (p *pass) lift() error {
	about := fmt.Sprint("lift beside ", len(p.inFlight))
	labelled, err := fact.Ask(&p.Pass, about, &fact.ListNodes{Label: p.label, Value: string(p.uid)})
	if err != nil {
		return err
	}
	nodes := slices.DeleteFunc(slices.Clone(labelled.Nodes), func(n *corev1.Node) bool { return p.isInFlight(n) })
	if len(nodes) == 0 {
		return nil
	}
	// With the labels gone and the halt not stored, a restart would give another reason.
	if err := p.commit(); err != nil {
		return err
	}
	return p.mark(about, nodes, marks.Edit{Release: []types.UID{p.uid}})
}

// end stores an end phase, which releases the lock.
func (p *pass) end(phase v1.Phase, message string) error {
	if slices.ContainsFunc(p.Journals, func(j *fact.Journal) bool { return j.FormerOwner == p.uid }) {
		p.WakeIn(time.Second)
		return p.waitFor("a repair to record that it has taken a node over")
	}
	p.status.Phase, p.status.Message, p.status.FinishedAt = phase, text.Long(message), ptr.To(metav1.NewTime(p.Now.Time))
	p.Clocks = fact.Clocks{}
	return p.save()
}
