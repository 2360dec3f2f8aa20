// Package shell connects the core to the world. It shows the core what the watches see,
// runs its decisions on work queues, and performs their effects. It decides nothing.
package shell

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/core"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/nodegroup"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/cyclekit/notify"
	"github.com/cyclekit/kit/providers"
)

const (
	syncTimeout = 5 * time.Minute
)

// Parts are what the shell works with.
type Parts struct {
	Cluster   *cluster.Cluster
	Provider  providers.CloudProvider
	Prober    *checks.Prober
	Telemetry *telemetry.Telemetry
	Events    events.EventRecorder
	// Shields are the provider's.
	Shields []string
	// Notify must not block.
	Notify     func(notify.Notice)
	Fleet      nodegroup.Config
	Extensions Extensions
}

// Shell runs the engine.
type Shell struct {
	Parts
	journals journal.Store
	queues   [3]queue
	turns    drain.Turns
	// panics has the first, which ends the run.
	panics chan error

	// mu is the engine's one lock. No I/O happens under it.
	mu      sync.Mutex
	core    *core.State
	follows map[core.Key]*following
}

// New returns a shell that observes the cluster. It must be called before the cache starts.
func New(ctx context.Context, parts Parts) (*Shell, error) {
	c := parts.Cluster
	_, sweeps := parts.Provider.(providers.Sweeper)
	s := &Shell{
		Parts:    parts,
		journals: journal.Store{Client: c.Live, Namespace: c.Namespace, Writer: c.Fence.ID()},
		core: core.New(core.Config{
			Namespace: c.Namespace, CanonicalProviderID: parts.Provider.CanonicalProviderID, Fleet: parts.Fleet, Embedder: parts.Extensions.embedder(),
			Provider: fact.Provider{Shields: parts.Shields, Sweeps: sweeps},
		}),
		panics:  make(chan error, 1),
		follows: map[core.Key]*following{},
		// A key has a worker only while it calls the API server. More would mostly hold
		// more lists of pods in memory at once.
		queues: [3]queue{
			core.Node:      newQueue(ctx, "cyclekit-nodes", 32),
			core.Request:   newQueue(ctx, "cyclekit-requests", 8),
			core.NodeGroup: newQueue(ctx, "cyclekit-nodegroups", 4),
		},
	}
	return s, s.observe(ctx)
}

// TakeOver makes this process the writer, and has it take up the stored journals.
func (s *Shell) TakeOver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !s.Cluster.WaitForSync(ctx) {
		return fmt.Errorf("cyclekit's cache did not sync in %s; the log says which list is failing", syncTimeout)
	}
	for _, step := range []func(context.Context) error{s.Cluster.Fence.Take, s.resume} {
		var last error
		err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
			last = step(ctx)
			again := fact.Unavailable(last) && !errors.Is(last, cluster.ErrDeposed) ||
				apierrors.IsConflict(last) || apierrors.IsAlreadyExists(last) || apierrors.IsNotFound(last)
			return !again, nil
		})
		if err != nil || last != nil {
			return errors.Join(last, err)
		}
	}
	return nil
}

func (s *Shell) resume(ctx context.Context) error {
	stored, err := s.journals.Open(ctx)
	if err != nil {
		return err
	}
	s.locked(func(time.Time) { s.core.Resume(stored) })
	s.Cluster.WatchJournals(s.journalChanged)
	s.Cluster.WatchFreezes(func() { s.locked(func(time.Time) { s.core.FreezesChanged() }) })
	return nil
}

// Run works until ctx ends, which must end the cluster's background work too.
func (s *Shell) Run(ctx context.Context) error {
	gauges, err := s.Telemetry.Observe(s.count)
	if err != nil {
		return err
	}
	log.FromContext(ctx).Info("Obeying requests", "namespace", s.Cluster.Namespace)
	loops, ctx := errgroup.WithContext(ctx)
	for kind, q := range s.queues {
		loops.Go(func() error {
			return q.run(ctx, func(ctx context.Context, name string) { s.work(ctx, core.Key{Kind: core.Kind(kind), Name: name}) })
		})
	}
	loops.Go(func() error {
		select {
		case err := <-s.panics:
			return err
		case <-ctx.Done():
			return nil
		}
	})
	if err = loops.Wait(); err == nil {
		s.Cluster.Wait()
	}
	s.locked(func(time.Time) {
		for _, f := range s.follows {
			f.end("")
		}
	})
	return errors.Join(err, gauges.Unregister())
}

// locked runs fn with the core to itself, and then wakes whom that concerns.
func (s *Shell) locked(fn func(now time.Time)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn(time.Now())
	for _, w := range s.core.Wakes() {
		s.queues[w.Kind].wake(w.Name, w.After)
	}
}

func (s *Shell) waker(key core.Key) func() { return func() { s.queues[key.Kind].wake(key.Name, 0) } }

// stopOnPanic ends the run, since the core may be half changed. Only a restart, from what is
// stored, is known to be safe.
func (s *Shell) stopOnPanic() {
	if cause := recover(); cause != nil {
		select {
		case s.panics <- fmt.Errorf("cyclekit has panicked: %v\n%s", cause, debug.Stack()):
		default:
		}
	}
}

// work runs one key as far as it can go now.
func (s *Shell) work(ctx context.Context, key core.Key) {
	defer s.stopOnPanic()
	for ctx.Err() == nil {
		var d fact.Decision
		var span trace.Span
		s.locked(func(now time.Time) {
			d = s.core.Decide(key, now)
			span = s.follow(ctx, key, d.Reports)
		})
		ctx := trace.ContextWithSpan(ctx, span)
		for _, r := range d.Reports {
			s.report(ctx, r)
		}
		for _, e := range d.Background {
			s.background(ctx, key, e, func() {})
		}
		switch d.Effect.(type) {
		case nil:
			if d.Wake > 0 {
				s.queues[key.Kind].wake(key.Name, d.Wake)
			}
			return
		case *fact.Step: // no worker waits for a cloud
			s.background(ctx, key, d.Effect, s.waker(key))
			return
		default:
			s.answer(ctx, key, d.Effect)
		}
	}
}

func (s *Shell) background(from context.Context, key core.Key, e fact.Effect, then func()) {
	s.Cluster.Go(func(ctx context.Context) {
		defer s.stopOnPanic()
		s.answer(trace.ContextWithSpan(ctx, trace.SpanFromContext(from)), key, e)
		then()
	})
}

func (s *Shell) answer(ctx context.Context, key core.Key, e fact.Effect) {
	ctx, cancel := context.WithTimeout(ctx, fact.Timeout(e))
	defer cancel()
	err := s.perform(ctx, key, e)
	s.locked(func(now time.Time) { s.core.Record(key, e, err, now) })
}
