package kubelet

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func (f *Fleet) syncNode(ctx context.Context, name string, heartbeat bool) error {
	defer f.store.Wake() // Settled may change without a write
	h, b, _ := f.host(name)
	node := f.node(name)
	switch {
	case h.joined.IsZero() && h.alive() && !b.NeverJoins:
		return f.join(ctx, h, b, node)
	case node == nil:
		// Like a real kubelet, this one does not register twice.
		return nil
	case h.Phase == cloudsim.Terminated && f.settings.CleanUpNodes:
		return f.writer.Delete(ctx, store.Node, node, true)
	}
	if h.taint != "" && h.alive() && b.StartupTaintFor > 0 {
		if left := b.StartupTaintFor - time.Since(h.joined); left > 0 {
			f.nodes.After(name, left)
		} else {
			node = node.DeepCopy()
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == h.taint })
			if err := f.writer.Update(ctx, store.Node, node); err != nil {
				return err
			}
			f.change(h.Machine, func(h *host) { h.taint = "" })
			f.nodes.Add(name)
			return nil
		}
	}
	node = node.DeepCopy()
	if h.ID != node.Status.NodeInfo.BootID {
		h.stopped = true // the Node is still that of an earlier machine
	}
	if !setConditions(node, h.conditionsFor(b), heartbeat) {
		return nil
	}
	return f.writer.UpdateStatus(ctx, store.Node, node)
}

// join registers a Node, or takes over the one that has the machine's name.
func (f *Fleet) join(ctx context.Context, h host, b Behavior, existing *corev1.Node) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.NodeName}}
	if existing != nil {
		node = existing.DeepCopy()
	}
	for key, value := range map[string]string{
		corev1.LabelHostname: h.NodeName, corev1.LabelTopologyZone: h.Zone, corev1.LabelOSStable: "linux", LabelImage: h.Image,
	} {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	if node.Spec.ProviderID == "" {
		node.Spec.ProviderID = h.ProviderID
	}
	taint := corev1.Taint{Key: b.StartupTaint, Effect: corev1.TaintEffectNoSchedule}
	if taint.Key != "" && !slices.Contains(node.Spec.Taints, taint) {
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
	var err error
	if existing == nil {
		describe(node, h, b)
		err = f.writer.Create(ctx, store.Node, node)
	} else if err = f.writer.Update(ctx, store.Node, node); err == nil {
		if node = f.node(h.NodeName).DeepCopy(); node == nil {
			return f.join(ctx, h, b, nil)
		}
		describe(node, h, b)
		err = f.writer.UpdateStatus(ctx, store.Node, node)
	}
	if err != nil {
		return err
	}
	f.change(h.Machine, func(h *host) { h.joined, h.taint = time.Now(), taint.Key })
	if taint.Key != "" {
		f.nodes.Add(h.NodeName)
	}
	return nil
}

func describe(node *corev1.Node, h host, b Behavior) {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("16"), corev1.ResourceMemory: resource.MustParse("64Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	node.Status = corev1.NodeStatus{
		Capacity: capacity, Allocatable: capacity,
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
		NodeInfo:  corev1.NodeSystemInfo{BootID: h.ID, OSImage: h.Image, OperatingSystem: "linux"},
	}
	setConditions(node, h.conditionsFor(b), false)
}

func (h host) conditionsFor(b Behavior) map[corev1.NodeConditionType]corev1.ConditionStatus {
	want := map[corev1.NodeConditionType]corev1.ConditionStatus{
		corev1.NodeReady: corev1.ConditionTrue,
		// Without these, Cluster API takes a Machine's health for unknown.
		corev1.NodeMemoryPressure: corev1.ConditionFalse, corev1.NodeDiskPressure: corev1.ConditionFalse, corev1.NodePIDPressure: corev1.ConditionFalse,
	}
	if b.NeverReady {
		want[corev1.NodeReady] = corev1.ConditionFalse
	}
	maps.Copy(want, h.conditions)
	if !h.alive() {
		want[corev1.NodeReady] = corev1.ConditionUnknown
	}
	return want
}

// setConditions reports whether there is anything to write.
func setConditions(node *corev1.Node, want map[corev1.NodeConditionType]corev1.ConditionStatus, heartbeat bool) (changed bool) {
	now := metav1.Now().Rfc3339Copy()
	for _, name := range slices.Sorted(maps.Keys(want)) {
		i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == name })
		if i < 0 {
			i = len(node.Status.Conditions)
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: name})
		}
		c := &node.Status.Conditions[i]
		if c.Status != want[name] {
			c.Status, c.Reason, c.LastTransitionTime, c.LastHeartbeatTime = want[name], "Simulated", now, now
			changed = true
		} else if heartbeat {
			// Times are stored in seconds, and each heartbeat has to be a change.
			next := c.LastHeartbeatTime.Add(time.Second)
			if c.LastHeartbeatTime = now; now.Time.Before(next) {
				c.LastHeartbeatTime.Time = next
			}
			changed = true
		}
	}
	return changed
}
