package sandbox

import (
	"time"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/kubelet"
)

// Option changes how a sandbox starts.
type Option interface{ apply(*settings) }

type settings struct {
	inMemory, standIn, noCRDs bool
	kubelets                  kubelet.Settings
}

type option func(*settings)

func (o option) apply(s *settings) { o(s) }

// InMemory replaces the whole control plane with a small one inside this process.
func InMemory() Option { return option(func(s *settings) { s.inMemory = true }) }

// WithStandIn replaces the scheduler and the controller manager with the
// stand-in even if they are installed.
func WithStandIn() Option { return option(func(s *settings) { s.standIn = true }) }

// WithoutCRDs leaves cyclekit's CRDs out. On the real control plane they can be
// installed later.
func WithoutCRDs() Option { return option(func(s *settings) { s.noCRDs = true }) }

// WithCloudNodeCleanup deletes the Node of a terminated machine, as a cloud
// controller manager does. Without it the Node stays, not Ready.
func WithCloudNodeCleanup() Option {
	return option(func(s *settings) { s.kubelets.CleanUpNodes = true })
}

// WithPodTiming sets how long a pod takes to become Ready once it has a node, and
// to stop once it is deleted, within its grace period. Both are instant by default.
func WithPodTiming(start, stop time.Duration) Option {
	return option(func(s *settings) { s.kubelets.PodStart, s.kubelets.PodStop = start, stop })
}
