package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// outsider is a Node with no providerID, where pods go if they can go nowhere else.
	outsider = "outsider"
	// A Node turns Unknown after silence, and loses its pods after toleration. One whose
	// machine has gone is deleted after reaping.
	silence, toleration, reaping = 40 * time.Second, 5 * time.Minute, 90 * time.Second
)

// kubelet is how a machine stands with the cluster.
type kubelet struct {
	// hasDevice is set once its device plug-in runs.
	joined, hasDevice bool
	// These are when the faults that have struck it are over.
	notReadyUntil, cutOffUntil, failsChecksUntil instant
	// triggered is when its pre-termination check was, or nil.
	triggered *instant
}

func (w *world) addOutsider() {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: outsider}}
	w.setReady(n, corev1.ConditionTrue)
	w.putNode(n)
}

// behind returns the machine whose kubelet has last had a Node's name, or nil.
func (w *world) behind(node string) *machine {
	for _, m := range slices.Backward(w.group.all) {
		if m.nodeName == node && m.kubelet.joined {
			return m
		}
	}
	return nil
}

// nodeOf returns the Node of a machine, which may be nil, or nil.
func (w *world) nodeOf(m *machine) *corev1.Node {
	if m == nil || w.behind(m.nodeName) != m {
		return nil
	}
	return w.api.nodes.Get(m.nodeName)
}

func (w *world) join(m *machine) {
	if m.gone || w.flaw(m) == NeverJoins {
		return
	}
	m.kubelet.joined, m.record.joined = true, w.now
	w.note("node %s joins", m.nodeName)
	m.kubelet.notReadyUntil = w.now + w.about(2*time.Second)
	w.after(m.kubelet.notReadyUntil-w.now, func() { w.report(m) })
	w.register(m)
	if w.setup.Tenant == GPU {
		w.after(w.about(deviceTime), func() { w.offerDevice(m) })
	}
}

// register creates a machine's Node, or takes over the one of that name.
func (w *world) register(m *machine) {
	if m.gone {
		return
	}
	n := w.api.nodes.Get(m.nodeName).DeepCopy()
	if n == nil {
		n = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.nodeName, Labels: map[string]string{corev1.LabelTopologyZone: m.zone}}}
	}
	n.Labels[corev1.LabelHostname], n.Status.Allocatable = m.nodeName, nil
	if m.kubelet.hasDevice {
		defer w.offerDevice(m)
	}
	n.Spec.ProviderID, n.Status.NodeInfo.BootID = providerPrefix+m.nodeName, m.name
	w.setReady(n, w.readiness(m))
	w.putNode(n)
}

func (w *world) readiness(m *machine) corev1.ConditionStatus {
	switch {
	case m.gone || w.now >= 0 && w.now < m.kubelet.cutOffUntil:
		return corev1.ConditionUnknown
	case w.now < m.kubelet.notReadyUntil || w.flaw(m) == NeverReady:
		return corev1.ConditionFalse
	}
	return corev1.ConditionTrue
}

func (w *world) setReady(n *corev1.Node, status corev1.ConditionStatus) {
	if len(n.Status.Conditions) == 0 || n.Status.Conditions[0].Status != status {
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: w.stamp()}}
	}
}

// report brings the Ready condition of a machine's Node up to date.
func (w *world) report(m *machine) {
	n, status := w.nodeOf(m), w.readiness(m)
	if n == nil || n.Status.Conditions[0].Status == status {
		return
	}
	w.editNode(n.Name, func(n *corev1.Node) { w.setReady(n, status) })
	if since := w.now; status != corev1.ConditionTrue {
		w.after(toleration, func() {
			if w.nodeOf(m) != nil && m.record.ready.until <= since {
				w.deletePodsOn(m.nodeName)
			}
		})
	}
}

// fallSilent follows the end of a machine. The Node of one that the controller has ended
// is left for the controller to delete.
func (w *world) fallSilent(m *machine) {
	w.after(silence, func() { w.report(m) })
	w.after(reaping, func() {
		if w.nodeOf(m) != nil && !m.record.ended && (w.setup.Cloud != InPlace || w.group.member(m.id) == nil) {
			w.deleteNode(m.nodeName)
		}
	})
}

// runsPods reports whether pods can start and stop on a Node.
func (w *world) runsPods(node string) bool {
	m := w.behind(node)
	return node == outsider || w.nodeOf(m) != nil && w.readiness(m) == corev1.ConditionTrue
}
