package nodegroup

import (
	"context"
	"fmt"
	"time"

	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// The reasons of a NodeGroup's conditions, beside those of package gates.
const (
	reasonValid           = "Valid"
	reasonInvalidSpec     = "InvalidSpec"
	reasonGroupNotFound   = "CloudGroupNotFound"
	reasonCloudUnreadable = "CloudUnreadable"
	reasonOverlaps        = "Overlaps"
	reasonCannotCycle     = "CannotCycle"

	reasonInProgress         = "InProgress"
	reasonUpToDate           = "UpToDate"
	reasonHealthy            = "Healthy"
	reasonReportOnly         = "ReportOnly"
	reasonNotInService       = "NotInService"
	reasonNoNewerKubelet     = "NoNewerKubelet"
	reasonNodeMissing        = "NodeMissing"
	reasonWatching           = "Watching"
	reasonCounting           = "Counting"
	reasonTooManyFailures    = "TooManyFailures"
	reasonBackingOff         = "BackingOff"
	reasonWaitingForPriority = "WaitingForPriority"
	reasonClusterUnhealthy   = "ClusterUnhealthy"
	reasonCreateFailed       = "CreateFailed"
)

// verdict is what to do for one purpose, and why.
type verdict struct {
	// generate asks for a request, which nodes narrows. Such a verdict has nothing else.
	generate        bool
	nodes           []string
	reason, message string
	// withheld is set if a gate holds back a request that the spec asks for.
	withheld bool
	// retryAfter is when the verdict lapses by itself, or 0.
	retryAfter time.Duration
	// denial is that gate's answer.
	denial gates.Decision
}

// answered is a gate whose answer is known.
func answered(d gates.Decision) gates.Gate {
	return gates.Func(func(context.Context) (gates.Decision, error) { return d, nil })
}

func inProgress(r *request) verdict {
	return verdict{reason: reasonInProgress, message: fmt.Sprintf("%s %s is in progress", r.purpose(), r.Name)}
}

// ask turns a gate's answer into a verdict. The lead starts the message of a denial.
func ask(gate gates.Gate, lead string) verdict {
	d, _ := gate.Check(context.Background()) // an error comes with a denial that quotes it
	if d.Allowed {
		return verdict{generate: true}
	}
	return verdict{reason: d.Reason, message: lead + ": " + d.Message, withheld: true, retryAfter: min(d.RetryAfter, reviewAfter), denial: d}
}

// decideRollout asks outside, the gates that look beyond the group's history, first. It asks turn
// last, since that has other groups read again.
func decideRollout(p *policy, s *survey, h history, outside, turn gates.Gate, now time.Time) verdict {
	found := text.Count(s.outdated.total(), "outdated node")
	switch {
	case h.active != nil:
		return inProgress(h.active)
	case len(s.outdated) == 0 && s.hidden:
		return verdict{reason: s.busy.Reason, message: "Cannot tell whether a node is outdated, as " + s.busy.Message}
	case len(s.outdated) == 0:
		return verdict{reason: reasonUpToDate, message: "No node is outdated"}
	case !p.rollsOut:
		return verdict{reason: reasonReportOnly, message: found + ", and automation.outdated is Report"}
	case !s.replaceable && s.stuck:
		return verdict{reason: reasonNoNewerKubelet, message: found + ", but a replacement would be no newer; publish a template with a newer kubelet"}
	case !s.replaceable:
		return verdict{reason: reasonNotInService, message: found + ", but none is in service in its cloud group"}
	}
	v := ask(gates.All(outside, fewFailures(h, p.maxFailed), rested(h, now), inWindow(p.windows, now), turn), "The rollout of "+found+" is withheld")
	if m, opens := s.doomed, p.windows.At(now).Opens; v.reason == gates.ReasonOutsideWindow && m != nil && (opens.IsZero() || m.Maintenance.Due.Before(opens)) {
		v.message += fmt.Sprintf("; node %s is due for %s at %s, before that", m.node.Name, m.Maintenance.Kind, fact.Stamp(m.Maintenance.Due))
	}
	return v
}

// decideRepair asks cutOffs as soon as a node is sick, so that an outage is reported
// before any repair is due.
func decideRepair(p *policy, s *survey, h history, cutOffs, outside gates.Gate, now time.Time) verdict {
	const lead = "Repair is withheld"
	found := text.Count(s.unhealthy.total(), "unhealthy node")
	switch {
	case h.active != nil:
		return inProgress(h.active)
	case len(s.unhealthy) == 0:
		return verdict{reason: reasonHealthy, message: "No node is unhealthy"}
	case !p.repairs:
		return verdict{reason: reasonReportOnly, message: found + ", and automation.unhealthy is Report"}
	}
	if v := ask(cutOffs, lead); v.withheld {
		return v
	}
	if len(s.broken) > 0 {
		nodes := s.broken
		if free, theirs := h.sortOut(nodes); len(free) > 0 {
			nodes, h = free, theirs
		}
		v := ask(gates.All(fewFailures(h, p.maxFailed), rested(h, now), notInVain(h, nodes, s, now), outside), lead)
		if v.generate {
			v.nodes = nodes
		}
		return v
	}
	v := verdict{reason: reasonWatching, message: found + ", and none is due for repair"}
	if !s.nextDue.IsZero() {
		v.message += " before " + fact.Stamp(s.nextDue)
		v.retryAfter = max(s.nextDue.Sub(now), time.Millisecond)
	}
	return v
}

func fewFailures(h history, limit int) gates.Gate {
	failed := h.failures()
	threshold := gates.Threshold("failed requests", limit, func(context.Context) (int, error) { return len(failed), nil })
	return gates.Func(func(ctx context.Context) (gates.Decision, error) {
		d, err := threshold.Check(ctx)
		if d.Reason == gates.ReasonOverLimit {
			last := failed[len(failed)-1]
			d.Reason, d.RetryAfter = reasonTooManyFailures, reviewAfter
			d.Message += fmt.Sprintf(" in maxFailedCycleNodeRequests; put right and delete %s (%s)", last.Name, last.Status.Reason)
		}
		return d, err
	})
}

func rested(h history, now time.Time) gates.Gate {
	return gates.Func(func(context.Context) (gates.Decision, error) {
		until, after := h.rest()
		left := until.Sub(now)
		if left <= 0 {
			return gates.Decision{Allowed: true}, nil
		}
		how := "failed"
		if after.vetoed() {
			how = "was cancelled"
		} else if after.futile() {
			how = "found nothing to replace"
		}
		return gates.Decision{Reason: reasonBackingOff, Message: fmt.Sprintf("%s %s, so the next try is at %s", after.Name, how, fact.Stamp(until)), RetryAfter: left}, nil
	})
}

// inWindow is the gate of windows, at a given time.
func inWindow(windows *gates.Windows, now time.Time) gates.Gate {
	return gates.Func(func(context.Context) (gates.Decision, error) {
		switch state := windows.At(now); {
		case state.Open:
			return gates.Decision{Allowed: true}, nil
		case state.Opens.IsZero():
			return gates.Decision{Reason: gates.ReasonOutsideWindow, Message: "no window opens within three weeks", RetryAfter: reviewAfter}, nil
		default:
			return gates.Decision{Reason: gates.ReasonOutsideWindow, Message: "the next window opens at " + fact.Stamp(state.Opens), RetryAfter: state.Opens.Sub(now)}, nil
		}
	})
}

// notInVain slows down repairs whose replacements break in turn. Each of those
// succeeds, so no threshold would stop them.
func notInVain(h history, nodes []string, s *survey, now time.Time) gates.Gate {
	return gates.Func(func(context.Context) (gates.Decision, error) {
		var d gates.Decision
		for _, node := range nodes {
			by := h.broughtUp(node, s.brokenSince[node])
			if by == nil || now.Sub(by.ended()) >= longestRest {
				return gates.Decision{Allowed: true}, nil
			}
			if until := by.ended().Add(longestRest); d.RetryAfter == 0 || until.Sub(now) < d.RetryAfter {
				message := fmt.Sprintf("node %s is itself the outcome of %s, so the next try is at %s", node, by.Name, fact.Stamp(until))
				d = gates.Decision{Reason: reasonBackingOff, Message: message, RetryAfter: until.Sub(now)}
			}
		}
		return d, nil
	})
}
