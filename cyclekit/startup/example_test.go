package startup_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/cyclekit/startup"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

// One controller's CRD is installed and another's is not. The first runs, and the
// second waits.
func ExampleAdd() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	mgr := exampleManager(ctx)

	_, err := startup.Add(mgr, "node groups", []client.Object{&v1.NodeGroup{}}, func(_ context.Context, mgr manager.Manager) error {
		return builder.ControllerManagedBy(mgr).For(&v1.NodeGroup{}).Complete(
			reconcile.Func(func(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
				fmt.Println("reconciling", req.Name)
				stop()
				return reconcile.Result{}, nil
			}))
	})
	check(err)

	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"})
	widgets, err := startup.Add(mgr, "widgets", []client.Object{widget}, func(context.Context, manager.Manager) error {
		fmt.Println("setting up widgets")
		return nil
	})
	check(err)

	check(mgr.Start(ctx))
	fmt.Println("still missing:", widgets.State().Missing)
	// Output:
	// reconciling workers
	// still missing: [example.com/v1, Kind=Widget]
}

// A step is the place to make certificates and then to register webhooks, since
// the manager is by then running and no cache is waiting for them.
func ExampleAfter() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	mgr := exampleManager(ctx)

	certificates := startup.After("certificates", func(context.Context) error {
		fmt.Println("write certificates, then call mgr.GetWebhookServer().Register")
		return nil
	})
	_, err := startup.Add(mgr, "node groups", []client.Object{&v1.NodeGroup{}}, func(context.Context, manager.Manager) error {
		fmt.Println("add indexes and controllers")
		stop()
		return nil
	}, certificates)
	check(err)

	check(mgr.Start(ctx))
	// Output:
	// write certificates, then call mgr.GetWebhookServer().Register
	// add indexes and controllers
}

func ExampleWaitForCRDs() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	cfg := exampleManager(ctx).GetConfig()

	kinds := []schema.GroupVersionKind{{Group: "example.com", Version: "v1", Kind: "Widget"}}
	err := startup.WaitForCRDs(ctx, cfg, kinds, startup.WithTimeout(100*time.Millisecond))
	if missing := (*startup.MissingError)(nil); errors.As(err, &missing) {
		fmt.Println(missing)
	}
	// Output:
	// the API server does not serve Widget (example.com/v1): gave up after 100ms: context deadline exceeded
}

// exampleManager returns a manager for an in-memory cluster with one NodeGroup.
func exampleManager(ctx context.Context) manager.Manager {
	cloud := fake.New(cloudsim.Timing{})
	context.AfterFunc(ctx, cloud.Close)
	box, err := sandbox.Start(ctx, cloud, sandbox.InMemory())
	check(err)
	check(box.Client().Create(ctx, &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "workers"}}))
	mgr, err := manager.New(box.Config(), manager.Options{Scheme: box.Client().Scheme(), Metrics: metricsserver.Options{BindAddress: "0"}})
	check(err)
	return mgr
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
