package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// removedLabels keeps on the pod what was taken off it, in case the process dies
// before it can be put back.
const removedLabels = "cyclekit.dev/removed-labels"

// RestoreLabels puts back the labels that an interrupted call took off pods that
// were then not evicted.
func (d *Drainer) RestoreLabels(ctx context.Context, pods []corev1.Pod) error {
	var errs []error
	for i := range pods {
		errs = append(errs, d.restoreLabels(ctx, &pods[i]))
	}
	return errors.Join(errs...)
}

func (d *Drainer) restoreLabels(ctx context.Context, pod *corev1.Pod) error {
	saved, found := pod.Annotations[removedLabels]
	if !found || pod.DeletionTimestamp != nil {
		return nil
	}
	removed, err := labels.ConvertSelectorToLabelsMap(saved)
	if err == nil {
		restored := pod.DeepCopy()
		restored.Labels = labels.Merge(removed, pod.Labels)
		delete(restored.Annotations, removedLabels)
		err = client.IgnoreNotFound(d.patchPod(ctx, pod, restored))
	}
	if err != nil {
		return fmt.Errorf("putting labels back on pod %s: %w", podName(pod), err)
	}
	return nil
}

// evictUnlabelled evicts pod, with the labels to remove taken off meanwhile.
func (d *Drainer) evictUnlabelled(ctx context.Context, pod *corev1.Pod) error {
	stripped := pod
	if keys := d.labelsOn(pod); len(keys) > 0 {
		stripped = pod.DeepCopy()
		removed := labels.Set{}
		for _, key := range keys {
			removed[key] = pod.Labels[key]
			delete(stripped.Labels, key)
		}
		metav1.SetMetaDataAnnotation(&stripped.ObjectMeta, removedLabels, removed.String())
		if err := d.patchPod(ctx, pod, stripped); err != nil {
			return err
		}
	}
	err := d.evict(ctx, stripped)
	if err != nil {
		if restoreErr := d.restoreLabels(ctx, stripped); restoreErr != nil {
			return restoreErr
		}
	}
	return err
}

// patchPod fails, rather than change a later pod of the same name.
func (d *Drainer) patchPod(ctx context.Context, from, to *corev1.Pod) error {
	from = from.DeepCopy()
	from.UID = "" // puts the UID, which cannot change, into the patch
	return d.client.Patch(ctx, to, client.MergeFrom(from))
}

func (s *settings) labelsOn(pod *corev1.Pod) []string {
	return slices.DeleteFunc(slices.Clone(s.removeLabels), func(key string) bool { return !labels.Set(pod.Labels).Has(key) })
}

// labelInUse finds a key whose removal would free pod from its budget or orphan it.
func (d *Drainer) labelInUse(ctx context.Context, pod *corev1.Pod, covering []*budget) (key, user string, err error) {
	keys := d.labelsOn(pod)
	if len(keys) == 0 {
		return "", "", nil
	}
	for _, b := range covering {
		if key := selectedKey(b.Spec.Selector, keys); key != "" {
			return key, "budget " + b.String(), nil
		}
	}
	o, err := d.owner(ctx, pod)
	if err != nil {
		return "", "", err
	}
	return selectedKey(o.selector, keys), "its owner " + ownerName(pod), nil
}

func selectedKey(selector *metav1.LabelSelector, keys []string) string {
	if selector == nil {
		return ""
	}
	for _, key := range keys {
		_, found := selector.MatchLabels[key]
		if found || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == key }) {
			return key
		}
	}
	return ""
}
