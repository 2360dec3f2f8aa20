package cyclekit_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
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

// No node starts while the gate denies, and the request's status says why.
func ExampleWithGate() {
	asked := 0
	backup := gates.Func(func(ctx context.Context) (gates.Decision, error) {
		if asked++; asked > 1 {
			return gates.Decision{Allowed: true}, nil
		}
		fmt.Println("request", cyclekit.RequestOf(ctx).Name, "has to wait")
		return gates.Decision{Reason: "Backup", Message: "the nightly backup is running", RetryAfter: time.Second}, nil
	})
	replaceOneNode(cyclekit.WithGate(backup))
	// Output:
	// request one has to wait
	// Successful - Replaced 1 node
}

// The hook runs behind the cordon, and no pod is evicted until it has returned nil.
func ExampleWithBeforeDrain() {
	replaceOneNode(cyclekit.WithBeforeDrain(func(_ context.Context, node *corev1.Node) error {
		fmt.Println("handing over the shards; cordoned:", node.Spec.Unschedulable)
		return nil
	}))
	// Output:
	// handing over the shards; cordoned: true
	// Successful - Replaced 1 node
}

// The machine stays for as long as the hook fails.
func ExampleWithBeforeTermination() {
	tries := 0
	replaceOneNode(cyclekit.WithBeforeTermination(func(context.Context, *corev1.Node) error {
		if tries++; tries == 1 {
			return errors.New("the logs have not been shipped yet")
		}
		fmt.Println("shipped the logs at try", tries)
		return nil
	}))
	// Output:
	// shipped the logs at try 2
	// Successful - Replaced 1 node
}

// replaceOneNode does what ExampleSetup does, with options.
func replaceOneNode(opts ...cyclekit.Option) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cloud := fake.New(cloudsim.Timing{})
	defer cloud.Close()
	request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "one"}}
	request.Spec.NodeGroupName = cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
	box, err := sandbox.Start(ctx, cloud, sandbox.InMemory())
	must(err)
	mgr, err := manager.New(box.ControllerConfig(), manager.Options{Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"}})
	must(err)
	must(cyclekit.Setup(mgr, cloud, opts...))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	must(box.Client().Create(ctx, request))
	must(wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := box.Client().Get(ctx, client.ObjectKeyFromObject(request), request)
		return request.Status.Phase.Ended(), err
	}))
	cancel()
	must(errors.Join(<-stopped, box.Stop()))
	fmt.Println(request.Status.Phase, "-", request.Status.Message)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
