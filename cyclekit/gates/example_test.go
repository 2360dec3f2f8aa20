package gates_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cyclekit/kit/cyclekit/gates"
)

// Start no more work while a failed Pod is lying about. In a reconciler, put the
// reason and message in a condition, and return RetryAfter as RequeueAfter.
func Example() {
	reader := fake.NewFakeClient(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "backup-1"},
		Status:     corev1.PodStatus{Phase: corev1.PodFailed},
	})
	gate := gates.Threshold("failed pods", 0, gates.CountObjects(reader, &corev1.PodList{},
		func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed }))

	decision, err := gate.Check(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", decision)
	// Output:
	// {Allowed:false Reason:OverLimit Message:failed pods: 1, above the limit of 0 RetryAfter:30s}
}

func ExampleBreaker() {
	breaker, err := gates.NewBreaker[string](gates.InARow(2), gates.WithCoolDown(10*time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range []string{"gpu", "gpu", "gpu", "web"} {
		if decision, _ := breaker.Gate(group).Check(context.Background()); !decision.Allowed {
			fmt.Println("skipping", group+":", decision.Reason)
			continue
		}
		fmt.Println("trying", group)
		breaker.Record(group, errors.New("no capacity"))
	}
	// Output:
	// trying gpu
	// trying gpu
	// skipping gpu: KeepsFailing
	// trying web
}

func ExampleUnhealthyShare() {
	gate, err := gates.UnhealthyShare(intstr.FromString("20%"), func(context.Context) (unhealthy, total int, err error) {
		return 4, 11, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	decision, _ := gate.Check(context.Background())
	fmt.Println(decision.Message)
	// Output:
	// 4 of 11 are unhealthy, above the limit of 3 (20%)
}

func ExampleWindows() {
	nights, err := gates.ParseWindows(gates.Window{Days: []string{"Sat", "Sun"}, Start: "22:00", End: "04:00", TimeZone: "Europe/Berlin"})
	if err != nil {
		log.Fatal(err)
	}
	state := nights.At(time.Date(2026, time.January, 5, 1, 0, 0, 0, time.UTC))
	fmt.Println("open:", state.Open)
	fmt.Println("closes:", state.Closes.Format(time.RFC1123))
	fmt.Println("opens:", state.Opens.Format(time.RFC1123))
	// Output:
	// open: true
	// closes: Mon, 05 Jan 2026 03:00:00 UTC
	// opens: Sat, 10 Jan 2026 21:00:00 UTC
}

// One count serves all callers, and admits only as many as it has room for.
func ExampleCached() {
	gate := gates.Cached(gates.Threshold("running migrations", 2, func(context.Context) (int, error) {
		fmt.Println("counting")
		return 1, nil
	}), time.Minute)

	for range 3 {
		decision, _ := gate.Check(context.Background())
		fmt.Println(decision.Allowed)
	}
	// Output:
	// counting
	// true
	// true
	// false
}
