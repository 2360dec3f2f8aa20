// Command aws-controller is a whole node-cycling controller for AWS Auto Scaling groups, to copy
// and extend. It needs the CRDs and the permissions in examples/deploy, and takes its
// credentials from the SDK's usual places.
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"time"
	_ "time/tzdata" // NodeGroups name time zones, and an image may have none

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/providers/aws"
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie()); err != nil {
		ctrl.Log.Error(err, "The controller failed")
		os.Exit(1)
	}
}

func run(ctx context.Context, cluster *rest.Config) error {
	sdk, err := config.LoadDefaultConfig(ctx, config.WithCredentialsCacheOptions(func(o *awssdk.CredentialsCacheOptions) {
		o.ExpiryWindow = 2 * time.Minute // or credentials can expire while a call is on its way
	}))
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
	if err := cyclekit.Setup(mgr, aws.New(sdk)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
