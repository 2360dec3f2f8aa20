package startup

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type registration = toolscache.ResourceEventHandlerRegistration

// borrowings records a run's use of the host's informers. A controller never
// removes its handlers, and each one that is left costs two goroutines.
type borrowings struct {
	mu       sync.Mutex
	unsynced []cache.Informer
	removals []func() error
	released bool
}

func (b *borrowings) borrow(informer cache.Informer, err error) (cache.Informer, error) {
	if err != nil {
		return nil, err
	}
	if !informer.HasSynced() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.unsynced = append(b.unsynced, informer)
	}
	return borrowedInformer{informer, b}, nil
}

func (b *borrowings) synced() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, informer := range b.unsynced {
		if !informer.HasSynced() {
			return false
		}
	}
	b.unsynced = nil
	return true
}

// release removes the run's handlers.
func (b *borrowings) release() error {
	b.mu.Lock()
	removals := b.removals
	b.removals, b.released = nil, true
	b.mu.Unlock()
	var errs []error
	for _, remove := range removals {
		errs = append(errs, remove())
	}
	return errors.Join(errs...)
}

type borrowedInformer struct {
	cache.Informer
	by *borrowings
}

func (i borrowedInformer) AddEventHandler(h toolscache.ResourceEventHandler) (registration, error) {
	return i.track(i.Informer.AddEventHandler(h))
}

func (i borrowedInformer) AddEventHandlerWithResyncPeriod(h toolscache.ResourceEventHandler, period time.Duration) (registration, error) {
	return i.track(i.Informer.AddEventHandlerWithResyncPeriod(h, period))
}

func (i borrowedInformer) AddEventHandlerWithOptions(h toolscache.ResourceEventHandler, opts toolscache.HandlerOptions) (registration, error) {
	return i.track(i.Informer.AddEventHandlerWithOptions(h, opts))
}

func (i borrowedInformer) track(handle registration, err error) (registration, error) {
	if err != nil {
		return nil, err
	}
	remove := func() error { return i.RemoveEventHandler(handle) }
	i.by.mu.Lock()
	defer i.by.mu.Unlock()
	// A source adds its handler from a goroutine that nothing waits for.
	if i.by.released {
		return nil, errors.Join(errors.New("the group has stopped"), remove())
	}
	i.by.removals = append(i.by.removals, remove)
	return handle, nil
}

// sharedIndexes remembers the indexes that a group has put on the host's
// informers, where they cannot be removed or added twice.
type sharedIndexes struct{ added sync.Map }

type indexKey struct {
	goType reflect.Type
	kind   schema.GroupVersionKind // tells unstructured and metadata informers apart
	field  string
}

func (s *sharedIndexes) add(ctx context.Context, host client.FieldIndexer, obj client.Object, field string, extract client.IndexerFunc) error {
	key := indexKey{reflect.TypeOf(obj), obj.GetObjectKind().GroupVersionKind(), field}
	if _, ok := s.added.Load(key); ok {
		return nil
	}
	if err := host.IndexField(ctx, obj, field, extract); err != nil {
		return err
	}
	s.added.Store(key, struct{}{})
	return nil
}
