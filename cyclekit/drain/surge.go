package drain

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const templateHash = appsv1.DefaultDeploymentUniqueLabelKey

// AnnotationSurged is on a pod that has an extra one beside it. It keeps the value of the
// pod's label pod-template-hash, for whoever has to put that back.
const AnnotationSurged = "cyclekit.dev/surged"

// surged reports whether pod's ReplicaSet has been made to replace it while it still serves.
func surged(pod *corev1.Pod) bool { return metav1.HasAnnotation(pod.ObjectMeta, AnnotationSurged) }

// surgeable returns pod's Deployment if one more pod would make room in b, and may run
// beside the old one.
func (d *Drainer) surgeable(ctx context.Context, pod *corev1.Pod, b *budget) (*appsv1.Deployment, error) {
	if !d.surge || !Ready(pod) || pod.Labels[templateHash] == "" || b.Status.DesiredHealthy > b.Status.ExpectedPods ||
		b.Spec.MinAvailable == nil && b.Spec.MaxUnavailable == nil || selectedKey(b.Spec.Selector, []string{templateHash}) != "" {
		return nil, nil
	}
	o, err := d.owner(ctx, pod)
	if err != nil || o.deployment == "" || selectedKey(o.selector, []string{templateHash}) == "" {
		return nil, err
	}
	deployment := &appsv1.Deployment{}
	if err := d.get(ctx, pod.Namespace, o.deployment, deployment); err != nil || deployment.UID == "" {
		return nil, err
	}
	// Recreate is how a Deployment says that two of its pods must never overlap.
	if claim, err := d.exclusiveClaim(ctx, pod); err != nil || claim != "" || deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return nil, err
	}
	return deployment, nil
}

// beginSurge has pod's ReplicaSet let go of it. The Deployment becomes a plain owner, so that
// the pod is still deleted with it.
func (d *Drainer) beginSurge(ctx context.Context, pod *corev1.Pod, deployment *appsv1.Deployment) error {
	return d.patchSurge(ctx, pod, surgePatch{
		labelPatch: labelPatch{
			ResourceVersion: pod.ResourceVersion,
			Labels:          map[string]*string{templateHash: nil},
			Annotations:     map[string]*string{AnnotationSurged: ptr.To(pod.Labels[templateHash])},
		},
		Owners: []ownerPatch{{APIVersion: "apps/v1", Kind: "Deployment", Name: deployment.Name, UID: deployment.UID}},
	})
}

// endSurge gives pod back to its ReplicaSet, which then deletes the one too many.
func (d *Drainer) endSurge(ctx context.Context, pod *corev1.Pod) error {
	if !surged(pod) || pod.DeletionTimestamp != nil {
		return nil
	}
	patch := surgePatch{labelPatch: labelPatch{
		Labels:      map[string]*string{templateHash: ptr.To(pod.Annotations[AnnotationSurged])},
		Annotations: map[string]*string{AnnotationSurged: nil},
	}}
	if i := slices.IndexFunc(pod.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Deployment" }); i >= 0 {
		patch.Owners = []ownerPatch{{Directive: "delete", UID: pod.OwnerReferences[i].UID}}
	}
	if err := d.patchSurge(ctx, pod, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("giving pod %s back to its ReplicaSet: %w", podName(pod), err)
	}
	return nil
}

// surgePatch is the metadata of a strategic merge patch, which leaves other owners alone.
type surgePatch struct {
	labelPatch
	Owners []ownerPatch `json:"ownerReferences,omitempty"`
}

type ownerPatch struct {
	Directive  string    `json:"$patch,omitempty"`
	APIVersion string    `json:"apiVersion,omitempty"`
	Kind       string    `json:"kind,omitempty"`
	Name       string    `json:"name,omitempty"`
	UID        types.UID `json:"uid"`
}

func (d *Drainer) patchSurge(ctx context.Context, pod *corev1.Pod, patch surgePatch) error {
	patch.UID = pod.UID
	data, err := json.Marshal(map[string]surgePatch{"metadata": patch})
	if err != nil {
		return err
	}
	target := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	return d.client.Patch(ctx, target, client.RawPatch(types.StrategicMergePatchType, data))
}
