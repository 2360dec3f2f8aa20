package predicates_test

import (
	"encoding/json"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/predicates"
)

const healthy = "NetworkUnavailable=False/RouteCreated MemoryPressure=False/KubeletHasSufficientMemory " +
	"DiskPressure=False/KubeletHasNoDiskPressure PIDPressure=False/KubeletHasSufficientPID Ready=True/KubeletReady"

// heartbeat returns a Node before and after one. Each is decoded, as an
// informer's are, since strings that share memory compare faster.
func heartbeat(t testing.TB) (before, after *corev1.Node) {
	node := flavours["Node"].object(parse(healthy, 1)).(*corev1.Node)
	node.UID = "0b5c3f0e-7d1c-4f0a-9a51-3c2f6f1d8e42"
	var decoded [2]corev1.Node
	for i := range decoded {
		for c := range node.Status.Conditions {
			node.Status.Conditions[c].LastHeartbeatTime = metav1.NewTime(time.Unix(int64(i+1)*300, 0))
		}
		data, err := json.Marshal(node)
		if err == nil {
			err = json.Unmarshal(data, &decoded[i])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return &decoded[0], &decoded[1]
}

func TestAHeartbeatAllocatesNothing(t *testing.T) {
	for kind, f := range flavours {
		p, before, after := f.predicate(predicates.OnReason()), f.object(parse(healthy, 1)), f.object(parse(healthy, 2))
		if n := testing.AllocsPerRun(100, func() { passes(p, before, after) }); n != 0 {
			t.Errorf("%s: %v allocations", kind, n)
		}
	}
}

func BenchmarkHeartbeat(b *testing.B) {
	before, after := heartbeat(b)
	b.Run("NodeConditionsChanged", func(b *testing.B) {
		b.ReportAllocs()
		p := predicates.NodeConditionsChanged()
		for b.Loop() {
			if passes(p, before, after) {
				b.Fatal("a heartbeat passed")
			}
		}
	})
	// It stops at the first timestamp, and wrongly reports a change.
	b.Run("SemanticDeepEqual", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			equality.Semantic.DeepEqual(before.Status.Conditions, after.Status.Conditions)
		}
	})
}
