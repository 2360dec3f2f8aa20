package cluster

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// PodWatch follows the pods of one node.
type PodWatch struct {
	// Stop ends the watch.
	Stop func()

	cluster  *Cluster
	node     string
	store    toolscache.Store
	informer toolscache.Controller
}

// WatchPods follows a node's pods and calls changed, which must not block, for
// every change.
func (c *Cluster) WatchPods(node string, changed func()) *PodWatch {
	w := &PodWatch{cluster: c, node: node}
	w.store, w.informer = toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType:    &corev1.Pod{},
		Transform:     trim,
		ListerWatcher: c.source(&corev1.PodList{}, client.MatchingFields{"spec.nodeName": node}),
		Handler:       handler(predicate.Funcs{}, func(_, _ *corev1.Pod) { changed() }),
	})
	w.Stop = c.Go(w.informer.RunWithContext)
	return w
}

// WatchJournals is [Observe] for the metadata of the namespace's journals. The
// cache could do this too, but leaves goroutines behind when it is stopped.
func (c *Cluster) WatchJournals(updates predicate.Predicate, fn func(before, after *metav1.PartialObjectMetadata)) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1.GroupVersion.WithKind("CycleNodeStatusList"))
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType:    &metav1.PartialObjectMetadata{},
		Transform:     trim,
		ListerWatcher: c.source(list, client.InNamespace(c.Namespace)),
		Handler:       handler(updates, fn),
	})
	c.Go(informer.RunWithContext)
}

func (c *Cluster) source(empty client.ObjectList, scope client.ListOption) toolscache.ListerWatcher {
	options := func(raw metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Limit: raw.Limit, Continue: raw.Continue, Raw: &raw}
	}
	return listThenWatch{&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list := empty.DeepCopyObject().(client.ObjectList)
			return list, c.Live.List(ctx, list, options(raw), scope)
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			events, err := c.Live.Watch(ctx, empty.DeepCopyObject().(client.ObjectList), options(raw), scope)
			if err != nil && ctx.Err() != nil {
				return watch.NewEmptyWatch(), nil //nolint:nilerr // Or every short drain would log an error.
			}
			return events, err
		},
	}}
}

// listThenWatch skips the streamed list, which saves nothing on so few objects and
// costs a failed attempt on older servers.
type listThenWatch struct{ *toolscache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// Pods returns the node's pods, which may lag. The slice is the caller's, but what
// its pods point to is shared.
func (w *PodWatch) Pods(ctx context.Context) ([]corev1.Pod, error) {
	if !w.informer.HasSynced() {
		return w.cluster.LivePods(ctx, w.node)
	}
	stored := w.store.List()
	pods := make([]corev1.Pod, len(stored))
	for i, obj := range stored {
		pods[i] = *obj.(*corev1.Pod)
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods, nil
}

// LivePods lists a node's pods from the API server.
func (c *Cluster) LivePods(ctx context.Context, node string) ([]corev1.Pod, error) {
	return c.Drainer().Pods(ctx, node)
}

// OnChange calls changed once obj, an item of list's kind, has moved on from the
// version that the caller has. It is best effort: the caller also polls.
func (c *Cluster) OnChange(list client.ObjectList, obj client.Object, changed func()) (stop func()) {
	return c.Go(func(ctx context.Context) {
		// With no version given, the watch starts with the object as it is now. An old
		// version could be refused as expired.
		w, err := c.Live.Watch(ctx, list, client.InNamespace(obj.GetNamespace()), client.MatchingFields{"metadata.name": obj.GetName()})
		if err != nil {
			return
		}
		defer w.Stop()
		for e := range w.ResultChan() {
			if now, ok := e.Object.(client.Object); ok && now.GetResourceVersion() != obj.GetResourceVersion() {
				changed()
				return
			}
		}
	})
}
