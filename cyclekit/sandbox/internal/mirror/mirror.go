// Package mirror keeps a store in step with a real API server. Unlike an
// informer it says when it may have missed changes, can be made to catch up,
// and is quiet while a kind or the server is away.
package mirror

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

const retryDelay = 250 * time.Millisecond

// Mirror copies a cluster into a store, and is the store's Writer.
type Mirror struct {
	store  *store.Store
	client client.WithWatch

	mu       sync.Mutex
	versions map[store.Kind]uint64 // how far the store has come
	advanced chan struct{}
}

// New returns a mirror that follows nothing yet.
func New(s *store.Store, c client.WithWatch) *Mirror {
	return &Mirror{store: s, client: c, versions: map[store.Kind]uint64{}, advanced: make(chan struct{})}
}

func newList(kind store.Kind) client.ObjectList {
	switch kind {
	case store.Node:
		return &corev1.NodeList{}
	case store.Pod:
		return &corev1.PodList{}
	case store.Volume:
		return &corev1.PersistentVolumeList{}
	case store.Claim:
		return &corev1.PersistentVolumeClaimList{}
	case store.Deployment:
		return &appsv1.DeploymentList{}
	case store.ReplicaSet:
		return &appsv1.ReplicaSetList{}
	case store.DaemonSet:
		return &appsv1.DaemonSetList{}
	case store.Revision:
		return &appsv1.ControllerRevisionList{}
	case store.Budget:
		return &policyv1.PodDisruptionBudgetList{}
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("cyclekit.dev/v1")
	list.SetKind(string(kind) + "List")
	return list
}

// list reads a kind from the server. One that is not served has version 0.
func (m *Mirror) list(ctx context.Context, kind store.Kind) (store.Bucket, uint64, error) {
	list := newList(kind)
	if err := m.client.List(ctx, list); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, fmt.Errorf("listing %s objects: %w", kind, err)
	}
	live := store.Bucket{}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		live[client.ObjectKeyFromObject(obj)] = obj
		return nil
	})
	return live, store.Version(list), err
}

// Follow copies one kind until ctx ends.
func (m *Mirror) Follow(ctx context.Context, kind store.Kind) {
	for {
		if live, version, err := m.list(ctx, kind); err == nil {
			m.replace(kind, live, version)
			if version != 0 {
				m.watch(ctx, kind, version)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryDelay):
		}
	}
}

func (m *Mirror) replace(kind store.Kind, live store.Bucket, version uint64) {
	for _, old := range store.Find[client.Object](m.store, kind, store.All()) {
		key := client.ObjectKeyFromObject(old)
		if obj := live[key]; obj == nil || obj.GetUID() != old.GetUID() {
			m.store.Apply(store.Event{Kind: kind, Old: old, Version: version, Gap: true})
		} else if obj.GetResourceVersion() == old.GetResourceVersion() {
			delete(live, key)
		}
	}
	for _, obj := range live {
		m.store.Apply(store.Event{Kind: kind, New: obj, Version: store.Version(obj), Gap: true})
	}
	m.advance(kind, version)
}

func (m *Mirror) watch(ctx context.Context, kind store.Kind, from uint64) {
	w, err := m.client.Watch(ctx, newList(kind), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: strconv.FormatUint(from, 10)}})
	if err != nil {
		return
	}
	defer w.Stop()
	for change := range w.ResultChan() {
		obj, ok := change.Object.(client.Object)
		if !ok || change.Type == watch.Error {
			return
		}
		e := store.Event{Kind: kind, New: obj, Version: store.Version(obj)}
		if change.Type == watch.Deleted {
			e.Old, e.New = obj, nil
		}
		m.store.Apply(e)
		m.advance(kind, e.Version)
	}
}

func (m *Mirror) advance(kind store.Kind, version uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.versions[kind] = max(m.versions[kind], version)
	close(m.advanced)
	m.advanced = make(chan struct{})
}

// reach waits until the store has a kind's changes up to a version.
func (m *Mirror) reach(ctx context.Context, kind store.Kind, version uint64) error {
	for {
		m.mu.Lock()
		at, advanced := m.versions[kind], m.advanced
		m.mu.Unlock()
		if at >= version {
			return nil
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// CatchUp returns once the store shows the objects of these kinds as they were
// at the time of the call, or later.
func (m *Mirror) CatchUp(ctx context.Context, kinds ...store.Kind) error {
	for _, kind := range kinds {
		live, version, err := m.list(ctx, kind)
		if err != nil {
			return err
		}
		// The list's own version may belong to another kind, and never arrive.
		var newest uint64
		for _, obj := range live {
			newest = max(newest, store.Version(obj))
		}
		if err := m.reach(ctx, kind, newest); err != nil {
			return err
		}
		err = m.store.Await(ctx, func(v store.View) bool {
			for key, obj := range v.Find(kind, store.All()) {
				if live[key] == nil && store.Version(obj) <= version {
					return false
				}
			}
			return true
		})
		if err != nil {
			return err
		}
	}
	return nil
}
