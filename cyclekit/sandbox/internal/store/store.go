// Package store holds a cluster's objects, indexed, and reports each change in
// order. It is the truth behind the in-memory API server, and a trailing copy
// of a real one, so that what is built on it runs on both.
package store

import (
	"context"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind names a table.
type Kind string

// The kinds that the sandbox itself acts on. Custom ones are unstructured.
const (
	Node       Kind = "Node"
	Pod        Kind = "Pod"
	Deployment Kind = "Deployment"
	ReplicaSet Kind = "ReplicaSet"
	DaemonSet  Kind = "DaemonSet"
	Revision   Kind = "ControllerRevision"
	Budget     Kind = "PodDisruptionBudget"
	Volume     Kind = "PersistentVolume"
	Claim      Kind = "PersistentVolumeClaim"
	Request    Kind = "CycleNodeRequest"
	Journal    Kind = "CycleNodeStatus"
)

// Writer changes the cluster that a Store shows. Each method takes ownership
// of its object, and returns once the Store shows the change.
type Writer interface {
	Create(ctx context.Context, kind Kind, obj client.Object) error
	Update(ctx context.Context, kind Kind, obj client.Object) error
	UpdateStatus(ctx context.Context, kind Kind, obj client.Object) error
	// Bind assigns a pod to a node. It leaves its argument alone.
	Bind(ctx context.Context, pod client.Object, node string) error
	// Delete removes the object with this UID, with no grace period if now is
	// set. It leaves its argument alone.
	Delete(ctx context.Context, kind Kind, obj client.Object, now bool) error
}

// Event is one change. Old is nil for a creation, and New for a removal.
type Event struct {
	Kind     Kind
	Old, New client.Object
	// Version orders the change among those of every kind.
	Version uint64
	// Gap is set if the event may sum up several changes that were missed.
	Gap bool
}

// Object returns the latest form of what changed.
func (e Event) Object() client.Object {
	if e.New != nil {
		return e.New
	}
	return e.Old
}

// Store is safe for concurrent use. Its objects are shared and never modified.
type Store struct {
	mu          sync.RWMutex
	view        View
	subscribers []func(View, Event)
	changed     chan struct{} // nil while nobody waits
}

// New returns an empty store.
func New() *Store { return &Store{view: View{}} }

// Subscribe calls fn for every later change, with the store locked: fn must not
// block, and reads through its View.
func (s *Store) Subscribe(fn func(View, Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, fn)
}

// Apply makes a change. Old need only identify the object of a removal.
func (s *Store) Apply(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.view[e.Kind]
	if t == nil {
		t = newTable()
		s.view[e.Kind] = t
	}
	key := client.ObjectKeyFromObject(e.Object())
	e.Old = t.objects[key]
	if e.Object() == nil {
		return
	}
	t.replace(key, e.Old, e.New)
	for _, fn := range s.subscribers {
		fn(s.view, e)
	}
	s.wake()
}

// Wake makes Await ask again, for conditions that look beyond the store.
func (s *Store) Wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake()
}

func (s *Store) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Read calls fn with a view that holds still.
func (s *Store) Read(fn func(View)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	fn(s.view)
}

// Await returns once done holds, asking again after each change.
func (s *Store) Await(ctx context.Context, done func(View) bool) error {
	for {
		s.mu.Lock()
		if done(s.view) {
			s.mu.Unlock()
			return nil
		}
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Get returns an object, or the zero T if there is none.
func Get[T client.Object](s *Store, kind Kind, key types.NamespacedName) T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	obj, _ := s.view.Get(kind, key).(T)
	return obj
}

// Find returns the objects under an index key, in no order.
func Find[T client.Object](s *Store, kind Kind, index Index) []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	bucket := s.view.Find(kind, index)
	found := make([]T, 0, len(bucket))
	for _, obj := range bucket {
		found = append(found, obj.(T))
	}
	return found
}

// Version returns an object's resource version as a number. Both control planes
// draw the versions of all kinds from one counter.
func Version(obj interface{ GetResourceVersion() string }) uint64 {
	v, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return v
}
