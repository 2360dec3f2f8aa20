package startup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// Option changes how [Add] or [WaitForCRDs] waits.
type Option interface{ apply(*settings) }

type option func(*settings)

func (o option) apply(s *settings) { o(s) }

// WithTimeout gives up with a [MissingError] if the kinds are not all served
// within d. For [Add] the time runs from the manager's start and includes the
// steps given to [After], and a later absence never times out. Without it, or
// with zero, the wait has no end.
func WithTimeout(d time.Duration) Option {
	return option(func(s *settings) { s.timeout = d })
}

// After holds the first start back until do has returned. It is called once, on
// every replica, when the manager is already serving its probes, and whether or
// not the kinds exist. Several steps run in the order given. An error from one
// ends the manager, and do must return when its context ends. That context ends
// with the first wait, so add lasting work, such as renewal, to the manager.
// [WaitForCRDs] runs the steps before it waits.
func After(name string, do func(context.Context) error) Option {
	return option(func(s *settings) { s.steps = append(s.steps, step{name, do}) })
}

// WithCacheOptions configures the cache that holds the kinds in needs. Unlike the
// manager's options, its ByObject may name them while they are missing. The
// namespaces, the label selector and the field selector are each the manager's
// unless set here. To see more than the manager, name cache.AllNamespaces or
// labels.Everything. [WaitForCRDs] has no cache.
func WithCacheOptions(opts cache.Options) Option {
	return option(func(s *settings) { s.cache = opts })
}

type settings struct {
	timeout time.Duration
	steps   []step
	cache   cache.Options
}

type step struct {
	name string
	do   func(context.Context) error
}

func newSettings(opts []Option) (settings, error) {
	var s settings
	for _, opt := range opts {
		if opt == nil {
			return s, errors.New("an option is nil")
		}
		opt.apply(&s)
	}
	if s.timeout < 0 {
		return s, fmt.Errorf("timeout %v is negative", s.timeout)
	}
	for _, step := range s.steps {
		if step.do == nil {
			return s, fmt.Errorf("step %q has no function", step.name)
		}
	}
	return s, nil
}

// firstWait limits ctx to the timeout, if there is one.
func (s settings) firstWait(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("gave up after %v: %w", s.timeout, context.DeadlineExceeded))
}

func (s settings) runSteps(ctx context.Context) error {
	for _, step := range s.steps {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("step %q: %w", step.name, err)
		}
	}
	return nil
}
