package fact

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Sorted is a map that is walked in the order of its keys, so that a history replays.
// The zero value is empty.
type Sorted[V any] struct {
	keys   []string
	values map[string]V
}

// Get returns the value of key, or the zero value.
func (s *Sorted[V]) Get(key string) V { return s.values[key] }

// Len counts the keys.
func (s *Sorted[V]) Len() int { return len(s.keys) }

// Set adds or replaces a value.
func (s *Sorted[V]) Set(key string, value V) {
	if i, found := slices.BinarySearch(s.keys, key); !found {
		s.keys = slices.Insert(s.keys, i, key)
	}
	if s.values == nil {
		s.values = map[string]V{}
	}
	s.values[key] = value
}

// Delete removes key, if it is there.
func (s *Sorted[V]) Delete(key string) {
	if i, found := slices.BinarySearch(s.keys, key); found {
		s.keys = slices.Delete(s.keys, i, i+1)
		delete(s.values, key)
	}
}

// All yields the values. No key may be added or deleted meanwhile.
func (s *Sorted[V]) All(yield func(V) bool) {
	for _, key := range s.keys {
		if !yield(s.values[key]) {
			return
		}
	}
}

// Object is a pointer to a Kubernetes object.
type Object interface {
	comparable
	metav1.Object
}

// Cache holds the objects of one kind by name. They must not be changed.
//
// It follows a watch, and is moved ahead of that by live reads and by the answers to
// the controller's own writes.
type Cache[T Object] struct{ Sorted[T] }

// Accepts reports whether object should replace the cached one. Only a watch may add
// an object. Otherwise:
//
//  1. A live read finds it.
//  2. It is deleted, and the watch says so.
//  3. The read's answer arrives and adds it, and nothing will ever remove it.
func (c *Cache[T]) Accepts(object T, fromWatch bool) bool {
	var none T
	cached := c.Get(object.GetName())
	if cached == none || cached.GetUID() != object.GetUID() {
		return fromWatch
	}
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), cached.GetResourceVersion())
	return order > 0 || fromWatch && (order == 0 || err != nil) // the watch keeps its copy anyway, so ours can go
}
