package rig

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
)

// Controller is one process's worth of controller.
type Controller struct {
	cancel  context.CancelFunc
	crashed atomic.Bool
	// done is closed once err is set. Waiting on a lock instead would stop virtual time.
	done chan struct{}
	err  error
}

// Start runs another controller. Edit, if not nil, can change how it reaches the
// API server.
func (r *Rig) Start(edit func(*rest.Config), opts ...cyclekit.Option) *Controller {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Ctx)
	c := &Controller{cancel: cancel, done: make(chan struct{})}
	cfg := r.Box.ControllerConfig()
	if edit != nil {
		edit(cfg)
	}
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return Transport(func(req *http.Request) (*http.Response, error) {
			if c.crashed.Load() {
				return nil, errors.New("the controller has crashed")
			}
			return next.RoundTrip(req)
		})
	})
	scheme := runtime.NewScheme()
	r.Must(clientgoscheme.AddToScheme(scheme))
	mgr, err := manager.New(cfg, manager.Options{Scheme: scheme, Logger: r.log.logger(), Metrics: metricsserver.Options{BindAddress: "0"}})
	r.Must(err)
	r.Must(cyclekit.Setup(mgr, r.Provider, slices.Concat(r.config.Options, opts)...))

	go func() {
		defer close(c.done)
		c.err = mgr.Start(ctx)
	}()
	r.Cleanup(func() { _ = c.Stop() }) // a test that cares has asked already
	r.Controller = c
	return c
}

// Stop shuts the controller down, and returns what its manager did.
func (c *Controller) Stop() error {
	c.cancel()
	return c.Wait()
}

// Wait returns what the manager did, once it has ended by itself.
func (c *Controller) Wait() error {
	<-c.done
	return c.err
}

// Crash cuts the controller off at once, and does not wait for it to end. It can be
// called from inside one of the controller's own calls.
func (c *Controller) Crash() {
	c.crashed.Store(true)
	c.cancel()
}

// Restart crashes the controller and starts another.
func (r *Rig) Restart() {
	r.Helper()
	r.Controller.Crash()
	_ = r.Controller.Wait() // a crash has no result
	r.Start(nil)
}

// Transport is a function that is an http.RoundTripper.
type Transport func(*http.Request) (*http.Response, error)

// RoundTrip calls t.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) { return t(req) }
