package cluster

import (
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

func TestAWatchStartsThoughAnotherKindWasWrittenLast(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cloud := t.Context(), fake.New(cloudsim.Timing{})
	defer cloud.Close()
	cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 1})
	box, err := sandbox.Start(ctx, cloud)
	must(err)
	t.Cleanup(func() { must(box.Stop()) })
	live, err := client.NewWithWatch(box.Config(), client.Options{Scheme: box.Client().Scheme()})
	must(err)
	c := &Cluster{Live: live, life: ctx}
	t.Cleanup(c.Wait)

	must(box.Deploy(ctx, sandbox.Workload{Name: "web"}))
	var sets appsv1.ReplicaSetList
	must(live.List(ctx, &sets))
	web := fact.Workload{Kind: "ReplicaSet", Namespace: sets.Items[0].Namespace, Name: sets.Items[0].Name}
	must(live.Create(ctx, &v1.CycleFreeze{ObjectMeta: metav1.ObjectMeta{Name: "holidays"}, Spec: v1.CycleFreezeSpec{Reason: "holidays"}}))

	for name, watch := range map[string]func(changed func()){
		"a workload": func(changed func()) { c.WatchWorkload(fact.Watch{Workload: web, Version: "1"}, changed) },
		"freezes":    c.WatchFreezes,
	} {
		must(live.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, GenerateName: "other"}}))
		changed := make(chan struct{})
		watch(sync.OnceFunc(func() { close(changed) }))
		select {
		case <-changed:
		case <-time.After(30 * time.Second):
			t.Errorf("the watch of %s has reported nothing", name)
		}
	}
}
