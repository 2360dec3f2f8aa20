package e2e

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func tenMinutes(s *v1.CycleNodeRequestSpec) { s.CycleSettings.CyclingTimeout = "10m" }

func TestPodThatCannotBeEvictedRestoresItsNode(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		node := stuck(r, "db")
		r.Apply("one", rig.Named(node), tenMinutes)
		awaitMessage(r, "one", "default/db")
		request := r.Ends("one", v1.PhaseFailed, v1.ReasonNodesBlocked, "pod default/db-", "budget default/db")
		blocked := request.Status.BlockedNodes
		r.Expect(len(blocked) == 1 && blocked[0].Name == node && blocked[0].Restored, "blocked are %+v", blocked)
		r.Expect(took(request) > 10*time.Minute && took(request) < 20*time.Minute, "it took %s", took(request))
		r.Expect(r.Check().EvictionWrites < 150, "%d tries to evict are not calm", r.Check().EvictionWrites)
		untouched(r, 3)
	})
}

func TestForceOnlyAfterTheTimeout(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("one", rig.Named(stuck(r, "db")), tenMinutes, with(func(s *v1.CycleSettings) { s.ForceAfterTimeout = true }))
		elapsed := took(r.Succeeds("one"))
		r.Expect(elapsed > 10*time.Minute && elapsed < 12*time.Minute, "it took %s", elapsed)
	})
}

func TestForeseeablyBlockedNodeGoesLastAndCostsNoMachine(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		node := r.Nodes()[0].Name
		place(r, "job", node, protected)
		r.Apply("all", tenMinutes)
		status := r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, node, "do-not-disrupt").Status
		r.Expect(status.Progress == v1.Progress{Total: 4, Done: 3, Blocked: 1}, "progress is %+v", status.Progress)
		r.Expect(len(status.BlockedNodes) == 1 && !status.BlockedNodes[0].Restored, "blocked are %+v", status.BlockedNodes)
		r.Expect(r.Calls(cloudsim.Mutation) == 6, "%d mutations for three nodes", r.Calls(cloudsim.Mutation))
		r.Expect(len(events(r, "NodeBlocked")) == 1, "events are %q", events(r, "NodeBlocked"))
	})
}

func TestBlockedNodeGoesOnceTheBlockerDoes(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "db", MinAvailable: "1"})
		r.Apply("all")
		awaitMessage(r, "all", "never allows")
		r.Restart()
		time.Sleep(10 * time.Minute)
		r.Must(r.Client.Delete(r.Ctx, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}}))
		status := r.Succeeds("all").Status
		r.Expect(status.Progress == v1.Progress{Total: 3, Done: 3} && len(status.BlockedNodes) == 0, "status is %+v", status)
	})
}

func TestTooManyRestoredNodesHalt(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 5}, func(r *rig.Rig) {
		for _, node := range r.Nodes() {
			place(r, "on-"+node.Name, node.Name, protected)
		}
		r.Apply("all", tenMinutes, with(func(s *v1.CycleSettings) { s.Method, s.MaxBlockedNodes = v1.MethodWait, 2 }))
		status := r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, "maxBlockedNodes").Status
		r.Expect(status.Progress.Blocked == 2, "progress is %+v", status.Progress)
		untouched(r, 5)
	})
}

func TestUnmanagedPodsBlockUnlessAllowed(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		place(r, "bare", r.Nodes()[0].Name, func(p *corev1.Pod) { p.OwnerReferences = nil })
		r.Apply("careful", tenMinutes)
		r.Ends("careful", v1.PhaseFailed, v1.ReasonNodesBlocked, "default/bare", "allowUnmanagedPods")
		r.Apply("allowed", with(func(s *v1.CycleSettings) { s.AllowUnmanagedPods = true }))
		r.Succeeds("allowed")
	})
}

func TestLongUnreadyPodsMayBeDeletedButHealthyOnesNot(t *testing.T) {
	unreadyAfter := with(func(s *v1.CycleSettings) { s.DeleteUnreadyAfter = "5m" })
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "crashing", Replicas: 3, MinAvailable: "2", Annotations: map[string]string{sandbox.AnnotationNeverReady: "true"}})
		r.Apply("all", unreadyAfter)
		r.Expect(took(r.Succeeds("all")) >= 5*time.Minute, "the pods went too early")
	})
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Apply("healthy", rig.Named(stuck(r, "db")), unreadyAfter, tenMinutes)
		r.Ends("healthy", v1.PhaseFailed, v1.ReasonNodesBlocked, "default/db")
	})
}

func TestOneReplicaDeployment(t *testing.T) {
	for mode, lowest := range map[v1.SingleReplica]int{v1.SingleReplicaEvict: 0, v1.SingleReplicaRestart: 1} {
		t.Run(string(mode), func(t *testing.T) {
			rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
				r.Deploy(sandbox.Workload{Name: "single"})
				r.Apply("all", with(func(s *v1.CycleSettings) { s.SingleReplica = mode }))
				r.Succeeds("all")
				deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "single"}}
				r.Expect(exists(r, deployment) && *deployment.Spec.Replicas == 1, "the replica count was changed")
				r.Expect(r.Check().LowestReady["default/single"] == lowest, "fewest Ready pods: %v", r.Check().LowestReady)
			})
		})
	}
}

func TestWaitCordonsFirstAndLetsProtectedJobsFinish(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		node := r.Nodes()[0].Name
		place(r, "job", node, func(p *corev1.Pod) {
			p.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true", sandbox.AnnotationFinishAfter: "20m"}
		})
		place(r, "ignored", node, func(p *corev1.Pod) {
			p.Annotations, p.Labels = map[string]string{v1.AnnotationDoNotDisrupt: "true"}, map[string]string{"kind": "endless"}
		})
		r.Apply("all", with(func(s *v1.CycleSettings) {
			s.Method, s.IgnorePodsLabels = v1.MethodWait, map[string]v1.LabelValues{"kind": {"endless"}}
		}))
		awaitMessage(r, "all", "default/job")
		r.Expect(r.Node(node).Spec.Unschedulable && r.Check().Evictions == 0, "it does not wait behind a cordon")
		elapsed := took(r.Succeeds("all"))
		r.Expect(elapsed > 19*time.Minute && elapsed < 21*time.Minute, "it took %s", elapsed)
	})
}

func TestVolumesDetachBeforeTheTermination(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		var attachments []*storagev1.VolumeAttachment
		for _, node := range r.Nodes() {
			a := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: storagev1.VolumeAttachmentSpec{
				Attacher: "disk", NodeName: node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: ptr.To("of-" + node.Name)},
			}}
			r.Must(r.Client.Create(r.Ctx, a))
			attachments = append(attachments, a)
		}
		r.Apply("all", rig.Concurrency(2))
		awaitMessage(r, "all", "to detach")
		time.Sleep(2 * time.Minute)
		r.Expect(len(r.Originals()) == 2, "a machine was terminated with its volume attached")
		r.Must(r.Client.Delete(r.Ctx, attachments[0]))
		time.Sleep(10 * time.Second)
		r.Expect(len(r.Originals()) == 1, "the detachment was not acted on")
		elapsed := took(r.Succeeds("all"))
		r.Expect(elapsed > 6*time.Minute && elapsed < 7*time.Minute, "the other went after %s, not at the timeout", elapsed)
	})
}

func TestLoadBalancersGetTheirGrace(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		node := r.Nodes()[0].Name
		r.Apply("all", with(func(s *v1.CycleSettings) { s.LoadBalancerGrace = "3m" }))
		r.Until("the exclusion", func() bool { return r.Node(node).Labels[corev1.LabelNodeExcludeBalancers] != "" })
		time.Sleep(3*time.Minute - 2*time.Second)
		r.Expect(machineOf(r, node).Phase == cloudsim.Running, "the machine is already %s", machineOf(r, node).Phase)
		r.Succeeds("all")
	})
}

func TestCriticalPodsLeaveLast(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1, Sandbox: []sandbox.Option{sandbox.WithPodTiming(time.Second, 20*time.Second)}}, func(r *rig.Rig) {
		node := r.Nodes()[0].Name
		grace := ptr.To(int64(30))
		critical := place(r, "a-storage", node, func(p *corev1.Pod) {
			p.Spec.PriorityClassName, p.Spec.Priority, p.Spec.TerminationGracePeriodSeconds = "system-cluster-critical", ptr.To(int32(2000000000)), grace
		})
		ordinary := place(r, "b-app", node, func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = grace })
		r.Apply("all")
		r.Until("the critical pod's eviction", func() bool { return exists(r, critical) && critical.DeletionTimestamp != nil })
		r.Expect(!exists(r, ordinary), "the ordinary pod is still there")
		r.Succeeds("all")
	})
}

func TestPodsAreSteeredOffChosenNodesUntilTheRequestStops(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 4}, func(r *rig.Rig) {
		r.Apply("all")
		r.AwaitStep("all", v1.StepSurging)
		for _, node := range r.Nodes() {
			steered := len(node.Spec.Taints) == 1 && node.Spec.Taints[0].Effect == corev1.TaintEffectPreferNoSchedule
			r.Expect(steered && !node.Spec.Unschedulable, "node %s has %+v", node.Name, node.Spec)
		}
		r.Edit("all", rig.Cancel)
		r.Ends("all", v1.PhaseCancelled, v1.ReasonCancelled)
		untouched(r, 4)
	})
}

// pin puts a pod with a zonal volume on a node.
func pin(r *rig.Rig, node string) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "disk"}}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk", Labels: map[string]string{corev1.LabelTopologyZone: "any"}}}
	for _, obj := range []client.Object{claim, volume} {
		r.Must(r.Client.Create(r.Ctx, obj))
	}
	place(r, "pinned", node, func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	})
}

func TestLastNodeOfAZoneKeepsItsZonalVolumes(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2, Zones: 2}, func(r *rig.Rig) {
		node := r.Nodes()[0].Name
		pin(r, node)
		r.Apply("first", rig.TerminateFirst, tenMinutes)
		status := r.Ends("first", v1.PhaseFailed, v1.ReasonNodesBlocked, node).Status
		r.Expect(strings.Contains(string(status.Message), "last schedulable node in zone") && status.Progress.Done == 1, "status is %+v", status)
		r.Apply("surge", rig.Named(node))
		r.Succeeds("surge")
	})
}

func TestBlockedNodesGetALastLook(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 54}, func(r *rig.Rig) { // more than one pass looks at
		var pods []*corev1.Pod
		for _, node := range r.Nodes() {
			pods = append(pods, place(r, "on-"+node.Name, node.Name, protected))
		}
		r.Apply("all", tenMinutes)
		time.Sleep(time.Second)
		r.Edit("all", pause)
		time.Sleep(11 * time.Minute)
		for _, pod := range pods[51:] {
			r.Change(pod, func() { pod.Annotations = nil })
		}
		r.Edit("all", resume)
		r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, "51 nodes")
	})
}

func TestANodeThatIsUncordonedDuringItsTerminationIsCordonedAgain(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1, Timing: cloudsim.Timing{Boot: 5 * time.Second, Transition: 5 * time.Minute}}, func(r *rig.Rig) {
		r.Apply("all")
		node := r.Node(r.AwaitStep("all", v1.StepTerminating).Name)
		time.Sleep(30 * time.Second)
		r.Change(node, func() { node.Spec.Unschedulable = false })
		time.Sleep(time.Minute)
		r.Expect(r.Node(node.Name).Spec.Unschedulable, "the node is open")
		r.Succeeds("all")
	})
}
