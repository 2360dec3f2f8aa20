package request

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

const unreadableRemedy = "Run the release that wrote it, or correct it, and its node is rolled back. " +
	"Or delete it and remove its finalizer, and then see to its machines by hand"

// cycle keeps the window of nodes in flight full.
func (p *pass) cycle() error {
	beside := p.gather()
	p.absorb()
	p.pollQueries()
	closed := p.windowClosed() && !p.outlastsWindows()
	width := p.instruct()
	if err := p.release(); err != nil {
		return err
	}
	if p.queue == nil {
		if err := p.recall(); err != nil {
			return err
		}
	}
	if err := p.settle(); err != nil || p.halted() {
		return err
	}
	if err := p.commit(); err != nil {
		return err
	}

	var err error
	if p.status.Phase = v1.PhaseCycling; p.request.Spec.Paused {
		p.status.Phase, p.status.ClosedGate = v1.PhasePaused, nil
	} else if !closed {
		if gate := p.status.ClosedGate; (gate == nil || gate.Reason == reasonZone) && slices.ContainsFunc(p.queue.aside, (*choice).isBlocked) {
			p.awaitBlocked()
		}
		switch err = p.fill(width - beside); {
		case err == nil && p.queue.left() > 0:
			p.status.ClosedGate = nil
		case errors.Is(err, errClosed):
			err = nil
		case err != nil && !errors.Is(err, fact.ErrReading):
			return err
		}
	}
	p.describe()
	if err != nil || len(p.inFlight) > 0 {
		return err
	}
	return p.conclude(closed)
}

// awaitBlocked counts the time for which blocked nodes are waited for. Each then gets one
// last look.
func (p *pass) awaitBlocked() {
	if q := p.queue; p.Clocks.Run(clockBlocked, p.settings.Cycling) && !q.overdue {
		q.overdue = true
		for _, c := range q.aside {
			c.hopeless, c.lookAt = false, p.Now.Time
		}
	}
}

// gather finds the request's nodes in flight. It returns how many of a rollout's places
// are taken by a repair that began before it and has more than its one.
func (p *pass) gather() (beside int) {
	p.inFlight = nil
	handing := 0
	for _, j := range p.Journals {
		if j.FormerOwner == p.uid { // a crash would hand it back
			handing++
			p.WakeIn(time.Second)
		}
		named := j.Spec.RequestName == p.Name
		if j.Owner == p.uid || named && j.Unreadable != nil {
			p.inFlight = append(p.inFlight, j)
			if !named {
				p.WakeIn(5 * time.Second) // its changes wake another name
			}
		} else if !p.settings.Repair && j.TakesPlace() && slices.Contains(p.status.Groups, j.Spec.Group) {
			beside++
		}
	}
	if beside > 1 {
		p.WakeIn(5 * time.Second)
	}
	return max(handing, beside-1)
}

// instruct gives the nodes their orders, and returns how many may be in flight.
func (p *pass) instruct() (width int) {
	cordoned, width := p.settings.Width(int(p.status.Progress.Total))
	if p.settings.Repair && p.besideRollout() {
		cordoned, width = 1, 1
	}
	was := p.orders
	p.orders = &node.Orders{Settings: p.settings, Request: p.request, Concurrency: cordoned, Halt: p.halted(), Yield: p.othersWait()}
	if !p.settings.Repair { // a broken node is not worth going back to
		p.orders.NotAfter, _ = time.Parse(time.RFC3339, p.request.Annotations[v1.AnnotationNotAfter]) // zero if there is none
	}
	p.out.Instructed = p.out.Instructed || was == nil || was.Halt != p.halted() || was.Concurrency != cordoned ||
		was.Yield != p.orders.Yield || !was.NotAfter.Equal(p.orders.NotAfter)
	return width
}

// othersWait reports whether a generated repair has other nodes to get to, or its NodeGroup has.
func (p *pass) othersWait() bool {
	if !p.settings.Repair || p.generator() == "" || len(p.inFlight) == 0 {
		return false
	}
	p.WakeIn(time.Minute)
	return p.queue != nil && len(p.queue.todo) > 0 ||
		slices.ContainsFunc(p.fleet.Broken(p.generator()), func(name string) bool { return !slices.Contains(p.request.Spec.NodeNames, name) })
}

func (p *pass) besideRollout() bool {
	for r := range p.Requests.All {
		if r.Spec.Purpose != v1.PurposeRepair && r.Status.StartedAt != nil && !r.Status.Phase.Ended() && fact.Overlap(r.Status.Groups, p.status.Groups) {
			p.WakeIn(time.Minute) // its end makes room
			return true
		}
	}
	return false
}

// absorb takes into status what the nodes in flight have come to.
func (p *pass) absorb() {
	s := p.status
	for _, j := range p.inFlight {
		name, failure := j.Spec.Node.Name, j.Status.Failure
		switch {
		case j.Unreadable != nil:
			p.blameJournal(j.Unreadable)
			continue
		case failure != nil && failure.Reason != v1.ReasonNodesBlocked:
			p.halt(failure.Reason, "Node %s: %s", name, failure.Message)
		case failure != nil && !j.Status.Retired:
			p.noteRestored(name, string(failure.Message))
		case j.PassedCanary() && !slices.Contains(s.PassedCanaries, name) && len(s.PassedCanaries) < p.settings.CanaryNodes:
			s.PassedCanaries = append(s.PassedCanaries, name)
		}
		if s.Evidence == nil && !p.evidenced && j.Status.Evidence != nil {
			s.Evidence = j.Status.Evidence.DeepCopy()
		}
		if leftover := j.Status.Leftover; leftover != "" {
			p.halt(v1.ReasonCleanupIncomplete, "Node %s could not be finished", name)
			if !slices.Contains(s.Leftovers, leftover) && len(s.Leftovers) < maxListed {
				s.Leftovers = append(s.Leftovers, leftover)
			}
		}
	}
	if restored := restoredIn(s); len(restored) >= p.settings.MaxBlockedNodes {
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
	all := append(restoredIn(p.status), v1.BlockedNode{Name: name, Since: wholeSeconds(p.Now.Time), Restored: true, Message: text.Short(why)})
	all = append(all, slices.DeleteFunc(p.status.BlockedNodes, func(b v1.BlockedNode) bool { return b.Restored || b.Name == name })...)
	p.status.BlockedNodes = all[:min(len(all), maxListed)]
}

func restoredIn(s *v1.CycleNodeRequestStatus) []v1.BlockedNode {
	return slices.DeleteFunc(slices.Clone(s.BlockedNodes), func(b v1.BlockedNode) bool { return !b.Restored })
}

// release lets finished journals go, once what they say is stored in the request.
func (p *pass) release() error {
	for _, j := range p.inFlight {
		if j.Unreadable != nil || j.Status.Step != v1.StepFinished || !j.HasOutcome() {
			continue
		}
		// Where pods go is up to the scheduler, so a canary may not have been put to the test.
		if r := j.Status.Replacement; j.PassedCanary() && r != nil && r.Name != "" {
			pods, err := fact.Ask(&p.Pass, r.Name, &fact.ListPods{Node: r.Name})
			if err != nil {
				return err
			}
			if !hasWorkloads(pods.Pods) {
				p.warn(fmt.Sprintf("canary %s passed with no workload on it, so only its agents and checks were tested", r.Name))
			}
		}
		// Only once for each: two that do not both fit would push each other out without end.
		if j.Spec.Staged && j.Status.Retired && !slices.Contains(p.soak.noted, j) {
			p.soak.noted = append(p.soak.noted, j)
			p.watchInSoak(j)
		}
		if err := p.commit(); err != nil {
			return err
		}
		p.out.Release = append(p.out.Release, j.Name)
	}
	return nil
}

// settle sorts the nodes that have left the window. One that was not retired may have been
// rolled back or taken over, which only its Node tells.
func (p *pass) settle() error {
	q := p.queue
	for i := 0; i < len(q.started); {
		c := q.started[i]
		if slices.Contains(p.inFlight, c.journal) {
			i++
			continue
		}
		left := false
		if !c.journal.Status.Retired {
			n, err := p.stillChosen(c)
			if err != nil {
				return err
			}
			left = n != nil
		}
		if c.journal.Owner == p.uid && node.Replaced(c.journal) != "" {
			p.replaced = append(p.replaced, c.journal)
			if r := c.journal.Status.Replacement; r != nil {
				p.template.newest = r.Name
			}
		}
		q.started, c.journal = slices.Delete(q.started, i, i+1), nil
		if listed := p.listedAsBlocked(c.id.Name); !left {
			q.done++
		} else if listed == nil || !listed.Restored {
			q.todo = slices.Insert(q.todo, 0, c)
		}
	}
	return nil
}
