package drain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AttachedVolumes names the persistent volumes that are still attached to a node,
// other than those of the given pods that stay on it. Terminating the machine
// before they detach can keep them from their pods' new nodes for minutes.
func (d *Drainer) AttachedVolumes(ctx context.Context, node string, pods []corev1.Pod) ([]string, error) {
	var attachments storagev1.VolumeAttachmentList
	if err := d.client.List(ctx, &attachments, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing volume attachments: %w", err)
	}
	var volumes []string
	for i := range attachments.Items {
		if spec := &attachments.Items[i].Spec; spec.NodeName == node && spec.Source.PersistentVolumeName != nil {
			volumes = append(volumes, *spec.Source.PersistentVolumeName)
		}
	}
	for i := range pods {
		if len(volumes) == 0 || d.present(&pods[i]) && !d.returned(&pods[i]) || finished(&pods[i]) {
			continue
		}
		claims, err := d.claims(ctx, &pods[i])
		if err != nil {
			return nil, err
		}
		for _, claim := range claims {
			volumes = slices.DeleteFunc(volumes, func(name string) bool { return name == claim.Spec.VolumeName })
		}
	}
	slices.Sort(volumes)
	return volumes, nil
}

// claims returns pod's bound claims.
func (d *Drainer) claims(ctx context.Context, pod *corev1.Pod) ([]corev1.PersistentVolumeClaim, error) {
	var claims []corev1.PersistentVolumeClaim
	for i := range pod.Spec.Volumes {
		var name string
		switch v := &pod.Spec.Volumes[i]; {
		case v.PersistentVolumeClaim != nil:
			name = v.PersistentVolumeClaim.ClaimName
		case v.Ephemeral != nil && !d.present(pod):
			// A pod that moves gets a new one.
			name = ephemeral.VolumeClaimName(pod, v)
		default:
			continue
		}
		var claim corev1.PersistentVolumeClaim
		if err := d.get(ctx, pod.Namespace, name, &claim); err != nil {
			return nil, err
		}
		if claim.Spec.VolumeName != "" {
			claims = append(claims, claim)
		}
	}
	return claims, nil
}

// exclusiveClaim names one of pod's that attaches to one node at a time, or returns "".
func (d *Drainer) exclusiveClaim(ctx context.Context, pod *corev1.Pod) (string, error) {
	claims, err := d.claims(ctx, pod)
	for _, claim := range claims {
		if modes := claim.Spec.AccessModes; !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany) {
			return claim.Name, nil
		}
	}
	return "", err
}

func (d *Drainer) zonalVolume(ctx context.Context, pod *corev1.Pod) (*Finding, error) {
	claims, err := d.claims(ctx, pod)
	if err != nil {
		return nil, err
	}
	for _, claim := range claims {
		var volume corev1.PersistentVolume
		if err := d.get(ctx, "", claim.Spec.VolumeName, &volume); err != nil {
			return nil, err
		}
		if zonal(&volume) {
			return &Finding{
				Reason: ZonalVolume, Pod: pod, Cause: ownerName(pod),
				Message: fmt.Sprintf("pod %s can only move within its zone, because of volume %s", podName(pod), volume.Name),
				Remedy:  "keep a second schedulable node in that zone",
			}, nil
		}
	}
	return nil, nil
}

// zonal reports whether a volume is tied to zones. CSI drivers each have their own
// key for that, such as topology.gke.io/zone.
func zonal(volume *corev1.PersistentVolume) bool {
	if volume.Labels[corev1.LabelTopologyZone] != "" || volume.Labels[corev1.LabelFailureDomainBetaZone] != "" {
		return true
	}
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return false
	}
	for _, term := range volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
		for _, e := range term.MatchExpressions {
			if strings.HasSuffix(e.Key, "/zone") {
				return true
			}
		}
	}
	return false
}
