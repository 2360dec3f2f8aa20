package controller

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/prometheus"
	api "go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/internal/cli/version"
)

// startTelemetry puts the metrics on the manager's endpoint, and exports what the
// OTEL_* variables ask for. Flush sends what is left.
func startTelemetry(ctx context.Context) (opts []cyclekit.Option, flush func(), err error) {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil, func() {}, nil
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "cyclekit-controller")), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("describing this process to OpenTelemetry: %w", err)
	}
	scraped, err := prometheus.New(prometheus.WithRegisterer(metrics.Registry), prometheus.WithoutScopeInfo())
	if err != nil {
		return nil, nil, err
	}
	meterOptions := []metric.Option{metric.WithResource(service), metric.WithReader(scraped)}
	if exported("METRICS") {
		pushed, err := autoexport.NewMetricReader(ctx)
		if err != nil {
			return nil, nil, fmt.Errorf("exporting metrics: %w", err)
		}
		meterOptions = append(meterOptions, metric.WithReader(pushed))
	}
	meters, tracers := metric.NewMeterProvider(meterOptions...), trace.NewTracerProvider(trace.WithResource(service))
	if err := reportBuild(meters); err != nil {
		return nil, nil, err
	}
	opts = []cyclekit.Option{cyclekit.WithMeterProvider(meters)}
	if exported("TRACES") {
		exporter, err := autoexport.NewSpanExporter(ctx)
		if err != nil {
			return nil, nil, fmt.Errorf("exporting traces: %w", err)
		}
		tracers.RegisterSpanProcessor(trace.NewBatchSpanProcessor(exporter))
		opts = append(opts, cyclekit.WithTracerProvider(tracers))
	}
	return opts, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := errors.Join(tracers.Shutdown(ctx), meters.Shutdown(ctx)); err != nil {
			log.Log.Error(err, "Could not send the last telemetry")
		}
	}, nil
}

// exported reports whether a signal is asked for. Left to itself, the SDK would keep
// trying a collector that nobody has set up.
func exported(signal string) bool {
	return os.Getenv("OTEL_"+signal+"_EXPORTER")+os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != ""
}

// reportBuild tells dashboards which version each replica runs.
func reportBuild(meters *metric.MeterProvider) error {
	build := api.WithAttributes(attribute.String("version", version.String()), attribute.String("go_version", runtime.Version()))
	_, err := meters.Meter("github.com/cyclekit/kit/cmd/cyclekit-controller").Int64ObservableGauge("cyclekit_build_info",
		api.WithDescription("Always 1; its labels name the build."),
		api.WithInt64Callback(func(_ context.Context, o api.Int64Observer) error { o.Observe(1, build); return nil }))
	return err
}
