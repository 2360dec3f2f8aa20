// Package kitmetrics shows closed gates, backoff and waits for CRDs as OpenTelemetry
// metrics. It is a package of its own so that the toolkit compiles no OpenTelemetry
// for those who want none.
//
//	Metric                          Attributes    Meaning
//	------                          ----------    -------
//	cyclekit_gate_closed            gate          1 if the last check denied, else 0
//	cyclekit_gate_checks            gate, reason  Checks; the reason of a yes is Allowed
//	cyclekit_backoff_keys           limiter       Keys that have failed since they last succeeded
//	cyclekit_backoff_delay          limiter       Histogram of the waits given out, in seconds
//	cyclekit_startup_missing_kinds  group         Kinds that are not served
//	cyclekit_startup_running        group         1 while the group's controllers run, else 0
//
// Each name that you give becomes an attribute, so name parts and not objects.
package kitmetrics

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"k8s.io/client-go/util/workqueue"

	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/startup"
)

// Metrics holds the instruments. It is safe for concurrent use.
type Metrics struct {
	meter            metric.Meter
	closed           metric.Int64Gauge
	checks           metric.Int64Counter
	keys             metric.Int64UpDownCounter
	delay            metric.Float64Histogram
	missing, running metric.Int64ObservableGauge
}

// New creates the instruments.
func New(provider metric.MeterProvider) (*Metrics, error) {
	if provider == nil {
		return nil, errors.New("the meter provider is nil")
	}
	m := &Metrics{meter: provider.Meter("github.com/cyclekit/kit/cyclekit/kitmetrics")}
	var errs [6]error
	m.closed, errs[0] = m.meter.Int64Gauge("cyclekit_gate_closed", metric.WithDescription("Whether a gate's last check denied."))
	m.checks, errs[1] = m.meter.Int64Counter("cyclekit_gate_checks", metric.WithDescription("Checks of a gate, by reason."))
	m.keys, errs[2] = m.meter.Int64UpDownCounter("cyclekit_backoff_keys", metric.WithDescription("Keys that have failed since they last succeeded."))
	m.delay, errs[3] = m.meter.Float64Histogram("cyclekit_backoff_delay", metric.WithUnit("s"), metric.WithDescription("Waits before a retry."),
		metric.WithExplicitBucketBoundaries(0.01, 0.1, 1, 5, 15, 60, 300, 1000))
	m.missing, errs[4] = m.meter.Int64ObservableGauge("cyclekit_startup_missing_kinds", metric.WithDescription("Kinds that a group is waiting for."))
	m.running, errs[5] = m.meter.Int64ObservableGauge("cyclekit_startup_running", metric.WithDescription("Whether a group's controllers run."))
	return m, errors.Join(errs[:]...)
}

// Gate returns g, with its decisions recorded. It never asks g by itself, since a
// yes can use something up.
func (m *Metrics) Gate(name string, g gates.Gate) gates.Gate {
	gate := attribute.String("gate", name)
	return gates.Observed(g, func(ctx context.Context, d gates.Decision) {
		if d.Allowed {
			d.Reason = "Allowed"
		}
		m.closed.Record(ctx, oneIf(!d.Allowed), metric.WithAttributes(gate))
		m.checks.Add(ctx, 1, metric.WithAttributes(gate, attribute.String("reason", d.Reason)))
	})
}

// Group reports g's state at each collection.
func (m *Metrics) Group(name string, g *startup.Group) error {
	if g == nil {
		return errors.New("the group is nil")
	}
	group := metric.WithAttributes(attribute.String("group", name))
	_, err := m.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		state := g.State()
		o.ObserveInt64(m.missing, int64(len(state.Missing)), group)
		o.ObserveInt64(m.running, oneIf(state.Running), group)
		return nil
	}, m.missing, m.running)
	return err
}

// Limiter returns l, with its backoff recorded. It can be any limiter, client-go's too.
// Its keys stay counted if their controller stops, so make it once, and outside a
// [startup.SetupFunc].
func Limiter[K comparable](m *Metrics, name string, l workqueue.TypedRateLimiter[K]) workqueue.TypedRateLimiter[K] {
	return limiter[K]{l, m, metric.WithAttributes(attribute.String("limiter", name))}
}

// limiter needs no lock, as a work queue gives each key to one worker at a time.
type limiter[K comparable] struct {
	workqueue.TypedRateLimiter[K]
	metrics *Metrics
	name    metric.MeasurementOption
}

func (l limiter[K]) When(key K) time.Duration {
	defer l.count(key, l.failing(key))
	delay := l.TypedRateLimiter.When(key)
	l.metrics.delay.Record(context.Background(), delay.Seconds(), l.name)
	return delay
}

func (l limiter[K]) Forget(key K) {
	defer l.count(key, l.failing(key))
	l.TypedRateLimiter.Forget(key)
}

func (l limiter[K]) failing(key K) int64 { return oneIf(l.NumRequeues(key) > 0) }

func (l limiter[K]) count(key K, before int64) {
	if change := l.failing(key) - before; change != 0 {
		l.metrics.keys.Add(context.Background(), change, l.name)
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
