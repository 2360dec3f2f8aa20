package request

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Writes that only tell people of progress are reportGap apart, and after a burst, reportEvery.
const reportGap, reportEvery, reportBurst = 2 * time.Second, 10 * time.Second, 2

// save stores the status, which ends the decision.
func (p *pass) save() error {
	p.summarise()
	p.status.Clocks = p.Clocks.Store()
	after := *p.request
	after.Status = *p.status
	return p.Do(&fact.PatchRequest{Before: p.request, After: after.DeepCopy(), Status: true})
}

// commit saves the status if it has something that a restart could not work out again.
func (p *pass) commit() error {
	a, b := p.status, p.stored
	if a.Reason == b.Reason && a.Chosen == b.Chosen && slices.Equal(a.Leftovers, b.Leftovers) && slices.Equal(a.Warnings, b.Warnings) &&
		slices.Equal(a.PassedCanaries, b.PassedCanaries) && len(restoredIn(a)) == len(restoredIn(b)) &&
		(a.Evidence == nil) == (b.Evidence == nil) && equality.Semantic.DeepEqual(a.Stage, b.Stage) {
		return nil
	}
	return p.save()
}

// report saves the status now if the change matters, and otherwise soon.
func (p *pass) report() error {
	if p.status.Phase == "" {
		return nil
	}
	p.summarise()
	was, now := p.stored, p.status
	if sameStatus(was, now) && !p.Clocks.WorthSaving() {
		return nil
	}
	urgent := was.Phase != now.Phase || was.Reason != now.Reason || !slices.Equal(was.Groups, now.Groups) ||
		now.ClosedGate != nil && was.ClosedGate != nil && now.ClosedGate.Reason != was.ClosedGate.Reason
	if !urgent && (p.pass.reported || p.Now.Time.Before(p.reportAt)) {
		p.WakeAt(p.reportAt)
		return nil
	}
	if !urgent {
		p.paced = later(p.paced, p.Now.Time.Add(-(reportBurst-1)*reportEvery)).Add(reportEvery)
	}
	p.pass.reported = true
	return p.save()
}

// sameStatus tries the plain comparison first, which is far cheaper and mostly enough.
func sameStatus(a, b *v1.CycleNodeRequestStatus) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// patched takes in the answer to a write. After a failure, what was decided since the last
// save is decided again, from what is stored.
func (p *pass) patched(e *fact.PatchRequest) error {
	if e.Err != nil {
		if p.stale = true; p.run != nil {
			if p.status != nil && p.status.Chosen != p.stored.Chosen || p.stored.ChosenAt == nil {
				p.chosen, p.queue = nil, nil
			}
			p.status, p.soak.noted = nil, nil
		}
		if apierrors.IsConflict(e.Err) || apierrors.IsNotFound(e.Err) { // it was only edited or deleted meanwhile
			p.WakeIn(10 * time.Millisecond)
			return errWait
		}
		return e.Err
	}
	if !e.Status || p.run == nil {
		return nil
	}
	p.evidenced = p.evidenced || p.status.Evidence != nil
	pruned := p.status.Chosen != "" && e.After.Status.Chosen == ""
	p.status, p.stored, p.version = e.After.Status.DeepCopy(), &e.After.Status, e.After.ResourceVersion
	p.reportAt = later(p.paced, p.Now.Time.Add(reportGap))
	if pruned {
		p.chosen.unstorable = true
		p.warn(unstorable)
	}
	if p.status.ChosenAt != nil {
		p.selected = nil
	}
	p.announce(e.After, &e.Before.Status)
	return nil
}

func (p *pass) setFinalizer(on bool) error {
	if slices.Contains(p.request.Finalizers, v1.Finalizer) == on {
		return nil
	}
	after := p.request.DeepCopy()
	if after.Finalizers = slices.DeleteFunc(after.Finalizers, func(f string) bool { return f == v1.Finalizer }); on {
		after.Finalizers = append(after.Finalizers, v1.Finalizer)
	}
	_, err := fact.Ask(&p.Pass, p.request.ResourceVersion, &fact.PatchRequest{Before: p.request, After: after})
	return err
}
