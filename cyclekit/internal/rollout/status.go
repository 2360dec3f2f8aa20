package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// The CRD's limits on the lists in a status.
const maxCurrent, maxListed, maxWarnings = 12, 25, 8

// reportEvery paces the writes that only tell people of progress.
const reportEvery = 2 * time.Second

// saveError is a failed write of the request. The pass cannot go on from it.
type saveError struct{ error }

func (e saveError) Unwrap() error { return e.error }

// retry starts over at once if the request was only edited or deleted meanwhile.
func (e saveError) retry() (time.Duration, error) {
	if apierrors.IsConflict(e.error) || apierrors.IsNotFound(e.error) {
		return 10 * time.Millisecond, nil
	}
	return 0, e
}

// report saves the status now if the change matters, and otherwise soon.
func (p *pass) report(ctx context.Context) error {
	if p.status.Phase == "" {
		return nil
	}
	p.summarise()
	was := &p.request.Status
	urgent := was.Phase != p.status.Phase || was.Reason != p.status.Reason || !slices.Equal(was.Groups, p.status.Groups)
	if early := reportEvery - time.Since(p.saved); !urgent && early > 0 {
		if !equality.Semantic.DeepEqual(was, p.status) {
			p.runAgain(early)
		}
		return nil
	}
	return p.save(ctx)
}

// save stores the status, if it has changed.
func (p *pass) save(ctx context.Context) error {
	p.summarise()
	before := p.request.DeepCopy()
	if equality.Semantic.DeepEqual(&before.Status, p.status) {
		return nil
	}
	p.request.Status = *p.status.DeepCopy()
	if err := p.Cluster.Live.Status().Patch(ctx, p.request, locked(before)); err != nil {
		return saveError{fmt.Errorf("saving the status of request %q: %w", before.Name, err)}
	}
	p.status, p.saved = p.request.Status.DeepCopy(), time.Now()
	p.announce(ctx, &before.Status)
	return nil
}

// summarise fills in the parts of the status that follow from the rest.
func (p *pass) summarise() {
	s := p.status
	if p.queue != nil {
		s.Progress.Done, s.Progress.InFlight = min(count(p.queue.done), s.Progress.Total), count(len(p.flights))
		s.Progress.Skipped = count(p.queue.skipped)
		// While healing the queue may be a stub, so the stored list stands.
		if blocked, n := p.blocked(); !p.halted() || n > len(s.BlockedNodes) {
			s.BlockedNodes, s.Progress.Blocked = blocked, count(n)
		}
		s.Progress.Blocked = max(s.Progress.Blocked, count(len(s.BlockedNodes)))
	}
	if s.ChosenAt != nil {
		s.CurrentNodes = nil
		for _, v := range p.flights[:min(len(p.flights), maxCurrent)] {
			s.CurrentNodes = append(s.CurrentNodes, progressOf(v))
		}
	}

	if s.Message = cause(s.Message); s.Phase == v1.PhaseHealing && p.err != nil {
		s.Message += cleanUpWaits + text.Short("the API server: "+p.err.Error())
	} else if s.Phase == v1.PhaseHealing && len(p.flights) > 0 && p.flights[0].Unreadable == nil {
		s.Message += cleanUpWaits + text.Short("node "+describeFlight(p.flights[0]))
	}

	reason := cmp.Or(string(s.Reason), string(s.Phase))
	set := func(kind string, holds bool, reason string, message v1.Message) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, ObservedGeneration: p.request.Generation}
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

// cleanUpWaits parts why a request has halted from what it is still waiting for.
const cleanUpWaits = " | Clean-up is waiting for "

func cause(message v1.Message) v1.Message {
	before, _, _ := strings.Cut(string(message), cleanUpWaits)
	return v1.Message(before)
}

func describeFlight(v replace.View) string {
	if v.Waiting == "" {
		return fmt.Sprintf("%s (%s)", v.Spec.Node.Name, v.Status.Step)
	}
	return fmt.Sprintf("%s (%s): %s", v.Spec.Node.Name, v.Status.Step, v.Waiting)
}

func progressOf(v replace.View) v1.NodeProgress {
	n := v1.NodeProgress{Name: v.Spec.Node.Name, Step: v.Status.Step, Since: wholeSeconds(v.Status.Since.Time), Waiting: text.Short(v.Waiting)}
	if v.Unreadable != nil {
		n.Waiting = text.Short("waiting for a person: " + v.Unreadable.Error())
	}
	if v.Status.Replacement != nil {
		n.Replacement = v.Status.Replacement.Name
	}
	return n
}

// wholeSeconds is t as it will be read back, so that it does not look like a change.
// A zero time would be stored as null, which the schema refuses.
func wholeSeconds(t time.Time) metav1.Time { return metav1.Unix(max(t.Unix(), 1), 0) }

// blocked returns the first of the blocked nodes, and how many there are.
func (p *pass) blocked() (listed []v1.BlockedNode, n int) {
	listed = p.restored()
	n = len(listed)
	var waiting []*choice
	for _, c := range p.queue.aside {
		if !c.blocked.IsZero() {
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
		p.status.Message = v1.Message(fmt.Sprintf("Paused with %s in flight", text.Count(len(p.flights), "node")))
	case len(p.flights) > 0:
		p.status.Message = text.Long("Node " + describeFlight(p.flights[0]))
	case len(q.todo) > 0:
		p.waitFor("room to start node %s", q.todo[0].id.Name)
	case len(q.aside) > 0:
		first := slices.MinFunc(q.aside, func(a, b *choice) int { return cmp.Compare(a.id.Name, b.id.Name) })
		p.waitFor("node %s: %s", first.id.Name, first.reason)
	}
}

func count(n int) int32 { return int32(n) } //nolint:gosec // Counts of nodes and pods are far below the limit.
