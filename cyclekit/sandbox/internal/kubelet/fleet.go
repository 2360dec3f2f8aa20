// Package kubelet plays the kubelets of a simulated cloud's machines.
package kubelet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/loop"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Keys that package sandbox documents.
const (
	LabelImage            = "sandbox.cyclekit.dev/image"
	AnnotationNeverReady  = "sandbox.cyclekit.dev/never-ready"
	AnnotationFinishAfter = "sandbox.cyclekit.dev/finish-after"
)

// Behavior is sandbox.ImageBehavior.
type Behavior struct {
	NeverJoins      bool
	NeverReady      bool
	StartupTaint    string
	StartupTaintFor time.Duration
	PodsCrash       bool
	DaemonPodsCrash bool
}

// Settings apply to every kubelet.
type Settings struct {
	PodStart, PodStop time.Duration
	// CleanUpNodes deletes the Node of a terminated machine.
	CleanUpNodes bool
}

// Fleet is all the kubelets.
type Fleet struct {
	store    *store.Store
	writer   store.Writer
	settings Settings
	nodes    *loop.Loop[string]
	pods     *loop.Loop[types.NamespacedName]

	// mu is taken under the cloud's and the store's locks, so neither is called with it held.
	mu     sync.Mutex
	hosts  map[string]*host // the latest machine to run under each node name
	images map[string]Behavior
	clocks map[types.UID]*podClock
}

// host is one machine's kubelet.
type host struct {
	cloudsim.Machine
	joined     time.Time
	taint      string // the start-up taint that it has yet to lift
	stopped    bool
	conditions map[corev1.NodeConditionType]corev1.ConditionStatus // replaced, never modified
}

func (h host) alive() bool { return h.Phase == cloudsim.Running && !h.stopped }

// New returns a fleet that follows s, and waits for Run.
func New(s *store.Store, w store.Writer, settings Settings) *Fleet {
	f := &Fleet{
		store: s, writer: w, settings: settings,
		hosts: map[string]*host{}, images: map[string]Behavior{}, clocks: map[types.UID]*podClock{},
	}
	f.nodes = loop.New(func(ctx context.Context, name string) error { return f.syncNode(ctx, name, false) })
	f.pods = loop.New(f.syncPod)
	s.Subscribe(f.observe)
	return f
}

// Run works until ctx ends.
func (f *Fleet) Run(ctx context.Context, workers int) {
	var wg sync.WaitGroup
	wg.Go(func() { f.nodes.Run(ctx, workers) })
	f.pods.Run(ctx, workers)
	wg.Wait()
}

// ObserveMachine takes the cloud's changes.
func (f *Fleet) ObserveMachine(m cloudsim.Machine) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch h := f.hosts[m.NodeName]; {
	case h != nil && h.ID == m.ID:
		h.Machine = m
	case m.Phase == cloudsim.Running:
		f.hosts[m.NodeName] = &host{Machine: m}
	default:
		return
	}
	f.nodes.Add(m.NodeName)
}

func (f *Fleet) observe(v store.View, e store.Event) {
	switch obj := e.Object().(type) {
	case *corev1.Pod:
		if e.New == nil {
			f.mu.Lock()
			delete(f.clocks, obj.UID)
			f.mu.Unlock()
		} else if obj.Spec.NodeName != "" {
			f.pods.Add(client.ObjectKeyFromObject(obj))
		}
	case *corev1.Node:
		old, _ := e.Old.(*corev1.Node)
		if old == nil || e.New == nil || store.Readiness(old) != store.Readiness(obj) || old.Status.NodeInfo.BootID != obj.Status.NodeInfo.BootID {
			f.revisitPods(v, obj.Name)
		}
	}
}

func (f *Fleet) revisitPods(v store.View, node string) {
	for key := range v.Find(store.Pod, store.OnNode(node)) {
		f.pods.Add(key)
	}
}

func (f *Fleet) host(name string) (host, Behavior, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h, ok := f.hosts[name]
	if !ok {
		return host{}, Behavior{}, false
	}
	return *h, f.images[h.Image], true
}

// change edits the kubelet of a machine, unless another has taken its name.
func (f *Fleet) change(m cloudsim.Machine, edit func(*host)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if h := f.hosts[m.NodeName]; h.ID == m.ID {
		edit(h)
	}
}

// SetImage changes how the machines of an image behave, running ones included.
func (f *Fleet) SetImage(image string, b Behavior) {
	var names []string
	f.mu.Lock()
	f.images[image] = b
	for name, h := range f.hosts {
		if h.Image == image {
			names = append(names, name)
		}
	}
	f.mu.Unlock()
	f.store.Read(func(v store.View) {
		for _, name := range names {
			f.nodes.Add(name)
			f.revisitPods(v, name)
		}
	})
}

// Settled reports whether a machine's Node is as ready as it is going to get
// without help. The caller may hold the store's lock.
func (f *Fleet) Settled(m cloudsim.Machine, node *corev1.Node) bool {
	h, b, _ := f.host(m.NodeName)
	switch {
	case h.ID != m.ID || b.NeverJoins || !h.alive() || node == nil && !h.joined.IsZero():
		return true
	case node == nil || node.Status.NodeInfo.BootID != m.ID:
		return false
	case h.conditionsFor(b)[corev1.NodeReady] != corev1.ConditionTrue:
		return true
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable {
			return false
		}
	}
	return store.NodeReady(node)
}

// SetCondition makes a kubelet report a condition from now on.
func (f *Fleet) SetCondition(ctx context.Context, node string, condition corev1.NodeConditionType, status corev1.ConditionStatus) error {
	return f.steer(ctx, node, false, func(h *host) {
		conditions := map[corev1.NodeConditionType]corev1.ConditionStatus{condition: status}
		for other, status := range h.conditions {
			if other != condition {
				conditions[other] = status
			}
		}
		h.conditions = conditions
	})
}

// SetStopped stops a kubelet or starts it again.
func (f *Fleet) SetStopped(ctx context.Context, node string, stopped bool) error {
	return f.steer(ctx, node, false, func(h *host) { h.stopped = stopped })
}

// Heartbeat makes a kubelet post its unchanged status.
func (f *Fleet) Heartbeat(ctx context.Context, node string) error {
	if h, _, ok := f.host(node); ok && !h.alive() {
		return errors.New("its kubelet is not running")
	}
	return f.steer(ctx, node, true, func(*host) {})
}

func (f *Fleet) steer(ctx context.Context, node string, heartbeat bool, edit func(*host)) error {
	h, _, ok := f.host(node)
	if !ok || f.node(node) == nil {
		return fmt.Errorf("no machine has registered a node %q", node)
	}
	f.change(h.Machine, edit)
	// The loop may be about to write what it decided before the edit.
	defer f.nodes.Add(node)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error { return f.syncNode(ctx, node, heartbeat) })
}

func (f *Fleet) node(name string) *corev1.Node {
	return store.Get[*corev1.Node](f.store, store.Node, types.NamespacedName{Name: name})
}
