package apiserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// history is how many events of a kind a watch can go back, at least.
const history = 4096

// feed routes one resource's events to its watchers.
type feed struct {
	log       []store.Event
	forgotten uint64 // the log holds every event after this version
	watchers  map[store.Index]map[*watcher]struct{}
}

func (f *feed) publish(e store.Event) {
	if len(f.log) == 2*history {
		f.forgotten = f.log[history-1].Version
		f.log = slices.Delete(f.log, 0, history)
	}
	f.log = append(f.log, e)
	routes := []store.Index{store.All()}
	for _, obj := range []client.Object{e.Old, e.New} {
		if pod, ok := obj.(*corev1.Pod); ok {
			routes = append(routes, store.OnNode(pod.Spec.NodeName))
		}
	}
	for _, index := range slices.Compact(routes) {
		for w := range f.watchers[index] {
			w.offer(e)
		}
	}
}

func (f *feed) add(w *watcher) {
	index := w.filter.index()
	if f.watchers == nil {
		f.watchers = map[store.Index]map[*watcher]struct{}{}
	}
	if f.watchers[index] == nil {
		f.watchers[index] = map[*watcher]struct{}{}
	}
	f.watchers[index][w] = struct{}{}
}

func (f *feed) reset(version uint64) {
	for _, watchers := range f.watchers {
		for w := range watchers {
			w.cancel()
		}
	}
	*f = feed{forgotten: version}
}

func (s *Server) watch(ctx context.Context, r *resource, f filter, options *metav1.ListOptions, format format) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed()
	}
	w := &watcher{server: s, feed: &r.feed, filter: f, format: format, wake: make(chan struct{}, 1)}
	from := store.Version(&metav1.ListMeta{ResourceVersion: options.ResourceVersion})
	switch {
	case ptr.Deref(options.SendInitialEvents, from == 0):
		for _, obj := range s.find(r, f) {
			w.push(watch.Added, obj)
		}
		if options.SendInitialEvents != nil {
			mark := r.newObject()
			mark.GetObjectKind().SetGroupVersionKind(r.gvk)
			mark.SetResourceVersion(strconv.FormatUint(s.version, 10))
			mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			w.push(watch.Bookmark, mark)
		}
	case from == 0:
	case from < r.feed.forgotten:
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, r.feed.forgotten))
	default:
		for _, e := range r.feed.log {
			if e.Version > from {
				w.offer(e)
			}
		}
	}
	// The client's timeout is not honoured: renewing idle watches would be most
	// of what a virtual hour costs.
	w.ctx, w.cancel = context.WithCancel(ctx)
	r.feed.add(w)
	resp := response(http.StatusOK, format.contentType()+";stream=watch", nil)
	resp.Body = w
	return resp, nil
}

// watcher is the body of a watch response. Its reader does the encoding.
type watcher struct {
	server *Server
	feed   *feed
	filter filter
	format format
	ctx    context.Context
	cancel context.CancelFunc
	wake   chan struct{}
	unread bytes.Buffer

	mu    sync.Mutex
	queue []watch.Event
}

func (w *watcher) offer(e store.Event) {
	switch was, is := w.filter.matches(e.Old), w.filter.matches(e.New); {
	case was && is:
		w.push(watch.Modified, e.New)
	case is:
		w.push(watch.Added, e.New)
	case was:
		last := clone(e.Old)
		last.SetResourceVersion(strconv.FormatUint(e.Version, 10))
		w.push(watch.Deleted, last)
	}
}

func (w *watcher) push(eventType watch.EventType, obj client.Object) {
	w.mu.Lock()
	w.queue = append(w.queue, watch.Event{Type: eventType, Object: obj})
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// take removes a batch, small enough that a long backlog is never all encoded.
func (w *watcher) take() []watch.Event {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := min(len(w.queue), 64)
	batch := w.queue[:n:n]
	if w.queue = w.queue[n:]; len(w.queue) == 0 {
		w.queue = nil
	}
	return batch
}

func (w *watcher) Read(p []byte) (int, error) {
	for w.unread.Len() == 0 {
		batch := w.take()
		for _, e := range batch {
			frame, err := w.format.frame(e.Type, e.Object.(client.Object))
			if err != nil {
				return 0, err
			}
			w.unread.Write(frame)
		}
		if len(batch) == 0 {
			select {
			case <-w.wake:
			case <-w.ctx.Done():
				return 0, io.EOF
			}
		}
	}
	return w.unread.Read(p)
}

func (w *watcher) Close() error {
	w.cancel()
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	index := w.filter.index()
	delete(w.feed.watchers[index], w)
	if len(w.feed.watchers[index]) == 0 {
		delete(w.feed.watchers, index)
	}
	return nil
}
