package nodegroup

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// status returns the group's, brought up to date with the finding.
func (f *finding) status(group *v1.NodeGroup, now time.Time) v1.NodeGroupStatus {
	was := group.Status.DeepCopy()
	s := v1.NodeGroupStatus{Groups: f.ids, Conditions: was.Conditions}
	valid := f.valid
	if f.survey != nil {
		s.Nodes = int32(f.survey.nodes) //nolint:gosec // Counts of nodes are far below the limit.
		s.Outdated, s.OutdatedReasons = f.survey.outdated.total(), f.survey.outdated.commonest()
		s.Unhealthy, s.UnhealthyReasons = f.survey.unhealthy.total(), f.survey.unhealthy.commonest()
	}
	if c := meta.FindStatusCondition(s.Conditions, v1.ConditionValid); c != nil && c.ObservedGeneration == group.Generation {
		if valid.reason == reasonCloudUnreadable {
			s, s.ActiveRequest = *was, "" // the last counts are better than none
		}
		if valid.reason == c.Reason && (c.Reason == reasonCloudUnreadable || c.Reason == reasonGroupNotFound) {
			valid.message = c.Message // a cloud words each error anew, which is not worth a write
		}
	}
	s.RolledOutAt, s.History, s.ClosedGate = f.rolledOutAt(), withRecords(was.History, f.records), f.closedGate()
	if r := cmp.Or(f.repairs.active, f.rollouts.active); r != nil {
		s.ActiveRequest = r.Name
	}
	set := func(kind string, v verdict, trueFor string) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: v.reason, Message: string(text.Long(v.message)), ObservedGeneration: group.Generation}
		c.LastTransitionTime = metav1.NewTime(now)
		if v.reason == trueFor {
			c.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&s.Conditions, c)
	}
	set(v1.ConditionValid, valid, reasonValid)
	set(v1.ConditionRollingOut, f.rollout, reasonInProgress)
	set(v1.ConditionRepairing, f.repair, reasonInProgress)
	s.Message = text.Long(cmp.Or(valid.message, f.summary()))
	return s
}

// rolledOutAt is when the soak began, or nil.
func (f *finding) rolledOutAt() *metav1.Time {
	at := f.object.Status.RolledOutAt
	for _, r := range f.rollouts.finished {
		if r.beginsSoak() && (at == nil || r.ended().After(at.Time)) {
			at = &metav1.Time{Time: r.ended()}
		}
	}
	return at
}

// maxHistory is the CRD's limit.
const maxHistory = 50

// withRecords adds those that history lacks. A restart may tell of a node twice.
func withRecords(history, records []v1.Replacement) []v1.Replacement {
	for _, r := range records {
		if !slices.ContainsFunc(history, func(old v1.Replacement) bool { return sameRecord(old, r) }) {
			history = append(history, r)
		}
	}
	return history[max(0, len(history)-maxHistory):]
}

func sameRecord(a, b v1.Replacement) bool {
	return a.RequestUID == b.RequestUID && a.MachineID == b.MachineID
}

// withheld returns the verdict that a gate has closed on, a repair's before a rollout's, or nil.
func (f *finding) withheld() *verdict {
	for _, v := range []*verdict{&f.repair, &f.rollout} {
		if v.withheld {
			return v
		}
	}
	return nil
}

func (f *finding) closedGate() *v1.ClosedGate {
	v := f.withheld()
	if v == nil {
		return nil
	}
	d, until := v.denial, time.Time{}
	// These gates know when they open. The others only ask to be looked at again.
	if d.Reason = v.reason; d.Reason == gates.ReasonOutsideWindow && d.RetryAfter != reviewAfter || d.Reason == reasonBackingOff {
		until = f.lookedAt.Add(d.RetryAfter)
	}
	return fact.Closed(d, "", reviewAfter, until)
}

func (f *finding) summary() string {
	var parts []string
	for _, v := range []verdict{f.repair, f.rollout} {
		if v.reason != reasonHealthy && v.reason != reasonUpToDate {
			parts = append(parts, v.message)
		}
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ". ")
	case f.survey.nodes == 0:
		return "It covers no node"
	}
	return "All nodes are up to date and healthy"
}

// report stores the status if it has changed.
func (p *pass) report() error {
	g := p.group
	if p.next == nil {
		p.records = slices.Clone(g.replaced)
		p.next = ptr.To(p.status(p.object, p.Now.Time))
	}
	stored := func() {
		g.replaced = slices.DeleteFunc(g.replaced, func(r v1.Replacement) bool {
			return slices.ContainsFunc(p.records, func(sent v1.Replacement) bool { return sameRecord(sent, r) })
		})
	}
	if equality.Semantic.DeepEqual(p.next, &p.object.Status) || p.object.ResourceVersion == g.sentVersion && equality.Semantic.DeepEqual(p.next, g.sent) {
		stored()
		return nil
	}
	after := p.object.DeepCopy()
	p.next.DeepCopyInto(&after.Status)
	e, err := fact.Ask(&p.Pass, "", &fact.PatchNodeGroup{Before: p.object, After: after})
	switch {
	case err == nil:
		g.sent, g.sentVersion = p.next, e.After.ResourceVersion
		stored()
		p.announce(e.After)
	case apierrors.IsConflict(err):
		p.WakeIn(200 * time.Millisecond) // the cache was behind
	case !apierrors.IsNotFound(err):
		return err
	}
	return nil
}

// announce logs each new reason, and warns of those that need a person. Going by
// what is stored, nothing is told twice across a restart.
func (p *pass) announce(stored *v1.NodeGroup) {
	for _, c := range stored.Status.Conditions {
		if was := meta.FindStatusCondition(p.object.Status.Conditions, c.Type); was != nil && was.Reason == c.Reason {
			continue
		}
		p.Tell(fact.Log{Message: "NodeGroup changed", Values: []string{"condition", c.Type, "reason", c.Reason, "message", c.Message}})
		switch c.Reason {
		case reasonTooManyFailures, gates.ReasonTooManyUnhealthy, reasonClusterUnhealthy, reasonCreateFailed:
		default:
			if c.Type != v1.ConditionValid || c.Status == metav1.ConditionTrue {
				continue
			}
		}
		p.Tell(fact.Event{Object: stored, Warning: true, Reason: c.Reason, Action: c.Type, Note: c.Message})
	}
}
