// Package telemetry is the controller's metrics and traces. It uses only the
// OpenTelemetry API, and no attribute of a metric names a node or a pod.
package telemetry

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const scope = "github.com/cyclekit/kit/cyclekit"

// Telemetry holds the controller's instruments.
type Telemetry struct {
	tracer trace.Tracer
	meter  metric.Meter

	stepDuration                       metric.Float64Histogram
	evictions, cloudCalls, gateDenials metric.Int64Counter
	healthComputations                 metric.Int64Counter
	nodes, requests, awaitedCRDs       metric.Int64ObservableGauge
}

// New creates the instruments.
func New(meters metric.MeterProvider, tracers trace.TracerProvider) (*Telemetry, error) {
	m := meters.Meter(scope)
	t := &Telemetry{tracer: tracers.Tracer(scope), meter: m}
	var errs [8]error
	t.stepDuration, errs[0] = m.Float64Histogram("cyclekit_step_duration", metric.WithUnit("s"),
		metric.WithDescription("Time that a node spent in a step."),
		metric.WithExplicitBucketBoundaries(1, 5, 15, 30, 60, 120, 180, 300, 600, 1200, 1800, 3600))
	t.evictions, errs[1] = m.Int64Counter("cyclekit_evictions", metric.WithDescription("Pods moved off nodes."))
	t.cloudCalls, errs[2] = m.Int64Counter("cyclekit_cloud_calls", metric.WithDescription("Group reads and mutations, by outcome."))
	t.gateDenials, errs[3] = m.Int64Counter("cyclekit_gate_denials", metric.WithDescription("Times that a needed request was withheld."))
	t.nodes, errs[4] = m.Int64ObservableGauge("cyclekit_nodes_by_step", metric.WithDescription("Nodes in flight."))
	t.requests, errs[5] = m.Int64ObservableGauge("cyclekit_cycle_node_requests_by_phase", metric.WithDescription("CycleNodeRequests that exist."))
	t.awaitedCRDs, errs[6] = m.Int64ObservableGauge("cyclekit_awaited_crds", metric.WithDescription("CRDs that the controller is waiting for."))
	t.healthComputations, errs[7] = m.Int64Counter("cyclekit_health_computations", metric.WithDescription("Times that a cut-off for repairs was worked out afresh."))
	return t, errors.Join(errs[:]...)
}

// Evicted counts moved pods.
func (t *Telemetry) Evicted(ctx context.Context, pods int) { t.evictions.Add(ctx, int64(pods)) }

// Denied counts a request that was needed but not generated.
func (t *Telemetry) Denied(ctx context.Context, nodeGroup string, purpose v1.Purpose, reason string) {
	t.gateDenials.Add(ctx, 1, metric.WithAttributes(
		attribute.String("nodegroup", nodeGroup), attribute.String("purpose", string(purpose)), attribute.String("reason", reason)))
}

// HealthComputed counts an answer of a cut-off's that did not come from its cache.
func (t *Telemetry) HealthComputed(ctx context.Context) { t.healthComputations.Add(ctx, 1) }

// StepTook records a step that has ended.
func (t *Telemetry) StepTook(ctx context.Context, step v1.Step, d time.Duration) {
	t.stepDuration.Record(ctx, d.Seconds(), metric.WithAttributes(attribute.String("step", string(step))))
}

// ObserveNodes reports count's answer at each collection, until the registration
// is undone.
func (t *Telemetry) ObserveNodes(count func() map[v1.Step]int) (metric.Registration, error) {
	return t.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for step, n := range count() {
			o.ObserveInt64(t.nodes, int64(n), metric.WithAttributes(attribute.String("step", string(step))))
		}
		return nil
	}, t.nodes)
}

// RequestClass is what requests are counted by.
type RequestClass struct {
	Phase     v1.Phase
	NodeGroup string
}

// ObserveRequests is like ObserveNodes, for requests.
func (t *Telemetry) ObserveRequests(count func() map[RequestClass]int) (metric.Registration, error) {
	return t.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		for class, n := range count() {
			o.ObserveInt64(t.requests, int64(n), metric.WithAttributes(
				attribute.String("phase", string(class.Phase)), attribute.String("nodegroup", class.NodeGroup)))
		}
		return nil
	}, t.requests)
}

// ObserveAwaitedCRDs is like ObserveNodes, for the CRDs that are missing.
func (t *Telemetry) ObserveAwaitedCRDs(count func() int) (metric.Registration, error) {
	return t.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(t.awaitedCRDs, int64(count()))
		return nil
	}, t.awaitedCRDs)
}
