// Command karpenter runs Karpenter's controllers with its kwok provider, for tests. Unlike the stock
// program it opens no port. It takes Karpenter's flags, reads KUBECONFIG, and ends when its input does.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider/overlay"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

func main() {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	log.SetLogger(klog.Background())
	ctx := injection.WithOptionsOrDie(log.IntoContext(context.Background(), log.Log), options.Injectables...)
	file, err := os.ReadFile(os.Getenv("KUBECONFIG"))
	if err != nil {
		return fmt.Errorf("reading KUBECONFIG: %w", err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(file)
	if err != nil {
		return err
	}
	config.QPS, config.Burst = float32(options.FromContext(ctx).KubeClientQPS), options.FromContext(ctx).KubeClientBurst
	mgr, err := manager.New(config, manager.Options{
		Metrics:     metrics.Options{BindAddress: "0"},
		BaseContext: func() context.Context { return ctx },
	})
	if err != nil {
		return err
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	types, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		return err
	}
	c, store := mgr.GetClient(), nodeoverlay.NewInstanceTypeStore()
	bare := rationed{kwok.NewCloudProvider(ctx, c, types), mgr.GetAPIReader()}
	cloud := overlay.Decorate(bare, c, store)
	recorder := events.NewRecorder(mgr.GetEventRecorderFor("karpenter")) //nolint:staticcheck // Karpenter takes the old recorder.
	cluster := state.NewCluster(clock.RealClock{}, c, cloud)
	for _, controller := range controllers.NewControllers(ctx, mgr, clock.RealClock{}, c, recorder, cloud, bare, cluster, store) {
		if err := controller.Register(ctx, mgr); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

// addIndexes adds the fields by which the controllers list.
func addIndexes(ctx context.Context, to client.FieldIndexer) error {
	claim, pool := &v1.NodeClaim{}, &v1.NodePool{}
	return errors.Join(
		index(ctx, to, &corev1.Pod{}, "spec.nodeName", func(p *corev1.Pod) string { return p.Spec.NodeName }),
		index(ctx, to, &corev1.Node{}, "spec.providerID", func(n *corev1.Node) string { return n.Spec.ProviderID }),
		index(ctx, to, &storagev1.VolumeAttachment{}, "spec.nodeName", func(a *storagev1.VolumeAttachment) string { return a.Spec.NodeName }),
		index(ctx, to, claim, "status.providerID", func(c *v1.NodeClaim) string { return c.Status.ProviderID }),
		index(ctx, to, claim, "spec.nodeClassRef.group", func(c *v1.NodeClaim) string { return c.Spec.NodeClassRef.Group }),
		index(ctx, to, claim, "spec.nodeClassRef.kind", func(c *v1.NodeClaim) string { return c.Spec.NodeClassRef.Kind }),
		index(ctx, to, claim, "spec.nodeClassRef.name", func(c *v1.NodeClaim) string { return c.Spec.NodeClassRef.Name }),
		index(ctx, to, pool, "spec.template.spec.nodeClassRef.group", func(p *v1.NodePool) string { return p.Spec.Template.Spec.NodeClassRef.Group }),
		index(ctx, to, pool, "spec.template.spec.nodeClassRef.kind", func(p *v1.NodePool) string { return p.Spec.Template.Spec.NodeClassRef.Kind }),
		index(ctx, to, pool, "spec.template.spec.nodeClassRef.name", func(p *v1.NodePool) string { return p.Spec.Template.Spec.NodeClassRef.Name }),
	)
}

func index[T client.Object](ctx context.Context, to client.FieldIndexer, kind T, field string, value func(T) string) error {
	return to.IndexField(ctx, kind, field, func(o client.Object) []string {
		if typed, ok := o.(T); ok {
			return []string{value(typed)}
		}
		return nil
	})
}
