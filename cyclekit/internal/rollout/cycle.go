package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

const unreadableRemedy = "Run the release that wrote it, or correct it, and its node is rolled back. " +
	"Or delete it and remove its finalizer, and then see to its machines by hand"

// cycle keeps the window of nodes in flight full.
func (p *pass) cycle(ctx context.Context) error {
	beside := p.gather()
	p.absorb()
	closed := p.windowClosed()
	cordoned, inFlight := p.width()
	p.Instruct(p.uid, replace.Orders{Settings: p.settings, Request: p.request.DeepCopy(), Concurrency: cordoned, Halt: p.halted()})
	if err := p.release(ctx); err != nil {
		return err
	}
	if p.queue == nil {
		if err := p.recall(ctx); p.queue == nil {
			return err
		}
	}
	if err := p.settle(ctx); err != nil {
		return err
	}
	if p.halted() {
		return nil
	}

	p.status.Phase = v1.PhaseCycling
	if p.request.Spec.Paused {
		p.status.Phase = v1.PhasePaused
	} else if !closed {
		if err := p.fill(ctx, inFlight-beside); err != nil || p.cloudFailed {
			return err
		}
	}
	p.describe()
	if len(p.flights) == 0 && !p.halted() {
		return p.conclude(ctx, closed)
	}
	return nil
}

// gather finds the request's nodes in flight. It returns how many of a rollout's
// slots are taken by a repair that began before it and has more than its one.
func (p *pass) gather() (beside int) {
	p.flights = nil
	for _, v := range p.Views() {
		named := v.Spec.RequestName == p.request.Name
		if v.Owner == p.uid || named && v.Unreadable != nil {
			p.flights = append(p.flights, v)
			if !named {
				p.runAgain(5 * time.Second) // its changes wake another name
			}
		} else if !p.settings.Repair && slices.Contains(p.status.Groups, v.Spec.Group) {
			beside++
		}
	}
	if beside > 1 {
		p.runAgain(5 * time.Second)
	}
	return max(0, beside-1)
}

func (p *pass) width() (cordoned, inFlight int) {
	if p.settings.Repair {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, other := range p.runs {
			if cloud.Overlap(other.holds, p.status.Groups) {
				return 1, 1
			}
		}
	}
	return p.settings.Width(int(p.status.Progress.Total))
}

// absorb takes into status what the nodes in flight have come to.
func (p *pass) absorb() {
	s := p.status
	for _, v := range p.flights {
		name, failure := v.Spec.Node.Name, v.Status.Failure
		switch {
		case v.Unreadable != nil:
			p.blameJournal(v.Unreadable)
			continue
		case failure != nil && failure.Reason != v1.ReasonNodesBlocked:
			p.halt(failure.Reason, "Node %s: %s", name, failure.Message)
		case failure != nil && !v.Status.Retired:
			p.noteRestored(name, string(failure.Message))
		case v.PassedCanary() && !slices.Contains(s.PassedCanaries, name) && len(s.PassedCanaries) < p.settings.CanaryNodes:
			s.PassedCanaries = append(s.PassedCanaries, name)
		}
		if leftover := v.Status.Leftover; leftover != "" {
			p.halt(v1.ReasonCleanupIncomplete, "Node %s could not be finished", name)
			if !slices.Contains(s.Leftovers, leftover) && len(s.Leftovers) < maxListed {
				s.Leftovers = append(s.Leftovers, leftover)
			}
		}
	}
	if restored := p.restored(); len(restored) >= p.settings.MaxBlockedNodes {
		p.halt(v1.ReasonNodesBlocked, "Halted at maxBlockedNodes: %s", describeBlocked(restored, len(restored)))
	}
}

// blameJournal halts the request. One that had halted already says why it cannot end.
func (p *pass) blameJournal(why error) {
	p.halt(v1.ReasonJournalUnreadable, "%v. %s", why, unreadableRemedy)
	if !strings.Contains(string(p.status.Message), unreadableRemedy) {
		p.status.Message = text.Long(fmt.Sprintf("%s. Clean-up stopped: %s. %s", text.Short(string(p.status.Message)), text.Short(why.Error()), unreadableRemedy))
	}
}

func (p *pass) noteRestored(name, why string) {
	if listed := p.listedAsBlocked(name); listed != nil && listed.Restored {
		return
	}
	all := append(p.restored(), v1.BlockedNode{Name: name, Since: metav1.Now(), Restored: true, Message: text.Short(why)})
	all = append(all, slices.DeleteFunc(p.status.BlockedNodes, func(b v1.BlockedNode) bool { return b.Restored || b.Name == name })...)
	p.status.BlockedNodes = all[:min(len(all), maxListed)]
}

func (p *pass) restored() []v1.BlockedNode {
	return slices.DeleteFunc(slices.Clone(p.status.BlockedNodes), func(b v1.BlockedNode) bool { return !b.Restored })
}

// release lets finished journals go, once what they say is stored in the request.
func (p *pass) release(ctx context.Context) error {
	for _, v := range p.flights {
		if v.Unreadable == nil && v.Status.Step == v1.StepFinished && v.HasOutcome() {
			if err := p.warnIfIdle(ctx, v); err != nil {
				return err
			}
			if err := p.save(ctx); err != nil {
				return err
			}
			p.Release(v.Name)
		}
	}
	return nil
}

// recall rebuilds the queue after a restart.
func (p *pass) recall(ctx context.Context) error {
	if !p.halted() {
		reads, ok := p.read(ctx, p.status.Groups, cloud.Need{After: p.since})
		if !ok {
			return nil
		}
		nodes, err := p.labelled(ctx)
		if err == nil {
			p.queue = p.newQueue(nodes, cloud.MembersOf(reads))
		}
		return err
	}
	// The labels no longer tell how many are done, since healing lifts them.
	p.queue = p.newQueue(nil, nil)
	p.queue.done = int(p.status.Progress.Done)
	return nil
}

// settle sorts the nodes that have left the window. Only the Node says whether one
// is done: its flight may have been rolled back or taken over.
func (p *pass) settle(ctx context.Context) error {
	q, flying := p.queue, sets.New[string]()
	for _, v := range p.flights {
		flying.Insert(v.Spec.Node.ProviderID) // its UID changes if it registers anew
	}
	for uid, c := range q.started {
		if flying.Has(c.id.ProviderID) {
			continue
		}
		node, err := p.stillChosen(ctx, c)
		if err != nil {
			return err
		}
		delete(q.started, uid)
		if listed := p.listedAsBlocked(c.id.Name); node == nil {
			q.finish(c)
		} else if listed == nil || !listed.Restored {
			q.putBack(c)
		}
	}
	return nil
}
