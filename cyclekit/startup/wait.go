package startup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// WaitForCRDs blocks until the API server serves all the kinds. If ctx ends or
// the timeout passes first, it returns a [MissingError]. It logs to the context's
// logger when what is missing changes, and otherwise every five minutes.
//
// A manager answers no probes before it starts, so an operator should use [Add].
func WaitForCRDs(ctx context.Context, cfg *rest.Config, kinds []schema.GroupVersionKind, opts ...Option) error {
	if cfg == nil {
		return errors.New("waiting for CRDs: the configuration is nil")
	}
	s, err := newSettings(opts)
	if err != nil {
		return fmt.Errorf("waiting for CRDs: %w", err)
	}
	httpClient, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return fmt.Errorf("waiting for CRDs: %w", err)
	}
	m, err := newMonitor(cfg, httpClient, kinds, log.FromContext(ctx))
	if err != nil {
		return fmt.Errorf("waiting for CRDs: %w", err)
	}

	ctx, cancel := s.firstWait(ctx)
	defer cancel()
	if err := s.runSteps(ctx); err != nil {
		return err
	}
	defer m.watch(ctx)()
	for {
		m.look(ctx)
		if len(m.missing()) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return m.giveUp(ctx)
		case <-m.woken:
			m.hurry()
		case <-m.nextPoll():
		}
	}
}

// MissingError says that a wait ended before all its kinds were served.
type MissingError struct {
	// Kinds are those that were missing.
	Kinds []schema.GroupVersionKind
	// Err is why the wait ended. It includes the latest failure to ask the API
	// server, if that is why a kind was not seen.
	Err error
}

// Error names the kinds.
func (e *MissingError) Error() string {
	return fmt.Sprintf("the API server does not serve %s: %v", strings.Join(names(e.Kinds), ", "), e.Err)
}

// Unwrap returns Err.
func (e *MissingError) Unwrap() error { return e.Err }

func names(kinds []schema.GroupVersionKind) []string {
	out := make([]string, len(kinds))
	for i, kind := range kinds {
		out[i] = fmt.Sprintf("%s (%s)", kind.Kind, kind.GroupVersion())
	}
	return out
}
