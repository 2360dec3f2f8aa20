package startup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// SetupFunc builds controllers with the ordinary builder. It is called each time
// the kinds appear, on every replica, and its context ends when they go.
//
// It must take its client, cache and indexer from the manager that it is given,
// and keep nothing from an earlier call. What it adds to that manager starts when
// it returns, and as usual only on the leader unless it says otherwise. Health
// checks and webhooks can be registered only once, so they do not belong here.
type SetupFunc func(context.Context, manager.Manager) error

// Group is the controllers of one call to [Add].
type Group struct {
	mu    sync.Mutex
	state State
}

// State is what a [Group] is doing.
type State struct {
	// Missing are the needed kinds that are not served, in the order given. Until
	// the API server has first answered, that is all of them.
	Missing []schema.GroupVersionKind
	// Running is true from when the SetupFunc returns until all that it added has
	// stopped. It is also true on a replica that is waiting to be the leader.
	Running bool
	// Starts is how often Running has become true.
	Starts int
}

// State returns a copy of the current state. It is safe for concurrent use.
func (g *Group) State() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	state := g.state
	state.Missing = slices.Clone(state.Missing)
	return state
}

func (g *Group) update(change func(*State)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.state)
}

// Add runs the controllers that setup builds whenever the API server serves all
// the kinds in needs. It makes no request and does not wait. The name is for logs
// and errors. Each of needs is of a type in the manager's scheme, or else is
// unstructured or metadata with its kind set.
//
// When a kind is removed, all that setup added is cancelled and waited for. A CRD
// that is terminating still counts as served, so that finalizers can be removed.
//
// An error from setup or from something that it added makes mgr.Start return
// that error, unless a kind has just been removed, which would explain it.
func Add(mgr manager.Manager, name string, needs []client.Object, setup SetupFunc, opts ...Option) (*Group, error) {
	s, err := newSupervisor(mgr, name, needs, setup, opts)
	if err == nil {
		err = mgr.Add(s)
	}
	if err != nil {
		return nil, fmt.Errorf("adding %q: %w", name, err)
	}
	return s.group, nil
}

func newSupervisor(mgr manager.Manager, name string, needs []client.Object, setup SetupFunc, opts []Option) (*supervisor, error) {
	switch {
	case mgr == nil:
		return nil, errors.New("the manager is nil")
	case name == "":
		return nil, errors.New("the name is empty")
	case setup == nil:
		return nil, errors.New("the setup function is nil")
	}
	settings, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	kinds := make([]schema.GroupVersionKind, len(needs))
	for i, obj := range needs {
		if obj == nil {
			return nil, fmt.Errorf("needs[%d] is nil", i)
		}
		if kinds[i], err = apiutil.GVKForObject(obj, mgr.GetScheme()); err != nil {
			return nil, fmt.Errorf("needs[%d]: %w", i, err)
		}
	}
	log := mgr.GetLogger().WithName("startup").WithValues("group", name)
	m, err := newMonitor(mgr.GetConfig(), mgr.GetHTTPClient(), kinds, log)
	if err != nil {
		return nil, err
	}
	return &supervisor{
		settings: settings, name: name, host: mgr, setup: setup, log: log, monitor: m,
		group: &Group{state: State{Missing: m.missing()}},
	}, nil
}
