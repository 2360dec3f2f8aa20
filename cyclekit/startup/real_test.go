package startup_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/cyclekit/kit/cyclekit/startup"
)

// seen is a reconciler that remembers names.
type seen struct{ names sync.Map }

func (s *seen) Reconcile(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
	s.names.Store(req.Name, true)
	return reconcile.Result{}, nil
}

func (s *seen) await(t *testing.T, name string) {
	t.Helper()
	eventually(t, name+" is reconciled", func() bool { _, ok := s.names.Load(name); return ok })
}

func TestCRDComesAndGoes(t *testing.T) {
	for mode, config := range accessModes {
		t.Run(mode, func(t *testing.T) {
			w := newWidgets(t)
			h := newHost(t, config(w, t), manager.Options{})
			var ours, theirs seen
			must(t, builder.ControllerManagedBy(h).Named(w.kind.Group).For(&corev1.ConfigMap{}).Complete(&theirs))
			group, err := startup.Add(h, "widgets", w.needs(), func(_ context.Context, mgr manager.Manager) error {
				return builder.ControllerManagedBy(mgr).For(object(w.kind, "")).
					Watches(&corev1.ConfigMap{}, &handler.EnqueueRequestForObject{}).Complete(&ours)
			})
			must(t, err)
			h.start(t)
			configMap := func(what string, round int) string {
				name := fmt.Sprintf("%s-%d.%s", what, round, w.kind.Group)
				must(t, w.Client().Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}))
				return name
			}
			theirs.await(t, configMap("before", 0))
			eventually(t, "the wait is logged", func() bool { return len(h.log.matching("Widget ("+w.kind.Group)) > 0 })
			baseline := goleak.IgnoreCurrent()

			const rounds = 3
			for round := range rounds {
				w.install(t)
				name := fmt.Sprint("widget-", round)
				w.create(t, object(w.kind, name))
				ours.await(t, name)
				ours.await(t, configMap("during", round))

				w.uninstall(t)
				eventually(t, "the group stops", func() bool { return !group.State().Running })
				theirs.await(t, configMap("after", round))
				eventually(t, "the run's goroutines are gone", func() bool { return goleak.Find(baseline) == nil })
			}
			if state := group.State(); state.Starts != rounds || len(state.Missing) != 1 {
				t.Errorf("state = %+v, want %d starts and a missing kind", state, rounds)
			}
			must(t, h.stop())
			if noise := append(h.log.matching(`"error"=`), processLog.matching(w.kind.Group)...); len(noise) > 0 {
				t.Errorf("the stops were not quiet: %q", noise)
			}
		})
	}
}

func TestTerminatingCRDKeepsItsController(t *testing.T) {
	w := newWidgets(t)
	w.install(t)
	held := object(w.kind, "held")
	held.SetFinalizers([]string{"example.com/hold"})
	w.create(t, held)

	h := newHost(t, w.Config(), manager.Options{})
	group, err := startup.Add(h, "widgets", w.needs(), func(_ context.Context, mgr manager.Manager) error {
		return builder.ControllerManagedBy(mgr).For(object(w.kind, "")).Complete(
			reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
				obj := object(w.kind, "")
				if err := mgr.GetClient().Get(ctx, req.NamespacedName, obj); err != nil || obj.GetDeletionTimestamp() == nil {
					return reconcile.Result{}, client.IgnoreNotFound(err)
				}
				// A slow clean-up, which a stop that came too early would cut short.
				time.Sleep(time.Second)
				return reconcile.Result{}, mgr.GetClient().Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
			}))
	})
	must(t, err)
	h.start(t)
	eventually(t, "the group runs", func() bool { return group.State().Running })
	w.uninstall(t)
	eventually(t, "the group stops", func() bool { return !group.State().Running })
	must(t, h.stop())
}

func TestReinstallBetweenTwoLooksStartsAfresh(t *testing.T) {
	w := newWidgets(t)
	w.install(t)
	var blind atomic.Bool
	cfg := w.Config()
	cfg.Wrap(failWhile(&blind, "/apis/"+w.kind.GroupVersion().String()))
	h := newHost(t, cfg, manager.Options{})
	group, err := startup.Add(h, "widgets", w.needs(), nothing)
	must(t, err)
	h.start(t)
	eventually(t, "the group runs", func() bool { return group.State().Running })

	blind.Store(true)
	w.uninstall(t)
	w.install(t)
	blind.Store(false)
	eventually(t, "the group runs again", func() bool { return group.State().Starts == 2 })
	must(t, h.stop())
}

// BenchmarkInstallToFirstReconcile starts its clock before the CRD is created,
// which is a little before it is served.
func BenchmarkInstallToFirstReconcile(b *testing.B) {
	for mode, config := range accessModes {
		b.Run(mode, func(b *testing.B) {
			w := newWidgets(b)
			h := newHost(b, config(w, b), manager.Options{})
			reconciled := make(chan struct{}, 1)
			// The API server holds the first create of a new kind for two seconds, so
			// the request comes from a source. No worker starts before the informer syncs.
			oneRequest := source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
				q.Add(reconcile.Request{})
				return nil
			})
			group, err := startup.Add(h, "widgets", w.needs(), func(_ context.Context, mgr manager.Manager) error {
				return builder.ControllerManagedBy(mgr).For(object(w.kind, "")).WatchesRawSource(oneRequest).Complete(
					reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
						reconciled <- struct{}{}
						return reconcile.Result{}, nil
					}))
			})
			must(b, err)
			h.start(b)
			var worst time.Duration
			for b.Loop() {
				b.StopTimer()
				// Polling slows to its resting pace, and the install lands anywhere in a period.
				time.Sleep(2*time.Second + rand.N(time.Second))
				b.StartTimer()
				began := time.Now()
				w.install(b)
				<-reconciled
				worst = max(worst, time.Since(began))
				b.StopTimer()
				w.uninstall(b)
				eventually(b, "the group stops", func() bool { return !group.State().Running })
				b.StartTimer()
			}
			b.ReportMetric(float64(worst.Milliseconds()), "worst-ms")
		})
	}
}
