package startup

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// splitCache serves a run's own kinds from a cache that ends with the run, and
// all others from the host's.
type splitCache struct {
	own, host cache.Cache
	kinds     servedKinds
	scheme    *runtime.Scheme
	indexes   *sharedIndexes
	borrowed  borrowings
}

func newSplitCache(host manager.Manager, kinds servedKinds, mapper meta.RESTMapper, opts cache.Options, indexes *sharedIndexes, suspectRemoval func()) (*splitCache, error) {
	opts.Scheme, opts.Mapper = host.GetScheme(), mapper
	if opts.HTTPClient == nil {
		opts.HTTPClient = host.GetHTTPClient()
	}
	report := opts.DefaultWatchErrorHandler
	if report == nil {
		report = toolscache.DefaultWatchErrorHandler
	}
	opts.DefaultWatchErrorHandler = func(ctx context.Context, r *toolscache.Reflector, err error) {
		if apierrors.IsNotFound(err) {
			suspectRemoval()
		} else if ctx.Err() == nil {
			report(ctx, r, err)
		}
	}
	opts, err := inherit(opts, host, kinds)
	if err != nil {
		return nil, err
	}
	own, err := cache.New(host.GetConfig(), opts)
	if err != nil {
		return nil, err
	}
	return &splitCache{own: own, host: host.GetCache(), kinds: kinds, scheme: host.GetScheme(), indexes: indexes}, nil
}

func (c *splitCache) owns(obj runtime.Object) bool { return c.kinds.hasObject(obj, c.scheme) }

func (c *splitCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if c.owns(obj) {
		return c.own.Get(ctx, key, obj, opts...)
	}
	return c.host.Get(ctx, key, obj, opts...)
}

func (c *splitCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if c.owns(list) {
		return c.own.List(ctx, list, opts...)
	}
	return c.host.List(ctx, list, opts...)
}

func (c *splitCache) GetInformer(ctx context.Context, obj client.Object, opts ...cache.InformerGetOption) (cache.Informer, error) {
	if c.owns(obj) {
		return c.own.GetInformer(ctx, obj, opts...)
	}
	return c.borrowed.borrow(c.host.GetInformer(ctx, obj, opts...))
}

func (c *splitCache) GetInformerForKind(ctx context.Context, kind schema.GroupVersionKind, opts ...cache.InformerGetOption) (cache.Informer, error) {
	if c.kinds.has(kind.GroupKind()) {
		return c.own.GetInformerForKind(ctx, kind, opts...)
	}
	return c.borrowed.borrow(c.host.GetInformerForKind(ctx, kind, opts...))
}

func (c *splitCache) IndexField(ctx context.Context, obj client.Object, field string, extract client.IndexerFunc) error {
	if c.owns(obj) {
		return c.own.IndexField(ctx, obj, field, extract)
	}
	return c.indexes.add(ctx, c.host, obj, field, extract)
}

func (c *splitCache) RemoveInformer(ctx context.Context, obj client.Object) error {
	if c.owns(obj) {
		return c.own.RemoveInformer(ctx, obj)
	}
	return fmt.Errorf("the informer for %T belongs to the manager, and other controllers may depend on it", obj)
}

// WaitForCacheSync leaves out the host's other informers, so that one which is
// stuck does not hold this run back.
func (c *splitCache) WaitForCacheSync(ctx context.Context) bool {
	return c.own.WaitForCacheSync(ctx) && toolscache.WaitForCacheSync(ctx.Done(), c.borrowed.synced)
}

func (c *splitCache) Start(context.Context) error { return errors.New("cache already started") }
