package apiserver

import (
	"bytes"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// clone copies enough of an object that its status and the plain fields of its
// metadata can be replaced. The rest stays shared, which saves most of the
// memory of a large cluster.
func clone(obj client.Object) client.Object {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		return u.DeepCopy()
	}
	c := reflect.New(reflect.TypeOf(obj).Elem())
	c.Elem().Set(reflect.ValueOf(obj).Elem())
	return c.Interface().(client.Object)
}

func part(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func copyStatus(to, from client.Object) {
	u, ok := to.(*unstructured.Unstructured)
	if !ok {
		part(to, "Status").Set(part(from, "Status"))
	} else if status, ok := from.(*unstructured.Unstructured).Object["status"]; ok {
		u.Object["status"] = status
	} else {
		delete(u.Object, "status")
	}
}

func specChanged(old, obj client.Object) bool {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		// Where status is a subresource it has been copied over, and is equal.
		was := old.(*unstructured.Unstructured).Object
		return !reflect.DeepEqual(was["spec"], u.Object["spec"]) || !reflect.DeepEqual(was["status"], u.Object["status"])
	}
	spec := part(obj, "Spec")
	return spec.IsValid() && !equality.Semantic.DeepEqual(part(old, "Spec").Interface(), spec.Interface())
}

// same compares objects as they would be stored.
func same(a, b client.Object) bool {
	m, ok := a.(message)
	if !ok {
		return reflect.DeepEqual(a, b)
	}
	x, errX := m.Marshal()
	y, errY := b.(message).Marshal()
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// setDefaults fills in the few fields that clients count on.
func setDefaults(obj client.Object) {
	one := func(replicas **int32) {
		if *replicas == nil {
			*replicas = ptr.To[int32](1)
		}
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		if obj.Spec.TerminationGracePeriodSeconds == nil {
			obj.Spec.TerminationGracePeriodSeconds = ptr.To[int64](corev1.DefaultTerminationGracePeriodSeconds)
		}
		if obj.Status.Phase == "" {
			obj.Status.Phase = corev1.PodPending
		}
	case *appsv1.Deployment:
		one(&obj.Spec.Replicas)
	case *appsv1.ReplicaSet:
		one(&obj.Spec.Replicas)
	case *appsv1.StatefulSet:
		one(&obj.Spec.Replicas)
	}
}
