package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// gonePatience is how long a read may go on showing a machine before that fails the request.
const gonePatience = time.Minute

// conclude ends a request with no node in flight, unless one may yet start.
func (p *pass) conclude(ctx context.Context, windowClosed bool) error {
	q := p.queue
	switch {
	case p.request.Spec.Paused && q.left() > 0:
		return nil // its window may not end it, or the next would make one that is not paused
	case windowClosed && len(p.restored()) > 0:
		p.halt(v1.ReasonNodesBlocked, "%s", describeBlocked(p.blocked())) // or each window would try the same node
		return nil
	case windowClosed && q.left() > 0:
		p.halt(v1.ReasonWindowClosed, "The window closed with %s left", text.Count(q.left(), "node"))
		return nil
	case len(q.todo) > 0:
		return nil
	}
	if slices.ContainsFunc(q.aside, func(c *choice) bool { return c.blocked.IsZero() || !c.hopeless }) {
		return nil
	}
	if blocked, n := p.blocked(); n > 0 {
		p.halt(v1.ReasonNodesBlocked, "%s", describeBlocked(blocked, n))
		return nil
	}
	return p.verify(ctx)
}

// verify ends the request well if a new read shows every chosen machine gone.
func (p *pass) verify(ctx context.Context) error {
	if p.verifying.IsZero() {
		p.verifying = time.Now()
		if len(p.queue.gone) > 0 {
			p.since = p.Groups.Now()
		}
	}
	reads, ok := p.read(ctx, p.status.Groups, cloud.Need{After: p.since})
	if !ok {
		return nil
	}
	var present []string
	patience := gonePatience
	for _, c := range p.queue.gone {
		for _, read := range reads {
			if m, found := replace.Present(read, &c.id); found && read.ID == c.group {
				present = append(present, c.id.Name)
				if m.State == providers.Leaving {
					patience = max(patience, p.settings.ScaleUp)
				}
			}
		}
	}
	switch {
	case len(present) > 0 && time.Since(p.verifying) < patience:
		p.since = p.Groups.Now()
		p.waitFor("the machine of node %s to be gone", text.Some(present))
		p.runAgain(5 * time.Second)
		return nil
	case len(present) > 0:
		p.queue.done -= len(present)
		p.halt(v1.ReasonNodesNotReplaced, "The machine of node %s is still there, but its Node or its label %s was removed", text.Some(present), p.label)
		return nil
	}
	if err := p.lift(ctx); err != nil {
		return err
	}
	total, skipped := int(p.status.Progress.Total), p.queue.skipped
	message := "Replaced " + text.Count(total-skipped, "node")
	if skipped > 0 {
		message += fmt.Sprintf(", and skipped %d that no longer matched", skipped)
	} else if total == 0 {
		message = "No node needed replacing"
	}
	return p.end(ctx, v1.PhaseSuccessful, message)
}

// heal cleans up after a halt, and then ends the request.
func (p *pass) heal(ctx context.Context) error {
	if p.status.ChosenAt != nil {
		p.gather()
		p.absorb()
		cordoned, _ := p.width()
		p.Instruct(p.uid, replace.Orders{Settings: p.settings, Request: p.request.DeepCopy(), Concurrency: cordoned, Halt: true})
	}
	// The first lift comes at once, so that pods can go back to the old nodes.
	if p.status.StartedAt != nil && (!p.lifted || len(p.flights) == 0) {
		if err := p.lift(ctx); err != nil {
			return err
		}
		p.lifted = true
	}
	if len(p.flights) > 0 {
		return nil
	}
	if p.status.ChosenAt != nil {
		// A journal that was removed by force leaves marks on a replacement too.
		if err := p.sweep(ctx); err != nil {
			return err
		}
	}
	phase, message := v1.PhaseFailed, string(cause(p.status.Message))
	switch reason := p.status.Reason; {
	case len(p.status.Leftovers) > 0:
		p.status.Reason = v1.ReasonCleanupIncomplete
		message = fmt.Sprintf("Clean-up is incomplete: %s. %s", p.status.Leftovers[0], message)
	case reason == v1.ReasonCancelled || reason == v1.ReasonWindowClosed:
		phase = v1.PhaseCancelled
	}
	return p.end(ctx, phase, message)
}

// lift takes the request's marks off its nodes, other than those in flight.
func (p *pass) lift(ctx context.Context) error {
	nodes, err := p.labelled(ctx)
	if err != nil {
		return err
	}
	nodes = slices.DeleteFunc(nodes, func(n *corev1.Node) bool {
		return len(p.flights) > 0 && p.queue != nil && p.queue.started[n.UID] != nil
	})
	if len(nodes) == 0 {
		return nil
	}
	// With the labels gone and the halt not stored, a restart would see a success.
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.editNodes(ctx, nodes, func(n *corev1.Node) {
		marks.Release(n, p.uid)
		if _, held := p.Holder(p.Cluster.ProviderID(n)); !held {
			marks.LiftShared(n) // only a journal removed by force leaves any
		}
	})
}

// end stores an end phase, which releases the lock, and then lets the request go.
func (p *pass) end(ctx context.Context, phase v1.Phase, message string) error {
	p.status.Phase, p.status.Message, p.status.FinishedAt = phase, text.Long(message), new(metav1.Now())
	if err := p.save(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	delete(p.runs, p.request.Name)
	p.queued.Delete(p.request.Name)
	p.mu.Unlock()
	p.Dismiss(p.uid)
	if p.status.StartedAt != nil && p.status.ChosenAt == nil {
		p.Requests.Wake(sweepKey) // a label that seemed to fail may have landed since the lift
	}
	if phase != v1.PhaseFailed {
		message = ""
	}
	telemetry.End(p.span, message)
	p.next = 0
	return p.setFinalizer(ctx, p.request, false)
}
