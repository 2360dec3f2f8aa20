package sandbox

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/kubelet"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// LabelImage is the Node label that holds the image of the machine behind it.
const LabelImage = kubelet.LabelImage

// ImageBehavior is what is wrong with an image. The zero value is healthy.
type ImageBehavior struct {
	// NeverJoins keeps its machines from registering a Node.
	NeverJoins bool
	// NeverReady makes its Nodes report Ready as False.
	NeverReady bool
	// StartupTaint is the key of a NoSchedule taint that its Nodes register with.
	StartupTaint string
	// StartupTaintFor is how long that taint stays. Zero is for ever.
	StartupTaintFor time.Duration
	// PodsCrash makes the pods on its Nodes crash-loop, other than DaemonSets'.
	PodsCrash bool
	// DaemonPodsCrash does the same to DaemonSets' pods.
	DaemonPodsCrash bool
}

// SetImage sets how the machines that run an image behave from now on, those
// that are already running included.
func (s *Sandbox) SetImage(image string, behavior ImageBehavior) {
	s.fleet.SetImage(image, kubelet.Behavior(behavior))
}

// WaitForNodes returns once each machine that is running now has a Ready Node,
// leaving out those that were told to misbehave. Call it after adding a group.
func (s *Sandbox) WaitForNodes(ctx context.Context) error {
	ctx, release := s.bound(ctx)
	defer release()
	for _, m := range s.cloud.Machines() {
		if m.Phase != cloudsim.Running {
			continue
		}
		err := s.store.Await(ctx, func(v store.View) bool {
			node, _ := v.Get(store.Node, types.NamespacedName{Name: m.NodeName}).(*corev1.Node)
			return s.fleet.Settled(m, node)
		})
		if err != nil {
			return fmt.Errorf("waiting for node %q: %w", m.NodeName, err)
		}
	}
	return nil
}

// SetNodeCondition makes a node report a condition from now on, such as
// KernelDeadlock as True or Ready as False. Its kubelet still stops pods.
func (s *Sandbox) SetNodeCondition(ctx context.Context, node string, condition corev1.NodeConditionType, status corev1.ConditionStatus) error {
	return nodeError("setting a condition on", node, s.fleet.SetCondition(ctx, node, condition, status))
}

// StopKubelet turns a node's readiness Unknown while its machine keeps running.
// No pod starts or finishes terminating there until StartKubelet.
func (s *Sandbox) StopKubelet(ctx context.Context, node string) error {
	return nodeError("stopping the kubelet of", node, s.fleet.SetStopped(ctx, node, true))
}

// StartKubelet undoes StopKubelet.
func (s *Sandbox) StartKubelet(ctx context.Context, node string) error {
	return nodeError("starting the kubelet of", node, s.fleet.SetStopped(ctx, node, false))
}

// Heartbeat updates the heartbeat times of a node's conditions, and nothing
// else. The kubelets send none unasked.
func (s *Sandbox) Heartbeat(ctx context.Context, node string) error {
	return nodeError("sending a heartbeat for", node, s.fleet.Heartbeat(ctx, node))
}

func nodeError(doing, node string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s node %q: %w", doing, node, err)
}
