package cluster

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

// manyReads is from how many objects of a kind one list is cheaper than more reads.
const manyReads = 20

// Remembering returns a client that reads each object once, for one look at many
// pods' owners and volumes. What it returns is shared and must not be changed. It is
// not safe for concurrent use.
func Remembering(c client.Client) client.Client {
	return remembering{c, map[reflect.Type]*remembered{}}
}

type remembering struct {
	client.Client
	kinds map[reflect.Type]*remembered
}

type remembered struct {
	// objects has nil for one that does not exist.
	objects map[client.ObjectKey]client.Object
	listed  bool
}

func (r remembering) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	kind := r.kinds[reflect.TypeOf(obj)]
	if kind == nil {
		kind = &remembered{objects: map[client.ObjectKey]client.Object{}}
		r.kinds[reflect.TypeOf(obj)] = kind
	}
	if _, known := kind.objects[key]; !known && !kind.listed {
		var err error
		if len(kind.objects) >= manyReads {
			err = r.listAll(ctx, obj, kind)
		} else if err = r.Client.Get(ctx, key, obj, opts...); err == nil {
			kind.objects[key] = obj.DeepCopyObject().(client.Object)
		} else if apierrors.IsNotFound(err) {
			kind.objects[key] = nil
		}
		if err != nil {
			return err
		}
	}
	if kind.objects[key] == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(kind.objects[key]).Elem())
	return nil
}

func (r remembering) listAll(ctx context.Context, like client.Object, kind *remembered) error {
	gvk, err := r.GroupVersionKindFor(like)
	if err != nil {
		return err
	}
	for next := ""; !kind.listed; kind.listed = next == "" {
		empty, err := r.Scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		if err != nil {
			return err
		}
		page := empty.(client.ObjectList)
		if err := r.List(ctx, page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return fmt.Errorf("listing %ss: %w", gvk.Kind, err)
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			obj := item.(client.Object)
			obj.SetManagedFields(nil)
			if rs, ok := obj.(*appsv1.ReplicaSet); ok {
				rs.Spec.Template = corev1.PodTemplateSpec{} // most of a cluster's bytes, and never read
			}
			kind.objects[client.ObjectKeyFromObject(obj)] = obj
			return nil
		})
		if err != nil {
			return err
		}
		next = page.GetContinue()
	}
	return nil
}
