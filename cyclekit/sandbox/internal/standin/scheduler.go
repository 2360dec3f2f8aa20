package standin

import (
	"cmp"
	"container/heap"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

func (c *StandIn) schedule(ctx context.Context, pod *corev1.Pod) error {
	if pod.Spec.NodeName != "" {
		return nil
	}
	if node := c.ranking.pick(pod); node != "" {
		return c.writer.Bind(ctx, pod, node)
	}
	return nil
}

// fits reports whether a node's labels and taints admit a pod.
func fits(spec *corev1.PodSpec, node *corev1.Node) bool {
	for key, value := range spec.NodeSelector {
		if actual, ok := node.Labels[key]; !ok || actual != value {
			return false
		}
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(spec, taint) {
			return false
		}
	}
	return true
}

func tolerates(spec *corev1.PodSpec, taint corev1.Taint) bool {
	return slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
	})
}

// ranking keeps the nodes in a heap, best first, so that placing a pod does not
// usually cost a pass over them.
type ranking struct {
	mu       sync.Mutex
	heap     candidates
	byName   map[string]*candidate
	unplaced []types.NamespacedName
}

type candidate struct {
	node *corev1.Node
	// reluctance is 1 for a node that pods should avoid, and 2 for one that
	// takes no new pods.
	reluctance, pods, index int
}

func (r *ranking) update(v store.View, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byName[name]; c != nil {
		heap.Remove(&r.heap, c.index)
		delete(r.byName, name)
	}
	node, ok := v.Get(store.Node, types.NamespacedName{Name: name}).(*corev1.Node)
	if !ok {
		return
	}
	c := &candidate{node: node, pods: len(v.Find(store.Pod, store.OnNode(name)))}
	if node.Spec.Unschedulable || !store.NodeReady(node) || int64(c.pods) >= node.Status.Allocatable.Pods().Value() {
		c.reluctance = 2
	} else if slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }) {
		c.reluctance = 1
	}
	r.byName[name] = c
	heap.Push(&r.heap, c)
}

// pick returns the best node for a pod, or notes that there is none.
func (r *ranking) pick(pod *corev1.Pod) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var passed []any
	defer func() {
		for _, c := range passed {
			heap.Push(&r.heap, c)
		}
	}()
	for len(r.heap) > 0 && r.heap[0].reluctance < 2 {
		if node := r.heap[0].node; fits(&pod.Spec, node) {
			return node.Name
		}
		passed = append(passed, heap.Pop(&r.heap))
	}
	r.unplaced = append(r.unplaced, client.ObjectKeyFromObject(pod))
	return ""
}

func (r *ranking) takeUnplaced() []types.NamespacedName {
	r.mu.Lock()
	defer r.mu.Unlock()
	unplaced := r.unplaced
	r.unplaced = nil
	return unplaced
}

type candidates []*candidate

func (h candidates) Len() int { return len(h) }

func (h candidates) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(a.reluctance-b.reluctance, a.pods-b.pods, cmp.Compare(a.node.Name, b.node.Name)) < 0
}

func (h candidates) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *candidates) Push(x any) {
	c := x.(*candidate)
	c.index = len(*h)
	*h = append(*h, c)
}

func (h *candidates) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
