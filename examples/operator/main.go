// Command operator is an ordinary operator that adopts the toolkit: startup,
// predicates, ratelimiters and gates, and nothing else of cyclekit.
//
// It keeps new pods off the nodes that have a condition named in a Quarantine, by
// tainting them, unless so many have it that the cluster would run out of room.
// It uses the current kubeconfig, and may be started before its CRD exists:
//
//	go run ./examples/operator &
//	kubectl apply -f examples/operator/crd.yaml
//	kubectl apply -f examples/operator/sample.yaml
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit/startup"
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		ctrl.Log.Error(err, "The operator failed")
		os.Exit(1)
	}
}

func run(ctx context.Context, cfg *rest.Config) error {
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return err
	}
	addQuarantine(scheme)
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	// The controller runs whenever its CRD is installed, and the manager throughout.
	if _, err := startup.Add(mgr, "quarantine", []client.Object{&Quarantine{}}, setup); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
