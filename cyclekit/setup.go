package cyclekit

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/cyclekit/startup"
	"github.com/cyclekit/kit/providers"
)

const name = "cyclekit"

// Setup adds the node-cycling controller to mgr, and its kinds to mgr's scheme. It
// makes no request and does not wait.
//
// The controller runs on the leader, whenever its CRDs are served. Enable leader
// election if there can be two replicas: of two controllers that obey one
// namespace, the earlier stops writing and its manager's Start returns an error.
func Setup(mgr manager.Manager, provider providers.CloudProvider, opts ...Option) error {
	if err := setup(mgr, provider, opts); err != nil {
		return fmt.Errorf("setting up cyclekit: %w", err)
	}
	return nil
}

func setup(mgr manager.Manager, provider providers.CloudProvider, opts []Option) error {
	if mgr == nil || provider == nil {
		return errors.New("a manager and a provider are required")
	}
	cfg, err := newConfig(opts)
	if err != nil {
		return err
	}
	if err := v1.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	instruments, err := telemetry.New(cfg.meters, cfg.tracers)
	if err != nil {
		return err
	}
	c := &controller{
		config: cfg, provider: provider, telemetry: instruments, events: mgr.GetEventRecorder(name),
		conn: cluster.Connection{Config: mgr.GetConfig(), HTTP: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()},
	}
	needs := []client.Object{&v1.CycleNodeRequest{}, &v1.CycleNodeStatus{}, &v1.NodeGroup{}}
	l := &lingerer{reader: mgr.GetAPIReader(), namespace: cfg.namespace, hostEnded: make(chan struct{})}
	l.group, err = startup.Add(mgr, name, needs, func(_ context.Context, served manager.Manager) error {
		return served.Add(manager.RunnableFunc(func(ctx context.Context) error {
			return l.outlast(log.IntoContext(ctx, mgr.GetLogger().WithName(name)), c.run)
		}))
	}, startup.WithTimeout(cfg.crdTimeout))
	if err != nil {
		return err
	}
	_, err = instruments.ObserveAwaitedCRDs(func() int { return len(l.group.State().Missing) })
	return errors.Join(err, mgr.Add(l))
}
