package main

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/kwok/apis/v1alpha1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

// rationed is a cloud that is out of capacity while an annotation of the node class says why.
type rationed struct {
	cloudprovider.CloudProvider
	classes client.Reader
}

func (r rationed) Create(ctx context.Context, claim *v1.NodeClaim) (*v1.NodeClaim, error) {
	var class v1alpha1.KWOKNodeClass
	if err := r.classes.Get(ctx, client.ObjectKey{Name: claim.Spec.NodeClassRef.Name}, &class); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if reason := class.Annotations["sim.cyclekit.dev/launch-error"]; reason != "" {
		return nil, cloudprovider.NewInsufficientCapacityError(errors.New(reason))
	}
	return r.CloudProvider.Create(ctx, claim)
}
