package kitmetrics_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/kitmetrics"
	"github.com/cyclekit/kit/cyclekit/startup"
	"github.com/cyclekit/kit/ratelimiters"
)

func Example() {
	ctx := context.Background()
	reader := metric.NewManualReader() // in an operator, a Prometheus or OTLP exporter
	metrics, err := kitmetrics.New(metric.NewMeterProvider(metric.WithReader(reader)))
	must(err)

	frozen := false
	gate := metrics.Gate("freeze", gates.Func(func(context.Context) (gates.Decision, error) {
		return gates.Decision{Allowed: !frozen, Reason: "Frozen"}, nil
	}))
	for _, frozen = range []bool{false, true, true} {
		_, err := gate.Check(ctx)
		must(err)
	}

	limiter, err := ratelimiters.BuildFor[string](ratelimiters.Exponential(time.Second, time.Minute))
	must(err)
	limiter = kitmetrics.Limiter(metrics, "volumes", limiter)
	for _, key := range []string{"a", "a", "b"} {
		limiter.When(key)
	}
	limiter.Forget("b")
	limiter.Forget("one that never failed")

	mgr, err := manager.New(&rest.Config{Host: "127.0.0.1:0"}, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	must(err)
	must(v1.AddToScheme(mgr.GetScheme()))
	group, err := startup.Add(mgr, "groups", []client.Object{&v1.NodeGroup{}}, func(context.Context, manager.Manager) error { return nil })
	must(err)
	must(metrics.Group("groups", group))

	show(ctx, reader)
	// Output:
	// cyclekit_backoff_delay{limiter=volumes} 3 waits, 4s
	// cyclekit_backoff_keys{limiter=volumes} 1
	// cyclekit_gate_checks{gate=freeze,reason=Allowed} 1
	// cyclekit_gate_checks{gate=freeze,reason=Frozen} 2
	// cyclekit_gate_closed{gate=freeze} 1
	// cyclekit_startup_missing_kinds{group=groups} 1
	// cyclekit_startup_running{group=groups} 0
}

func show(ctx context.Context, reader metric.Reader) {
	var collected metricdata.ResourceMetrics
	must(reader.Collect(ctx, &collected))
	var lines []string
	for _, m := range collected.ScopeMetrics[0].Metrics {
		add := func(labels attribute.Set, value any) {
			lines = append(lines, fmt.Sprintf("%s{%s} %v", m.Name, labels.Encoded(attribute.DefaultEncoder()), value))
		}
		var points []metricdata.DataPoint[int64]
		switch data := m.Data.(type) {
		case metricdata.Gauge[int64]:
			points = data.DataPoints
		case metricdata.Sum[int64]:
			points = data.DataPoints
		case metricdata.Histogram[float64]:
			p := data.DataPoints[0]
			add(p.Attributes, fmt.Sprintf("%d waits, %gs", p.Count, p.Sum))
		}
		for _, p := range points {
			add(p.Attributes, p.Value)
		}
	}
	slices.Sort(lines)
	for _, line := range lines {
		fmt.Println(line)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
