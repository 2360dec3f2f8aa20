package fleettest

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/notify"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func TestEachReplacedNodeHasOneRecordThatOutlivesItsRequest(t *testing.T) {
	var mu sync.Mutex
	var told []v1.Replacement
	notifier := notify.Func(func(_ context.Context, n notify.Notice) error {
		mu.Lock()
		defer mu.Unlock()
		if n.Kind == notify.Replaced && n.Cluster == "eu-1" {
			told = append(told, *n.Record)
		}
		return nil
	})
	options := []cyclekit.Option{cyclekit.WithNotifier(notifier), cyclekit.WithClusterName("eu-1"), cyclekit.WithRequestRetention(time.Minute)}
	rig.Virtual(t, rig.Config{Nodes: 1, Options: options}, func(r *rig.Rig) {
		old := r.Cloud.Machines()[0]
		r.Deploy(sandbox.Workload{Name: "db", MinAvailable: "1"})
		pod := r.Pods()[0]
		outdate(r, r.Group)
		declare(r, "workers", rollsOut, func(s *v1.NodeGroupSpec) { s.CycleSettings.ForceAfterTimeout = true })
		generated := r.Succeeds(active(r, "workers")).Name
		next := r.Cloud.Machines()[0]
		time.Sleep(time.Hour)
		expectRequests(r, 0)
		r.Restart()

		manual := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "manual", Annotations: map[string]string{v1.AnnotationRequestedBy: "ticket 12"}}}
		manual.Spec.NodeGroupName, manual.Spec.CycleSettings.SurgePods = r.Group, true
		r.Must(r.Client.Create(r.Ctx, manual))
		r.Succeeds("manual")
		time.Sleep(5 * time.Minute)

		history := nodeGroup(r, "workers").Status.History
		mu.Lock()
		defer mu.Unlock()
		if diff := cmp.Diff(told, history); diff != "" || len(history) != 2 {
			r.Fatalf("the history has %d records (-notices +history):\n%s", len(history), diff)
		}
		first, second := history[0], history[1]
		r.Expect(first.Node == old.NodeName && first.MachineID == old.ID && first.NewNode == next.NodeName && first.NewMachineID != "" && first.Why != "" &&
			first.Request == generated && first.RequestedBy == "NodeGroup workers" && slices.Equal(first.ForcedPods, []string{"default/" + pod.Name}), "the first is %+v", first)
		r.Expect(second.RequestedBy == "ticket 12" && second.Why == "was asked for" && len(second.ForcedPods) == 0, "the second is %+v", second)
		r.Expect(logged(r, `"ticket 12"`), "the log lacks the record")
	})
}

func TestTheHistoryIsBounded(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 60}, func(r *rig.Rig) {
		declare(r, "workers")
		r.Apply("all", rig.Concurrency(30))
		r.Succeeds("all")
		time.Sleep(5 * time.Minute)
		r.Expect(len(nodeGroup(r, "workers").Status.History) == 50, "it has %d records", len(nodeGroup(r, "workers").Status.History))
	})
}

func TestACrashLosesNoRecord(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		declare(r, "workers")
		r.Apply("all")
		for left := 3; left >= 0; left-- {
			r.Until("a node", func() bool { return len(r.Originals()) <= left })
			time.Sleep(3 * time.Second)
			r.Controller.Crash()
			r.Start(nil)
		}
		r.Succeeds("all")
		r.Expect(len(nodeGroup(r, "workers").Status.History) == 4, "the history is %+v", nodeGroup(r, "workers").Status.History)
	})
}

// The requests and the machines both have the same names each time.
func TestRecordsOfOneNameAreKeptApart(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 1}, func(r *rig.Rig) {
		declare(r, "workers")
		for range 2 {
			r.Apply("all", rig.TerminateFirst)
			r.Must(r.Client.Delete(r.Ctx, r.Succeeds("all")))
			time.Sleep(time.Minute)
		}
		r.Expect(len(nodeGroup(r, "workers").Status.History) == 2, "the history is %+v", nodeGroup(r, "workers").Status.History)
	})
}
