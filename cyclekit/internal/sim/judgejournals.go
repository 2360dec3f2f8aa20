package sim

import (
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// journalRecord is what the judge remembers of a node in flight.
type journalRecord struct {
	old               *machine
	began, cordonedAt instant
	// These run from the journal's creation, its first call for a machine, the cordon and
	// the first try of the drain.
	stored, called, cordoned, drained stopwatch
	// tried adds up the observed time between tries of the drain that followed one another.
	tried, lastTry time.Duration
	// takenOver is set once a repair has it, and blocked once the cloud has asked for a person.
	takenOver, blocked bool
	// moved are the workloads of its evictions, and missing those that have not had their Ready pods back since.
	moved, missing []shortage
}

type shortage struct {
	*workload
	had int
}

// stopwatch reads observed time. The zero value has not been started.
type stopwatch struct {
	started         bool
	from, fromCloud time.Duration
}

func (s *stopwatch) start(j *judge) {
	if !s.started {
		*s = stopwatch{true, j.seen.total, j.seenWithCloud.total}
	}
}

// slack is for the time between a decision and its first write, in which its clock runs.
func (j *judge) slack() time.Duration {
	return time.Second + 20*j.setup.Latency
}

func (s stopwatch) seen(j *judge) time.Duration {
	if !s.started {
		return 0
	}
	return j.seen.total - s.from + j.slack()
}

func (s stopwatch) seenWithCloud(j *judge) time.Duration {
	if !s.started {
		return 0
	}
	return j.seenWithCloud.total - s.fromCloud + j.slack()
}

// wasDown reports whether the old node has been unready for more than a blip, or from the start.
func (r *journalRecord) wasDown(j *judge) bool {
	unready := r.old.record.unready
	return unready.until >= r.began-longestPass && (unready.since <= r.began || min(unready.until, j.now)-unready.since >= down)
}

func (r *journalRecord) noteEviction(p *pod, looked instant) {
	if p.ready && p.owner.rose < looked && !slices.ContainsFunc(r.missing, func(s shortage) bool { return s.workload == p.owner }) {
		r.missing = append(r.missing, shortage{p.owner, p.owner.ready})
		r.moved = append(r.moved, shortage{p.owner, p.owner.ready})
	}
}

func (j *judge) workloadChanged(o *workload) {
	for _, r := range j.made {
		r.missing = slices.DeleteFunc(r.missing, func(s shortage) bool { return s.workload == o && o.ready >= s.had })
	}
	for journal := range j.api.journals.All {
		r := j.journals[journal.Name]
		r.missing = slices.DeleteFunc(r.missing, func(s shortage) bool { return s.workload == o && o.ready >= s.had })
	}
}

func (j *judge) stepped(from origin, t Transition) {
	if !slices.Contains(j.Transitions, t) {
		j.Transitions = append(j.Transitions, t)
	}
	if t.From != v1.StepConfirming || t.To != v1.StepTerminating || from.record == nil || from.request == nil {
		return
	}
	j.needReplacement(from, "confirmed")
	j.needWorkloads(from)
	if old := from.record.old; from.request.cancelled < from.since && old.alive() && old.record.unready.until < from.record.began && !from.request.repair && !old.record.chosenForRepair {
		j.violate(Halts, old, "%s was confirmed after its request was cancelled", old.name)
	}
}

// needWorkloads checks that a healthy node is not given up while pods that it has lost have long been down again.
func (j *judge) needWorkloads(from origin) {
	r, s := from.record, from.request.settings
	if r.old.record.unready.until >= r.began || r.takenOver || s.TerminateFirst || from.request.repair || s.concurrency() > 1 || len(j.made) > 1 {
		return
	}
	for _, w := range r.moved {
		if w.ready < w.had && w.changed < from.since-time.Minute {
			j.violate(Checks, r.old, "%s was confirmed while %s has lacked pods for %s", r.old.name, w.Name, j.now-w.changed)
		}
	}
}

func (j *judge) journalChanged(was, now *v1.CycleNodeStatus, deleted bool) {
	if was == nil {
		was = &v1.CycleNodeStatus{Spec: now.Spec}
		j.journals[now.Name] = &journalRecord{old: j.machine(&now.Spec.Node), began: j.now, cordonedAt: forever}
		j.journals[now.Name].stored.start(j)
		// No read can have shown that yet, so it is the same race as one that comes a moment later.
		if old := j.journals[now.Name].old; now.Spec.Strategy == v1.StrategySurge && old != nil && old.record.scaledIn >= j.now-j.setup.Lag-readAge {
			j.excuse(string(ScaleIn), Autoscaler, old, Size, Width)
		}
	}
	r, request := j.journals[now.Name], j.requests[string(now.Spec.RequestUID)]
	r.takenOver = r.takenOver || was.Spec.RequestUID != now.Spec.RequestUID
	if now.Status.CordonedAt != nil {
		r.cordoned.start(j)
	}
	if now.Spec.Canary && r.cordoned.started {
		request.canaries[now.Spec.Node.Name] = r
	}
	if was.Status.Failure == nil && now.Status.Failure != nil {
		j.failed(r, request, now)
	}
	if now.Status.Lost > was.Status.Lost {
		j.lost(was.Status.Replacement)
	}
	if was.Status.Leftover == "" && now.Status.Leftover != "" {
		j.leftBehind(r, request, now)
	}
	if deleted {
		request.missing, request.unsure = append(request.missing, r.missing...), request.unsure || !now.Status.Retired || r.old.record.unready.until >= r.began && !r.old.record.ended
		delete(j.journals, now.Name)
	}
}

// lost checks a replacement that has been given up. One that was stored before it had a
// machine may be any of its name.
func (j *judge) lost(id *v1.NodeIdentity) {
	m := j.machine(id)
	if m != nil && m.alive() && (id.Incarnation != "" || m.incarnation == 1) && j.outOfService(m)+j.slack() < down {
		j.violate(Deadlines, m, "%s was given up after %s out of service", m.name, j.outOfService(m))
	}
}

// outOfService is the observed time for which a machine has not served since it first did.
func (j *judge) outOfService(m *machine) time.Duration {
	if m.record.serving.until == forever {
		return m.record.outOfService
	}
	return m.record.outOfService + j.seen.total - m.record.servedUntil
}

// failed checks that a limit which has fired was due.
func (j *judge) failed(r *journalRecord, request *requestRecord, journal *v1.CycleNodeStatus) {
	took, limit := r.cordoned.seen(j), time.Duration(0)
	switch m := j.machine(journal.Status.Replacement); journal.Status.Failure.Reason {
	case v1.ReasonNodesBlocked:
		if limit = cyclingTimeout; request.repair && request.generated {
			limit = recoveryTimeout // it makes way for other broken nodes
		}
	case v1.ReasonWorkloadsNotRecovered:
		limit = recoveryTimeout
	case v1.ReasonPreTerminationCheckFailed:
		limit = waitPeriod
	case v1.ReasonReplacementFailed:
		switch {
		case journal.Status.Lost >= 3:
		case m != nil && (j.flaw(m) == FailsChecks || m.kubelet.failsChecksUntil > 0 || m.kubelet.cutOffUntil > 0 || m.gone):
			took, limit = r.called.seen(j), waitPeriod
		case m != nil && m.alive() && m.record.serving.until == forever && m.record.serving.since < j.now-longestPass && max(j.until[CloudOutage], j.until[APIOutage], j.until[Crash], j.until[Freeze]) < j.now-longestPass:
			j.violate(Deadlines, m, "%s was failed, and has served for %s", m.name, j.now-m.record.serving.since)
		case r.called.started:
			took, limit = r.stored.seenWithCloud(j), scaleUpTimeout
		}
	default:
	}
	if took < limit {
		j.violate(Deadlines, r.old, "%s failed with %s after %s of %s", r.old.name, journal.Status.Failure.Reason, took, limit)
	}
}

// leftBehind excuses the machines that a journal names, if it had cause to leave them.
func (j *judge) leftBehind(r *journalRecord, request *requestRecord, journal *v1.CycleNodeStatus) {
	request.leftovers = append(request.leftovers, r.old)
	surplus := j.machine(journal.Status.Surplus)
	switch {
	case r.blocked:
		j.excuse(string(Block), NeedsAPerson, r.old, Size, Width, NoResidue)
		j.excuse(string(Block), NeedsAPerson, j.machine(journal.Status.Replacement), NoResidue)
		j.excuse(string(Block), NeedsAPerson, surplus, NoResidue)
	case surplus != nil && r.old.record.unready.until >= r.began:
		j.excuse("the old node is down in a rollback", KeptBoth, surplus, Size, Width)
	case surplus != nil && r.stored.seen(j) >= cyclingTimeout:
		j.excuse("the surplus will not drain", KeptBoth, surplus, Size, Width)
	default:
		j.violate(Deadlines, r.old, "the clean-up of %s was given up with no cause", r.old.name)
	}
}

func (j *judge) inJournal(m *machine) bool {
	return slices.ContainsFunc(slices.Collect(j.api.journals.All), func(journal *v1.CycleNodeStatus) bool {
		return journal.Spec.Node.MachineID == m.id || j.machine(journal.Status.Replacement) == m
	})
}
