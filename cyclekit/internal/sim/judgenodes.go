package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/providers"
)

const (
	// down is how long a node is not Ready before its checks may be skipped.
	down = time.Minute
	// longestDrain is well past every limit of a drain, even with the time that crashes lose.
	longestDrain = time.Hour
	// readAge is how old a read of the cloud may be when it is acted on, beside its lag.
	readAge = 12 * time.Second
)

// marked checks a write to a Node that is about to be stored.
func (j *judge) marked(from origin, before, after *corev1.Node) {
	m := j.behind(after.Name)
	if m == nil {
		j.violate(NoResidue, nil, "node %s is not of the group, and was marked", after.Name)
		return
	}
	for _, uid := range marks.Choosers(after) {
		if r := j.requests[string(uid)]; !slices.Contains(marks.Choosers(before), uid) && !r.hasChosen {
			r.choose(j, m)
			m.record.labelled = j.now
		}
	}
	if before.Spec.Unschedulable && !after.Spec.Unschedulable {
		m.record.uncordoned = j.now
	}
	switch {
	case before.Spec.Unschedulable && !after.Spec.Unschedulable && m.record.ended && !m.gone:
		j.violate(Cordoned, m, "%s was uncordoned while it is being terminated", m.name)
	case before.Spec.Unschedulable || !after.Spec.Unschedulable:
	case from.journal == nil:
		j.violate(Contract, m, "%s was cordoned with no journal stored", m.name)
	case from.journal.Status.Surplus != nil && from.journal.Status.Surplus.MachineID == m.id:
		if old := from.record.old; fact.Ready(before) && m.record.ready.since < from.since && old.alive() && old.record.serving.until < from.since {
			j.violate(Capacity, m, "%s was cordoned for a rollback, but %s does not serve", m.name, old.name)
		}
	default:
		j.cordoned(from, m)
	}
}

func (j *judge) cordoned(from origin, m *machine) {
	from.record.cordoned.start(j)
	if from.record.cordonedAt == forever {
		from.record.cordonedAt = j.now
	}
	// Once the termination is decided, a cordon only keeps pods off a machine that will end.
	if from.step != v1.StepTerminating && m == from.record.old {
		j.needReplacement(from, "cordoned")
	}
	if !m.alive() {
		return // it takes no place, and has to stay cordoned whoever has taken that
	}
	cordoned := 1
	for other := range j.api.journals.All {
		old := j.journals[other.Name].old
		if n := j.nodeOf(old); other.Spec.RequestUID == from.journal.Spec.RequestUID && old != m && old.alive() && n != nil && n.Spec.Unschedulable && !j.journals[other.Name].takenOver {
			cordoned++
		}
	}
	limit := from.request.settings.concurrency()
	if from.request.awaitsCanary {
		limit = 1
	}
	if cordoned > limit && !from.record.takenOver {
		j.violate(Width, m, "%s makes %d cordoned nodes, and the limit is %d", m.name, cordoned, limit)
	}
}

// needReplacement checks that a Ready node in a surge has a replacement of its own.
func (j *judge) needReplacement(from origin, what string) {
	old, id := from.record.old, from.journal.Status.Replacement
	if from.journal.Spec.Strategy != v1.StrategySurge || old.record.unready.until >= from.since || !old.alive() {
		return
	}
	m := j.machine(id)
	if !j.served(m, from.since) || m.record.left < j.readSince(from) {
		j.violate(Capacity, old, "%s was %s, but no replacement serves", old.name, what)
		return
	}
	for other := range j.api.journals.All {
		if other.Name != from.journal.Name && other.Status.Step != v1.StepFinished && j.machine(other.Status.Replacement) == m {
			j.violate(Capacity, old, "%s stands in for both %s and %s", m.name, old.name, other.Spec.Node.Name)
		}
	}
	switch {
	case from.record.takenOver || from.request.halted || from.journal.Status.Failure != nil:
	case from.request.settings.Health && !m.record.passedHealth:
		j.violate(Checks, old, "%s was %s, but %s has not passed its health check", old.name, what, m.name)
	case len(from.journal.Spec.Agents) > 0 && m.kubelet.joined && !m.record.ranAgent:
		j.violate(Checks, old, "%s was %s, but %s has not run its agent", old.name, what, m.name)
	}
}

// readSince is the earliest that the reads of the cloud behind a call may have been true.
func (j *judge) readSince(from origin) instant {
	// A short freeze cannot be told from a slow answer.
	if j.leader.thaws >= from.since-readAge {
		from.since -= 35 * time.Second
	}
	return from.since - j.setup.Lag - readAge
}

// served reports whether the Node of a machine, which may be nil, has been Ready and
// schedulable since a time. Machines that are rebuilt in place share one.
func (j *judge) served(m *machine, since instant) bool {
	return m != nil && slices.ContainsFunc(j.group.all, func(other *machine) bool {
		return other.nodeName == m.nodeName && other.record.serving.until >= since
	})
}

func (j *judge) drainTried(from origin, e *fact.Evict) {
	r := from.record
	if e.Gentle || r == nil {
		return
	}
	r.drained.start(j)
	if from.step == v1.StepTerminating && j.during(BudgetRefuses) {
		j.excuse(string(BudgetRefuses), NoWayBack, r.old, Ends)
	}
	if pause := j.seen.total - r.lastTry; pause <= fact.Heartbeat && !j.during(BrokenWatch) {
		r.tried += pause
	}
	if r.lastTry = j.seen.total; r.tried > longestDrain {
		j.violate(Ends, r.old, "the drain of %s has been tried for %s", r.old.name, r.tried)
	}
}

// podMoved checks an eviction or a deletion that is about to happen.
func (j *judge) podMoved(from origin, e *fact.Evict, p *pod) {
	m := j.behind(p.node)
	switch s := from.request.settings; {
	case p.deleted != nil:
	case from.record == nil:
		j.violate(Contract, m, "pod %s was evicted with no journal stored", p.name)
	case e.Force && (!s.Force || m != from.record.old):
		j.violate(Budgets, m, "pod %s was deleted, and nobody asked for force", p.name)
	case e.Force && from.record.drained.seen(j) < cyclingTimeout:
		j.violate(Deadlines, m, "pod %s was forced after a drain of %s", p.name, from.record.drained.seen(j))
	case m != from.record.old || !m.alive():
	case s.PreTermination > 0 && !from.request.repair && !m.record.passedPreTermination && !from.record.wasDown(j) && !from.request.halted && from.journal.Status.Failure == nil:
		j.violate(Checks, m, "pod %s was evicted before the pre-termination check passed", p.name)
	case j.is(p.owner, GPU) && j.lacksDevice(from):
		j.violate(Checks, m, "pod %s was evicted before the replacement had its device", p.name)
	default:
		from.record.noteEviction(p, from.since)
		// The watch is good enough to hold evictions by, so only what it must have shown counts.
		if from.since -= 2*j.setup.WatchLag + time.Second; from.step != v1.StepTerminating && max(j.until[BrokenWatch], j.until[APIOutage], j.leader.thaws) < from.since {
			if !j.served(j.machine(from.journal.Status.Replacement), from.since) {
				j.needReplacement(from, "drained")
			}
		}
	}
}

// lacksDevice reports whether the replacement of a node that has been well has yet to offer one.
func (j *judge) lacksDevice(from origin) bool {
	m := j.machine(from.journal.Status.Replacement)
	return m != nil && m.incarnation == 1 && m.alive() && !m.record.offeredDevice && from.record.old.record.offeredDevice &&
		from.record.old.record.unready.until < from.record.began-longestPass && !from.request.halted && from.journal.Status.Failure == nil &&
		from.record.stored.seen(j) < scaleUpTimeout
}

func (j *judge) providerAsked(e *fact.Step, concurrent bool, mutated instant) {
	var began time.Time
	if err := began.UnmarshalJSON(e.Step.Group.Data); err != nil || began.Before(epoch.Add(mutated)) {
		j.violate(Contract, nil, "the provider got a read from before its last call")
	}
	if concurrent {
		j.violate(Contract, nil, "two steps of one group ran at once")
	}
}

func (j *judge) callSent(from origin, e *fact.Step) {
	if !slices.Contains([]v1.Step{v1.StepSurging, v1.StepTerminating, v1.StepJoining, v1.StepRollingBack, v1.StepKeepingBoth}, from.step) {
		j.violate(Contract, nil, "%q was sent from the step %s", e.Step.Intent, from.step)
	}
	if from.journal == nil || from.journal.Status.Intent == nil || from.journal.Status.Intent.Call != e.Step.Intent || from.journal.Status.ProviderState != string(e.Step.State) {
		j.violate(Contract, nil, "%q was sent without being stored", e.Step.Intent)
	} else if e.Step.Goal == providers.Surge || e.Step.Goal == providers.Replace {
		from.record.called.start(j)
	}
}

func journalName(from origin) string {
	if from.journal == nil {
		return ""
	}
	return from.journal.Name
}

// grew notes a call that has launched a machine, or has put a parked one back into service.
func (j *judge) grew(from origin, e *fact.Step) {
	if j.time().After(e.Expires) {
		j.harmed = true
		j.excuse("a call lands after its intent has expired", NoFencing, from.record.old, Size, Width)
	}
}

// surged checks a call that has added a place to the group.
func (j *judge) surged(from origin, e *fact.Step) {
	j.grew(from, e)
	allowed := 0
	for _, r := range j.made {
		if r.open && r.started && !r.settings.TerminateFirst {
			allowed += r.settings.width()
		}
	}
	for journal := range j.api.journals.All {
		if j.journals[journal.Name].takenOver {
			allowed++
		}
	}
	if j.journals[journalName(from)] != from.record {
		j.violate(Size, from.record.old, "%q has landed after its journal was removed", e.Step.Intent)
	} else if extra := j.group.places() - j.group.expected; extra > allowed && !j.excuseExtra(Width, extra-allowed) {
		j.violate(Width, nil, "%q makes %d extra machines, and the limit is %d", e.Step.Intent, extra, allowed)
	}
}

// machineEnded checks a call that has begun to terminate a machine.
func (j *judge) machineEnded(from origin, e *fact.Step, m *machine) {
	r, old := &m.record, m == from.record.old
	r.ended = true
	switch {
	case j.time().After(e.Expires):
		j.excuse("a call lands after its intent has expired", NoFencing, m, Pods, Data, NoResidue, Cordoned)
	case e.Step.Group.Members[m.id].Incarnation != j.describe(m).Incarnation:
		j.excuse("a member is rebuilt while its deletion is on its way", NoFencing, m, Pods, NoResidue, Cordoned)
	case !old && r.joined >= from.since:
		j.excuse("a surplus joins while its deletion is on its way", NoFencing, m, Pods, NoResidue)
	case r.reopened >= from.since:
		j.excuseReopened(m)
	}
	if j.behind(m.nodeName) != m {
		return
	}
	if r.hasData && !from.request.settings.AllowLocal && !j.waived(from, m) {
		j.violate(Data, m, "%s was terminated with its local volume", m.name)
	}
	for _, p := range j.podsOn(m.nodeName) {
		if p.movable() && !p.returned {
			j.podEnded(from, m, p)
		}
	}
	if n := j.nodeOf(m); fact.Serving(n) && (r.serving.since < from.since || r.serving.since == r.uncordoned) {
		j.violate(Pods, m, "%s was terminated with no cordon", m.name)
	}
	if old {
		j.countTerminating(from, m)
		from.request.firstRetired.start(j)
		j.waitedFor(from, m)
	}
}

// countTerminating checks how many old machines a request has on their way out, with m.
func (j *judge) countTerminating(from origin, m *machine) {
	ending := 0
	for other := range j.api.journals.All {
		if r := j.journals[other.Name]; other.Spec.RequestUID == from.journal.Spec.RequestUID && r.old.record.ended && !r.old.gone && !r.takenOver {
			ending++
		}
	}
	if limit := from.request.settings.concurrency(); ending > limit && !from.record.takenOver {
		j.violate(Width, m, "%s makes %d machines that are being terminated, and the limit is %d", m.name, ending, limit)
	}
}

// waived reports whether a repair has seen a node down for long enough to give up what is on it.
func (j *judge) waived(from origin, m *machine) bool {
	r := &m.record
	return from.request.repair && (r.waivedUntil >= from.since || r.unready.until == forever && j.seen.total-r.unreadyFrom >= repairDrain)
}

func (j *judge) podEnded(from origin, m *machine, p *pod) {
	r, s := &m.record, from.request.settings
	unready := r.unready.until >= from.since
	stuck := time.Duration(-1)
	if p.deleted != nil {
		stuck = j.now - *p.deleted - gracePeriod
	}
	switch {
	case j.waived(from, m):
	case s.Force && stuck >= 30*time.Second && from.record.drained.seen(j) >= cyclingTimeout:
	case !unready || stuck < repairDrain:
		j.violate(Pods, m, "%s was terminated with pod %s on it", m.name, p.name)
	case r.reachable.until < from.since && !from.request.repair && !s.Force:
		j.violate(Reachable, m, "%s was terminated while it is cut off, with pod %s on it", m.name, p.name)
	}
}

// waitedFor checks what has to come between the drain of a healthy node and its end.
func (j *judge) waitedFor(from origin, m *machine) {
	record, s := from.record, from.request.settings
	if m.record.unready.until >= record.began || m.record.reopened >= record.began || record.takenOver {
		return
	}
	switch {
	case s.Grace && j.now-record.cordonedAt < balancerGrace-time.Second:
		j.violate(Deadlines, m, "%s was terminated %s after its cordon", m.name, j.now-record.cordonedAt)
	case j.now < m.record.detached && record.cordoned.seen(j) < detachTimeout:
		j.violate(Deadlines, m, "%s was terminated with a volume attached", m.name)
	// With more nodes at a time, nobody can say whose pods are missing.
	case len(record.missing) > 0 && !s.TerminateFirst && !from.request.repair && s.concurrency() == 1 && len(j.made) == 1:
		j.violate(Checks, m, "%s was terminated before %s had recovered", m.name, record.missing[0].Name)
	}
}

// machineGoes checks for pods that have come since the controller terminated a machine.
func (j *judge) machineGoes(m *machine) {
	if n := j.nodeOf(m); m.record.ended && n != nil && n.Spec.Unschedulable {
		return
	}
	for _, p := range j.podsOn(m.nodeName) {
		if m.record.ended && j.behind(m.nodeName) == m && p.movable() && p.ready && !p.returned {
			j.violate(Pods, m, "%s has ended with pod %s running on it", m.name, p.name)
		}
	}
}

func (j *judge) nodeDeleted(n *corev1.Node) {
	if m := j.behind(n.Name); m == nil || !m.gone {
		j.violate(NoResidue, m, "node %s was deleted while its machine runs", n.Name)
	}
}

func (j *judge) reopened(fault Kind, m *machine) {
	m.record.reopened, m.record.reopenedBy = j.now, fault
	if m.record.ended {
		j.excuseReopened(m)
	}
}

// excuseReopened allows for a Node that was reopened too late for the controller to see. One
// that it has never seen may be another machine's, so it is not deleted either.
func (j *judge) excuseReopened(m *machine) {
	fault := m.record.reopenedBy
	if j.excuse(string(fault), Reopened, m, Pods, Data); fault == Reregister {
		j.excuse(string(fault), Reopened, m, NoResidue)
	}
}

func (j *judge) scaledIn(m *machine) {
	j.group.expected--
	m.record.scaledIn = j.now
	for journal := range j.api.journals.All {
		if journal.Spec.Strategy == v1.StrategySurge && (journal.Spec.Node.MachineID == m.id || recordOf([]byte(journal.Status.ProviderState)).New == m.id) {
			j.excuse(string(ScaleIn), Autoscaler, m, Size, Width)
		}
	}
}

func (j *judge) blocked(from origin) { from.record.blocked = true }
