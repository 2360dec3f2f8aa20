// Package outdated says which nodes are out of date, and why.
package outdated

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/providers"
)

// Behind maps a node's name to an OnDelete DaemonSet whose pod there is of an old
// revision.
type Behind map[string]string

// Reason says why a node is outdated, or returns "". A maxAge of 0 is none. Nodes
// that are outdated alike get the same text.
func Reason(node *corev1.Node, member providers.Member, behind Behind, maxAge time.Duration) string {
	switch {
	case member.Drift != "":
		return member.Drift
	case behind[node.Name] != "":
		return "runs an old revision of DaemonSet " + behind[node.Name]
	case maxAge > 0 && time.Since(Born(node)) >= maxAge:
		return "older than " + maxAge.String()
	}
	return ""
}

// Born is when node's machine joined the cluster.
func Born(node *corev1.Node) time.Time {
	if reborn, err := time.Parse(time.RFC3339, node.Annotations[v1.AnnotationRebornAt]); err == nil {
		return reborn
	}
	return node.CreationTimestamp.Time
}

// Lagging reports whether ds is updated by hand and has pods that are behind.
func Lagging(ds *appsv1.DaemonSet) bool {
	return ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType &&
		(ds.Status.UpdatedNumberScheduled < ds.Status.CurrentNumberScheduled || ds.Status.ObservedGeneration < ds.Generation)
}

// FindBehind looks at one node, or at all if node is "". It reads live, and only
// for DaemonSets whose status says that there is something to find.
func FindBehind(ctx context.Context, c *cluster.Cluster, node string) (Behind, error) {
	var sets appsv1.DaemonSetList
	if err := c.Cache.List(ctx, &sets, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing DaemonSets: %w", err)
	}
	behind := Behind{}
	for i := range sets.Items {
		if ds := &sets.Items[i]; Lagging(ds) {
			if err := behind.add(ctx, c.Live, ds, node); err != nil {
				return nil, fmt.Errorf("checking DaemonSet %s/%s: %w", ds.Namespace, ds.Name, err)
			}
		}
	}
	return behind, nil
}

func (b Behind) add(ctx context.Context, live client.Reader, ds *appsv1.DaemonSet, node string) error {
	selector, err := metav1.LabelSelectorAsSelector(ds.Spec.Selector)
	if err != nil {
		return err
	}
	own := []client.ListOption{client.InNamespace(ds.Namespace), client.MatchingLabelsSelector{Selector: selector}}
	var revisions appsv1.ControllerRevisionList
	if err := live.List(ctx, &revisions, own...); err != nil {
		return err
	}
	var current appsv1.ControllerRevision
	for _, r := range revisions.Items {
		if metav1.IsControlledBy(&r, ds) && r.Revision >= current.Revision {
			current = r
		}
	}
	hash := current.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	if hash == "" {
		return nil
	}
	if node != "" {
		own = append(own, client.MatchingFields{"spec.nodeName": node})
	}
	name := ds.Namespace + "/" + ds.Name
	return cluster.Each(ctx, live, func(page *corev1.PodList) error {
		for i := range page.Items {
			pod := &page.Items[i]
			old := metav1.IsControlledBy(pod, ds) && pod.DeletionTimestamp == nil && pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] != hash
			if known := b[pod.Spec.NodeName]; old && (known == "" || name < known) {
				b[pod.Spec.NodeName] = name
			}
		}
		return nil
	}, own...)
}
