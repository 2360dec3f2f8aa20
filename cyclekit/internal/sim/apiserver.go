package sim

import (
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

const namespace = "cyclekit"

// apiServer holds the stored objects. None is ever changed: a write stores another.
type apiServer struct {
	nodes      fact.Sorted[*corev1.Node]
	requests   fact.Sorted[*v1.CycleNodeRequest]
	journals   fact.Sorted[*v1.CycleNodeStatus]
	nodeGroups fact.Sorted[*v1.NodeGroup]

	version, uids int
}

var (
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "it", errors.New("it has changed"))
	errNotFound = apierrors.NewNotFound(schema.GroupResource{}, "it")
	errExists   = apierrors.NewAlreadyExists(schema.GroupResource{}, "it")
)

func (w *world) nextVersion() string {
	w.api.version++
	return strconv.Itoa(w.api.version)
}

// stamp is the present, as a metav1.Time is stored.
func (w *world) stamp() metav1.Time { return metav1.NewTime(w.time().Truncate(time.Second)) }

func wholeSeconds(times ...*metav1.Time) {
	for _, t := range times {
		if t != nil {
			t.Time = t.Truncate(time.Second)
		}
	}
}

// store writes an object, and reports whether that has deleted it.
func store[T fact.Object](w *world, all *fact.Sorted[T], object T) (deleted bool) {
	if object.GetUID() == "" {
		object.SetUID(types.UID(w.uid(object.GetName())))
		object.SetCreationTimestamp(w.stamp())
		object.SetGeneration(1)
	}
	object.SetResourceVersion(w.nextVersion())
	if deleted = object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0; deleted {
		all.Delete(object.GetName())
	} else {
		all.Set(object.GetName(), object)
	}
	return deleted
}

// unchanged is the optimistic lock.
func unchanged[T fact.Object](stored T, version string) error {
	var none T
	switch {
	case stored == none:
		return errNotFound
	case stored.GetResourceVersion() != version:
		return errConflict
	}
	return nil
}

func (w *world) putNode(n *corev1.Node) {
	deleted := store(w, &w.api.nodes, n)
	w.changed = w.now
	w.broadcast(nodeWatch, n.Name, func(p *process) { p.core.WatchedNode(n, deleted, w.time()) })
	w.judge.nodeChanged(n.Name)
	w.tendPods()
}

func (w *world) deleteNode(name string) {
	if n := w.api.nodes.Get(name); n != nil {
		n = n.DeepCopy()
		n.DeletionTimestamp = ptr.To(w.stamp())
		w.putNode(n)
		w.after(time.Minute, func() { w.collectPods(name) })
	}
}

func (w *world) editNode(name string, edit func(*corev1.Node)) {
	if n := w.api.nodes.Get(name); n != nil {
		n = n.DeepCopy()
		edit(n)
		w.putNode(n)
	}
}

func (w *world) putRequest(r *v1.CycleNodeRequest) {
	was := w.api.requests.Get(r.Name)
	wholeSeconds(r.Status.StartedAt, r.Status.ChosenAt, r.Status.FinishedAt)
	deleted := store(w, &w.api.requests, r)
	w.changed = w.now
	w.broadcast(requestWatch, r.Name, func(p *process) { p.core.WatchedRequest(r, deleted, w.time()) })
	w.judge.requestChanged(was, r, deleted)
}

func (w *world) deleteRequest(r *v1.CycleNodeRequest) {
	if r.DeletionTimestamp == nil {
		r = r.DeepCopy()
		r.DeletionTimestamp = ptr.To(w.stamp())
		r.Generation++
		w.putRequest(r)
	}
}

func (w *world) putNodeGroup(g *v1.NodeGroup) {
	deleted := store(w, &w.api.nodeGroups, g)
	w.broadcast(nodeGroupWatch, g.Name, func(p *process) { p.core.WatchedNodeGroup(g, deleted, w.time()) })
}

func (w *world) putJournal(j *v1.CycleNodeStatus) {
	was := w.api.journals.Get(j.Name)
	wholeSeconds(j.Spec.NewSince)
	deleted := store(w, &w.api.journals, j)
	w.changed = w.now
	w.broadcast(journalWatch, j.Name, func(p *process) { p.core.WatchedJournal(&j.ObjectMeta, deleted) })
	w.judge.journalChanged(was, j, deleted)
}

// saveJournal does what journal.Store's Save asks of the server.
func (w *world) saveJournal(j *v1.CycleNodeStatus) (*v1.CycleNodeStatus, error) {
	stored := w.api.journals.Get(j.Name)
	j = j.DeepCopy()
	metav1.SetMetaDataAnnotation(&j.ObjectMeta, "cyclekit.dev/writer", "sim/"+j.ResourceVersion)
	if j.ResourceVersion != "" {
		if err := unchanged(stored, j.ResourceVersion); err != nil {
			return nil, err
		}
	} else if j.Namespace, j.Finalizers = namespace, []string{v1.Finalizer}; stored != nil {
		return nil, errExists
	}
	w.putJournal(j)
	return j, nil
}

func (w *world) deleteJournal(j *v1.CycleNodeStatus) {
	j = j.DeepCopy()
	j.DeletionTimestamp = ptr.To(w.stamp())
	w.putJournal(j)
}

func (w *world) patchRequest(e *fact.PatchRequest, after *v1.CycleNodeRequest) (*v1.CycleNodeRequest, error) {
	stored := w.api.requests.Get(after.Name)
	if err := unchanged(stored, e.Before.ResourceVersion); err != nil && (stored == nil || !e.Unlocked) {
		return nil, err
	}
	r := *stored
	switch {
	case e.Status:
		r.Status = *after.Status.DeepCopy()
	case e.Unlocked:
		r.Annotations = after.Annotations
	default:
		r.Annotations, r.Finalizers = after.Annotations, slices.Clone(after.Finalizers)
	}
	w.putRequest(&r)
	return &r, nil
}
