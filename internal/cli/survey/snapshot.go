package survey

import (
	"context"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 500

// snapshot answers each Get from one list of its kind. From a laptop, a round trip for
// the owner of every pod would take minutes.
type snapshot struct {
	client.Client
	kinds map[schema.GroupVersionKind]map[client.ObjectKey]client.Object
	// volumes are listed for each node.
	volumes *corev1.PersistentVolumeList
}

func newSnapshot(c client.Client) *snapshot {
	return &snapshot{Client: c, kinds: map[schema.GroupVersionKind]map[client.ObjectKey]client.Object{}}
}

func (s *snapshot) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	volumes, ok := list.(*corev1.PersistentVolumeList)
	if !ok {
		return s.Client.List(ctx, list, opts...)
	}
	if s.volumes == nil {
		err := each(ctx, s.Client, &corev1.PersistentVolumeList{}, func(obj client.Object) error {
			volumes.Items = append(volumes.Items, *obj.(*corev1.PersistentVolume))
			return nil
		})
		if err != nil {
			return err
		}
		s.volumes = volumes
	}
	volumes.Items = s.volumes.Items
	return nil
}

func (s *snapshot) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	kind, err := s.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	if s.kinds[kind] == nil {
		if err := s.load(ctx, kind); err != nil {
			return err
		}
	}
	found := s.kinds[kind][key]
	if found == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(found.DeepCopyObject()).Elem())
	return nil
}

func (s *snapshot) load(ctx context.Context, kind schema.GroupVersionKind) error {
	list, err := s.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return err
	}
	objects := map[client.ObjectKey]client.Object{}
	err = each(ctx, s.Client, list.(client.ObjectList), func(obj client.Object) error {
		if rs, ok := obj.(*appsv1.ReplicaSet); ok {
			rs.Spec.Template = corev1.PodTemplateSpec{} // most of a cluster's bytes, and never read
		}
		objects[client.ObjectKeyFromObject(obj)] = obj
		return nil
	})
	if err == nil {
		s.kinds[kind] = objects
	}
	return err
}

// each visits the objects of a kind, page by page. It leaves empty as it is.
func each(ctx context.Context, r client.Reader, empty client.ObjectList, visit func(client.Object) error, opts ...client.ListOption) error {
	for next := ""; ; {
		page := empty.DeepCopyObject().(client.ObjectList)
		if err := r.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, opts...)...); err != nil {
			return fmt.Errorf("reading the cluster: %w", err)
		}
		err := meta.EachListItem(page, func(item runtime.Object) error {
			obj := item.(client.Object)
			obj.SetManagedFields(nil)
			return visit(obj)
		})
		if next = page.GetContinue(); err != nil || next == "" {
			return err
		}
	}
}
