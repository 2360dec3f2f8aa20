package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// PodWatch follows the pods of one node.
type PodWatch struct {
	// Stop ends the watch.
	Stop func()

	first    []corev1.Pod
	store    toolscache.Store
	informer toolscache.Controller
}

// WatchPods lists a node's pods, and from there on calls changed, which must not block, for
// every change.
func (c *Cluster) WatchPods(ctx context.Context, node string, changed func()) (*PodWatch, error) {
	onNode, first := client.MatchingFields{"spec.nodeName": node}, &corev1.PodList{}
	if err := c.Live.List(ctx, first, onNode); err != nil {
		return nil, fmt.Errorf("listing the pods of node %q: %w", node, err)
	}
	for i := range first.Items {
		_, _ = c.trim(&first.Items[i]) // it has no errors
	}
	source := c.source(&corev1.PodList{}, onNode)
	relist, unused := source.ListWithContextFunc, first.DeepCopy()
	source.ListWithContextFunc = func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
		if list := unused; list != nil {
			unused = nil
			return list, nil
		}
		return relist(ctx, raw)
	}
	w := &PodWatch{first: first.Items}
	w.store, w.informer = toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType: &corev1.Pod{}, Transform: c.trim, ListerWatcher: source,
		Handler: toolscache.ResourceEventHandlerDetailedFuncs{
			AddFunc: func(_ any, listed bool) {
				if !listed {
					changed()
				}
			},
			UpdateFunc: func(_, _ any) { changed() },
			DeleteFunc: func(any) { changed() },
		},
	})
	w.Stop = c.Go(w.informer.RunWithContext)
	return w, nil
}

// WatchJournals is [Observe] for the metadata of the namespace's journals. The
// cache could do this too, but leaves goroutines behind when it is stopped.
func (c *Cluster) WatchJournals(fn func(before, after *metav1.PartialObjectMetadata)) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1.GroupVersion.WithKind("CycleNodeStatusList"))
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ObjectType:    &metav1.PartialObjectMetadata{},
		Transform:     c.trim,
		ListerWatcher: c.source(list, client.InNamespace(c.Namespace)),
		Handler:       handler(fn),
	})
	c.Go(informer.RunWithContext)
}

func (c *Cluster) source(empty client.ObjectList, scope client.ListOption) listThenWatch {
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
func (w *PodWatch) Pods() []corev1.Pod {
	if !w.informer.HasSynced() {
		return slices.Clone(w.first)
	}
	w.first = nil
	stored := w.store.List()
	pods := make([]corev1.Pod, len(stored))
	for i, obj := range stored {
		pods[i] = *obj.(*corev1.Pod)
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// LivePods lists a node's pods from the API server.
func (c *Cluster) LivePods(ctx context.Context, node string) ([]corev1.Pod, error) {
	if node == "" {
		return nil, errors.New("listing the pods on a node: its name is empty") // that would select every unscheduled pod
	}
	var pods corev1.PodList
	if err := c.Live.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return nil, fmt.Errorf("listing the pods on node %q: %w", node, err)
	}
	return pods.Items, nil
}

// fromAnyVersion starts a watch with what the API server has cached. With no version, the server first waits for
// that cache to reach etcd's revision. With an etcd too old to report progress, the watch then fails after 3 s.
func fromAnyVersion() *client.ListOptions {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}
