package startup_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/startup"
)

func wantState(t *testing.T, group *startup.Group, want startup.State) {
	t.Helper()
	if diff := cmp.Diff(want, group.State()); diff != "" {
		t.Fatalf("state (-want +got):\n%s", diff)
	}
}

func TestFollowsTheKindByPolling(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		c.uninstall()
		h := c.host(t, manager.Options{})
		var ours, theirs worker
		group := add(t, h, adding(&ours), startup.WithTimeout(time.Hour))
		must(t, h.Add(&theirs))
		missing := []schema.GroupVersionKind{nodeGroupKind}
		wantState(t, group, startup.State{Missing: missing})
		h.start(t)

		// The absences add up to more than the timeout, which binds only the first.
		for round, absence := range []time.Duration{30 * time.Minute, 2 * time.Hour, time.Minute} {
			time.Sleep(absence)
			wantState(t, group, startup.State{Missing: missing, Starts: round})
			if ours.running.Load() != 0 || theirs.running.Load() != 1 {
				t.Fatal("only the host's own runnable should run while the kind is missing")
			}
			c.install()
			time.Sleep(1500 * time.Millisecond)
			wantState(t, group, startup.State{Running: true, Starts: round + 1})
			if ours.running.Load() != 1 {
				t.Fatal("the runnable did not start")
			}
			c.uninstall()
		}
		time.Sleep(time.Minute)
		must(t, h.stop())
	})
}

func TestStopIsWaitedForBeforeTheNextStart(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		h := c.host(t, manager.Options{})
		var running atomic.Int32
		group := add(t, h, adding(manager.RunnableFunc(func(ctx context.Context) error {
			if running.Add(1) > 1 {
				t.Error("two runs overlap")
			}
			defer running.Add(-1)
			<-ctx.Done()
			time.Sleep(25 * time.Second)
			return nil
		})))
		h.start(t)
		time.Sleep(time.Second)
		c.uninstall()
		time.Sleep(15 * time.Second)
		wantState(t, group, startup.State{Missing: []schema.GroupVersionKind{nodeGroupKind}, Running: true, Starts: 1})
		c.install()
		time.Sleep(time.Minute)
		wantState(t, group, startup.State{Running: true, Starts: 2})
		must(t, h.stop())
		if running.Load() != 0 {
			t.Error("the manager returned before the runnable")
		}
	})
}

func TestAnOutageIsNoRemoval(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		h := c.host(t, manager.Options{})
		group := add(t, h, nothing)
		h.start(t)
		time.Sleep(time.Second)
		c.status.Store(http.StatusServiceUnavailable)
		c.discoveries.Store(0)
		time.Sleep(time.Hour)
		wantState(t, group, startup.State{Running: true, Starts: 1})
		if n := c.discoveries.Load(); n != 360 {
			t.Errorf("%d polls in an hour, want one each ten seconds", n)
		}
	})
}

func TestFirstWaitTimesOut(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		c.uninstall()
		h := c.host(t, manager.Options{})
		add(t, h, nothing, startup.WithTimeout(30*time.Minute))
		began := time.Now()
		h.start(t)
		<-h.done
		if !errors.As(h.err, new(*startup.MissingError)) || !strings.Contains(h.err.Error(), "NodeGroup") {
			t.Errorf("got %v, want an error that names the kind", h.err)
		}
		if took := time.Since(began); took != 30*time.Minute {
			t.Errorf("gave up after %v", took)
		}
	})
}

func TestErrorsEndTheManager(t *testing.T) {
	failLater := manager.RunnableFunc(func(context.Context) error { time.Sleep(time.Hour); return errBoom })
	var bystander worker
	for name, tc := range map[string]struct {
		setup startup.SetupFunc
		opts  []startup.Option
		want  error
	}{
		"Setup":    {setup: func(context.Context, manager.Manager) error { return errBoom }, want: errBoom},
		"Runnable": {setup: adding(&bystander, failLater), want: errBoom},
		"RunnableCancelledByItself": {
			setup: adding(manager.RunnableFunc(func(context.Context) error { return context.Canceled })), want: context.Canceled,
		},
		"Step": {setup: nothing, opts: []startup.Option{startup.After("certificates", failLater)}, want: errBoom},
		"StuckStep": {
			setup: nothing, want: context.DeadlineExceeded,
			opts: []startup.Option{startup.After("certificates", bystander.Start), startup.WithTimeout(time.Minute)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			virtually(t, func(t *testing.T, c *virtualCluster) {
				h := c.host(t, manager.Options{})
				add(t, h, tc.setup, tc.opts...)
				h.start(t)
				time.Sleep(2 * time.Hour)
				if !h.ended() {
					t.Fatal("the manager is still running")
				}
				if !errors.Is(h.err, tc.want) || bystander.running.Load() != 0 {
					t.Errorf("got %v with %d still running, want %v", h.err, bystander.running.Load(), tc.want)
				}
			})
		})
	}
}

func TestAnErrorThatARemovalExplainsIsForgiven(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		h := c.host(t, manager.Options{})
		group := add(t, h, adding(manager.RunnableFunc(func(context.Context) error { c.uninstall(); return errBoom })))
		h.start(t)
		time.Sleep(time.Minute)
		wantState(t, group, startup.State{Missing: []schema.GroupVersionKind{nodeGroupKind}, Starts: 1})
		must(t, h.stop())
	})
}

func TestARemovalInterruptsSetup(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		h := c.host(t, manager.Options{})
		var stuck worker
		var added atomic.Pointer[error]
		group := add(t, h, func(ctx context.Context, mgr manager.Manager) error {
			c.uninstall()
			err := stuck.Start(ctx)
			added.Store(ptr.To(mgr.Add(&stuck)))
			return err
		})
		h.start(t)
		time.Sleep(time.Minute)
		wantState(t, group, startup.State{Missing: []schema.GroupVersionKind{nodeGroupKind}})
		if err := added.Load(); err == nil || *err == nil {
			t.Error("setup should have been cancelled, and its late Add refused")
		}
		must(t, h.stop())
	})
}

func TestOnlyTheLeaderRunsLeaderWork(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		var hosts [2]*host
		var leading [2]warming
		var always [2]everyReplica
		for i := range hosts {
			hosts[i] = c.host(t, manager.Options{LeaderElection: true, LeaderElectionID: "lock", LeaderElectionNamespace: "default"})
			group := add(t, hosts[i], adding(&leading[i], &always[i]))
			hosts[i].start(t)
			time.Sleep(time.Minute)
			wantState(t, group, startup.State{Running: true, Starts: 1})
		}
		counts := func() []int32 {
			return []int32{leading[0].running.Load(), leading[1].running.Load(), always[0].running.Load(), always[1].running.Load()}
		}
		if got := counts(); !slices.Equal(got, []int32{1, 0, 1, 1}) || !leading[1].warm.Load() {
			t.Errorf("with a warm standby, running = %v", got)
		}
		must(t, hosts[0].stop())
		time.Sleep(time.Minute)
		if got := counts(); !slices.Equal(got, []int32{0, 1, 0, 1}) {
			t.Errorf("after the hand-over, running = %v", got)
		}
	})
}

func TestStepsRunOnceAndFirst(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		c.uninstall()
		h := c.host(t, manager.Options{})
		calls := make(chan string, 10)
		group := add(t, h, func(context.Context, manager.Manager) error { calls <- "setup"; return nil },
			startup.After("install", func(context.Context) error { calls <- "install"; c.install(); return nil }),
			startup.After("slow", func(context.Context) error { time.Sleep(time.Minute); calls <- "slow"; return nil }))
		h.start(t)
		time.Sleep(30 * time.Second)
		wantState(t, group, startup.State{})
		for _, change := range []func(){c.install, c.uninstall, c.install} {
			change()
			time.Sleep(time.Minute)
		}
		must(t, h.stop())
		close(calls)
		var got []string
		for call := range calls {
			got = append(got, call)
		}
		if want := []string{"install", "slow", "setup", "setup"}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestEachKindComesFromTheRightCache(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		for name, namespace := range map[string]string{"in": "default", "out": "kube-system"} {
			meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"side": name}}
			must(t, c.Client().Create(t.Context(), &v1.NodeGroup{ObjectMeta: meta}))
			meta.Namespace = namespace
			must(t, c.Client().Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta}))
		}
		c.uninstall()
		h := c.host(t, manager.Options{Cache: cache.Options{
			DefaultNamespaces:           map[string]cache.Config{"default": {}},
			ReaderFailOnMissingInformer: true,
		}})
		byName := func(obj client.Object) []string { return []string{obj.GetName()} }
		group := add(t, h, func(ctx context.Context, mgr manager.Manager) error {
			err := errors.Join(
				mgr.GetFieldIndexer().IndexField(ctx, &v1.NodeGroup{}, "name", byName),
				mgr.GetFieldIndexer().IndexField(ctx, &corev1.ConfigMap{}, "name", byName))
			for _, reader := range []client.Reader{mgr.GetClient(), mgr.GetCache()} {
				for name, want := range map[string]int{"in": 1, "out": 0} {
					var groups v1.NodeGroupList
					var maps corev1.ConfigMapList
					err = errors.Join(err, reader.List(ctx, &groups, client.MatchingFields{"name": name}), reader.List(ctx, &maps, client.MatchingFields{"name": name}))
					if len(groups.Items) != want || len(maps.Items) != want {
						t.Errorf("%T sees %d groups and %d maps called %q, want %d", reader, len(groups.Items), len(maps.Items), name, want)
					}
				}
				err = errors.Join(err,
					reader.Get(ctx, client.ObjectKey{Name: "in"}, &v1.NodeGroup{}),
					reader.Get(ctx, client.ObjectKey{Namespace: "default", Name: "in"}, &corev1.ConfigMap{}))
			}
			if mgr.GetCache().RemoveInformer(ctx, &corev1.ConfigMap{}) == nil {
				t.Error("a run removed one of the host's informers")
			}
			return err
		}, startup.WithCacheOptions(cache.Options{ByObject: map[client.Object]cache.ByObject{
			&v1.NodeGroup{}: {Label: labels.SelectorFromSet(labels.Set{"side": "in"})},
		}}))
		h.start(t)
		for _, change := range []func(){c.install, c.uninstall, c.install} {
			change()
			time.Sleep(time.Minute)
		}
		err := h.GetCache().List(t.Context(), &v1.NodeGroupList{})
		if !errors.As(err, new(*cache.ErrResourceNotCached)) {
			t.Errorf("reading the kind from the host's cache gave %v, want no informer there", err)
		}
		must(t, h.stop())
		wantState(t, group, startup.State{Starts: 2})
	})
}

func TestAddRefusesNonsense(t *testing.T) {
	virtually(t, func(t *testing.T, c *virtualCluster) {
		h := c.host(t, manager.Options{})
		h.start(t)
		type unregistered struct{ corev1.Pod }
		refusal := func(_ *startup.Group, err error) error { return err }
		for want, err := range map[string]error{
			"manager is nil":  refusal(startup.Add(nil, "x", nil, nothing)),
			"name is empty":   refusal(startup.Add(h, "", nil, nothing)),
			"function is nil": refusal(startup.Add(h, "x", nil, nil)),
			"needs[0] is nil": refusal(startup.Add(h, "x", []client.Object{nil}, nothing)),
			"unregistered":    refusal(startup.Add(h, "x", []client.Object{&unregistered{}}, nothing)),
			"no kind":         refusal(startup.Add(h, "x", []client.Object{&unstructured.Unstructured{}}, nothing)),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
