package cyclekit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cyclekit/kit/cyclekit/internal/core/nodegroup"
	"github.com/cyclekit/kit/cyclekit/internal/shell"
	"github.com/cyclekit/kit/cyclekit/notify"
)

// Option changes how [Setup] runs the controller.
type Option interface{ apply(*config) }

type option func(*config)

func (o option) apply(c *config) { o(c) }

type config struct {
	namespace    string
	crdTimeout   time.Duration
	allowedHosts []string
	meters       metric.MeterProvider
	tracers      trace.TracerProvider
	notifier     notify.Notifier
	fleet        nodegroup.Config
	clusterName  string
	nilHook      bool
	extensions   shell.Extensions
}

func newConfig(opts []Option) (config, error) {
	c := config{namespace: "kube-system", meters: metricnoop.NewMeterProvider(), tracers: tracenoop.NewTracerProvider()}
	c.fleet = nodegroup.Config{MaxUnhealthy: intstr.FromString("30%"), Retention: 7 * 24 * time.Hour}
	for _, o := range opts {
		o.apply(&c)
	}
	switch problems := validation.IsDNS1123Label(c.namespace); {
	case len(problems) > 0:
		return c, fmt.Errorf("namespace %q: %s", c.namespace, strings.Join(problems, "; "))
	case c.crdTimeout < 0:
		return c, fmt.Errorf("the time to wait for CRDs is negative: %s", c.crdTimeout)
	case slices.Contains(c.extensions.Gates, nil) || c.nilHook:
		return c, errors.New("a gate or a hook is nil")
	case c.meters == nil || c.tracers == nil:
		return c, errors.New("an OpenTelemetry provider is nil")
	}
	return c, c.fleet.Check()
}

// WithNamespace sets where requests are obeyed and journals are kept. Whoever can
// create a request there can replace nodes. The default is kube-system.
func WithNamespace(namespace string) Option {
	return option(func(c *config) { c.namespace = namespace })
}

// WithCRDTimeout makes the manager's Start fail, naming the kinds, if the CRDs are
// not served within d. Without it, or with 0, the wait has no end.
func WithCRDTimeout(d time.Duration) Option {
	return option(func(c *config) { c.crdTimeout = d })
}

// WithAllowedCheckHosts lets requests' HTTP checks and queries call these host names or
// addresses. Without it, they can call only nodes and the cluster's Services.
func WithAllowedCheckHosts(hosts ...string) Option {
	hosts = slices.Clone(hosts)
	return option(func(c *config) { c.allowedHosts = append(c.allowedHosts, hosts...) })
}

// WithClusterMaxUnhealthy holds all repairs and generated rollouts while two or more NodeGroups have
// unhealthy nodes, and these are more than limit: a count, or a percent of the nodes
// of all NodeGroups, rounded up. The default is 30%, and 100% turns it off.
func WithClusterMaxUnhealthy(limit intstr.IntOrString) Option {
	return option(func(c *config) { c.fleet.MaxUnhealthy = limit })
}

// WithRequestRetention deletes a request that a NodeGroup generated d after it has
// ended, unless it is a failure that still counts. The default is seven days.
func WithRequestRetention(d time.Duration) Option {
	return option(func(c *config) { c.fleet.Retention = d })
}

// WithMeterProvider records metrics with p. Without it, there are none.
func WithMeterProvider(p metric.MeterProvider) Option {
	return option(func(c *config) { c.meters = p })
}

// WithTracerProvider records one trace for each request with p. Without it, there
// are none.
func WithTracerProvider(p trace.TracerProvider) Option {
	return option(func(c *config) { c.tracers = p })
}

// WithNotifier tells n when a request starts, replaces a node, is blocked or ends.
// Without it, there are only Kubernetes Events.
func WithNotifier(n notify.Notifier) Option {
	return option(func(c *config) { c.notifier = n })
}

// WithClusterName puts a name on each notice, for receivers that hear of several clusters.
func WithClusterName(name string) Option {
	return option(func(c *config) { c.clusterName = name })
}
