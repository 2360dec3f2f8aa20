//go:build interop

package interop

import (
	"strings"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// First the replacement and then the old node stay empty, each until Karpenter has removed
// another empty node.
func TestKarpenterConsolidatesMeanwhile(t *testing.T) {
	t.Parallel()
	s := newStage(t, setting{kind: kubecloud.NodePool, nodes: 1})
	s.Deploy(web(2))
	s.Must(s.cloud.Store.Patch(kubecloud.NodePools, s.Group, kubecloud.Nest(kubecloud.Fields{"consolidateAfter": "0s", "consolidationPolicy": "WhenEmpty"}, "spec", "disruption")))
	takenByKarpenter := func() int { return s.machinesEver(func(m cloudsim.Machine) bool { return m.ChosenFor != "" }) }
	consolidate := func() {
		before := takenByKarpenter()
		s.Cloud.Grow(s.Group, 1)
		s.Until("Karpenter to remove an empty node", func() bool { return takenByKarpenter() > before })
	}
	s.Box.SetImage("v2", sandbox.ImageBehavior{StartupTaint: "example.com/warming"})
	s.Cloud.Publish(s.Group, "v2")
	s.Apply("cycle", settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "60s" }))
	s.AwaitStep("cycle", v1.StepSurging)
	s.Until("the replacement", func() bool { return len(s.Nodes()) == 2 })

	// Only the NodeClaim's shield is there while the controller is down.
	s.Controller.Crash()
	_ = s.Controller.Wait() // a crash has no result
	consolidate()
	s.Start(nil)
	s.Box.SetImage("v2", sandbox.ImageBehavior{StartupTaint: "example.com/warming", StartupTaintFor: time.Second})
	s.AwaitStep("cycle", v1.StepConfirming)
	consolidate()
	s.Expect(len(s.Originals()) == 1, "the old node did not outlast the second consolidation")

	s.Succeeds("cycle")
	s.ends(1, 0)
	all := s.machinesEver(func(cloudsim.Machine) bool { return true })
	s.Expect(all == 4 && takenByKarpenter() == 2, "Karpenter took %d of %d machines, want only the 2 spare ones of 4", takenByKarpenter(), all)
}

func TestClusterAPIScalesMeanwhile(t *testing.T) {
	t.Parallel()
	s := newStage(t, setting{kind: kubecloud.MachineDeployment, nodes: 5})
	s.Deploy(web(8))
	s.Cloud.Publish(s.Group, "v2")
	last := s.Originals()[4]
	var chosen []string
	for _, m := range s.Originals()[:4] {
		chosen = append(chosen, m.NodeName)
	}
	s.Apply("cycle", rig.Concurrency(2), rig.Named(chosen...))
	s.AwaitStep("cycle", v1.StepSurging)
	s.Cloud.Grow(s.Group, 2)
	s.AwaitStep("cycle", v1.StepTerminating)
	s.Until("the autoscaler's turn", func() bool { return s.Cloud.Remove(last.ID) })
	s.Until("its machine to go", func() bool { return s.cloud.Store.Get(kubecloud.Machines, last.NodeName) == nil })
	s.Cloud.Grow(s.Group, 1)
	s.Succeeds("cycle")
	s.ends(5+2-1+1, 0)
}

// The checker would take Cluster API's own surge and removals for ours, so this counts for itself.
func TestClusterAPIsOwnRolloutIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := newStage(t, setting{kind: kubecloud.MachineDeployment, nodes: 2, boot: 5 * time.Second})
	s.Cloud.Publish(s.Group, "v2")
	s.Cloud.Intercept(func(call cloudsim.Call) cloudsim.Fault {
		s.Expect(call.Name != "DELETE machines" || len(s.Originals()) == 0, "we deleted a Machine during the rollout")
		return cloudsim.NoFault
	})
	s.Apply("overtaken", rig.Concurrency(1), rig.MaxSurge(1))
	s.Until("the surge", func() bool { return len(s.Cloud.Machines()) == 3 })
	s.Must(s.cloud.Store.Patch(kubecloud.MachineDeployments, "workers", kubecloud.Nest("RollingUpdate", "spec", "rollout", "strategy", "type")))
	group, err := s.Provider.ReadGroup(s.Ctx, s.Group)
	s.Must(err)
	s.Expect(strings.Contains(group.Busy, "rolling out"), "during the rollout, the group is busy with %q", group.Busy)
	s.Logf("the request ended %s", s.Await("overtaken").Status.Phase)
	s.Until("the rollout", func() bool { return len(s.Originals()) == 0 && len(s.Cloud.Machines()) == 2 })
	size, _ := s.Cloud.Size(s.Group)
	s.Expect(size == 2 && len(s.marks()) == 0, "the deployment has %d replicas, and the marks %q", size, s.marks())

	s.Apply("refused")
	s.Ends("refused", v1.PhaseFailed, v1.ReasonCloudRefused, "set spec.rollout.strategy.type to OnDelete")
}
