package sim

import (
	"errors"
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

func (w *world) callFreeze(e Event, _ []*machine) {
	changed := func() { w.broadcast(nodeGroupWatch, "", func(p *process) { p.core.FreezesChanged() }) }
	changed()
	w.after(e.For, changed)
}

func (w *world) listFreezes(e *fact.ListFreezes) {
	if w.during(ChangeFreeze) {
		e.Items = []v1.CycleFreeze{{}}
	}
}

func (w *world) alert(Event, []*machine) {
	w.judge.harmed = w.judge.harmed || slices.ContainsFunc(w.history.Events, func(e Event) bool { return e.Gate == v1.OnFailureFail })
}

func (w *world) query(e *fact.Query) {
	var answer fact.QueryAnswer
	if w.during(QueryOutage) {
		answer.Err = errors.New("no answer")
	} else if w.during(Alert) {
		answer.Series = "{}"
	}
	e.Answers = []fact.QueryAnswer{answer}
}

func (w *world) makeBusy(e Event, _ []*machine) {
	w.publish()
	w.after(e.For, w.publish)
}

func (w *world) approveLater(r *v1.CycleNodeRequest) {
	if len(r.Spec.CycleSettings.Stages) < 2 {
		return
	}
	w.faultsOver = max(w.faultsOver, w.now+approvalTime)
	w.after(approvalTime, func() {
		if now := w.api.requests.Get(r.Name); now != nil && now.UID == r.UID {
			w.editRequest(now, func(r *v1.CycleNodeRequest) { r.Spec.ApprovedStage = 2 })
		}
	})
}

// noticeTime is how long a gate may have been closed when a node starts, for reads that were under way.
const noticeTime = time.Minute

// startedBehindGates checks a node that has just been put in flight.
func (j *judge) startedBehindGates(r *requestRecord, old *machine) {
	// A pass goes by what it has read, which only a watch can overtake.
	late := max(j.leader.thaws, j.until[SlowAPI], j.until[BrokenWatch]) >= j.now-longestPass
	for _, gate := range []struct {
		kind    Kind
		applies bool
	}{{ChangeFreeze, !r.repair}, {Alert, r.gated}, {QueryOutage, r.gated}, {Busy, true}} {
		if since := j.now - j.since[gate.kind]; gate.applies && j.during(gate.kind) && since > noticeTime && (!late || since > longestPass && j.leader.thaws < j.now-noticeTime) {
			j.violate(Gates, old, "request %s has started %s, %s into the %s", r.name, old.name, since, gate.kind)
		}
	}
	// Where machines go by themselves, nobody can say which of them made up a stage.
	if j.harmed {
		return
	}
	begun := 0
	for _, m := range r.chosen {
		if m != old && (!m.alive() || j.cordonedFor(m)) {
			begun++
		}
		if r.byZone && m.zone < old.zone && m.alive() {
			j.violate(Gates, old, "request %s has started %s, and %s of an earlier zone is still there", r.name, old.name, m.name)
		}
	}
	switch {
	case r.stages > 0 && begun >= 1 && r.firstRetired.seen(j) < soak:
		j.violate(Gates, old, "request %s has started %s after %s of its first stage's soak", r.name, old.name, r.firstRetired.seen(j))
	case r.stages > 1 && begun >= max(1, len(r.chosen)/2) && j.now < r.made+approvalTime:
		j.violate(Gates, old, "request %s has started %s with no approval", r.name, old.name)
	}
}

func (j *judge) cordonedFor(m *machine) bool {
	n := j.nodeOf(m)
	return n != nil && n.Spec.Unschedulable
}
