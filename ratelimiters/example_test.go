package ratelimiters_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cyclekit/kit/ratelimiters"
)

// Retry after a second at first, and never more than ten seconds apart.
func Example() {
	limiter, err := ratelimiters.Exponential(time.Second, 10*time.Second).Build()
	if err != nil {
		log.Fatal(err)
	}
	// Give this to the builder's WithOptions.
	options := controller.Options{RateLimiter: limiter}

	for range 6 {
		fmt.Println(options.RateLimiter.When(reconcile.Request{}))
	}
	// Output:
	// 1s
	// 2s
	// 4s
	// 8s
	// 10s
	// 10s
}

func ExampleBuilder_Build() {
	_, err := ratelimiters.Exponential(time.Minute, time.Second).WithJitter(20).Build()
	fmt.Println(err)
	// Output:
	// invalid rate limiter: ceiling 1s is below base 1m0s
	// jitter 20 is not from 0 to 1
}

func ExampleBuilder_Schedule() {
	schedule, err := ratelimiters.CloudAPI().Schedule(10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schedule)
	// Output:
	// failure 1: wait 1s to 1.2s
	// failure 2: wait 1.6s to 2.4s
	// failure 3: wait 3.2s to 4.8s
	// failure 4: wait 6.4s to 9.6s
	// failure 5: wait 12.8s to 19.2s
	// failure 6: wait 25.6s to 38.4s
	// failure 7: wait 51.2s to 1m16.8s
	// failure 8: wait 1m42.4s to 2m33.6s
	// failure 9: wait 3m24.8s to 5m0s
	// failure 10: wait 4m0s to 5m0s
}

// Each namespace may retry once a minute, so a broken one holds up only itself.
func ExampleBuildPerGroup() {
	limiter, err := ratelimiters.BuildPerGroup(
		ratelimiters.Exponential(time.Second, time.Hour).WithBucket(1.0/60, 1),
		func(req reconcile.Request) string { return req.Namespace })
	if err != nil {
		log.Fatal(err)
	}
	for _, key := range []types.NamespacedName{
		{Namespace: "broken", Name: "a"}, {Namespace: "broken", Name: "b"}, {Namespace: "broken", Name: "c"}, {Namespace: "fine", Name: "a"},
	} {
		fmt.Println(key, limiter.When(reconcile.Request{NamespacedName: key}).Round(time.Second))
	}
	// Output:
	// broken/a 1s
	// broken/b 1m0s
	// broken/c 2m0s
	// fine/a 1s
}

func ExampleMinInterval() {
	var r reconcile.Reconciler = reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
		fmt.Println("calling the cloud")
		return reconcile.Result{}, nil
	})
	limiter, err := ratelimiters.CloudAPI().Build()
	if err != nil {
		log.Fatal(err)
	}
	if r, limiter, err = ratelimiters.MinInterval(time.Minute, r, limiter); err != nil {
		log.Fatal(err)
	}
	options := controller.Options{Reconciler: r, RateLimiter: limiter}

	for range 2 {
		result, _ := options.Reconciler.Reconcile(context.Background(), reconcile.Request{})
		fmt.Println("requeue after", result.RequeueAfter.Round(time.Minute))
	}
	// Output:
	// calling the cloud
	// requeue after 0s
	// requeue after 1m0s
}
