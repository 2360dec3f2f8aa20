package cyclekit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/fleet"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/cyclekit/internal/outbox"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/rollout"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/providers"
)

const (
	// A node has a worker only while it calls the API server or the cloud. More would
	// mostly hold more lists of pods in memory at once.
	nodeWorkers, requestWorkers = 32, 8
	syncTimeout                 = 5 * time.Minute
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
	parts, err := c.parts(ctx)
	if err != nil {
		return err
	}
	engine, err := replace.New(ctx, parts)
	if err != nil {
		return err
	}
	notices := outbox.New(c.notifier)
	requests, err := rollout.New(ctx, engine, notices.Post)
	if err != nil {
		return err
	}
	nodeGroups, err := fleet.New(ctx, engine, c.fleet)
	if err != nil {
		return err
	}

	tasks.Go(func() error { return parts.Cluster.Cache.Start(ctx) })
	if err := takeOver(ctx, engine); err != nil {
		return err
	}
	gauge, err := c.telemetry.ObserveNodes(engine.CountByStep)
	if err != nil {
		return err
	}
	log.FromContext(ctx).Info("Obeying requests", "namespace", c.namespace)
	tasks.Go(func() error {
		loops, ctx := errgroup.WithContext(ctx)
		loops.Go(func() error { return parts.Nodes.Run(ctx, nodeWorkers, engine.Reconcile) })
		loops.Go(func() error { return parts.Requests.Run(ctx, requestWorkers, requests.Reconcile) })
		loops.Go(func() error { return nodeGroups.Run(ctx) })
		loops.Go(func() error { notices.Deliver(ctx); return nil })
		defer requests.Close()
		return errors.Join(loops.Wait(), gauge.Unregister())
	})
	tasks.Go(func() error {
		select {
		case <-parts.Cluster.Fence.Deposed():
			return cluster.ErrDeposed
		case <-ctx.Done():
			return nil
		}
	})
	return nil
}

func (c *controller) parts(ctx context.Context) (replace.Parts, error) {
	p := replace.Parts{Telemetry: c.telemetry, Events: c.events}
	var errs [4]error
	p.Cluster, errs[0] = cluster.New(ctx, c.conn, c.namespace, c.provider.CanonicalProviderID)
	p.Groups, errs[1] = cloud.NewGroups(c.provider, c.telemetry)
	p.Nodes, errs[2] = loop.New(ctx, "cyclekit-nodes")
	p.Requests, errs[3] = loop.New(ctx, "cyclekit-requests")
	if err := errors.Join(errs[:]...); err != nil {
		return p, err
	}
	p.Prober = &checks.Prober{AllowedHosts: c.allowedHosts, Secrets: p.Cluster.Live, Namespace: c.namespace}
	return p, nil
}

// takeOver makes this process the writer and has it take up the stored journals.
func takeOver(ctx context.Context, engine *replace.Engine) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !engine.Cluster.Cache.WaitForCacheSync(ctx) {
		return fmt.Errorf("cyclekit's cache did not sync in %s; the log says which list is failing", syncTimeout)
	}
	for _, step := range []func(context.Context) error{engine.Cluster.Fence.Take, engine.Resume} {
		var last error
		err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
			last = step(ctx)
			again := cluster.Passing(last) && !errors.Is(last, cluster.ErrDeposed) ||
				apierrors.IsConflict(last) || apierrors.IsAlreadyExists(last) || apierrors.IsNotFound(last)
			return !again, nil
		})
		if err != nil || last != nil {
			return errors.Join(last, err)
		}
	}
	return nil
}
