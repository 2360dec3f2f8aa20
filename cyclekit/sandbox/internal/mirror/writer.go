package mirror

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

var _ store.Writer = (*Mirror)(nil)

// write sends a copy, since the client decodes its answer into what it is given
// and obj may share parts with the store.
func (m *Mirror) write(ctx context.Context, kind store.Kind, obj client.Object, send func(client.Object) error) error {
	obj = obj.DeepCopyObject().(client.Object)
	if err := send(obj); err != nil {
		return err
	}
	return m.reach(ctx, kind, store.Version(obj))
}

// Create implements store.Writer.
func (m *Mirror) Create(ctx context.Context, kind store.Kind, obj client.Object) error {
	return m.write(ctx, kind, obj, func(obj client.Object) error { return m.client.Create(ctx, obj) })
}

// Update implements store.Writer.
func (m *Mirror) Update(ctx context.Context, kind store.Kind, obj client.Object) error {
	return m.write(ctx, kind, obj, func(obj client.Object) error { return m.client.Update(ctx, obj) })
}

// UpdateStatus implements store.Writer.
func (m *Mirror) UpdateStatus(ctx context.Context, kind store.Kind, obj client.Object) error {
	return m.write(ctx, kind, obj, func(obj client.Object) error { return m.client.Status().Update(ctx, obj) })
}

// Bind implements store.Writer.
func (m *Mirror) Bind(ctx context.Context, pod client.Object, node string) error {
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: pod.GetUID()},
		Target:     corev1.ObjectReference{Kind: "Node", Name: node},
	}
	if err := m.client.SubResource("binding").Create(ctx, pod.DeepCopyObject().(client.Object), binding); err != nil {
		return err
	}
	return m.store.Await(ctx, func(v store.View) bool {
		current, _ := v.Get(store.Pod, client.ObjectKeyFromObject(pod)).(*corev1.Pod)
		return current == nil || current.UID != pod.GetUID() || current.Spec.NodeName != ""
	})
}

// Delete implements store.Writer.
func (m *Mirror) Delete(ctx context.Context, kind store.Kind, obj client.Object, now bool) error {
	options := &client.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(obj.GetUID()))}
	if now {
		options.GracePeriodSeconds = ptr.To[int64](0)
	}
	if err := m.client.Delete(ctx, obj.DeepCopyObject().(client.Object), options); client.IgnoreNotFound(err) != nil {
		return err
	}
	return m.store.Await(ctx, func(v store.View) bool {
		current := v.Get(kind, client.ObjectKeyFromObject(obj))
		return current == nil || current.GetUID() != obj.GetUID() || current.GetDeletionTimestamp() != nil
	})
}
