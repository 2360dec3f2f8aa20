// Package cluster is the engine's access to Kubernetes: a fenced live client, and
// a private, trimmed cache that leaves the host's caches alone.
package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
)

// Connection is how to reach the API server.
type Connection struct {
	Config *rest.Config
	HTTP   *http.Client
	Mapper meta.RESTMapper
}

// Cluster is the engine's access to Kubernetes.
type Cluster struct {
	// Namespace is where requests are obeyed and journals kept.
	Namespace string
	// Live reads from the API server, and writes only while this process is the writer.
	Live client.WithWatch
	// Cache holds trimmed Nodes, budgets, volume attachments, DaemonSets, requests
	// and NodeGroups.
	Cache cache.Cache
	// Fence says whether this process is the writer.
	Fence *Fence

	life       context.Context // bounds watches, which outlive the reconcile that starts them
	background sync.WaitGroup
	handlers   []toolscache.ResourceEventHandlerRegistration
	// raw is for paths that the mapper need not know.
	raw     rest.Interface
	volumes localVolumes
	// nodeAnnotations are those that trimming keeps.
	nodeAnnotations []string
}

// New prepares the clients and the cache, which last as long as ctx. Shields are the provider's.
func New(ctx context.Context, conn Connection, namespace string, shields []string) (*Cluster, error) {
	scheme := runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{clientgoscheme.AddToScheme, v1.AddToScheme}).AddToScheme(scheme); err != nil {
		return nil, err
	}
	cfg := rest.CopyConfig(conn.Config)
	if cfg.QPS == 0 {
		cfg.QPS = -1 // client-go's 5 a second would set the pace; the server has its own fairness
	}
	// Each write waits for the fence, which must not queue behind the writes in turn.
	unlimited := rest.CopyConfig(cfg)
	unlimited.QPS, unlimited.RateLimiter = -1, nil
	plain, err := client.New(unlimited, client.Options{Scheme: scheme, Mapper: conn.Mapper, HTTPClient: conn.HTTP})
	if err != nil {
		return nil, err
	}
	c := &Cluster{Namespace: namespace, Fence: newFence(plain, namespace), life: ctx, volumes: localVolumes{turn: make(chan struct{}, 1)}}
	c.nodeAnnotations = nodeAnnotations(shields)
	c.Live, err = client.NewWithWatch(cfg, client.Options{Scheme: scheme, Mapper: conn.Mapper, HTTPClient: c.Fence.guard(conn.HTTP)})
	if err != nil {
		return nil, err
	}
	versions, err := discovery.NewDiscoveryClientForConfigAndClient(cfg, conn.HTTP)
	if err != nil {
		return nil, err
	}
	c.raw = versions.RESTClient()
	c.Cache, err = cache.New(cfg, cache.Options{
		Scheme: scheme, Mapper: conn.Mapper, HTTPClient: conn.HTTP,
		DefaultTransform:            c.trim,
		ReaderFailOnMissingInformer: true,
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Go runs fn in the background, with a context that ends with the cluster's or
// when stop is called.
func (c *Cluster) Go(fn func(context.Context)) (stop func()) {
	ctx, stop := context.WithCancel(c.life)
	c.background.Go(func() {
		defer stop()
		fn(ctx)
	})
	return stop
}

// Wait returns once everything that Go started has ended.
func (c *Cluster) Wait() { c.background.Wait() }

// Version returns the API server's.
func (c *Cluster) Version(ctx context.Context) (string, error) {
	var info version.Info
	body, err := c.raw.Get().AbsPath("/version").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	if err != nil {
		return "", fmt.Errorf("reading the API server's version: %w", err)
	}
	return info.GitVersion, nil
}

// Drainer returns one that reads budgets and attachments from the cache. That is
// safe: the API server judges each eviction, and a stale attachment only delays.
func (c *Cluster) Drainer(opts ...drain.Option) *drain.Drainer {
	return drain.New(c.DrainClient(), opts...)
}

// DrainClient is the client behind Drainer.
func (c *Cluster) DrainClient() client.Client { return drainClient{c.Live, c.Cache} }

type drainClient struct {
	client.Client
	cache client.Reader
}

func (d drainClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	switch list.(type) {
	case *policyv1.PodDisruptionBudgetList, *storagev1.VolumeAttachmentList:
		return d.cache.List(ctx, list, opts...)
	}
	return d.Client.List(ctx, list, opts...)
}

// Observe calls fn for every cached object of kind's type that appears, changes or
// goes. Before is nil for a new object and after for a deleted one. It must be called
// before the cache starts.
func Observe[T client.Object](ctx context.Context, c *Cluster, kind T, fn func(before, after T)) error {
	informer, err := c.Cache.GetInformer(ctx, kind)
	if err != nil {
		return fmt.Errorf("caching %T: %w", kind, err)
	}
	registration, err := informer.AddEventHandler(handler(fn))
	c.handlers = append(c.handlers, registration)
	return err
}

// WaitForSync reports whether every observer has been shown what existed at the start.
func (c *Cluster) WaitForSync(ctx context.Context) bool {
	if !c.Cache.WaitForCacheSync(ctx) {
		return false
	}
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(c.handlers, func(h toolscache.ResourceEventHandlerRegistration) bool { return !h.HasSynced() }), nil
	}) == nil
}

func handler[T client.Object](fn func(before, after T)) toolscache.ResourceEventHandler {
	var none T
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { fn(none, obj.(T)) },
		UpdateFunc: func(before, after any) { fn(before.(T), after.(T)) },
		DeleteFunc: func(obj any) {
			if tombstone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
				obj = tombstone.Obj
			}
			if last, ok := obj.(T); ok {
				fn(last, none)
			}
		},
	}
}

const pageSize = 500

// Each lists live in pages, so that memory does not follow the cluster's size. It
// passes fn each page as a new list.
func Each[L any, P interface {
	*L
	client.ObjectList
}](ctx context.Context, r client.Reader, fn func(P) error, opts ...client.ListOption) error {
	for next := ""; ; {
		page := P(new(L))
		if err := r.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, opts...)...); err != nil {
			return fmt.Errorf("listing %T: %w", page, err)
		}
		if err := fn(page); err != nil {
			return err
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}
