package sandbox_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

// With InMemory, a whole manager runs under testing/synctest, and an hour takes a moment.
func Example_synctest() {
	_ = func(t *testing.T) { // func TestCycle(t *testing.T)
		synctest.Test(t, cycleInVirtualTime)
	}
}

func cycleInVirtualTime(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cloud := fake.New(cloudsim.Timing{Boot: 2 * time.Minute})
	defer cloud.Close()
	group := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 3})
	box, err := sandbox.Start(context.Background(), cloud, sandbox.InMemory())
	check(err)
	t.Cleanup(func() { check(box.Stop()) })

	mgr, err := manager.New(box.ControllerConfig(), manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	check(err)
	check(cyclekit.Setup(mgr, cloud))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { check(<-stopped) })

	request := &v1.CycleNodeRequest{}
	request.Namespace, request.Name, request.Spec.NodeGroupName = "kube-system", "all", group
	check(box.Client().Create(t.Context(), request))
	time.Sleep(3 * time.Minute)
	check(box.RestartAPIServer())
	time.Sleep(time.Hour)

	check(box.Client().Get(t.Context(), client.ObjectKeyFromObject(request), request))
	if request.Status.Phase != v1.PhaseSuccessful {
		t.Errorf("the request is %s: %s", request.Status.Phase, request.Status.Message)
	}
	report, err := box.Report(t.Context())
	check(err)
	check(report.Err())
}
