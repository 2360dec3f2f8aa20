package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

const startTime, stopTime, gracePeriod, detachTime = 4 * time.Second, 2 * time.Second, 30 * time.Second, 3 * time.Second

// workload is an owner of pods, with its budget.
type workload struct {
	fact.Workload
	replicas int
	owner    []metav1.OwnerReference
	// version and ready are its status.
	version string
	ready   int
	// rose is when ready last did, and changed when it last rose or fell.
	rose, changed instant
	// left is the node that last lost a pod of it.
	left string
	// resting is until when its operator makes no pod.
	resting instant
}

type pod struct {
	name, node string
	owner      *workload
	ready      bool
	// busy is set while its kubelet starts or stops it.
	busy bool
	// deleted is when it was, or nil.
	deleted *instant
	created instant
	// returned is set if it has landed on a cordoned node.
	returned bool
	object   *corev1.Pod
}

func (p *pod) movable() bool { return p.owner.Kind != "DaemonSet" }

func (w *world) addWorkloads() {
	for _, key := range []fact.Workload{{Kind: "ReplicaSet", Name: "web"}, {Kind: "StatefulSet", Name: "db"}, {Kind: "DaemonSet", Name: "agent"}, {Kind: "ReplicaSet", Name: "tenant"}} {
		key.Namespace = "default"
		owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: key.Kind, Name: key.Name, Controller: ptr.To(true)}
		if key.Name == "tenant" && w.setup.Tenant == Database {
			owner.APIVersion, owner.Kind, key.Kind = "example.com/v1", "Cluster", "Cluster.example.com"
		}
		w.workloads = append(w.workloads, &workload{Workload: key, owner: []metav1.OwnerReference{owner}})
	}
}

func (w *world) startWorkloads() {
	w.workloads[0].replicas, w.workloads[1].replicas, w.workloads[3].replicas = w.setup.Replicas, w.setup.Stateful, w.tenantSize()
	w.tendPods()
}

func (w *world) podsOn(node string) (pods []*pod) {
	for _, p := range w.pods {
		if p.node == node {
			pods = append(pods, p)
		}
	}
	return pods
}

func (w *world) countPods(match func(*pod) bool) (n int) {
	for _, p := range w.pods {
		if match(p) {
			n++
		}
	}
	return n
}

// tendPods is the workloads' controllers, the scheduler and the kubelets.
func (w *world) tendPods() {
	for _, o := range w.workloads {
		// A StatefulSet or an operator waits until the pod of that name has gone.
		for w.countPods(func(p *pod) bool { return p.owner == o && (p.deleted == nil || o.Kind != "ReplicaSet") }) < o.replicas {
			node := w.pickNode(o)
			if node == "" || o.resting > max(w.now, 0) {
				break // it stays Pending
			}
			w.addPod(o, node)
		}
	}
	defer w.tendLeader()
	if agent := w.workloads[2]; w.setup.Agent {
		for n := range w.api.nodes.All {
			if w.countPods(func(p *pod) bool { return p.owner == agent && p.node == n.Name }) == 0 {
				w.addPod(agent, n.Name)
			}
		}
	}
	for _, p := range w.pods {
		switch starts := !p.ready && !w.crashes(p); {
		case p.ready && (w.crashes(p) || !fact.Ready(w.api.nodes.Get(p.node))):
			p.ready = false
			w.podChanged(p)
		case p.busy || p.deleted == nil && !starts || !w.runsPods(p.node):
		case p.deleted != nil:
			w.work(p, stopTime, func() { w.removePod(p) })
		default:
			w.work(p, startTime, func() { p.ready = p.deleted == nil; w.podChanged(p) })
		}
	}
}

// work has a pod's kubelet do something that takes time, if it still runs by then.
func (w *world) work(p *pod, takes time.Duration, done func()) {
	p.busy = true
	w.after(w.about(takes), func() {
		if p.busy = false; w.runsPods(p.node) && slices.Contains(w.pods, p) {
			done()
		}
		w.tendPods()
	})
}

func (w *world) crashes(p *pod) bool {
	m := w.behind(p.node)
	return m != nil && p.movable() && (w.flaw(m) == CrashesPods || w.during(PodsCrash) && m.record.launched > 0)
}

// pickNode prefers a Node with no taint, and then one with few pods. It returns "" if there is none.
func (w *world) pickNode(o *workload) string {
	best, least := outsider, 1<<30
	if w.is(o, Tolerant) && fact.Ready(w.api.nodes.Get(o.left)) {
		return o.left
	}
	for n := range w.api.nodes.All {
		if n.Name == outsider || !fact.Serving(n) {
			continue
		}
		if !w.admits(o, n) {
			if best == outsider && w.is(o, Spread) {
				best = ""
			}
			continue
		}
		if load := 1000*len(n.Spec.Taints) + w.countPods(func(p *pod) bool { return p.node == n.Name }); load < least {
			best, least = n.Name, load
		}
	}
	return best
}

func (w *world) addPod(o *workload, node string) {
	p := &pod{name: w.uid(o.Name), owner: o, node: node, created: w.now, returned: w.is(o, Tolerant) && w.api.nodes.Get(node).Spec.Unschedulable}
	w.pods = append(w.pods, p)
	w.podChanged(p)
}

func (w *world) deletePod(p *pod) {
	if p.deleted == nil {
		p.deleted, p.ready, p.owner.left = ptr.To(w.now), false, p.node
		w.podChanged(p)
	}
}

func (w *world) deletePodsOn(node string) {
	for _, p := range w.podsOn(node) {
		if p.movable() {
			w.deletePod(p)
		}
	}
	w.tendPods()
}

func (w *world) removePod(p *pod) {
	w.pods = slices.DeleteFunc(w.pods, func(other *pod) bool { return other == p })
	if w.is(p.owner, Database) {
		p.owner.resting = w.now + operatorTime
		w.after(operatorTime, w.tendPods)
	}
	if m := w.behind(p.node); m != nil && p.owner.Kind == "StatefulSet" {
		m.record.detached = max(w.now+w.about(detachTime), w.until[StuckVolume])
		w.after(m.record.detached-w.now, func() {
			w.broadcast(podWatch, "", func(c *process) { c.core.VolumeDetached(p.node) })
		})
	}
	w.podChanged(p)
}

// collectPods removes those whose Node has gone.
func (w *world) collectPods(node string) {
	if w.api.nodes.Get(node) == nil {
		for _, p := range w.podsOn(node) {
			p.ready = false
			w.removePod(p)
		}
		w.tendPods()
	}
}

func (w *world) podChanged(p *pod) {
	p.object = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: p.owner.Namespace, Name: p.name, UID: types.UID(p.name), ResourceVersion: w.nextVersion(), OwnerReferences: p.owner.owner,
		CreationTimestamp: metav1.NewTime(epoch.Add(p.created).Truncate(time.Second)),
	}, Spec: w.specOf(p.owner)}
	if p.ready {
		p.object.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	if m := w.behind(p.node); m != nil && p.ready && !p.movable() {
		m.record.ranAgent = true
	}
	if p.deleted != nil {
		p.object.DeletionTimestamp = &metav1.Time{Time: epoch.Add(*p.deleted + gracePeriod)}
	}
	objects := w.podObjects(p.node)
	w.broadcast(podWatch, p.node, func(c *process) { c.sawPods(p.node, objects) })

	o := p.owner
	if ready := w.countPods(func(p *pod) bool { return p.owner == o && p.ready }); ready != o.ready {
		eased := ready > o.ready && w.setup.Budget > 0
		if ready > o.ready {
			o.rose = w.now
		}
		o.ready, o.version, o.changed = ready, w.nextVersion(), w.now
		w.judge.workloadChanged(o)
		w.broadcast(podWatch, "", func(c *process) { c.sawWorkload(o.Workload, eased) })
	}
}

func (w *world) podObjects(node string) (objects []*corev1.Pod) {
	for _, p := range w.podsOn(node) {
		objects = append(objects, p.object)
	}
	return objects
}

// allowsEviction is the budget's answer.
func (w *world) allowsEviction(p *pod) bool {
	spare := p.owner.ready - (p.owner.replicas - w.setup.Budget)
	return !w.during(BudgetRefuses) && p != w.primary && (w.setup.Budget == 0 || spare > 0 || spare == 0 && !p.ready)
}
