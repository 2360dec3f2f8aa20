package fleettest

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// reconciles counts those of the whole process, so its tests must not be parallel.
func reconciles(r *rig.Rig) (n int) {
	families, err := metrics.Registry.Gather()
	r.Must(err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_total" && m.GetLabel()[0].GetValue() == "cyclekit-nodegroups" {
				n += int(m.GetCounter().GetValue())
			}
		}
	}
	return n
}

func TestHeartbeatsCostNothingAndAnOutageLittle(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 200, Stopped: true}, func(r *rig.Rig) {
		read := metered(r)
		declare(r, "workers", repairs, deadlockedFor("0"))
		time.Sleep(time.Minute)
		reads := r.Calls(cloudsim.GroupRead)
		r.Until("a scheduled read", func() bool { return r.Calls(cloudsim.GroupRead) > reads })
		time.Sleep(time.Second)

		before, nodes := reconciles(r), nodesOf(r, r.Group)
		for _, node := range nodes {
			r.Must(r.Box.Heartbeat(r.Ctx, node))
		}
		time.Sleep(20 * time.Second)
		r.Expect(before > 0 && reconciles(r) == before, "the reconciles went from %d to %d", before, reconciles(r))

		for _, node := range nodes[:60] {
			setDeadlock(r, corev1.ConditionTrue, node)
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(4 * time.Minute)
		computations := read("cyclekit_health_computations")[""]
		r.Expect(computations == 1, "the fleet's health was computed %d times", computations)
		expectReason(r, "workers", v1.ConditionRepairing, "TooManyUnhealthy")
		expectRequests(r, 0)
		time.Sleep(2 * time.Minute)
		r.Expect(read("cyclekit_health_computations")[""] == 2, "it was not computed once more after 5 minutes")
	})
}

func TestARolloutCostsItsNodeGroupFewWrites(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 100}, func(r *rig.Rig) {
		outdate(r, r.Group)
		before := reconciles(r)
		declare(r, "workers", rollsOut, repairs, func(s *v1.NodeGroupSpec) { s.CycleSettings.Concurrency = ptr.To(intstr.FromInt32(20)) })
		r.Succeeds(active(r, "workers"))
		r.Expect(statusWrites(r) <= 12 && reconciles(r)-before <= 20, "%d writes and %d reconciles for 100 nodes", statusWrites(r), reconciles(r)-before)
	})
}

func TestIdleNodeGroupsWriteNothingAndReadInTurn(t *testing.T) {
	const groups = 200
	rig.Virtual(t, rig.Config{Nodes: 1, Stopped: true}, func(r *rig.Rig) {
		for i := range groups {
			name := fmt.Sprint("group", i)
			declare(r, name, rollsOut, repairs, on(r.AddGroup(name, 1)))
		}
		r.Start(nil)
		time.Sleep(time.Minute)
		r.Expect(statusWrites(r) == groups, "%d writes for %d new groups", statusWrites(r), groups)
		r.Restart()
		reads := r.Calls(cloudsim.GroupRead)
		time.Sleep(20 * time.Minute)
		r.Expect(statusWrites(r) == groups, "%d writes while idle", statusWrites(r)-groups)
		reads = r.Calls(cloudsim.GroupRead) - reads
		r.Expect(reads >= 15*60 && reads <= 20*60+groups, "%d reads in 20 minutes; want about one a second", reads)
		perSecond := map[int64]int{}
		for _, call := range r.Cloud.Calls() {
			perSecond[call.At.Unix()]++
		}
		for second, n := range perSecond {
			r.Expect(n <= 20, "%d calls in the second %d", n, second)
		}
	})
}
