package startup

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// run is the manager that a SetupFunc sees, for one stretch in which the kinds
// are served. The host can neither drop a runnable nor safely drop an informer,
// so a run keeps its own.
type run struct {
	manager.Manager
	mapper meta.RESTMapper
	cache  *splitCache
	client client.Client

	// ctx ends at the first failure, or when the run is stopped.
	ctx       context.Context
	cancel    context.CancelFunc
	tasks     sync.WaitGroup
	stopCache func()

	mu      sync.Mutex
	isSetUp bool
	pending []manager.Runnable
	err     error
}

func newRun(ctx context.Context, host manager.Manager, kinds servedKinds, opts cache.Options, indexes *sharedIndexes, suspectRemoval func()) (*run, error) {
	r := &run{Manager: host, mapper: kinds.mapper(host.GetRESTMapper())}
	var err error
	if r.cache, err = newSplitCache(host, kinds, r.mapper, opts, indexes, suspectRemoval); err != nil {
		return nil, fmt.Errorf("creating the cache: %w", err)
	}
	if r.client, err = newSplitClient(host, kinds, r.mapper, r.cache.own); err != nil {
		return nil, fmt.Errorf("creating the client: %w", err)
	}
	r.ctx, r.cancel = context.WithCancel(logr.NewContext(ctx, host.GetLogger()))
	return r, nil
}

// start calls setup in the background, so that a removal can interrupt it.
func (r *run) start(setup SetupFunc, running func()) {
	// The cache outlives the controllers, which may read while they finish.
	cacheCtx, cancel := context.WithCancel(context.WithoutCancel(r.ctx))
	var caching sync.WaitGroup
	caching.Go(func() { r.fail(r.cache.own.Start(cacheCtx)) })
	r.stopCache = func() {
		cancel()
		caching.Wait()
	}

	r.spawn(func(ctx context.Context) error {
		if !r.cache.own.WaitForCacheSync(ctx) {
			return ctx.Err()
		}
		if err := setup(ctx, r); err != nil {
			return fmt.Errorf("setting up: %w", err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if ctx.Err() != nil {
			return nil
		}
		running()
		r.isSetUp = true
		for _, runnable := range r.pending {
			r.launch(runnable)
		}
		return nil
	})
}

// stop ends the run, waits for all that it started, and returns its first error.
func (r *run) stop() error {
	// Under the lock, so that Add starts nothing once the wait has begun.
	r.mu.Lock()
	r.cancel()
	r.mu.Unlock()
	r.tasks.Wait()
	r.stopCache()
	return errors.Join(r.err, r.cache.borrowed.release())
}

func (r *run) spawn(task func(context.Context) error) {
	r.tasks.Go(func() { r.fail(task(r.ctx)) })
}

func (r *run) fail(err error) {
	if err == nil || r.ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
	r.cancel()
}

func (r *run) launch(runnable manager.Runnable) {
	if w, ok := runnable.(interface{ Warmup(context.Context) error }); ok {
		r.spawn(w.Warmup)
	}
	r.spawn(func(ctx context.Context) error {
		if needsLeader(runnable) {
			select {
			case <-r.Elected():
			case <-ctx.Done():
				return nil
			}
		}
		return runnable.Start(ctx)
	})
}

// needsLeader follows the manager's own rules.
func needsLeader(runnable manager.Runnable) bool {
	switch runnable := runnable.(type) {
	case interface{ GetCache() cache.Cache }:
		return false
	case manager.LeaderElectionRunnable:
		return runnable.NeedLeaderElection()
	}
	return true
}

func (r *run) Add(runnable manager.Runnable) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.ctx.Err() != nil:
		return fmt.Errorf("the group has stopped: %w", r.ctx.Err())
	case r.isSetUp:
		r.launch(runnable)
	default:
		r.pending = append(r.pending, runnable)
	}
	return nil
}

func (r *run) Start(context.Context) error { return errors.New("manager already started") }

// GetControllerOptions lifts the check on names, which are otherwise reserved for
// the life of the process.
func (r *run) GetControllerOptions() config.Controller {
	opts := r.Manager.GetControllerOptions()
	opts.SkipNameValidation = ptr.To(true)
	return opts
}

func (r *run) GetCache() cache.Cache                { return r.cache }
func (r *run) GetFieldIndexer() client.FieldIndexer { return r.cache }
func (r *run) GetClient() client.Client             { return r.client }
func (r *run) GetRESTMapper() meta.RESTMapper       { return r.mapper }
