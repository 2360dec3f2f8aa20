package drain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// removedLabels keeps on the pod what was taken off it, in case the process dies
// before it can be put back.
const removedLabels = "cyclekit.dev/removed-labels"

// RestoreLabels puts back the labels that an interrupted call, or a surge, took off pods
// that were then not evicted.
func (d *Drainer) RestoreLabels(ctx context.Context, pods []corev1.Pod) error {
	var errs []error
	for i := range pods {
		errs = append(errs, d.restoreLabels(ctx, &pods[i], ""), d.endSurge(ctx, &pods[i]))
	}
	return errors.Join(errs...)
}

// stripped reports whether pod is staying, for now, without some of its labels.
func stripped(pod *corev1.Pod) bool {
	_, found := pod.Annotations[removedLabels]
	return found && pod.DeletionTimestamp == nil
}

// restoreIfUnchanged suits a pod from a cache, which may not show its eviction yet.
func (d *Drainer) restoreIfUnchanged(ctx context.Context, pod *corev1.Pod) error {
	if err := d.restoreLabels(ctx, pod, pod.ResourceVersion); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

func (d *Drainer) restoreLabels(ctx context.Context, pod *corev1.Pod, version string) error {
	if !stripped(pod) {
		return nil
	}
	patch := labelPatch{ResourceVersion: version, Labels: map[string]*string{}, Annotations: map[string]*string{removedLabels: nil}}
	// A record that someone has spoilt is dropped, or it would stop the drain for good.
	removed, _ := labels.ConvertSelectorToLabelsMap(pod.Annotations[removedLabels])
	for key, value := range removed {
		if !labels.Set(pod.Labels).Has(key) {
			patch.Labels[key] = &value
		}
	}
	if _, err := d.patchPod(ctx, pod, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("putting labels back on pod %s: %w", podName(pod), err)
	}
	return nil
}

// evictUnlabelled evicts pod, with the labels to remove taken off meanwhile.
func (d *Drainer) evictUnlabelled(ctx context.Context, pod *corev1.Pod) error {
	keys := d.labelsOn(pod)
	if len(keys) == 0 {
		return d.evict(ctx, pod)
	}
	removed, patch := labels.Set{}, labelPatch{Labels: map[string]*string{}}
	for _, key := range keys {
		removed[key], patch.Labels[key] = pod.Labels[key], nil
	}
	patch.Annotations = map[string]*string{removedLabels: ptr.To(removed.String())}
	pod, err := d.patchPod(ctx, pod, patch)
	if err != nil {
		return err
	}
	if err = d.evict(ctx, pod); err != nil {
		return cmp.Or(d.restoreLabels(ctx, pod, ""), err)
	}
	return nil
}

// labelPatch is the metadata of a merge patch, in which nil removes a key. A
// computed patch would remove a map that looks empty, with whatever others have
// put into it since.
type labelPatch struct {
	UID             types.UID          `json:"uid"`
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations"`
}

// patchPod returns the patched pod. A later pod of the same name is not found.
func (d *Drainer) patchPod(ctx context.Context, pod *corev1.Pod, patch labelPatch) (*corev1.Pod, error) {
	patch.UID = pod.UID
	data, err := json.Marshal(map[string]labelPatch{"metadata": patch})
	if err != nil {
		return nil, err
	}
	patched := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	err = d.client.Patch(ctx, patched, client.RawPatch(types.MergePatchType, data))
	if cause, found := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid); found && cause.Field == "metadata.uid" {
		err = apierrors.NewNotFound(corev1.Resource("pods"), pod.Name)
	}
	return patched, err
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
