package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// status returns the group's, brought up to date with the finding.
func (f *finding) status(group *v1.NodeGroup) v1.NodeGroupStatus {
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
	if r := cmp.Or(f.repairs.active, f.rollouts.active); r != nil {
		s.ActiveRequest = r.Name
	}
	set := func(kind string, v verdict, trueFor string) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: v.reason, Message: string(text.Long(v.message)), ObservedGeneration: group.Generation}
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

// report counts the denials, and stores the status if it has changed.
func (p *pass) report(ctx context.Context) error {
	for purpose, v := range map[v1.Purpose]verdict{v1.PurposeRollout: p.rollout, v1.PurposeRepair: p.repair} {
		if v.withheld {
			p.Telemetry.Denied(ctx, p.object.Name, purpose, v.reason)
		}
	}
	after := p.object.DeepCopy()
	if after.Status = p.status(p.object); equality.Semantic.DeepEqual(&after.Status, &p.object.Status) {
		return nil
	}
	err := p.Cluster.Live.Status().Patch(ctx, after, client.MergeFromWithOptions(p.object, client.MergeFromWithOptimisticLock{}))
	switch {
	case err == nil:
		p.announce(ctx, after)
	case apierrors.IsConflict(err):
		p.runAt(time.Now().Add(200 * time.Millisecond)) // the cache was behind
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("saving the status of NodeGroup %q: %w", p.object.Name, err)
	}
	return nil
}

// announce logs each new reason, and warns of those that need a person. Going by
// what is stored, nothing is told twice across a restart.
func (p *pass) announce(ctx context.Context, stored *v1.NodeGroup) {
	for _, c := range stored.Status.Conditions {
		if was := meta.FindStatusCondition(p.object.Status.Conditions, c.Type); was != nil && was.Reason == c.Reason {
			continue
		}
		log.FromContext(ctx).Info("NodeGroup changed", "condition", c.Type, "reason", c.Reason, "message", c.Message)
		switch c.Reason {
		case reasonTooManyFailures, gates.ReasonTooManyUnhealthy, reasonClusterUnhealthy, reasonCreateFailed:
		default:
			if c.Type != v1.ConditionValid || c.Status == metav1.ConditionTrue {
				continue
			}
		}
		p.Events.Eventf(stored, nil, corev1.EventTypeWarning, c.Reason, c.Type, "%s", c.Message)
	}
}
