package telemetry

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/cyclekit/kit/providers"
)

const traceParent = "traceparent"

// Start begins a span under a stored parent, or a new trace if that is empty. It
// also returns the span's own context in the form to store, which is how a trace
// survives a restart.
func (t *Telemetry) Start(ctx context.Context, parent, name string, attrs ...attribute.KeyValue) (trace.Span, string) {
	ctx = trace.ContextWithSpanContext(ctx, trace.SpanContext{})
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{traceParent: parent})
	ctx, span := t.tracer.Start(ctx, name, trace.WithAttributes(attrs...)) //nolint:spancheck // The caller ends it.
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return span, carrier[traceParent]
}

// End ends a span, as failed if there is a problem.
func End(span trace.Span, problem string) {
	if problem != "" {
		span.SetStatus(codes.Error, problem)
	}
	span.End()
}

// CloudCall traces and counts one call to the provider. The call's span is a child
// of ctx's; outside any, there is none.
func (t *Telemetry) CloudCall(ctx context.Context, call string) (context.Context, func(error)) {
	span := trace.SpanFromContext(ctx)
	if span.SpanContext().IsValid() {
		ctx, span = t.tracer.Start(ctx, "cloud "+call, trace.WithSpanKind(trace.SpanKindClient))
	}
	return ctx, func(err error) {
		outcome, problem := "OK", ""
		if err != nil {
			outcome, problem = cmp.Or(string(providers.KindOf(err)), "Error"), err.Error()
		}
		t.cloudCalls.Add(ctx, 1, metric.WithAttributes(attribute.String("call", call), attribute.String("outcome", outcome)))
		End(span, problem)
	}
}
