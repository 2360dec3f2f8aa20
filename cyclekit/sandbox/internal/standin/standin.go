// Package standin does the little of kube-scheduler and kube-controller-manager
// that cycling nodes depends on. It runs no StatefulSets or Jobs, and ignores
// resource requests, affinities and spread constraints.
package standin

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/loop"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// Kinds returns what the store has to hold, besides nodes and pods.
func Kinds() []store.Kind {
	return []store.Kind{store.Deployment, store.ReplicaSet, store.DaemonSet, store.Revision, store.Budget}
}

// task is an object to look at.
type task struct {
	kind store.Kind
	key  types.NamespacedName
	// node narrows a DaemonSet to one node, so that a node's change does not
	// cost a pass over all the others.
	node string
	// orphanOf asks that the object be deleted if it has this, deleted, owner.
	orphanOf types.UID
}

// StandIn is the controllers. They share one worker.
type StandIn struct {
	store   *store.Store
	writer  store.Writer
	tasks   *loop.Loop[task]
	ranking ranking
}

// New returns controllers that follow s, and wait for Run.
func New(s *store.Store, w store.Writer) *StandIn {
	c := &StandIn{store: s, writer: w, ranking: ranking{byName: map[string]*candidate{}}}
	c.tasks = loop.New(c.sync)
	s.Subscribe(c.observe)
	return c
}

// Run works until ctx ends.
func (c *StandIn) Run(ctx context.Context) { c.tasks.Run(ctx, 1) }

func (c *StandIn) sync(ctx context.Context, t task) error {
	obj := store.Get[client.Object](c.store, t.kind, t.key)
	if obj == nil || obj.GetDeletionTimestamp() != nil {
		return nil
	}
	if t.orphanOf != "" {
		if owners := obj.GetOwnerReferences(); len(owners) == 1 && owners[0].UID == t.orphanOf {
			return c.writer.Delete(ctx, t.kind, obj, false)
		}
		return nil
	}
	switch obj := obj.(type) {
	case *corev1.Node:
		return c.syncTaints(ctx, obj)
	case *corev1.Pod:
		return c.schedule(ctx, obj)
	case *appsv1.Deployment:
		return c.syncDeployment(ctx, obj)
	case *appsv1.ReplicaSet:
		return c.syncReplicaSet(ctx, obj)
	case *appsv1.DaemonSet:
		if t.node != "" {
			return c.syncDaemon(ctx, obj, t.node)
		}
		return c.syncDaemonSet(ctx, obj)
	}
	return c.syncBudget(ctx, t.key)
}

func (c *StandIn) observe(v store.View, e store.Event) {
	obj := e.Object()
	key := client.ObjectKeyFromObject(obj)
	if e.New == nil {
		for kind := range v {
			for dependent := range v.Find(kind, store.OwnedBy(obj.GetUID())) {
				c.tasks.Add(task{kind: kind, key: dependent, orphanOf: obj.GetUID()})
			}
		}
	}
	specChanged := e.Old == nil || e.Old.GetGeneration() != obj.GetGeneration()
	switch e.Kind {
	case store.Node:
		c.observeNode(v, e)
	case store.Pod:
		c.observePod(v, e)
	case store.Deployment, store.Budget:
		c.tasks.Add(task{kind: e.Kind, key: key})
	case store.ReplicaSet:
		if specChanged {
			c.tasks.Add(task{kind: e.Kind, key: key})
		}
		c.wakeOwner(obj, store.Deployment, "")
	case store.DaemonSet:
		if specChanged {
			c.tasks.Add(task{kind: e.Kind, key: key})
			for node := range v.Find(store.Node, store.All()) {
				c.tasks.Add(task{kind: e.Kind, key: key, node: node.Name})
			}
		}
	}
}

func (c *StandIn) wakeOwner(obj client.Object, kind store.Kind, node string) {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && owner.Kind == string(kind) {
		c.tasks.Add(task{kind: kind, key: types.NamespacedName{Namespace: obj.GetNamespace(), Name: owner.Name}, node: node})
	}
}

func (c *StandIn) observeNode(v store.View, e store.Event) {
	name := e.Object().GetName()
	c.ranking.update(v, name)
	c.tasks.Add(task{kind: store.Node, key: types.NamespacedName{Name: name}})
	for key := range v.Find(store.DaemonSet, store.All()) {
		c.tasks.Add(task{kind: store.DaemonSet, key: key, node: name})
		if e.Old == nil || e.New == nil {
			c.tasks.Add(task{kind: store.DaemonSet, key: key})
		}
	}
	c.retryPending()
}

func (c *StandIn) observePod(v store.View, e store.Event) {
	pod := e.Object().(*corev1.Pod)
	if pod.Spec.NodeName == "" {
		c.tasks.Add(task{kind: store.Pod, key: client.ObjectKeyFromObject(pod)})
	} else {
		c.ranking.update(v, pod.Spec.NodeName)
		c.wakeOwner(pod, store.DaemonSet, pod.Spec.NodeName)
	}
	if e.New == nil {
		c.retryPending()
	}
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; hash != "" && metav1.GetControllerOfNoCopy(pod) == nil {
		for key := range v.Narrow(store.ReplicaSet, labels.SelectorFromValidatedSet(labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash})) {
			c.tasks.Add(task{kind: store.ReplicaSet, key: key})
		}
	}
	for _, obj := range []client.Object{e.Old, e.New} {
		if obj == nil {
			continue
		}
		c.wakeOwner(obj, store.ReplicaSet, "")
		c.wakeOwner(obj, store.DaemonSet, "")
		for _, budget := range v.Budgets(obj) {
			c.tasks.Add(task{kind: store.Budget, key: client.ObjectKeyFromObject(budget)})
		}
	}
}

func (c *StandIn) retryPending() {
	for _, key := range c.ranking.takeUnplaced() {
		c.tasks.Add(task{kind: store.Pod, key: key})
	}
}
