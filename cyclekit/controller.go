package cyclekit

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/events"

	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/outbox"
	"github.com/cyclekit/kit/cyclekit/internal/shell"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/providers"
)

// controller is what lasts from one run to the next.
type controller struct {
	config
	provider  providers.CloudProvider
	telemetry *telemetry.Telemetry
	events    events.EventRecorder
	conn      cluster.Connection
}

// run builds the parts afresh and runs them until ctx ends.
func (c *controller) run(ctx context.Context) error {
	life, stop := context.WithCancel(ctx)
	defer stop()
	tasks, life := errgroup.WithContext(life)
	err := c.start(life, tasks)
	if err != nil {
		stop()
	}
	if err = errors.Join(err, tasks.Wait()); ctx.Err() != nil {
		return nil // What a shutdown cuts short has not failed.
	}
	return err
}

func (c *controller) start(ctx context.Context, tasks *errgroup.Group) error {
	var shields []string
	if shielder, ok := c.provider.(providers.Shielder); ok {
		shields = shielder.Shields()
	}
	kube, err := cluster.New(ctx, c.conn, c.namespace, shields)
	if err != nil {
		return err
	}
	notices := outbox.New(c.notifier, c.clusterName)
	engine, err := shell.New(ctx, shell.Parts{
		Cluster: kube, Provider: c.provider, Shields: shields, Telemetry: c.telemetry, Events: c.events, Notify: notices.Post, Fleet: c.fleet, Extensions: c.extensions,
		Prober: &checks.Prober{AllowedHosts: c.allowedHosts, Secrets: kube.Live, Namespace: c.namespace},
	})
	if err != nil {
		return err
	}
	tasks.Go(func() error { return kube.Cache.Start(ctx) })
	if err := engine.TakeOver(ctx); err != nil {
		return err
	}
	tasks.Go(func() error { return engine.Run(ctx) })
	tasks.Go(func() error { notices.Deliver(ctx); return nil })
	tasks.Go(func() error {
		select {
		case <-kube.Fence.Deposed():
			return cluster.ErrDeposed
		case <-ctx.Done():
			return nil
		}
	})
	return nil
}
