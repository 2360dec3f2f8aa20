package cluster

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Lagging reports whether ds is updated by hand and has pods that are behind.
func Lagging(ds *appsv1.DaemonSet) bool {
	return ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType &&
		(ds.Status.UpdatedNumberScheduled < ds.Status.CurrentNumberScheduled || ds.Status.ObservedGeneration < ds.Generation)
}

// FindBehind looks at one node, or at all if node is "". It reads live, and only
// for DaemonSets whose status says that there is something to find.
func (c *Cluster) FindBehind(ctx context.Context, node string) (fact.Behind, error) {
	var sets appsv1.DaemonSetList
	if err := c.Cache.List(ctx, &sets, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing DaemonSets: %w", err)
	}
	behind := fact.Behind{}
	for i := range sets.Items {
		if ds := &sets.Items[i]; Lagging(ds) {
			if err := addBehind(ctx, behind, c.Live, ds, node); err != nil {
				return nil, fmt.Errorf("checking DaemonSet %s/%s: %w", ds.Namespace, ds.Name, err)
			}
		}
	}
	return behind, nil
}

func addBehind(ctx context.Context, b fact.Behind, live client.Reader, ds *appsv1.DaemonSet, node string) error {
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
	return Each(ctx, live, func(page *corev1.PodList) error {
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
