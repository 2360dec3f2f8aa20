package ratelimiters_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/cyclekit/kit/ratelimiters"
)

var errBoom = errors.New("boom")

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	m.Run()
}

// script answers a key's nth run, counting from 0.
type script func(ctx context.Context, n int) (reconcile.Result, error)

func failing(context.Context, int) (reconcile.Result, error) { return reconcile.Result{}, errBoom }

func returning(result reconcile.Result, err error) script {
	return func(context.Context, int) (reconcile.Result, error) { return result, err }
}

// recorder is a reconciler that notes when each key ran.
type recorder struct {
	script script
	began  time.Time

	mu   sync.Mutex
	runs map[int][]time.Duration
}

func record(s script) *recorder {
	return &recorder{script: s, began: time.Now(), runs: map[int][]time.Duration{}}
}

func (r *recorder) Reconcile(ctx context.Context, key int) (reconcile.Result, error) {
	r.mu.Lock()
	n := len(r.runs[key])
	r.runs[key] = append(r.runs[key], time.Since(r.began))
	r.mu.Unlock()
	return r.script(ctx, n)
}

func (r *recorder) times(key int) []time.Duration {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.runs[key])
}

// start runs a real controller, and returns a function that sends it an event.
func start(t *testing.T, opts controller.TypedOptions[int]) (event func(key int)) {
	t.Helper()
	opts.SkipNameValidation = ptr.To(true)
	c, err := controller.NewTypedUnmanaged("test", opts)
	must(t, err)
	queues := make(chan workqueue.TypedRateLimitingInterface[int], 1)
	must(t, c.Watch(source.TypedFunc[int](func(_ context.Context, q workqueue.TypedRateLimitingInterface[int]) error {
		queues <- q
		return nil
	})))
	done := make(chan error)
	go func() { done <- c.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
	queue := <-queues
	return func(key int) {
		queue.Add(key)
		synctest.Wait()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t testing.TB, b ratelimiters.Builder) workqueue.TypedRateLimiter[int] {
	t.Helper()
	limiter, err := ratelimiters.BuildFor[int](b)
	must(t, err)
	return limiter
}

func wantTimes(t *testing.T, got []time.Duration, unit time.Duration, want ...time.Duration) {
	t.Helper()
	for i := range want {
		want[i] *= unit
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The expectations are read from the package comment, so the two cannot part.
func TestEveryRowOfTheGuide(t *testing.T) {
	const after, timeout = time.Minute, time.Second
	terminal := reconcile.TerminalError(errBoom)
	returns := map[string]script{
		"Result{}, nil":          returning(reconcile.Result{}, nil),
		"RequeueAfter > 0, nil":  returning(reconcile.Result{RequeueAfter: after}, nil),
		"RequeueAfter < 0, nil":  returning(reconcile.Result{RequeueAfter: -after}, nil),
		"Requeue, nil":           returning(reconcile.Result{Requeue: true}, nil),
		"Requeue and After, nil": returning(reconcile.Result{Requeue: true, RequeueAfter: after}, nil),
		"Result{}, err":          failing,
		"RequeueAfter > 0, err":  returning(reconcile.Result{RequeueAfter: after}, errBoom),
		"TerminalError":          returning(reconcile.Result{}, terminal),
		"wrapped TerminalError":  returning(reconcile.Result{}, fmt.Errorf("wrapped: %w", terminal)),
		"joined TerminalError":   returning(reconcile.Result{}, errors.Join(errBoom, terminal)),
		"a panic":                func(context.Context, int) (reconcile.Result, error) { panic("boom") },
		"Priority, nil":          returning(reconcile.Result{Priority: ptr.To(10)}, nil),
		"Priority, err":          returning(reconcile.Result{Priority: ptr.To(10)}, errBoom),
		"timed out, nil": func(ctx context.Context, _ int) (reconcile.Result, error) {
			<-ctx.Done()
			return reconcile.Result{}, nil
		},
		"timed out, ctx.Err()": func(ctx context.Context, _ int) (reconcile.Result, error) {
			<-ctx.Done()
			return reconcile.Result{}, ctx.Err()
		},
	}
	doc, err := os.ReadFile("doc.go")
	must(t, err)
	rows := regexp.MustCompile(`(?m)^//\t(\S.*?)  +(\S.*?)  +(\S.*)$`).FindAllStringSubmatch(string(doc), -1)[2:]
	if len(rows) != len(returns) {
		t.Fatalf("the guide has %d rows and the test %d", len(rows), len(returns))
	}
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// Two failures come first, so that reset, kept and one more all differ.
				returned := make(chan time.Time, 1)
				again := make(chan time.Time, 1)
				r := record(func(ctx context.Context, n int) (reconcile.Result, error) {
					switch n {
					case 0, 1:
						return reconcile.Result{}, errBoom
					case 2:
						defer func() { returned <- time.Now() }()
						return returns[row[1]](ctx, n)
					}
					again <- time.Now()
					return reconcile.Result{}, nil
				})
				limiter := build(t, ratelimiters.Exponential(time.Second, time.Hour))
				event := start(t, controller.TypedOptions[int]{Reconciler: r, RateLimiter: limiter, ReconciliationTimeout: timeout})
				event(0)
				at := <-returned
				synctest.Wait()
				count := map[int]string{0: "reset", 2: "kept", 3: "one more"}[limiter.NumRequeues(0)]
				time.Sleep(24 * time.Hour)
				event(0)
				next := map[time.Duration]string{
					4 * time.Second: "after the limiter", after: "after RequeueAfter", 24 * time.Hour: "at the next event",
				}[(<-again).Sub(at)]
				if next != row[2] || count != row[3] {
					t.Errorf("the controller does %q and %q, but the guide says %q and %q", next, count, row[2], row[3])
				}
			})
		})
	}
}

func TestAnEventSkipsTheDelayAndKeepsTheCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(failing)
		event := start(t, controller.TypedOptions[int]{Reconciler: r, RateLimiter: build(t, ratelimiters.Exponential(10*time.Second, time.Hour))})
		event(0)
		time.Sleep(time.Second)
		event(0)
		time.Sleep(time.Minute)
		wantTimes(t, r.times(0), time.Second, 0, 1, 21, 61)
	})
}

func TestAnEventCancelsRequeueAfterOnlyInThePriorityQueue(t *testing.T) {
	for usePriorityQueue, want := range map[*bool][]time.Duration{nil: {0, 1}, ptr.To(false): {0, 1, 60}} {
		synctest.Test(t, func(t *testing.T) {
			r := record(func(_ context.Context, n int) (reconcile.Result, error) {
				if n == 0 {
					return reconcile.Result{RequeueAfter: time.Minute}, nil
				}
				return reconcile.Result{}, nil
			})
			event := start(t, controller.TypedOptions[int]{Reconciler: r, UsePriorityQueue: usePriorityQueue})
			event(0)
			time.Sleep(time.Second)
			event(0)
			time.Sleep(time.Hour)
			wantTimes(t, r.times(0), time.Second, want...)
		})
	}
}

func TestTheDefaultLimiterIsAsDescribed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(failing)
		start(t, controller.TypedOptions[int]{Reconciler: r})(0)
		time.Sleep(2 * time.Hour)
		got := r.times(0)
		want, err := ratelimiters.Exponential(5*time.Millisecond, 1000*time.Second).Schedule(len(got) - 1)
		must(t, err)
		for i, delay := range want {
			if gap := got[i+1] - got[i]; gap != delay.Min {
				t.Errorf("failure %d waited %v, want %v", i+1, gap, delay.Min)
			}
		}
		if got[9] > 3*time.Second || got[10] < 3*time.Second {
			t.Errorf("want ten calls in three seconds, got %v", got)
		}
	})
}

func TestOnlyTheOlderQueueHasABucket(t *testing.T) {
	for usePriorityQueue, want := range map[*bool]time.Duration{nil: 5, ptr.To(false): 5000} {
		synctest.Test(t, func(t *testing.T) {
			r := record(func(_ context.Context, n int) (reconcile.Result, error) {
				if n == 0 {
					return reconcile.Result{}, errBoom
				}
				return reconcile.Result{}, nil
			})
			event := start(t, controller.TypedOptions[int]{Reconciler: r, UsePriorityQueue: usePriorityQueue})
			for key := range 150 {
				event(key)
			}
			time.Sleep(time.Minute)
			wantTimes(t, r.times(149), time.Millisecond, 0, want)
		})
	}
}

func TestRetriesKeepToFloorAndCeilingAndWaitingIsNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(func(_ context.Context, n int) (reconcile.Result, error) {
			if n == 4 || n == 5 {
				return reconcile.Result{RequeueAfter: 3 * time.Second}, nil
			}
			return reconcile.Result{}, errBoom
		})
		start(t, controller.TypedOptions[int]{Reconciler: r, RateLimiter: build(t, ratelimiters.Exponential(10*time.Second, 30*time.Second))})(0)
		time.Sleep(2 * time.Minute)
		wantTimes(t, r.times(0), time.Second, 0, 10, 30, 60, 90, 93, 96, 106)
	})
}
