package clusterapi

import (
	"context"
	"errors"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

// Sweep implements [providers.Sweeper]. It lifts the tokens, pauses and hooks that have
// lost their journal. It leaves replicas alone, so a group may stay one Machine larger.
func (p *Provider) Sweep(ctx context.Context, underWay func(old string) bool) error {
	var failed error
	for _, r := range []resource{deployments, machineSets, machines} {
		objects, err := kubeapi.List[metav1.PartialObjectMetadata](ctx, p.api, p.path(r), p.inCluster())
		if !apierrors.IsNotFound(err) {
			failed = errors.Join(failed, err)
		}
		for i := range objects {
			o := &objects[i]
			// A deployment copies its annotations to its sets, and takes them off again.
			if r == machineSets && ownedByDeployment(o) {
				maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return key != setPausedFor && key != paused })
			}
			if lift := leftBehind(o.Annotations, underWay); len(lift) > 0 {
				failed = errors.Join(failed, p.api.Patch(ctx, p.path(r)+"/"+o.Name, o.ResourceVersion, lift, nil))
			}
		}
	}
	return failed
}

// ownedByDeployment tells such a set from a lone one, which its Cluster or others may own.
func ownedByDeployment(set metav1.Object) bool {
	parent := metav1.GetControllerOf(set)
	return parent != nil && parent.Kind == "MachineDeployment"
}

func leftBehind(annotations map[string]string, underWay func(old string) bool) map[string]any {
	lift := map[string]any{}
	for key, old := range annotations {
		switch {
		case key != hook && key != pausedFor && key != setPausedFor && !strings.HasPrefix(key, tokenPrefix), underWay(old):
		case key == pausedFor || key == setPausedFor:
			maps.Copy(lift, unpause(key, annotations[paused] == ourPause))
		default:
			lift[key] = nil
		}
	}
	return lift
}
