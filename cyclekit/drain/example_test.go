package drain_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/cyclekit/drain"
)

// A reconciler takes one step and asks to be called again.
func Example() {
	drainer := drain.New(clusterWithOneBarePod(), drain.WithUnmanagedPods())

	reconciler := reconcile.Func(func(ctx context.Context, node reconcile.Request) (reconcile.Result, error) {
		progress, err := drainer.Step(ctx, node.Name) // the node is already cordoned
		if err != nil {
			return reconcile.Result{}, err
		}
		fmt.Printf("moved %d, done %t, waiting %q\n", len(progress.Moved), progress.Done, progress.Waiting)
		return reconcile.Result{RequeueAfter: progress.RetryAfter}, nil
	})

	for range 2 {
		if _, err := reconciler(context.Background(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "node-1"}}); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// moved 1, done false, waiting "pod shop/debug has not stopped"
	// moved 0, done true, waiting ""
}

// Look before cordoning a node.
func ExampleDrainer_Inspect() {
	ctx := context.Background()
	drainer := drain.New(clusterWithOneBarePod())

	pods, err := drainer.Pods(ctx, "node-1")
	if err != nil {
		log.Fatal(err)
	}
	findings, err := drainer.Inspect(ctx, pods)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Printf("%s: %s\n", f.Reason, f.Message)
	}
	// Output:
	// UnmanagedPod: pod shop/debug has no controller to recreate it
}

// clusterWithOneBarePod has the index that a cached client needs too.
func clusterWithOneBarePod() client.Client {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "debug"}, Spec: corev1.PodSpec{NodeName: "node-1"}}
	byNode := func(obj client.Object) []string { return []string{obj.(*corev1.Pod).Spec.NodeName} }
	return fake.NewClientBuilder().WithObjects(pod).WithIndex(&corev1.Pod{}, "spec.nodeName", byNode).Build()
}
