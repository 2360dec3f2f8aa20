package sandbox_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func TestManagerInVirtualTime(t *testing.T) {
	virtually(t, func(h *hand) {
		mgr, err := manager.New(h.box.ControllerConfig(), manager.Options{
			Scheme: h.c.Scheme(), Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"},
			Controller: config.Controller{SkipNameValidation: ptr.To(true)},
		})
		h.must(err)
		var runs atomic.Int32
		h.must(builder.ControllerManagedBy(mgr).For(&v1.CycleNodeRequest{}).Watches(&corev1.Node{}, &handler.EnqueueRequestForObject{}).
			Complete(reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
				runs.Add(1)
				return reconcile.Result{}, nil
			})))
		ctx, cancel := context.WithCancel(h.ctx)
		done := make(chan error)
		go func() { done <- mgr.Start(ctx) }()
		pass(time.Hour)
		h.expect(runs.Load() == 3, "%d runs for three quiet nodes", runs.Load())

		h.must(h.box.RestartAPIServer())
		r := h.begin("request", nil)
		pass(time.Hour)
		h.must(mgr.GetClient().Get(ctx, client.ObjectKeyFromObject(r), r))
		h.expect(r.Status.Phase == v1.PhaseCycling, "after a restart the cache has %+v", r.Status)
		cancel()
		h.must(<-done)
	})
}

// The bubble fails this test if a goroutine is left.
func TestEndOfContextStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cloud := fake.New(cloudsim.Timing{})
		defer cloud.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		box, err := sandbox.Start(ctx, cloud, sandbox.InMemory())
		if err != nil {
			t.Fatal(err)
		}
		cancel()
		synctest.Wait()
		if box.Client().List(t.Context(), &corev1.NodeList{}) == nil {
			t.Error("the API server still answers")
		}
	})
}

func TestWithoutCRDs(t *testing.T) {
	virtually(t, func(h *hand) {
		err := h.c.List(h.ctx, &v1.CycleNodeRequestList{})
		h.expect(meta.IsNoMatchError(err), "listing requests: %v", err)
	}, sandbox.WithoutCRDs())
}

// dial returns a client such as another process would make.
func (h *hand) dial() client.WithWatch {
	kubeconfig, err := h.box.Kubeconfig()
	h.must(err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	h.must(err)
	config.QPS = -1
	c, err := client.NewWithWatch(config, client.Options{Scheme: h.box.Client().Scheme()})
	h.must(err)
	return c
}

func TestKubeconfigInMemory(t *testing.T) {
	h := start(t, 3, sandbox.InMemory())
	c := h.dial()
	h.c = c
	w, err := c.Watch(context.WithoutCancel(h.ctx), &corev1.NodeList{})
	h.must(err)
	defer w.Stop()
	_, isNode := (<-w.ResultChan()).Object.(*corev1.Node)
	h.expect(isNode, "the watch brought no node")
	h.cycle()
	h.must(h.box.Stop())
	for range w.ResultChan() { // Stop ends the watch
	}
	_, err = h.box.Kubeconfig()
	h.expect(err != nil, "a stopped sandbox opened a port")
}

func BenchmarkStart(b *testing.B) {
	for _, nodes := range []int{3, 500, 5000} {
		b.Run(fmt.Sprint(nodes, "Nodes"), func(b *testing.B) { // with 30 pods each
			for b.Loop() {
				h := start(b, nodes, sandbox.InMemory())
				for i := range max(1, nodes/3) {
					h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: fmt.Sprint("app-", i), Replicas: 90, MaxUnavailable: "10%"}))
				}
				h.must(h.box.Stop())
			}
		})
	}
}
