package startup_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// processLog receives what informers and sources log to the global loggers.
var processLog logbook

func TestMain(m *testing.M) {
	log.SetLogger(processLog.logger())
	klog.SetLogger(processLog.logger())
	code := m.Run()
	if err := stopRealCluster(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

type logbook struct {
	mu    sync.Mutex
	lines []string
}

func (l *logbook) logger() logr.Logger {
	return funcr.New(func(_, line string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.lines = append(l.lines, line)
	}, funcr.Options{})
}

func (l *logbook) matching(text string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []string
	for _, line := range l.lines {
		if strings.Contains(line, text) {
			found = append(found, line)
		}
	}
	return found
}

// host is a manager under test.
type host struct {
	manager.Manager
	log    logbook
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func newHost(t testing.TB, cfg *rest.Config, opts manager.Options) *host {
	t.Helper()
	h := &host{done: make(chan struct{})}
	opts.Logger = h.log.logger()
	opts.Metrics = metricsserver.Options{BindAddress: "0"}
	var err error
	h.Manager, err = manager.New(cfg, opts)
	must(t, err)
	return h
}

func (h *host) start(t testing.TB) {
	ctx, cancel := context.WithCancel(context.Background())
	h.cancel = cancel
	go func() {
		defer close(h.done)
		h.err = h.Start(ctx)
	}()
	t.Cleanup(func() { _ = h.stop() })
}

func (h *host) stop() error {
	h.cancel()
	<-h.done
	return h.err
}

func (h *host) ended() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
}

func object(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	u.SetName(name)
	return u
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
