package startup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// supervisor is the runnable that starts and stops a group's runs.
type supervisor struct {
	settings
	name    string
	host    manager.Manager
	setup   SetupFunc
	log     logr.Logger
	monitor *monitor
	group   *Group
	indexes sharedIndexes
}

// NeedLeaderElection is false so that a standby reports its state and runs its
// steps. Each run applies leader election to what it starts.
func (s *supervisor) NeedLeaderElection() bool { return false }

func (s *supervisor) Start(ctx context.Context) error {
	defer s.monitor.watch(ctx)()
	err := s.awaitFirst(ctx)
	for err == nil {
		if err = s.runOnce(ctx); err == nil {
			err = s.awaitKinds(ctx)
		}
	}
	if wasWaiting := errors.As(err, new(*MissingError)); ctx.Err() != nil && (wasWaiting || errors.Is(err, ctx.Err())) {
		return nil
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// awaitFirst runs the steps beside the first wait, since a step may be what
// installs the kinds, or may itself be waiting for them.
func (s *supervisor) awaitFirst(ctx context.Context) error {
	ctx, cancel := s.firstWait(ctx)
	var stepping sync.WaitGroup
	defer stepping.Wait()
	defer cancel()

	stepped := make(chan error, 1)
	stepping.Go(func() { stepped <- s.runSteps(logr.NewContext(ctx, s.log)) })
	for {
		s.look(ctx)
		select {
		case err := <-stepped:
			if err == nil {
				return s.awaitKinds(ctx)
			}
			if ctx.Err() != nil && len(s.monitor.missing()) > 0 {
				return fmt.Errorf("%w; %w", err, s.monitor.giveUp(ctx))
			}
			return err
		case <-s.monitor.woken:
			s.monitor.hurry()
		case <-s.monitor.nextPoll():
		}
	}
}

func (s *supervisor) awaitKinds(ctx context.Context) error {
	for {
		s.look(ctx)
		if len(s.monitor.missing()) == 0 {
			return ctx.Err()
		}
		select {
		case <-ctx.Done():
			return s.monitor.giveUp(ctx)
		case <-s.monitor.woken:
			s.monitor.hurry()
		case <-s.monitor.nextPoll():
		}
	}
}

// runOnce runs the controllers, and returns nil if they stopped for lack of a kind.
func (s *supervisor) runOnce(ctx context.Context) error {
	r, err := newRun(ctx, s.host, maps.Clone(s.monitor.served), s.cache, &s.indexes, s.monitor.wake)
	if err != nil {
		return err
	}
	s.log.Info("Starting, as all kinds are served")
	r.start(s.setup, func() {
		s.group.update(func(state *State) { state.Running = true; state.Starts++ })
	})
	lost := s.awaitEnd(ctx, r)
	if lost {
		s.log.Info("Stopping, as a kind was removed")
	}
	err = r.stop()
	s.group.update(func(state *State) { state.Running = false })

	switch {
	case lost && err != nil:
		s.log.Info("Ignoring an error that came with the removal", "reason", err.Error())
	case err != nil:
		return err
	}
	return ctx.Err()
}

// awaitEnd returns when a kind is lost, the run fails or ctx ends.
func (s *supervisor) awaitEnd(ctx context.Context, r *run) (lost bool) {
	for {
		select {
		case <-r.ctx.Done():
			return ctx.Err() == nil && s.look(ctx)
		case <-s.monitor.woken:
			s.monitor.hurry()
		case <-s.monitor.nextPoll():
		}
		if s.look(ctx) {
			return true
		}
	}
}

func (s *supervisor) look(ctx context.Context) (lost bool) {
	lost = s.monitor.look(ctx)
	s.group.update(func(state *State) { state.Missing = s.monitor.missing() })
	return lost
}
