package standin

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// daemonTemplate adds the tolerations that every daemon gets.
func daemonTemplate(ds *appsv1.DaemonSet) *corev1.PodTemplateSpec {
	template := ds.Spec.Template
	template.Spec.Tolerations = append(slices.Clip(template.Spec.Tolerations),
		corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		corev1.Toleration{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	)
	return &template
}

// syncDaemon gives one node its pod.
func (c *StandIn) syncDaemon(ctx context.Context, ds *appsv1.DaemonSet, name string) error {
	node := store.Get[*corev1.Node](c.store, store.Node, types.NamespacedName{Name: name})
	template := daemonTemplate(ds)
	if node == nil || !fits(&template.Spec, node) {
		return nil
	}
	for _, pod := range store.Find[*corev1.Pod](c.store, store.Pod, store.OnNode(name)) {
		if metav1.IsControlledBy(pod, ds) {
			return nil
		}
	}
	pod := newPod(ds, store.DaemonSet, template)
	pod.Labels = labels.Merge(pod.Labels, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: hash(&ds.Spec.Template)})
	pod.Spec.NodeName = name
	return c.writer.Create(ctx, store.Pod, pod)
}

// syncDaemonSet keeps revisions and status, and rolls pods one at a time.
func (c *StandIn) syncDaemonSet(ctx context.Context, ds *appsv1.DaemonSet) error {
	revision := hash(&ds.Spec.Template)
	if err := c.recordRevision(ctx, ds, revision); err != nil {
		return err
	}
	pods := c.activePods(ds)
	status := appsv1.DaemonSetStatus{ObservedGeneration: ds.Generation, CurrentNumberScheduled: int32(len(pods)), NumberReady: countReady(pods)}
	var outdated *corev1.Pod
	for _, pod := range pods {
		if pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == revision {
			status.UpdatedNumberScheduled++
		} else if outdated == nil || !store.PodReady(pod) {
			outdated = pod
		}
	}
	template := daemonTemplate(ds)
	for _, node := range store.Find[*corev1.Node](c.store, store.Node, store.All()) {
		if fits(&template.Spec, node) {
			status.DesiredNumberScheduled++
		}
	}
	status.NumberAvailable, status.NumberUnavailable = status.NumberReady, max(0, status.DesiredNumberScheduled-status.NumberReady)
	rolling := ds.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	if rolling && outdated != nil && (status.NumberUnavailable == 0 || !store.PodReady(outdated)) {
		return c.writer.Delete(ctx, store.Pod, outdated, false)
	}
	if reflect.DeepEqual(status, ds.Status) {
		return nil
	}
	next := *ds
	next.Status = status
	return c.writer.UpdateStatus(ctx, store.DaemonSet, &next)
}

// recordRevision makes the current template the one with the highest number.
func (c *StandIn) recordRevision(ctx context.Context, ds *appsv1.DaemonSet, revision string) error {
	var current *appsv1.ControllerRevision
	var highest int64
	for _, r := range store.Find[*appsv1.ControllerRevision](c.store, store.Revision, store.OwnedBy(ds.UID)) {
		highest = max(highest, r.Revision)
		if r.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == revision {
			current = r
		}
	}
	if current != nil {
		if current.Revision == highest {
			return nil
		}
		next := *current
		next.Revision = highest + 1
		return c.writer.Update(ctx, store.Revision, &next)
	}
	current = &appsv1.ControllerRevision{
		ObjectMeta: dependentOf(ds, store.DaemonSet, labels.Merge(ds.Spec.Template.Labels, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: revision})),
		Revision:   highest + 1,
	}
	current.Name = ds.Name + "-" + revision
	var err error
	if current.Data.Raw, err = json.Marshal(map[string]any{"spec": map[string]any{"template": ds.Spec.Template}}); err != nil {
		return err
	}
	return c.writer.Create(ctx, store.Revision, current)
}
