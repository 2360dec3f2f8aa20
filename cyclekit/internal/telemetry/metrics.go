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

	stepDuration                                metric.Float64Histogram
	evictions, cloudCalls, gateDenials          metric.Int64Counter
	healthComputations                          metric.Int64Counter
	nodes, requests, awaitedCRDs                metric.Int64ObservableGauge
	closedGates, outdated, unhealthy, oldestAge metric.Int64ObservableGauge
}

// New creates the instruments.
func New(meters metric.MeterProvider, tracers trace.TracerProvider) (*Telemetry, error) {
	m := meters.Meter(scope)
	t := &Telemetry{tracer: tracers.Tracer(scope), meter: m}
	var errs [12]error
	t.stepDuration, errs[0] = m.Float64Histogram("cyclekit_step_duration", metric.WithUnit("s"),
		metric.WithDescription("Time that a node spent in a step."),
		metric.WithExplicitBucketBoundaries(1, 5, 15, 30, 60, 120, 180, 300, 600, 1200, 1800, 3600))
	t.evictions, errs[1] = m.Int64Counter("cyclekit_evictions", metric.WithDescription("Pods moved off nodes."))
	t.cloudCalls, errs[2] = m.Int64Counter("cyclekit_cloud_calls", metric.WithDescription("Group reads and mutations, by outcome."))
	t.gateDenials, errs[3] = m.Int64Counter("cyclekit_gate_denials", metric.WithDescription("Times that a needed request was withheld."))
	t.nodes, errs[4] = m.Int64ObservableGauge("cyclekit_nodes_by_step", metric.WithDescription("Nodes in flight."))
	t.requests, errs[5] = m.Int64ObservableGauge("cyclekit_cycle_node_requests_by_phase", metric.WithDescription("CycleNodeRequests that exist."))
	t.awaitedCRDs, errs[6] = m.Int64ObservableGauge("cyclekit_awaited_crds", metric.WithDescription("CRDs that the controller is waiting for."))
	t.healthComputations, errs[7] = m.Int64Counter("cyclekit_health_computations", metric.WithDescription("Times that a cut-off was worked out afresh."))
	t.closedGates, errs[8] = m.Int64ObservableGauge("cyclekit_closed_gates", metric.WithDescription("Requests and NodeGroups that wait for a gate."))
	t.outdated, errs[9] = m.Int64ObservableGauge("cyclekit_outdated_nodes", metric.WithDescription("A NodeGroup's outdated nodes."))
	t.unhealthy, errs[10] = m.Int64ObservableGauge("cyclekit_unhealthy_nodes", metric.WithDescription("A NodeGroup's unhealthy nodes."))
	t.oldestAge, errs[11] = m.Int64ObservableGauge("cyclekit_oldest_node_age", metric.WithUnit("s"), metric.WithDescription("The age of a NodeGroup's oldest node."))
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

// Counts are the values of the engine's gauges.
type Counts struct {
	Nodes       map[v1.Step]int
	Requests    map[RequestClass]int
	ClosedGates map[GateClass]int
	NodeGroups  []NodeGroup
}

// RequestClass is what requests are counted by.
type RequestClass struct {
	Phase     v1.Phase
	NodeGroup string
}

// GateClass is what closed gates are counted by.
type GateClass struct{ NodeGroup, Reason string }

// NodeGroup is the state of one's nodes.
type NodeGroup struct {
	Name                string
	Outdated, Unhealthy int32
	OldestAge           time.Duration
}

// Observe reports count's answer at each collection, until the registration is undone.
func (t *Telemetry) Observe(count func() Counts) (metric.Registration, error) {
	return t.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		counts := count()
		for step, n := range counts.Nodes {
			o.ObserveInt64(t.nodes, int64(n), metric.WithAttributes(attribute.String("step", string(step))))
		}
		for class, n := range counts.Requests {
			o.ObserveInt64(t.requests, int64(n), metric.WithAttributes(
				attribute.String("phase", string(class.Phase)), attribute.String("nodegroup", class.NodeGroup)))
		}
		for class, n := range counts.ClosedGates {
			o.ObserveInt64(t.closedGates, int64(n), metric.WithAttributes(
				attribute.String("nodegroup", class.NodeGroup), attribute.String("reason", class.Reason)))
		}
		for _, g := range counts.NodeGroups {
			name := metric.WithAttributes(attribute.String("nodegroup", g.Name))
			o.ObserveInt64(t.outdated, int64(g.Outdated), name)
			o.ObserveInt64(t.unhealthy, int64(g.Unhealthy), name)
			o.ObserveInt64(t.oldestAge, int64(g.OldestAge.Seconds()), name)
		}
		return nil
	}, t.nodes, t.requests, t.closedGates, t.outdated, t.unhealthy, t.oldestAge)
}

// ObserveAwaitedCRDs is like Observe, for the CRDs that are missing.
func (t *Telemetry) ObserveAwaitedCRDs(count func() int) (metric.Registration, error) {
	return t.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(t.awaitedCRDs, int64(count()))
		return nil
	}, t.awaitedCRDs)
}
