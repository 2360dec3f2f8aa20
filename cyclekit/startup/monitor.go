package startup

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	// Discovery trails a change to a CRD by some milliseconds, so one look is not
	// enough. Polls start this far apart after a change, and slow down.
	hurriedPoll = 20 * time.Millisecond
	blindPoll   = 500 * time.Millisecond
	idlePoll    = 10 * time.Second

	lookTimeout   = 10 * time.Second
	reminderEvery = 5 * time.Minute
)

// monitor tracks which kinds are served. Discovery decides that, since a
// RESTMapper never forgets a kind and reading CRDs needs a grant. Only wake may
// be called from a second goroutine.
type monitor struct {
	kinds     []schema.GroupVersionKind
	discovery rest.Interface
	crds      *crdWatch
	log       logr.Logger
	woken     chan struct{}

	served  map[schema.GroupVersionKind]metav1.APIResource
	lastErr error
	pause   time.Duration

	reported   []schema.GroupVersionKind
	reportedAt time.Time
}

func newMonitor(cfg *rest.Config, httpClient *http.Client, kinds []schema.GroupVersionKind, log logr.Logger) (*monitor, error) {
	m := &monitor{
		log:    log,
		woken:  make(chan struct{}, 1),
		served: map[schema.GroupVersionKind]metav1.APIResource{},
		pause:  idlePoll,
	}
	for _, kind := range kinds {
		if kind.Kind == "" || kind.Version == "" {
			return nil, fmt.Errorf("%q lacks a kind or a version", kind)
		}
		if !slices.Contains(m.kinds, kind) {
			m.kinds = append(m.kinds, kind)
		}
	}
	// The polls pace themselves, and must not draw on a limiter that the caller shares.
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter = -1, nil
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(cfg, httpClient)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(cfg, httpClient)
	if err != nil {
		return nil, err
	}
	m.discovery = discoveryClient.RESTClient()
	m.crds = newCRDWatch(metadataClient, m.kinds, m.wake, log)
	return m, nil
}

// watch follows CRDs in the background until the returned function is called.
func (m *monitor) watch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		m.crds.run(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// wake asks for a look soon.
func (m *monitor) wake() {
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

func (m *monitor) hurry() { m.pause = hurriedPoll }

func (m *monitor) nextPoll() <-chan time.Time {
	pause := m.pause
	m.pause = min(2*pause, idlePoll)
	if len(m.missing()) > 0 && !m.crds.active() {
		pause = min(pause, blindPoll)
	}
	return time.After(pause)
}

// look asks the API server again. It reports whether a kind has been removed
// since the last look, even if it is already back.
func (m *monitor) look(ctx context.Context) (lost bool) {
	deleted := m.crds.takeDeleted()
	for kind, resource := range m.served {
		if deleted[crdName(kind, resource)] {
			delete(m.served, kind)
			lost = true
		}
	}

	var failure error
	asked := map[schema.GroupVersion]bool{}
	for _, kind := range m.kinds {
		gv := kind.GroupVersion()
		if asked[gv] {
			continue
		}
		asked[gv] = true
		resources, err := m.resources(ctx, gv)
		if err != nil {
			// Silence is not removal, so what was known stands.
			failure = err
			continue
		}
		lost = m.update(gv, resources) || lost
	}
	if ctx.Err() == nil {
		m.lastErr = failure
		m.report()
	}
	return lost
}

func (m *monitor) resources(ctx context.Context, gv schema.GroupVersion) ([]metav1.APIResource, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	root := "/apis"
	if gv.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	err := m.discovery.Get().AbsPath(root, gv.String()).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("discovering %s: %w", gv, err)
	}
	return list.APIResources, nil
}

func (m *monitor) update(gv schema.GroupVersion, resources []metav1.APIResource) (lost bool) {
	for _, kind := range m.kinds {
		if kind.GroupVersion() != gv {
			continue
		}
		i := slices.IndexFunc(resources, func(r metav1.APIResource) bool {
			isSubresource := strings.Contains(r.Name, "/")
			return r.Kind == kind.Kind && !isSubresource && !m.crds.justDeleted(crdName(kind, r))
		})
		if i >= 0 {
			m.served[kind] = resources[i]
		} else if _, was := m.served[kind]; was {
			delete(m.served, kind)
			lost = true
		}
	}
	return lost
}

func (m *monitor) missing() []schema.GroupVersionKind {
	var missing []schema.GroupVersionKind
	for _, kind := range m.kinds {
		if _, ok := m.served[kind]; !ok {
			missing = append(missing, kind)
		}
	}
	return missing
}

func (m *monitor) report() {
	missing := m.missing()
	isNews := !slices.Equal(missing, m.reported)
	m.reported = missing
	if len(missing) == 0 || !isNews && time.Since(m.reportedAt) < reminderEvery {
		return
	}
	m.reportedAt = time.Now()
	if m.lastErr != nil {
		m.log.Error(m.lastErr, "Cannot tell whether kinds are served", "missing", names(missing))
		return
	}
	m.log.Info("Waiting for kinds to be served", "missing", names(missing))
}

// giveUp returns the error for a wait that ended with ctx.
func (m *monitor) giveUp(ctx context.Context) error {
	err := context.Cause(ctx)
	if m.lastErr != nil {
		err = fmt.Errorf("%w; %w", err, m.lastErr)
	}
	return &MissingError{Kinds: m.missing(), Err: err}
}

func crdName(kind schema.GroupVersionKind, resource metav1.APIResource) string {
	return resource.Name + "." + kind.Group
}
