package startup

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

const (
	rewatchPause = 2 * time.Second
	// A refusal is likely to last, and each one is a line in the audit log.
	refusedPause = 10 * time.Minute
	// discoveryLag bounds how long discovery may still list a deleted CRD.
	discoveryLag = 5 * time.Second
)

// crdWatch says when the CRDs of some API groups change. It is only a hint, so
// it needs neither a list nor a store, and may miss events.
type crdWatch struct {
	client  metadata.ResourceInterface
	groups  map[string]bool
	changed func()
	log     logr.Logger

	mu        sync.Mutex
	watching  bool
	deleted   map[string]bool      // since takeDeleted
	deletedAt map[string]time.Time // and not created again
}

func newCRDWatch(client metadata.Interface, kinds []schema.GroupVersionKind, changed func(), log logr.Logger) *crdWatch {
	w := &crdWatch{
		client:    client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}),
		groups:    map[string]bool{},
		changed:   changed,
		log:       log,
		deleted:   map[string]bool{},
		deletedAt: map[string]time.Time{},
	}
	for _, kind := range kinds {
		w.groups[kind.Group] = true
	}
	return w
}

func (w *crdWatch) run(ctx context.Context) {
	for {
		pause := rewatchPause
		if err := w.follow(ctx); apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			w.log.V(1).Info("Cannot watch CRDs, so polling discovery", "reason", err.Error())
			pause = refusedPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (w *crdWatch) follow(ctx context.Context) error {
	stream, err := w.client.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	defer stream.Stop()
	w.setWatching(true)
	defer w.setWatching(false)
	for {
		select {
		case <-ctx.Done():
			return nil
		case event, open := <-stream.ResultChan():
			crd, ok := event.Object.(*metav1.PartialObjectMetadata)
			if !open || !ok {
				return nil
			}
			if _, group, _ := strings.Cut(crd.Name, "."); w.groups[group] {
				w.record(crd.Name, event.Type)
				w.changed()
			}
		}
	}
}

func (w *crdWatch) record(name string, what watch.EventType) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if what == watch.Deleted {
		w.deleted[name], w.deletedAt[name] = true, time.Now()
	} else {
		delete(w.deletedAt, name)
	}
}

func (w *crdWatch) setWatching(watching bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watching = watching
}

func (w *crdWatch) active() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.watching
}

// takeDeleted returns the names of the CRDs deleted since the last call.
func (w *crdWatch) takeDeleted() map[string]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, at := range w.deletedAt {
		if time.Since(at) >= discoveryLag {
			delete(w.deletedAt, name)
		}
	}
	deleted := w.deleted
	w.deleted = map[string]bool{}
	return deleted
}

// justDeleted reports whether discovery is not to be believed about a CRD.
func (w *crdWatch) justDeleted(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, ok := w.deletedAt[name]
	return ok
}
