package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/component-helpers/storage/ephemeral"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// localVolumes is the last list of the volumes that may live on one node. Nodes share it, since
// volumes cannot be listed by node.
type localVolumes struct {
	turn  chan struct{}
	began time.Time
	items []corev1.PersistentVolume
}

// InspectNode is drain.Drainer's, from a list of volumes that was begun at or after a time.
func (c *Cluster) InspectNode(ctx context.Context, node *corev1.Node, after time.Time) ([]drain.Finding, error) {
	items, err := c.volumes.since(ctx, c.Live, after)
	if err != nil {
		return nil, err
	}
	return drain.New(listedVolumes{c.Live, items}, drain.WithLocalVolumesKept()).InspectNode(ctx, node)
}

func (v *localVolumes) since(ctx context.Context, live client.Reader, after time.Time) ([]corev1.PersistentVolume, error) {
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if v.began.After(after) {
		return v.items, nil
	}
	var items []corev1.PersistentVolume
	began := time.Now()
	err := Each(ctx, live, func(page *corev1.PersistentVolumeList) error {
		for _, volume := range page.Items {
			if volume.Spec.ClaimRef != nil && mayBeLocal(&volume.Spec) {
				volume.ManagedFields, volume.Annotations, volume.Labels = nil, nil, nil
				items = append(items, volume)
			}
		}
		return nil
	})
	if err == nil {
		v.began, v.items = began, items
	}
	return items, err
}

// mayBeLocal rules out the many volumes that are tied to no more than a zone.
func mayBeLocal(spec *corev1.PersistentVolumeSpec) bool {
	if spec.NodeAffinity == nil || spec.NodeAffinity.Required == nil {
		return false
	}
	return spec.Local != nil || spec.HostPath != nil || slices.ContainsFunc(spec.NodeAffinity.Required.NodeSelectorTerms, func(t corev1.NodeSelectorTerm) bool {
		return len(t.MatchFields) > 0 || slices.ContainsFunc(t.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return !strings.HasSuffix(e.Key, "/zone") && !strings.HasSuffix(e.Key, "/region")
		})
	})
}

type listedVolumes struct {
	client.Client
	items []corev1.PersistentVolume
}

func (l listedVolumes) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if volumes, ok := list.(*corev1.PersistentVolumeList); ok {
		volumes.Items = l.items
		return nil
	}
	return l.Client.List(ctx, list, opts...)
}

// ReadVolumes returns what pod's volumes ask of a node.
func (c *Cluster) ReadVolumes(ctx context.Context, pod *corev1.Pod) (needs fact.PodVolumes, err error) {
	for i := range pod.Spec.Volumes {
		var claim corev1.PersistentVolumeClaim
		var volume corev1.PersistentVolume
		v := &pod.Spec.Volumes[i]
		switch {
		case v.CSI != nil:
			needs.Drivers = append(needs.Drivers, v.CSI.Driver)
		case v.PersistentVolumeClaim != nil:
			err = c.Live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: v.PersistentVolumeClaim.ClaimName}, &claim)
		case v.Ephemeral != nil:
			err = c.Live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, v)}, &claim)
		}
		if err == nil && claim.Spec.VolumeName != "" {
			err = c.Live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &volume)
		}
		if err = client.IgnoreNotFound(err); err != nil {
			return needs, fmt.Errorf("reading the volumes of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
		if volume.Spec.CSI != nil {
			needs.Drivers = append(needs.Drivers, volume.Spec.CSI.Driver)
		}
		// An ephemeral volume is made anew wherever its pod goes.
		if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil && v.Ephemeral == nil {
			needs.Affinities = append(needs.Affinities, affinity.Required)
		}
	}
	return needs, nil
}

// annotationDrivers is the kubelet's copy of a CSINode, which needs no permission of its own.
const annotationDrivers = "csi.volume.kubernetes.io/nodeid"

// Drivers names the CSI drivers that have registered on a node.
func (c *Cluster) Drivers(ctx context.Context, name string) (drivers []string, err error) {
	var registered storagev1.CSINode
	err = c.Live.Get(ctx, client.ObjectKey{Name: name}, &registered)
	for _, driver := range registered.Spec.Drivers {
		drivers = append(drivers, driver.Name)
	}
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		var node corev1.Node
		var ids map[string]string
		if err = client.IgnoreNotFound(c.Live.Get(ctx, client.ObjectKey{Name: name}, &node)); json.Unmarshal([]byte(node.Annotations[annotationDrivers]), &ids) == nil {
			drivers = slices.Sorted(maps.Keys(ids))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the volume drivers of node %q: %w", name, err)
	}
	return drivers, nil
}

// ZonalPod describes one of pods that cannot leave its zone, or returns "".
func (c *Cluster) ZonalPod(ctx context.Context, pods []corev1.Pod) (string, error) {
	withClaims := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		return !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	})
	risks, err := c.Drainer().Risks(ctx, withClaims)
	if i := slices.IndexFunc(risks, func(r drain.Finding) bool { return r.Reason == drain.ZonalVolume }); i >= 0 {
		return risks[i].Message, nil
	}
	return "", err
}
