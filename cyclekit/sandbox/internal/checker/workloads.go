package checker

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// workloads is what is known of pods' owners and their data.
type workloads struct {
	volumes map[string]*corev1.PersistentVolume
	claims  map[types.NamespacedName]*corev1.PersistentVolumeClaim
	// bound has the version at which each pod got its node, or else was made.
	bound map[types.UID]uint64
	// moved has, by request, the version at which it first evicted a Ready pod of each owner.
	moved map[types.UID]map[types.UID]uint64
	// crashing are the pods that cannot start or be scheduled. Fresh are those on a node that have never been Ready.
	crashing map[types.UID]*corev1.Pod
	fresh    map[types.UID]bool
}

func newWorkloads() workloads {
	return workloads{
		volumes: map[string]*corev1.PersistentVolume{}, claims: map[types.NamespacedName]*corev1.PersistentVolumeClaim{},
		bound: map[types.UID]uint64{}, moved: map[types.UID]map[types.UID]uint64{}, crashing: map[types.UID]*corev1.Pod{}, fresh: map[types.UID]bool{},
	}
}

func (w *workloads) observeStorage(e store.Event) {
	switch obj := e.Object().(type) {
	case *corev1.PersistentVolume:
		if w.volumes[obj.Name] = obj; e.New == nil {
			delete(w.volumes, obj.Name)
		}
	case *corev1.PersistentVolumeClaim:
		if w.claims[client.ObjectKeyFromObject(obj)] = obj; e.New == nil {
			delete(w.claims, client.ObjectKeyFromObject(obj))
		}
	}
}

func (w *workloads) observePod(old, now *corev1.Pod, version uint64) {
	uid := cmp.Or(now, old).UID
	if now != nil && now.Spec.NodeName != "" && (old == nil || old.Spec.NodeName == "") {
		w.bound[uid], w.fresh[uid] = version, true
	}
	if now == nil {
		delete(w.bound, uid)
	}
	if now == nil || store.PodReady(now) || now.DeletionTimestamp != nil {
		delete(w.fresh, uid)
	}
	delete(w.crashing, uid)
	if w.fresh[uid] && slices.ContainsFunc(now.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && slices.Contains([]string{"CrashLoopBackOff", "ImagePullBackOff", "CreateContainerError", "RunContainerError"}, c.State.Waiting.Reason)
	}) {
		w.crashing[uid] = now
	}
	if old == nil && now.Spec.NodeName == "" {
		w.bound[uid] = version
	}
	if now != nil && now.Spec.NodeName == "" && now.DeletionTimestamp == nil && slices.ContainsFunc(now.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	}) {
		w.crashing[uid] = now
	}
}

// cameBack reports whether pod has landed on a node in spite of its cordon. Evicting it would
// never end, so it may end with the machine.
func (c *Checker) cameBack(pod *corev1.Pod, n *node) bool {
	return n.cordonedAt != 0 && c.workloads.bound[pod.UID] > n.cordonedAt && slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == corev1.TaintNodeUnschedulable || t.Key == "" && t.Operator == corev1.TolerationOpExists) &&
			(t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

func (c *Checker) noteMove(pod *corev1.Pod, version uint64) {
	n, owner := c.nodes[pod.Spec.NodeName], metav1.GetControllerOfNoCopy(pod)
	if n == nil || n.owner() == "" || owner == nil || !store.PodReady(pod) {
		return
	}
	moved := c.workloads.moved
	if moved[n.owner()] == nil {
		moved[n.owner()] = map[types.UID]uint64{}
	}
	moved[n.owner()][owner.UID] = cmp.Or(moved[n.owner()][owner.UID], version)
}

// checkMoved catches a success that has left the successor of a Ready pod unable to run.
func (c *Checker) checkMoved(r *request) {
	// The pod may be for another request to wait for.
	shared := func(owner types.UID) bool {
		for _, other := range c.requests {
			if other != r && other.locked < r.ended && r.locked < other.ended && c.workloads.moved[other.UID][owner] != 0 {
				return true
			}
		}
		return false
	}
	for uid, pod := range c.workloads.crashing {
		owner := metav1.GetControllerOfNoCopy(pod)
		claims := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
		if owner == nil || owner.Kind == "Job" || shared(owner.UID) || claims && (r.Spec.CycleSettings.AllowLocalVolumes || r.repair()) && pod.Spec.NodeName == "" {
			continue
		}
		if moved, at := c.workloads.moved[r.UID][owner.UID], c.workloads.bound[uid]; moved != 0 && moved < at && at < r.ended {
			c.violate(TrueEnding, "request %s is Successful, but pod %s/%s of a workload that it moved has never been Ready", r.Name, pod.Namespace, pod.Name)
		}
	}
}

// checkData catches the end of a machine that has a claimed volume on its own disk.
func (c *Checker) checkData(m *machine, n *node) {
	host := cmp.Or(n.Labels[corev1.LabelHostname], n.Annotations["cyclekit.dev/hostname"])
	from, ready := c.knownRequests(), store.NodeReady(n.Node) && n.readyWhenLastAlive
	for _, volume := range c.workloads.volumes {
		spec := &volume.Spec
		if spec.ClaimRef == nil || spec.NodeAffinity == nil || spec.NodeAffinity.Required == nil {
			continue
		}
		here := slices.ContainsFunc(spec.NodeAffinity.Required.NodeSelectorTerms, func(t corev1.NodeSelectorTerm) bool {
			return slices.ContainsFunc(t.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
				onDisk := spec.Local != nil || spec.HostPath != nil || len(e.Values) == 1 && len(spec.NodeAffinity.Required.NodeSelectorTerms) == 1
				return onDisk && e.Operator == corev1.NodeSelectorOpIn && slices.Contains(e.Values, host)
			})
		})
		if !here {
			continue
		}
		c.judge(func() {
			claim := c.workloads.claims[types.NamespacedName{Namespace: spec.ClaimRef.Namespace, Name: spec.ClaimRef.Name}]
			if claim == nil || slices.ContainsFunc(claim.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Pod" }) {
				return
			}
			if !slices.ContainsFunc(c.holders(m.Group, from, forever), func(r *request) bool {
				return r.Spec.CycleSettings.AllowLocalVolumes || r.repair() && !ready
			}) {
				c.violate(Data, "the machine of node %s was terminated with the data of claim %s/%s", m.NodeName, claim.Namespace, claim.Name)
			}
		}, store.Claim, store.Request)
	}
}
