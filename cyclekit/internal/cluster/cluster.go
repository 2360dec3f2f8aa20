// Package cluster is the engine's access to Kubernetes: a fenced live client, and
// a private, trimmed cache that leaves the host's caches alone.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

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
	nodes      toolscache.Indexer
	canonical  func(string) (string, error)
}

// New prepares the clients and the cache, which last as long as ctx. Canonical
// normalises a Node's providerID.
func New(ctx context.Context, conn Connection, namespace string, canonical func(string) (string, error)) (*Cluster, error) {
	scheme := runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{clientgoscheme.AddToScheme, v1.AddToScheme}).AddToScheme(scheme); err != nil {
		return nil, err
	}
	cfg := rest.CopyConfig(conn.Config)
	if cfg.QPS == 0 {
		cfg.QPS = -1 // client-go's 5 a second would set the pace; the server has its own fairness
	}
	plain, err := client.New(cfg, client.Options{Scheme: scheme, Mapper: conn.Mapper, HTTPClient: conn.HTTP})
	if err != nil {
		return nil, err
	}
	c := &Cluster{Namespace: namespace, Fence: newFence(plain, namespace), life: ctx, canonical: canonical}
	c.Live, err = client.NewWithWatch(cfg, client.Options{Scheme: scheme, Mapper: conn.Mapper, HTTPClient: c.Fence.guard(conn.HTTP)})
	if err != nil {
		return nil, err
	}
	c.Cache, err = cache.New(cfg, cache.Options{
		Scheme: scheme, Mapper: conn.Mapper, HTTPClient: conn.HTTP,
		DefaultTransform:            trim,
		ReaderFailOnMissingInformer: true,
	})
	if err != nil {
		return nil, err
	}
	for _, kind := range []client.Object{&policyv1.PodDisruptionBudget{}, &storagev1.VolumeAttachment{}, &appsv1.DaemonSet{}} {
		if _, err := c.Cache.GetInformer(ctx, kind); err != nil {
			return nil, fmt.Errorf("caching %T: %w", kind, err)
		}
	}
	return c, c.indexNodes(ctx)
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

// Observe calls fn for every cached object of kind's type that appears, goes, or
// changes in a way that updates accepts. Before is nil for a new object and after
// for a deleted one. It must be called before the cache starts.
func Observe[T client.Object](ctx context.Context, c *Cluster, kind T, updates predicate.Predicate, fn func(before, after T)) error {
	informer, err := c.Cache.GetInformer(ctx, kind)
	if err != nil {
		return fmt.Errorf("caching %T: %w", kind, err)
	}
	_, err = informer.AddEventHandler(handler(updates, fn))
	return err
}

func handler[T client.Object](updates predicate.Predicate, fn func(before, after T)) toolscache.ResourceEventHandler {
	var none T
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { fn(none, obj.(T)) },
		UpdateFunc: func(before, after any) {
			if updates.Update(event.UpdateEvent{ObjectOld: before.(T), ObjectNew: after.(T)}) {
				fn(before.(T), after.(T))
			}
		},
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

// Passing reports whether err says that the API server could not answer, rather
// than that it said no.
func Passing(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code == http.StatusTooManyRequests || status.Status().Code >= http.StatusInternalServerError
	}
	var call *url.Error
	return errors.As(err, &call) && call.Op != "parse"
}

// Ready reports whether node exists and its kubelet says that it is Ready.
func Ready(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

// Serving reports whether node is Ready and schedulable.
func Serving(node *corev1.Node) bool {
	return Ready(node) && !node.Spec.Unschedulable && node.DeletionTimestamp == nil
}
