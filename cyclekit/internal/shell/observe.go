package shell

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/core/nodegroup"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
)

// observe shows the core each change in the cache.
func (s *Shell) observe(ctx context.Context) error {
	return errors.Join(
		cluster.Observe(ctx, s.Cluster, &corev1.Node{}, forward(s, s.core.WatchedNode)),
		cluster.Observe(ctx, s.Cluster, &v1.CycleNodeRequest{}, forward(s, s.core.WatchedRequest)),
		cluster.Observe(ctx, s.Cluster, &v1.NodeGroup{}, forward(s, s.core.WatchedNodeGroup)),
		cluster.Observe(ctx, s.Cluster, &policyv1.PodDisruptionBudget{}, s.budgetChanged),
		cluster.Observe(ctx, s.Cluster, &storagev1.VolumeAttachment{}, s.attachmentChanged),
		cluster.Observe(ctx, s.Cluster, &appsv1.DaemonSet{}, s.daemonSetChanged),
	)
}

func forward[T any](s *Shell, to func(object *T, deleted bool, now time.Time)) func(before, after *T) {
	return func(before, after *T) {
		s.locked(func(now time.Time) { to(cmp.Or(after, before), after == nil, now) })
	}
}

func (s *Shell) journalChanged(before, after *metav1.PartialObjectMetadata) {
	s.locked(func(time.Time) { s.core.WatchedJournal(&cmp.Or(after, before).ObjectMeta, after == nil) })
}

func (s *Shell) budgetChanged(before, after *policyv1.PodDisruptionBudget) {
	if after == nil || before != nil && (after.Status.DisruptionsAllowed > 0 || after.Status.CurrentHealthy > before.Status.CurrentHealthy) {
		s.locked(func(time.Time) { s.core.BudgetEased() })
	}
}

func (s *Shell) attachmentChanged(before, after *storagev1.VolumeAttachment) {
	if after == nil {
		s.locked(func(time.Time) { s.core.VolumeDetached(before.Spec.NodeName) })
	}
}

func (s *Shell) daemonSetChanged(before, after *appsv1.DaemonSet) {
	was, is := before != nil && cluster.Lagging(before), after != nil && cluster.Lagging(after)
	if was != is || is && (before.UID != after.UID || before.Status.ObservedGeneration != after.Status.ObservedGeneration) {
		s.locked(func(time.Time) { s.core.DaemonSetsChanged() })
	}
}

// count is done afresh at each collection, so a series goes with its objects.
func (s *Shell) count() telemetry.Counts {
	counts := telemetry.Counts{Nodes: map[v1.Step]int{}, Requests: map[telemetry.RequestClass]int{}, ClosedGates: map[telemetry.GateClass]int{}}
	s.locked(func(now time.Time) {
		for _, j := range s.core.Facts().Journals {
			counts.Nodes[j.Status.Step]++
		}
		nodegroup.Classify(s.core.Facts(), func(r *v1.CycleNodeRequest, group string) {
			counts.Requests[telemetry.RequestClass{Phase: cmp.Or(r.Status.Phase, v1.PhasePending), NodeGroup: group}]++
			if gate := r.Status.ClosedGate; gate != nil {
				counts.ClosedGates[telemetry.GateClass{NodeGroup: group, Reason: gate.Reason}]++
			}
		})
		s.core.Fleet().Each(func(name string, stats nodegroup.Stats) {
			group := telemetry.NodeGroup{Name: name, Outdated: stats.Outdated, Unhealthy: stats.Unhealthy}
			if !stats.Oldest.IsZero() {
				group.OldestAge = now.Sub(stats.Oldest)
			}
			if counts.NodeGroups = append(counts.NodeGroups, group); stats.ClosedGate != "" {
				counts.ClosedGates[telemetry.GateClass{NodeGroup: name, Reason: stats.ClosedGate}]++
			}
		})
	})
	return counts
}
