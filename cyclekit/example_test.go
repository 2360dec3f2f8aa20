package cyclekit_test

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

// The controller is added to an ordinary manager. Here the cluster is a sandbox and
// the cloud is simulated; in production, pass aws.New or gcp.New as the provider.
func ExampleSetup() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	group := cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 2})
	box, err := sandbox.Start(ctx, cloud, sandbox.InMemory())
	must(err)

	mgr, err := manager.New(box.ControllerConfig(), manager.Options{Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"}})
	must(err)
	must(cyclekit.Setup(mgr, cloud))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()

	request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "all"}}
	request.Spec.NodeGroupName = group
	must(box.Client().Create(ctx, request))
	must(wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := box.Client().Get(ctx, client.ObjectKeyFromObject(request), request)
		return request.Status.Phase.Ended(), err
	}))
	fmt.Println(request.Status.Phase, "-", request.Status.Message)

	cancel()
	must(<-stopped)
	must(box.Stop())
	// Output: Successful - Replaced 2 nodes
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
