package e2e

import (
	"context"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
)

func TestOneTraceSurvivesARestart(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	defer tracers.Shutdown(context.Background()) //nolint:errcheck // The recorder cannot fail.
	rig.Virtual(t, rig.Config{Nodes: 2, Options: []cyclekit.Option{cyclekit.WithTracerProvider(tracers)}}, func(r *rig.Rig) {
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		r.Restart()
		parent := r.Succeeds("all").Status.TraceParent

		names := map[trace.SpanID]string{}
		for _, span := range spans.Ended() {
			names[span.SpanContext().SpanID()] = span.Name()
			r.Expect(strings.Contains(parent, span.SpanContext().TraceID().String()), "span %s is in another trace", span.Name())
		}
		edges := map[string]int{}
		for _, span := range spans.Ended() {
			edges[names[span.Parent().SpanID()]+" > "+span.Name()]++
		}
		for edge, want := range map[string]int{
			" > request": 1, "request > request": 1, "request > node": 2, "node > node": 1,
			"node > Draining": 2, "Surging > cloud Surge": 2, "Terminating > cloud Retire": 2,
		} {
			r.Expect(edges[edge] == want, "%q occurs %d times in %v", edge, edges[edge], edges)
		}
		r.Expect(len(spans.Started()) == len(spans.Ended()), "a span was left open")
	})
}
