package drain

import (
	"context"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// localVolume returns a blocker if pod has data on its node that is to be kept. A pod
// that is being deleted counts too: Kubernetes deletes those of a node that is cut off,
// and their data is still there.
func (d *Drainer) localVolume(ctx context.Context, pod *corev1.Pod) (*Finding, error) {
	if !d.keepLocal || !Movable(pod) {
		return nil, nil
	}
	claims, err := d.claims(ctx, pod)
	if err != nil {
		return nil, err
	}
	for _, claim := range claims {
		if metav1.IsControlledBy(&claim, pod) {
			continue // an ephemeral volume ends with its pod anyway
		}
		var volume corev1.PersistentVolume
		if err := d.get(ctx, "", claim.Spec.VolumeName, &volume); err != nil {
			return nil, err
		}
		if volume.Spec.Local != nil || volume.Spec.HostPath != nil || onOneHost(volume.Spec.NodeAffinity, pod.Spec.NodeName) {
			name := pod.Namespace + "/" + claim.Name
			return &Finding{
				Reason: LocalVolume, Pod: pod, Cause: name,
				Message: fmt.Sprintf("pod %s keeps the data of claim %s on its node", podName(pod), name),
				Remedy:  "move the data, and then delete the claim and the pod; or give it up with allowLocalVolumes",
			}, nil
		}
	}
	return nil, nil
}

// onOneHost reports whether a volume that is in use on node can be used on no other.
// The terms of an affinity are alternatives, so all of them must name the same host.
func onOneHost(affinity *corev1.VolumeNodeAffinity, node string) bool {
	if affinity == nil || affinity.Required == nil {
		return false
	}
	hosts := sets.New[string]()
	for _, term := range affinity.Required.NodeSelectorTerms {
		all := slices.Concat(term.MatchFields, term.MatchExpressions)
		i := slices.IndexFunc(all, func(r corev1.NodeSelectorRequirement) bool {
			return r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 && (r.Values[0] == node || hostKey(r.Key))
		})
		if i < 0 {
			return false
		}
		hosts.Insert(all[i].Values[0])
	}
	return hosts.Len() == 1
}

// hostKey reports whether a topology key tells hosts apart. CSI drivers each have
// their own, and its value need not be the Node's name.
func hostKey(key string) bool {
	return slices.Contains([]string{"hostname", "host", "node", "nodename", "nodeid"}, path.Base(key))
}
