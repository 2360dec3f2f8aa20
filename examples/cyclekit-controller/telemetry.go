package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/cyclekit/kit/cyclekit"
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
