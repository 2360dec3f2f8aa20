package plugin

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestWithTheController(t *testing.T) {
	r := start(t)
	r.cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3})
	r.must(r.box.WaitForNodes(t.Context()))
	r.must(r.box.Deploy(t.Context(), sandbox.Workload{Name: "web", Replicas: 4, MaxUnavailable: "1"}))
	r.nodeGroup("workers")

	mgr, err := manager.New(r.box.ControllerConfig(), manager.Options{
		Metrics: server.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	r.must(err)
	r.must(cyclekit.Setup(mgr, r.cloud))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	defer func() { stop(); r.must(<-stopped) }()

	r.cycle("plan", "workers").exits(0, "3 nodes to replace, 4 pods to move")
	r.stored(0)

	var before, after corev1.NodeList
	r.must(r.box.Client().List(t.Context(), &before))
	r.cycle("start", "workers", "--concurrency", "2", "--wait").exits(0, "Successful, 3/3 done")
	r.must(r.box.Client().List(t.Context(), &after))
	r.same(len(after.Items), 3)
	for i := range before.Items {
		if err := r.box.Client().Get(t.Context(), client.ObjectKeyFromObject(&before.Items[i]), &corev1.Node{}); err == nil {
			t.Errorf("node %s was not replaced", before.Items[i].Name)
		}
	}
	report, err := r.box.Report(t.Context())
	r.must(err)
	r.must(report.Err())

	r.must(r.box.Deploy(t.Context(), sandbox.Workload{Name: "db", MinAvailable: "1"}))
	r.cycle("plan", "workers").exits(exitBadOutcome, "Blocker: BudgetNeverAllows", "budget default/db")
}
