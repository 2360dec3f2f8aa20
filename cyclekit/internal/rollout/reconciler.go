// Package rollout takes a request from its admission to its end, and decides which
// of its nodes goes next. Package replace does the rest.
//
// A request is read live on every pass. What is kept of it in memory is rebuilt
// after a restart from its status, its nodes' labels and its journals.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/notify"
)

// Reconciler runs the requests. Its keys are their names, with the namespace in
// front only for those that are not obeyed.
type Reconciler struct {
	*replace.Engine
	notify func(notify.Notice)
	// locking makes looking for a group's holder and becoming it one move.
	locking sync.Mutex

	mu   sync.Mutex
	runs map[string]*run
	// queued are the requests that wait for a lock.
	queued sets.Set[string]
	// orphans are the requests, by name, whose journals outlived them.
	orphans map[string]sets.Set[types.UID]
}

// New returns a reconciler that is woken by changes to requests. It must be called
// before the cache starts. Tell must not block.
func New(ctx context.Context, engine *replace.Engine, tell func(notify.Notice)) (*Reconciler, error) {
	r := &Reconciler{Engine: engine, notify: tell, runs: map[string]*run{}, queued: sets.New[string](), orphans: map[string]sets.Set[types.UID]{}}
	r.Requests.Wake(sweepKey)
	return r, errors.Join(
		cluster.Observe(ctx, r.Cluster, &v1.CycleNodeRequest{}, predicate.Funcs{UpdateFunc: matters}, r.requestChanged),
		cluster.Observe(ctx, r.Cluster, &corev1.Node{}, cluster.NodeChanged(), r.nodeMarked),
	)
}

// matters leaves out the request's own reports of progress.
func matters(u event.UpdateEvent) bool {
	a, b := u.ObjectOld.(*v1.CycleNodeRequest), u.ObjectNew.(*v1.CycleNodeRequest)
	return a.UID != b.UID || a.Generation != b.Generation || !a.DeletionTimestamp.Equal(b.DeletionTimestamp) ||
		a.Annotations[v1.AnnotationNotAfter] != b.Annotations[v1.AnnotationNotAfter] ||
		a.Status.Phase != b.Status.Phase || !slices.Equal(a.Status.Groups, b.Status.Groups)
}

func (r *Reconciler) requestChanged(before, after *v1.CycleNodeRequest) {
	request := after
	if request == nil {
		request = before
	}
	if request.Namespace != r.Cluster.Namespace {
		r.Requests.Wake(request.Namespace + "/" + request.Name)
		return
	}
	r.Requests.Wake(request.Name)
	r.wakeQueued()
}

func (r *Reconciler) wakeQueued() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.queued {
		r.Requests.Wake(name)
	}
}

// Reconcile runs one request as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, key string) (time.Duration, error) {
	if key == sweepKey || key == "" { // only a damaged journal names no request
		return 0, r.sweep(ctx)
	}
	if namespace, name, foreign := strings.Cut(key, "/"); foreign {
		return 0, r.refuse(ctx, client.ObjectKey{Namespace: namespace, Name: name})
	}
	request := &v1.CycleNodeRequest{}
	err := r.Cluster.Live.Get(ctx, client.ObjectKey{Namespace: r.Cluster.Namespace, Name: key}, request)
	if client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("reading request %q: %w", key, err)
	}
	if apierrors.IsNotFound(err) || request.Status.Phase.Ended() {
		r.forget(key, "")
		r.healOrphans(key, "")
		return 0, r.setFinalizer(ctx, request, false)
	}
	r.forget(key, request.UID)
	r.healOrphans(key, request.UID)
	return r.begin(ctx, request).advance(ctx)
}

// refuse answers a request outside the namespace, unless a controller there has.
func (r *Reconciler) refuse(ctx context.Context, key client.ObjectKey) error {
	request := &v1.CycleNodeRequest{}
	if err := r.Cluster.Cache.Get(ctx, key, request); err != nil {
		return client.IgnoreNotFound(err)
	}
	if meta.FindStatusCondition(request.Status.Conditions, v1.ConditionAccepted) != nil {
		return nil
	}
	before := request.DeepCopy()
	meta.SetStatusCondition(&request.Status.Conditions, metav1.Condition{
		Type: v1.ConditionAccepted, Status: metav1.ConditionFalse, Reason: "WrongNamespace",
		Message: "Requests are obeyed only in the namespace " + r.Cluster.Namespace,
	})
	return client.IgnoreNotFound(r.Cluster.Live.Status().Patch(ctx, request, locked(before)))
}

func locked(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Close ends the spans of the unfinished requests, once the loop has stopped.
func (r *Reconciler) Close() {
	r.Engine.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, run := range r.runs {
		run.span.End()
	}
}
