package cluster

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ownersLast is how long a drain relies on what it has read of a pod's owners.
const ownersLast = time.Minute

// RecentOwners returns a client that reads each ReplicaSet and Deployment at most once a minute. A
// drain looks at them for each pod whenever any pod changes. What is stale can only delay it: its
// writes carry a version. It is not safe for concurrent use.
func RecentOwners(c client.Client) client.Client { return &recentOwners{Client: c} }

type recentOwners struct {
	client.Client
	since       time.Time
	sets        map[client.ObjectKey]*appsv1.ReplicaSet
	deployments map[client.ObjectKey]*appsv1.Deployment
}

func (r *recentOwners) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if time.Since(r.since) >= ownersLast {
		r.since, r.sets, r.deployments = time.Now(), map[client.ObjectKey]*appsv1.ReplicaSet{}, map[client.ObjectKey]*appsv1.Deployment{}
	}
	read := func() error {
		defer obj.SetManagedFields(nil)
		return r.Client.Get(ctx, key, obj, opts...)
	}
	switch into := obj.(type) {
	case *appsv1.ReplicaSet:
		return recall(r.sets, key, into, read)
	case *appsv1.Deployment:
		return recall(r.deployments, key, into, read)
	}
	return read()
}

// recall shares what it returns, which a drain never changes.
func recall[T any](known map[client.ObjectKey]*T, key client.ObjectKey, into *T, read func() error) error {
	if was := known[key]; was != nil {
		*into = *was
		return nil
	}
	err := read()
	if kept := *into; err == nil {
		known[key] = &kept
	}
	return err
}

func (r *recentOwners) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	err := r.Client.Patch(ctx, obj, patch, opts...)
	if deployment, ok := obj.(*appsv1.Deployment); ok {
		key := client.ObjectKeyFromObject(obj)
		if delete(r.deployments, key); err == nil && r.deployments != nil {
			r.deployments[key] = deployment
		}
	}
	return err
}
