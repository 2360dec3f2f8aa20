//go:build interop

package interop

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func web(replicas int) sandbox.Workload {
	return sandbox.Workload{Name: "web", Replicas: replicas, MaxUnavailable: "2"}
}

func TestACleanCycle(t *testing.T) {
	each(t, func(t *testing.T, kind kubecloud.Kind) {
		s := newStage(t, setting{kind: kind, nodes: 4, lingers: kind != kubecloud.StaticNodePool})
		s.Deploy(web(8), sandbox.Workload{Name: "agent", DaemonSet: true})
		s.Cloud.Publish(s.Group, "v2")
		s.Apply("plan", s.spec, func(spec *v1.CycleNodeRequestSpec) { spec.DryRun = true })
		s.Ends("plan", v1.PhasePlanned, "")
		s.Expect(s.Calls(cloudsim.Mutation) == 0, "the plan has written to the peer")

		s.Apply("cycle", s.spec, rig.Concurrency(2))
		warnings := s.Succeeds("cycle").Status.Warnings
		report := s.ends(4, 0)
		s.Expect(report.LowestReady["default/web"] >= 6 && len(warnings) == 0, "the fewest Ready were %v, and the warnings %q", report.LowestReady, warnings)

		// The peer has to take our machines for its own: up to date now, and outdated after a change.
		for _, image := range []string{"", "v3"} {
			if image != "" {
				s.Cloud.Publish(s.Group, image)
			}
			group, err := s.Provider.ReadGroup(s.Ctx, s.Group)
			s.Must(err)
			for _, m := range group.Members {
				s.Expect((m.Drift != "") == (image != ""), "after publishing %q, %s has the drift %q", image, m.ID, m.Drift)
			}
		}
		if kind == kubecloud.NodePool {
			s.endsWithItsPool()
		}
	}, kubecloud.StaticNodePool, kubecloud.MachineSet)
}

// endsWithItsPool checks that our NodeClaims, which do not block their owner's deletion, follow it.
func (s *stage) endsWithItsPool() {
	objects := s.cloud.Store
	for _, claim := range objects.List(kubecloud.NodeClaims, "workers") {
		owners := claim.GetOwnerReferences()
		s.Expect(len(owners) == 1 && owners[0].BlockOwnerDeletion == nil, "NodeClaim %s has the owners %v", claim.GetName(), owners)
	}
	s.Must(objects.Delete(kubecloud.NodePools, "workers"))
	s.Until("the NodeClaims to follow their pool", func() bool {
		return !slices.ContainsFunc(objects.List(kubecloud.NodeClaims, "workers"), func(claim *kubecloud.Object) bool { return claim.GetDeletionTimestamp() == nil })
	})
}

func TestABadImageAndACancelAreRolledBack(t *testing.T) {
	each(t, func(t *testing.T, kind kubecloud.Kind) {
		s := newStage(t, setting{kind: kind, nodes: 3})
		s.Deploy(web(6))
		s.Box.SetImage("bad", sandbox.ImageBehavior{PodsCrash: true})
		s.Cloud.Publish(s.Group, "bad")
		s.Apply("bad", rig.Concurrency(1), rig.MaxSurge(2), settings(func(c *v1.CycleSettings) { c.RecoveryTimeout = "8s" }))
		s.Ends("bad", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered)
		s.ends(3, 3)

		s.Cloud.Publish(s.Group, "good")
		s.Apply("cancel", rig.Concurrency(2), settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "10m" }))
		s.AwaitStep("cancel", v1.StepConfirming)
		s.Edit("cancel", rig.Cancel)
		s.Ends("cancel", v1.PhaseCancelled, v1.ReasonCancelled)
		s.ends(3, 3)
	})
}

func TestANodeGroupRollsOutInStagesAndRepairs(t *testing.T) {
	each(t, func(t *testing.T, kind kubecloud.Kind) {
		s := newStage(t, setting{kind: kind, nodes: 3})
		s.Deploy(web(6))
		s.Cloud.Publish(s.Group, "v2")
		group := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "workers"}}
		group.Spec.NodeGroupName = "workers"
		group.Spec.CycleSettings.Stages = []v1.Stage{{Nodes: intstr.FromInt32(1), Soak: "3s"}}
		automation := &group.Spec.Automation
		automation.Outdated, automation.Unhealthy = v1.ActionCycle, v1.ActionCycle
		automation.UnhealthyConditions = []v1.UnhealthyCondition{{Type: "KernelDeadlock", Status: corev1.ConditionTrue, For: "2s"}}
		s.Must(s.Client.Create(s.Ctx, group))
		succeeded := func(want int) func() bool {
			return func() bool {
				var all v1.CycleNodeRequestList
				s.Must(s.Client.List(s.Ctx, &all, client.InNamespace(rig.Namespace)))
				for _, request := range all.Items {
					if !request.Status.Phase.Ended() {
						return false
					}
					s.Succeeds(request.Name)
				}
				return len(all.Items) == want
			}
		}
		s.Until("the rollout", succeeded(1))
		s.ends(3, 0)

		broken := s.Cloud.Machines()[0]
		s.Must(s.Box.SetNodeCondition(s.Ctx, broken.NodeName, "KernelDeadlock", corev1.ConditionTrue))
		s.Until("the repair", succeeded(2))
		s.ends(3, 0)
		s.Expect(s.Cloud.Machines()[0].ID != broken.ID, "the broken machine is still there")
	})
}

func TestALostJournalIsSweptUpAfter(t *testing.T) {
	each(t, func(t *testing.T, kind kubecloud.Kind) {
		s := newStage(t, setting{kind: kind, nodes: 1})
		s.Cloud.Publish(s.Group, "v2")
		crashed := make(chan struct{})
		s.Cloud.Intercept(func(call cloudsim.Call) cloudsim.Fault {
			if call.Name != "DELETE nodeclaims" && call.Name != "DELETE machines" {
				return cloudsim.NoFault
			}
			s.Cloud.Intercept(nil)
			s.Controller.Crash()
			close(crashed)
			return cloudsim.LoseReply
		})
		request := s.Apply("lost")
		<-crashed
		_ = s.Controller.Wait() // a crash has no result
		time.Sleep(2 * time.Second)
		s.Expect(len(s.marks()) >= 2, "the marks in flight are only %q", s.marks())
		for _, o := range []client.Object{&s.Journals()[0], request} {
			s.Change(o, func() { o.SetFinalizers(nil) })
			s.Must(s.Client.Delete(s.Ctx, o))
		}
		s.Start(nil)
		s.Until("the sweep", func() bool { return len(s.marks()) == 0 && len(s.Originals()) == 0 })
		time.Sleep(3 * time.Second)
		ended := s.machinesEver(func(m cloudsim.Machine) bool { return m.Phase == cloudsim.Terminated })
		s.Expect(ended == 1, "%d machines have ended, want only the old one", ended)
	})
}
