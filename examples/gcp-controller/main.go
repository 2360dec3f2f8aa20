// Command gcp-controller is a whole node-cycling controller for GCP managed instance groups, to copy
// and extend. It needs the CRDs and the permissions in examples/deploy, and takes its
// credentials from Application Default Credentials.
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"
	_ "time/tzdata" // NodeGroups name time zones, and an image may have none

	"github.com/go-logr/logr"
	"google.golang.org/api/option"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/providers/gcp"
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		ctrl.Log.Error(err, "The controller failed")
		os.Exit(1)
	}
}

func run(ctx context.Context, cluster *rest.Config, sdk ...option.ClientOption) error {
	provider, err := gcp.New(ctx, sdk)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		// It drains its own nodes too, so run two replicas.
		LeaderElection: true, LeaderElectionID: "cyclekit-controller", LeaderElectionNamespace: "kube-system",
		LeaderElectionReleaseOnCancel: true,
		Metrics:                       metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	// Add controllers of your own to the same manager here.
	if err := cyclekit.Setup(mgr, provider); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
