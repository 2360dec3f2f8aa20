package fleettest

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// On GCP, the new machine then takes over the old one's Node.
func inPlace(s *v1.NodeGroupSpec) { s.CycleSettings.Strategy = v1.StrategyTerminateFirst }

func TestNodeThatIsTakenOverGetsNewAgents(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 2}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "agent", DaemonSet: true, OnDelete: true})
		declare(r, "workers", rollsOut, inPlace)
		agent := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "agent"}}
		r.Change(agent, func() { agent.Spec.Template.Spec.Containers[0].Image = "newer" })
		time.Sleep(30 * time.Minute)
		r.Succeeds(expectRequests(r, 1)[0].Name)
		expectReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
	})
}

func TestNodeThatIsTakenOverIsYoungAgain(t *testing.T) {
	rig.Virtual(t, rig.Config{Cloud: rig.GCPZonal, Nodes: 4, Timing: cloudsim.Timing{Boot: 4 * time.Minute}}, func(r *rig.Rig) {
		short := windows(v1.Window{Start: "03:00", End: "03:06"}, v1.Window{Start: "03:20", End: "03:26"}, v1.Window{Start: "03:40", End: "03:46"})
		declare(r, "workers", rollsOut, inPlace, short, func(s *v1.NodeGroupSpec) { s.Automation.MaxNodeAge = "2h" })
		time.Sleep(4 * time.Hour)
		expectRequests(r, 2)
		expectReason(r, "workers", v1.ConditionRollingOut, "UpToDate")
		r.Expect(len(r.Originals()) == 0, "left are %v", r.Originals())
	})
}

func TestRepairSlowsDownWhenReplacementsBreakToo(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		declare(r, "workers", repairs, deadlockedFor("2m"))
		for i := range 2 {
			setDeadlock(r, corev1.ConditionTrue, r.Nodes()[0].Name)
			time.Sleep(25 * time.Minute)
			r.Expect(len(requests(r)) == 1, "after %d deadlocks, the requests are %v", i+1, names(r))
		}
		expectReason(r, "workers", v1.ConditionRepairing, "BackingOff")
		time.Sleep(25 * time.Minute)
		r.Succeeds(expectRequests(r, 2)[1].Name)
	})
}
