// Package controller is the program cyclekit-controller.
package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	_ "time/tzdata" // NodeGroups name time zones, and the image may have none

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/cyclekit/notify"
	"github.com/cyclekit/kit/internal/cli/version"
)

// Main runs the program, and may end the process.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == "self-test" {
		os.Exit(selfTest(signals.SetupSignalHandler(), os.Args[2:], os.Stdout, os.Stderr))
	}
	f, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cyclekit-controller:", err)
		os.Exit(2)
	}
	if f.version {
		fmt.Println("cyclekit-controller", version.String())
		return
	}
	// The heap is mostly a cache that grows with the cluster, and Go's default would double it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(signals.SetupSignalHandler(), f); err != nil {
		fmt.Fprintln(os.Stderr, "cyclekit-controller:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	provider, err := f.newProvider(ctx)
	if err != nil {
		return err
	}
	cfg, err := loadKubeconfig(f.kubeconfig)
	if err != nil {
		return err
	}

	mgr, err := manager.New(cfg, manager.Options{
		Metrics:                       metricsserver.Options{BindAddress: f.metricsAddress},
		HealthProbeBindAddress:        f.probeAddress,
		LeaderElection:                f.leaderElect,
		LeaderElectionNamespace:       f.namespace,
		LeaderElectionID:              "cyclekit-controller",
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	// A replica that waits for the lease or for the CRDs is as ready as it can be.
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}

	opts, flush, err := startTelemetry(ctx)
	if err != nil {
		return err
	}
	defer flush()
	opts = append(opts, cyclekit.WithNamespace(f.namespace), cyclekit.WithAllowedCheckHosts(f.allowedHosts...),
		cyclekit.WithClusterMaxUnhealthy(f.maxUnhealthy), cyclekit.WithRequestRetention(f.retention), cyclekit.WithClusterName(f.clusterName))
	if !f.retryIndefinitely {
		opts = append(opts, cyclekit.WithCRDTimeout(f.crdTimeout))
	}
	if address := os.Getenv("CYCLEKIT_WEBHOOK_URL"); address != "" {
		webhook, err := notify.Webhook(address)
		if err != nil {
			return fmt.Errorf("CYCLEKIT_WEBHOOK_URL: %w", err)
		}
		opts = append(opts, cyclekit.WithNotifier(webhook))
	}
	if err := cyclekit.Setup(mgr, provider, opts...); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
