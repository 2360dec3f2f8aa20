package drain

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Drainer drains nodes. It is safe for concurrent use.
type Drainer struct {
	client client.Client
	settings
}

type settings struct {
	unmanaged     bool
	waitProtected bool
	skipWait      func(*corev1.Pod) bool
	unreadyAfter  time.Duration
	stuckAfter    *time.Duration
	removeLabels  []string
	force         bool
	restart       bool
	keepLocal     bool
	blockedFirst  bool
	surge         bool
	easeSpread    bool
	// since is when the node last took pods that it should have, or zero if that is not known.
	since time.Time
	turns *Turns
}

// Option changes how a [Drainer] treats pods.
type Option interface{ apply(*settings) }

type option func(*settings)

func (o option) apply(s *settings) { o(s) }

// WithUnmanagedPods evicts pods that no controller will recreate. Without it,
// they block the drain.
func WithUnmanagedPods() Option { return option(func(s *settings) { s.unmanaged = true }) }

// WithWaitForProtected evicts nothing until the do-not-disrupt pods have finished,
// except those for which skip, if not nil, returns true: these are evicted with
// the rest. Without it, a do-not-disrupt pod blocks the drain.
func WithWaitForProtected(skip func(*corev1.Pod) bool) Option {
	return option(func(s *settings) { s.waitProtected, s.skipWait = true, skip })
}

// WithDeleteUnreadyAfter deletes a pod whose budget refuses its eviction once it
// has been unready for d. Without it, or with 0, such a pod is waited for.
func WithDeleteUnreadyAfter(d time.Duration) Option {
	return option(func(s *settings) { s.unreadyAfter = d })
}

// WithStuckPodsGoneAfter counts a pod as gone d after its grace period has ended,
// as is needed where the kubelet is dead. Its volumes are then not waited for
// either. Without it, the wait has no end.
func WithStuckPodsGoneAfter(d time.Duration) Option {
	return option(func(s *settings) { s.stuckAfter = &d })
}

// WithLabelsRemoved takes these label keys off a pod just before its eviction, and
// puts them back if that is refused. A key that the pod's budget or owner selects
// on blocks the drain. Call [Drainer.RestoreLabels] when giving a drain up.
func WithLabelsRemoved(keys ...string) Option {
	return option(func(s *settings) { s.removeLabels = slices.Clone(keys) })
}

// WithForce deletes pods, with their usual grace period, whatever their budgets
// and do-not-disrupt annotations say. Unmanaged pods still need [WithUnmanagedPods].
func WithForce() Option { return option(func(s *settings) { s.force = true }) }

// WithRollingRestart moves the pod of a one-replica Deployment by restarting the
// Deployment, so that a second pod is Ready before the first goes. Where that
// cannot work, and without this option, the pod is evicted.
func WithRollingRestart() Option { return option(func(s *settings) { s.restart = true }) }

// WithLocalVolumesKept has a persistent volume that lives on the node block the drain,
// even a forced one, whether or not its pod is running. Use it if the machine is to be
// destroyed. The client must be able to get nodes and claims, and get and list volumes.
func WithLocalVolumesKept() Option { return option(func(s *settings) { s.keepLocal = true }) }

// WithBlockedPodsFirst moves no other pod while one whose budget seems never to allow an
// eviction is there, so that nothing has moved in vain if it stays.
func WithBlockedPodsFirst() Option { return option(func(s *settings) { s.blockedFirst = true }) }

// WithPodSurge gives a Deployment whose budget leaves no room an extra pod, and evicts the
// old one once the budget counts that as Ready.
//
// The Deployment is not written to, so its autoscaler and its GitOps tool have nothing to
// undo. The old pod only loses its label pod-template-hash, for which its ReplicaSet lets go
// of it and makes another. The client must be able to patch pods.
func WithPodSurge() Option { return option(func(s *settings) { s.surge = true }) }

// WithHostSpreadEased has [Drainer.Step] take the label kubernetes.io/hostname off a node
// whose pods must be spread over hosts. The scheduler would otherwise count the emptied node,
// and keep their successors Pending. The client must be able to get and patch nodes.
func WithHostSpreadEased() Option { return option(func(s *settings) { s.easeSpread = true }) }

// WithDrainingSince says when the drain began. A pod that was made since then and tolerates
// the cordon has come back in place of one that was evicted, and would do so for ever. It is
// left on the node once its budget could spare it. Without this, [Drainer.Step] goes by when the
// Node's managed fields say that it was cordoned.
func WithDrainingSince(t time.Time) Option { return option(func(s *settings) { s.since = t }) }

// WithTurns shares t with the Drainers of other nodes that are drained at the same time.
// Without it, evictions wait only for those of the same Drainer.
func WithTurns(t *Turns) Option { return option(func(s *settings) { s.turns = t }) }

// New returns a Drainer. If c reads from a cache, [Drainer.Pods] and [Drainer.Step] need
// an index of pods by spec.nodeName, and fail if it is limited to some namespaces.
func New(c client.Client, opts ...Option) *Drainer {
	d := &Drainer{client: c}
	for _, o := range opts {
		o.apply(&d.settings)
	}
	d.turns = cmp.Or(d.turns, &Turns{})
	return d
}
