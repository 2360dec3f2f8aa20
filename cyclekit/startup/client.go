package startup

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// splitClient is the host's client, with all its settings, except that it reads
// a run's own kinds from the run's cache. A single read through the host's would
// leave an informer there that outlives the CRD.
type splitClient struct {
	client.Client
	kinds servedKinds
	own   client.Reader
}

func newSplitClient(host manager.Manager, kinds servedKinds, mapper meta.RESTMapper, cache client.Reader) (client.Client, error) {
	own, err := client.New(host.GetConfig(), client.Options{
		HTTPClient: host.GetHTTPClient(),
		Scheme:     host.GetScheme(),
		Mapper:     mapper,
		Cache:      &client.CacheOptions{Reader: cache},
	})
	if err != nil {
		return nil, err
	}
	return &splitClient{Client: host.GetClient(), kinds: kinds, own: own}, nil
}

func (c *splitClient) readerFor(obj runtime.Object) client.Reader {
	if c.kinds.hasObject(obj, c.Scheme()) {
		return c.own
	}
	return c.Client
}

func (c *splitClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return c.readerFor(obj).Get(ctx, key, obj, opts...)
}

func (c *splitClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.readerFor(list).List(ctx, list, opts...)
}
