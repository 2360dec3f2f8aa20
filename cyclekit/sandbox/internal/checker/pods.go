package checker

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func (c *Checker) observePod(e store.Event) {
	pod := e.Object().(*corev1.Pod)
	old, _ := e.Old.(*corev1.Pod)
	now, _ := e.New.(*corev1.Pod)
	c.measures.countPod(old, now)
	c.workloads.observePod(old, now, e.Version)
	if old != nil {
		delete(c.pods[old.Spec.NodeName], old.UID)
	}
	if now != nil {
		if c.pods[now.Spec.NodeName] == nil {
			c.pods[now.Spec.NodeName] = map[types.UID]*corev1.Pod{}
		}
		c.pods[now.Spec.NodeName][now.UID] = now
	}
	if old != nil && !evicted(old) && evicted(pod) {
		c.measures.evictions++
		c.checkEviction(pod, e.Version)
		c.noteMove(old, e.Version)
	}
}

func evicted(pod *corev1.Pod) bool {
	c := store.PodCondition(pod, corev1.DisruptionTarget)
	return c != nil && c.Reason == store.EvictionReason
}

func movable(pod *corev1.Pod) bool {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return !mirror && !store.DaemonPod(pod) && !store.PodFinished(pod)
}

// unmanaged leaves out a pod whose ReplicaSet has let go of it in order to make its successor.
func unmanaged(pod *corev1.Pod) bool {
	return metav1.GetControllerOfNoCopy(pod) == nil && !metav1.HasAnnotation(pod.ObjectMeta, "cyclekit.dev/surged")
}

func (c *Checker) movablePods(node string) (pods []*corev1.Pod) {
	for _, pod := range c.pods[node] {
		if movable(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// mayForce reports whether a request may do away with a pod without its budget's consent.
func mayForce(holders []*request, pod *corev1.Pod, nodeReady bool) bool {
	return slices.ContainsFunc(holders, func(r *request) bool {
		s := r.Spec.CycleSettings
		return s.ForceAfterTimeout || r.repair() && !nodeReady || s.AllowUnmanagedPods && unmanaged(pod)
	})
}

// checkEviction catches the eviction of a pod that nothing will bring back.
func (c *Checker) checkEviction(pod *corev1.Pod, version uint64) {
	n := c.cordoned[pod.Spec.NodeName]
	if n == nil || n.machine == nil || !movable(pod) || !unmanaged(pod) {
		return
	}
	group, ready := n.machine.Group, store.NodeReady(n.Node)
	c.judge(func() {
		if !mayForce(c.holders(group, version, version), pod, ready && store.NodeReady(n.Node)) {
			c.violate(Pods, "pod %s/%s has no controller, and was evicted without allowUnmanagedPods", pod.Namespace, pod.Name)
		}
	}, store.Node, store.Request)
}

// checkEmptied judges the pods that a machine seemed to have when it was
// terminated. Its kubelet is dead, so those that it really had are still there.
func (c *Checker) checkEmptied(m *machine, n *node, holders []*request, suspects []*corev1.Pod, nodeReady bool) {
	var names []string
	for _, suspect := range suspects {
		if pod := c.pods[m.NodeName][suspect.UID]; pod != nil && movable(pod) && !mayForce(holders, pod, nodeReady) && !c.cameBack(pod, n) {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	if len(names) > 0 {
		c.violate(Pods, "the machine of node %s was terminated with %d movable pods on it, such as %s", m.NodeName, len(names), slices.Min(names))
	}
}

// podDeletion returns what is wrong with deleting a pod outright, if anything.
func (c *Checker) podDeletion(key types.NamespacedName) *Violation {
	for name, pods := range c.pods {
		for _, pod := range pods {
			if pod.Name != key.Name || pod.Namespace != key.Namespace || store.PodFinished(pod) {
				continue
			}
			n := c.nodes[name]
			if n == nil || n.machine == nil || n.machine.gone() {
				return nil
			}
			holders := c.holders(n.machine.Group, c.version, c.version)
			unreadyMayGo := slices.ContainsFunc(holders, func(r *request) bool { return r.Spec.CycleSettings.DeleteUnreadyAfter != "" })
			if mayForce(holders, pod, store.NodeReady(n.Node)) || unreadyMayGo && !store.PodReady(pod) {
				return nil
			}
			return &Violation{Pods, "pod " + key.String() + " was deleted, not evicted"}
		}
	}
	return nil
}
