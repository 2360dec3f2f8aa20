package drain

import (
	"context"
	"errors"
	"fmt"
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

// WithLocalVolumesKept has a pod block the drain, even a forced one, if it claims a
// persistent volume that lives on its node. Use it if the machine is to be destroyed.
// The client must be able to get claims and volumes. Without it, such a pod is evicted.
func WithLocalVolumesKept() Option { return option(func(s *settings) { s.keepLocal = true }) }

// New returns a Drainer. If c reads from a cache, [Drainer.Pods] and
// [Drainer.Step] need an index of pods by spec.nodeName.
func New(c client.Client, opts ...Option) *Drainer {
	d := &Drainer{client: c}
	for _, o := range opts {
		o.apply(&d.settings)
	}
	return d
}

// Pods lists the pods on a node.
func (d *Drainer) Pods(ctx context.Context, node string) ([]corev1.Pod, error) {
	if node == "" {
		// That would select every unscheduled pod in the cluster.
		return nil, errors.New("listing the pods on a node: its name is empty")
	}
	var pods corev1.PodList
	if err := d.client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return nil, fmt.Errorf("listing the pods on node %q: %w", node, err)
	}
	return pods.Items, nil
}

// Step evicts what can be evicted from a node now. Its result is Done once the
// movable pods are gone and their volumes have detached. It has no deadline: the
// caller decides when to give up.
func (d *Drainer) Step(ctx context.Context, node string) (Progress, error) {
	pods, err := d.Pods(ctx, node)
	if err != nil {
		return Progress{}, err
	}
	progress, err := d.Evict(ctx, pods)
	if err != nil || !progress.Done {
		return progress, err
	}
	volumes, err := d.AttachedVolumes(ctx, node, pods)
	if err != nil {
		return Progress{}, err
	}
	if len(volumes) > 0 {
		return Progress{Waiting: fmt.Sprintf("volume %s has not detached", volumes[0]), RetryAfter: retryInterval}, nil
	}
	return progress, nil
}
