package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/checker"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/kubelet"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/standin"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// Sandbox is a running cluster. Its methods are safe for concurrent use.
type Sandbox struct {
	cloud   cloudsim.Observer
	store   *store.Store
	plane   *plane
	fleet   *kubelet.Fleet
	checker *checker.Checker

	running context.Context // ends when the sandbox begins to stop
	cancel  context.CancelCauseFunc
	stopped chan struct{}
	stopErr error
}

// plane is what differs between the control planes.
type plane struct {
	config  *rest.Config
	client  client.Client
	writer  store.Writer
	catchUp checker.CatchUp
	// follow keeps one kind in the store up to date. It is nil in memory.
	follow   func(context.Context, store.Kind)
	standIn  bool
	kubelets int // how many of their writes are worth having in flight
	// kubeconfig may pass what it serves through wrap.
	kubeconfig    func(wrap func(http.RoundTripper) http.RoundTripper) ([]byte, error)
	restart, stop func() error
}

var errStopped = errors.New("the sandbox has stopped")

// Start runs a cluster, and returns once the cloud's running machines are Ready
// nodes. The cluster stops when ctx ends or Stop is called. On Unix, installed
// binaries are also killed if this process dies.
func Start(ctx context.Context, cloud cloudsim.Observer, opts ...Option) (*Sandbox, error) {
	if cloud == nil {
		return nil, errors.New("starting a sandbox: the cloud is nil")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var set settings
	for _, opt := range opts {
		opt.apply(&set)
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	switch {
	case set.noCRDs:
	case set.inMemory:
		crds = sharedCRDs()
	default:
		crds = v1.CRDs()
	}
	s := &Sandbox{cloud: cloud, store: store.New(), stopped: make(chan struct{})}
	var err error
	if set.inMemory {
		s.plane, err = startInMemory(ctx, s.store, crds)
	} else {
		s.plane, err = startReal(s.store, crds, set.standIn)
	}
	if err != nil {
		return nil, fmt.Errorf("starting a sandbox: %w", err)
	}
	s.run(ctx, set)
	if err := s.WaitForNodes(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) run(ctx context.Context, set settings) {
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.running = ctx
	var wg sync.WaitGroup
	s.checker = checker.New(s.store, s.cloud, s.plane.catchUp)
	s.fleet = kubelet.New(s.store, s.plane.writer, set.kubelets)
	kinds := []store.Kind{store.Node, store.Pod, store.Request, store.Journal, store.Volume, store.Claim}
	if s.plane.standIn {
		controllers := standin.New(s.store, s.plane.writer)
		kinds = append(kinds, standin.Kinds()...)
		wg.Go(func() { controllers.Run(ctx) })
	}
	if s.plane.follow != nil {
		for _, kind := range kinds {
			wg.Go(func() { s.plane.follow(ctx, kind) })
		}
	}
	unwatch := s.cloud.Watch(func(m cloudsim.Machine) {
		s.checker.ObserveMachine(m)
		s.fleet.ObserveMachine(m)
	})
	wg.Go(func() { s.checker.Run(ctx) })
	wg.Go(func() { s.fleet.Run(ctx, s.plane.kubelets) })
	go func() {
		defer close(s.stopped)
		wg.Wait()
		unwatch()
		s.stopErr = s.plane.stop()
	}()
}

// Stop ends all that the sandbox started, open watches included, and removes its
// files. It can be called again. The cloud is left running.
func (s *Sandbox) Stop() error {
	s.cancel(errStopped)
	<-s.stopped
	return s.stopErr
}

// bound returns a context that also ends when the sandbox stops.
func (s *Sandbox) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	release := context.AfterFunc(s.running, func() { cancel(errStopped) })
	return ctx, func() { release(); cancel(nil) }
}

// Config returns a new copy of an administrator's configuration.
func (s *Sandbox) Config() *rest.Config { return rest.CopyConfig(s.plane.config) }

// ControllerConfig is Config for the controller under test: what is written
// through it is counted in the [Report], and its deletions are checked.
func (s *Sandbox) ControllerConfig() *rest.Config {
	config := s.Config()
	config.Wrap(s.checker.Wrap)
	return config
}

// Client returns an administrator's client, which has no cache and knows the
// built-in kinds, CRDs and cyclekit's kinds.
func (s *Sandbox) Client() client.Client { return s.plane.client }

// Kubeconfig returns an administrator's kubeconfig file, for kubectl or a
// controller in another process.
//
// With [InMemory], the first call opens a loopback port, so it cannot be used in
// a synctest bubble. That port asks for no credentials, and all that comes through
// it is treated as [Sandbox.ControllerConfig] does. On the real control plane
// such a controller's writes are not counted, nor its deletions of pods and
// Nodes checked; all other checks hold.
func (s *Sandbox) Kubeconfig() ([]byte, error) { return s.plane.kubeconfig(s.checker.Wrap) }

// RestartAPIServer kills the API server, and returns once a new one serves the
// same objects at the same address. Every watch is cut off.
func (s *Sandbox) RestartAPIServer() error {
	if err := s.plane.restart(); err != nil {
		return fmt.Errorf("restarting the API server: %w", err)
	}
	return nil
}

func newClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), v1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
