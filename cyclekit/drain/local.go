package drain

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/internal/hostname"
)

const localRemedy = "move the data, and then delete the claim and its pod; or give it up with allowLocalVolumes"

// InspectNode returns the persistent volumes on node whose data is to be kept, whether or not
// a pod is using them. It finds none without [WithLocalVolumesKept], and changes nothing.
func (d *Drainer) InspectNode(ctx context.Context, node *corev1.Node) ([]Finding, error) {
	if !d.keepLocal {
		return nil, nil
	}
	var volumes corev1.PersistentVolumeList
	if err := d.client.List(ctx, &volumes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing persistent volumes: %w", err)
	}
	var findings []Finding
	node = hostname.Restored(node)
	for i := range volumes.Items {
		// One that was never claimed is an empty disk on offer.
		volume, ref := &volumes.Items[i], volumes.Items[i].Spec.ClaimRef
		if ref == nil || !livesOn(volume, node) {
			continue
		}
		var claim corev1.PersistentVolumeClaim
		if err := d.get(ctx, ref.Namespace, ref.Name, &claim); err != nil {
			return nil, err
		}
		name, owner := ref.Namespace+"/"+ref.Name, metav1.GetControllerOfNoCopy(&claim)
		f := Finding{Reason: LocalVolume, Cause: name, Remedy: localRemedy}
		switch claimed := claim.UID != "" && (ref.UID == "" || ref.UID == claim.UID); {
		case claimed && (owner == nil || owner.Kind != "Pod"): // an ephemeral volume ends with its pod anyway
			f.Message = fmt.Sprintf("volume %s keeps the data of claim %s on node %s", volume.Name, name, node.Name)
		case !claimed && ref.UID != "" && volume.DeletionTimestamp == nil && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain:
			f.Message = fmt.Sprintf("volume %s retains the data of the deleted claim %s on node %s", volume.Name, name, node.Name)
			f.Remedy = "move the data, and then delete the volume; or give it up with allowLocalVolumes"
		default:
			continue
		}
		findings = append(findings, f)
	}
	return findings, nil
}

// livesOn reports whether a volume's affinity puts its data on node.
func livesOn(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil {
		return false
	}
	// Of a Node that has been deleted only the name is known, and its machine may run on.
	if short, _, _ := strings.Cut(node.Name, "."); len(node.Labels) == 0 {
		return slices.ContainsFunc(affinity.Required.NodeSelectorTerms, func(t corev1.NodeSelectorTerm) bool {
			return slices.ContainsFunc(slices.Concat(t.MatchFields, t.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool {
				return r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 && (r.Values[0] == node.Name || r.Values[0] == short)
			})
		})
	}
	// Parsing the affinity costs far more than seeing that it names another host.
	if terms := affinity.Required.NodeSelectorTerms; len(terms) == 1 && slices.ContainsFunc(terms[0].MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator == corev1.NodeSelectorOpIn && !slices.Contains(r.Values, node.Labels[r.Key])
	}) {
		return false
	}
	matches, _ := corev1helpers.MatchNodeSelectorTerms(node, affinity.Required) // the server has validated it
	return matches && (volume.Spec.Local != nil || volume.Spec.HostPath != nil || onOneHost(affinity, node.Name))
}

// localVolume returns a blocker if pod has data on its node that is to be kept. A pod
// that is being deleted counts too: Kubernetes deletes those of a node that is cut off,
// and their data is still there. So does one that has finished.
func (d *Drainer) localVolume(ctx context.Context, pod *corev1.Pod) (*Finding, error) {
	if !d.keepLocal || !Movable(pod) && !finished(pod) {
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
				Remedy:  localRemedy,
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
