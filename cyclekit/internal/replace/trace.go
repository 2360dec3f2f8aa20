package replace

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"

	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
)

// traceNode begins the node's span, or after a restart a second one beneath it.
func (f *flight) traceNode(ctx context.Context) {
	if f.span != nil {
		return
	}
	parent := f.j.Spec.TraceParent
	if parent == "" && f.orders.Request != nil {
		parent = f.orders.Request.Status.TraceParent
	}
	f.span, f.traceParent = f.e.Telemetry.Start(ctx, parent, "node",
		attribute.String("k8s.node.name", f.j.Spec.Node.Name), attribute.Bool("cyclekit.resumed", f.j.Spec.TraceParent != ""))
	f.j.Spec.TraceParent = cmp.Or(f.j.Spec.TraceParent, f.traceParent)
	f.traceStep()
}

func (f *flight) traceStep() {
	if f.span == nil {
		return
	}
	if f.stepSpan != nil {
		f.stepSpan.End()
	}
	f.stepSpan, _ = f.e.Telemetry.Start(context.Background(), f.traceParent, string(f.j.Status.Step))
}

func (f *flight) endSpans() {
	if f.span == nil {
		return
	}
	f.stepSpan.End()
	var problem string
	if failure := f.j.Status.Failure; failure != nil {
		problem = string(failure.Message)
	}
	telemetry.End(f.span, problem)
}
