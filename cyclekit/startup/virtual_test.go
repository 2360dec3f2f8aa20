package startup_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/cyclekit/startup"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

var nodeGroupKind = v1.GroupVersion.WithKind("NodeGroup")

// virtualCluster is an in-memory API server whose custom kinds can be hidden. It
// has no CRD API, so the package polls.
type virtualCluster struct {
	*sandbox.Sandbox
	next http.RoundTripper

	// status, if not zero, answers every request for the custom kinds.
	status      atomic.Int32
	discoveries atomic.Int32
}

func (c *virtualCluster) RoundTrip(req *http.Request) (*http.Response, error) {
	prefix := "/apis/" + v1.GroupVersion.String()
	if req.URL.Path == prefix {
		c.discoveries.Add(1)
	}
	if status := c.status.Load(); status != 0 && strings.HasPrefix(req.URL.Path, prefix) {
		return &http.Response{StatusCode: int(status), Request: req, Body: io.NopCloser(strings.NewReader(""))}, nil
	}
	return c.next.RoundTrip(req)
}

func (c *virtualCluster) install()   { c.status.Store(0) }
func (c *virtualCluster) uninstall() { c.status.Store(http.StatusNotFound) }

func (c *virtualCluster) config() *rest.Config {
	cfg := c.Config()
	cfg.Transport = c
	return cfg
}

func (c *virtualCluster) host(t *testing.T, opts manager.Options) *host {
	opts.Scheme = c.Client().Scheme()
	return newHost(t, c.config(), opts)
}

// virtually runs a test in virtual time, which also fails it if a goroutine is left.
func virtually(t *testing.T, test func(*testing.T, *virtualCluster)) {
	synctest.Test(t, func(t *testing.T) {
		cloud := fake.New(cloudsim.Timing{})
		t.Cleanup(cloud.Close)
		box, err := sandbox.Start(context.Background(), cloud, sandbox.InMemory())
		must(t, err)
		t.Cleanup(func() { must(t, box.Stop()) })
		test(t, &virtualCluster{Sandbox: box, next: box.Config().Transport})
	})
}

func add(t *testing.T, h *host, setup startup.SetupFunc, opts ...startup.Option) *startup.Group {
	t.Helper()
	group, err := startup.Add(h, "groups", []client.Object{&v1.NodeGroup{}}, setup, opts...)
	must(t, err)
	return group
}

var errBoom = errors.New("boom")

func nothing(context.Context, manager.Manager) error { return nil }

func adding(runnables ...manager.Runnable) startup.SetupFunc {
	return func(_ context.Context, mgr manager.Manager) error {
		var errs []error
		for _, r := range runnables {
			errs = append(errs, mgr.Add(r))
		}
		return errors.Join(errs...)
	}
}

// worker counts how many copies of it are running.
type worker struct{ running atomic.Int32 }

func (w *worker) Start(ctx context.Context) error {
	w.running.Add(1)
	defer w.running.Add(-1)
	<-ctx.Done()
	return ctx.Err()
}

type everyReplica struct{ worker }

func (*everyReplica) NeedLeaderElection() bool { return false }

type warming struct {
	worker
	warm atomic.Bool
}

func (w *warming) Warmup(context.Context) error {
	w.warm.Store(true)
	return nil
}
