package apiserver

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// The sandbox's own actors write through these, which skip the wire formats.
var _ store.Writer = (*Server)(nil)

func (s *Server) direct(kind store.Kind, do func(write) (client.Object, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := do(write{Server: s, resource: s.byKind[kind]})
	return err
}

// Create implements store.Writer.
func (s *Server) Create(_ context.Context, kind store.Kind, obj client.Object) error {
	return s.direct(kind, func(w write) (client.Object, error) { return w.create(obj) })
}

// Update implements store.Writer.
func (s *Server) Update(_ context.Context, kind store.Kind, obj client.Object) error {
	return s.direct(kind, func(w write) (client.Object, error) { return w.update(obj, false) })
}

// UpdateStatus implements store.Writer.
func (s *Server) UpdateStatus(_ context.Context, kind store.Kind, obj client.Object) error {
	return s.direct(kind, func(w write) (client.Object, error) { return w.update(obj, true) })
}

// Bind implements store.Writer.
func (s *Server) Bind(_ context.Context, pod client.Object, node string) error {
	return s.direct(store.Pod, func(w write) (client.Object, error) {
		old, err := w.get(client.ObjectKeyFromObject(pod))
		if err != nil {
			return nil, err
		}
		if err := w.check(old, pod.GetUID(), pod.GetResourceVersion()); err != nil {
			return nil, err
		}
		bound := *old.(*corev1.Pod)
		bound.Spec.NodeName = node
		w.commit(old, &bound)
		return &bound, nil
	})
}

// Delete implements store.Writer.
func (s *Server) Delete(_ context.Context, kind store.Kind, obj client.Object, now bool) error {
	options := metav1.NewPreconditionDeleteOptions(string(obj.GetUID()))
	if now {
		options.GracePeriodSeconds = ptr.To[int64](0)
	}
	return client.IgnoreNotFound(s.direct(kind, func(w write) (client.Object, error) {
		return w.delete(client.ObjectKeyFromObject(obj), options)
	}))
}
