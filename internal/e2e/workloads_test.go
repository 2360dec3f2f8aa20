package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

func TestANodeThatABudgetSeemsToBlockGetsATryAfterTheOthers(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		r.Deploy(web(6), sandbox.Workload{Name: "db", MinAvailable: "1"})
		held := podsOf(r, "db")[0].Spec.NodeName
		r.Apply("plan", dryRun)
		r.Expect(finding(r, r.Ends("plan", v1.PhasePlanned, "").Status.Plan, "BudgetNeverAllows").Forecast, "the finding is no forecast")

		r.Apply("all")
		r.Until("the cordon", func() bool { return r.Node(held).Spec.Unschedulable })
		r.Expect(len(r.Originals()) == 1, "it was tried before the others")
		evictions := r.Check().Evictions
		time.Sleep(time.Minute)
		r.Expect(r.Check().Evictions == evictions, "other pods moved before the blocked one")
		// This is what an operator does once it has seen the cordon.
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}}
		r.Change(budget, func() { budget.Spec.MinAvailable = ptr.To(intstr.FromInt32(0)) })
		r.Succeeds("all")
	})
}

func TestTriesCostAtMostMaxBlockedNodesMachines(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 6}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "db", Replicas: 6, MaxUnavailable: "0"}, web(6))
		launched := map[string]bool{}
		r.Apply("all", rig.Concurrency(6), with(func(s *v1.CycleSettings) { s.MaxBlockedNodes = 2 }))
		r.Until("the end", func() bool {
			for _, m := range r.Cloud.Machines() {
				launched[m.ID] = true
			}
			return r.Request("all").Status.Phase.Ended()
		})
		r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked)
		r.Expect(len(launched) == 8 && r.Check().Evictions == 0, "%d machines were launched and %d pods moved", len(launched)-6, r.Check().Evictions)
		untouched(r, 6)
	})
}

func TestAPodThatIsStuckTerminatingIsNamedWithItsFinalizer(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		place(r, "held", r.Nodes()[0].Name, func(p *corev1.Pod) { p.Finalizers = []string{"example.com/backup"} })
		r.Apply("all")
		blocked := r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked).Status.BlockedNodes
		r.Expect(len(blocked) == 1 && strings.Contains(string(blocked[0].Message), "default/held") && strings.Contains(string(blocked[0].Message), "example.com/backup"), "it says %+v", blocked)
		untouched(r, 1)
		r.Apply("plan", dryRun)
		finding(r, r.Ends("plan", v1.PhasePlanned, "").Status.Plan, "StuckTerminating")
	})
}

func TestEvidenceOutlivesTheRollbackAndQuotesNoOutput(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "web"})
		publish(r, sandbox.ImageBehavior{PodsCrash: true})
		r.Apply("all")
		node := r.AwaitStep("all", v1.StepRecovering).Replacement
		time.Sleep(time.Minute)
		pod := podsOf(r, "web")[0]
		pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137, Message: "s3cret"}
		r.Must(r.Client.Status().Update(r.Ctx, &pod))
		for name, message := range map[string]string{"BackOff": "restarting", "Unhealthy": "Liveness probe failed: s3cret"} {
			r.Must(r.Client.Create(r.Ctx, &corev1.Event{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: strings.ToLower(name)}, InvolvedObject: corev1.ObjectReference{UID: pod.UID}, Reason: name, Message: message,
			}))
		}
		e := r.Ends("all", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered).Status.Evidence
		untouched(r, 1)
		if e == nil || e.Node == nil || e.Pod == nil {
			r.Fatalf("the evidence is %+v", e)
		}
		r.Expect(e.MachineID != "" && e.Node.Name == node && slices.Contains(e.Node.Conditions, "Ready=True"), "of the node it has %+v", e.Node)
		r.Expect(e.Pod.Name == "default/"+pod.Name && e.Pod.State == "CrashLoopBackOff" && e.Pod.LastState == "OOMKilled" && ptr.Deref(e.Pod.ExitCode, 0) == 137 &&
			slices.Equal(slices.Sorted(slices.Values(e.Pod.Events)), []v1.Message{"BackOff: restarting", "Unhealthy: Liveness probe failed"}), "of the pod it has %+v", e.Pod)
	})
}

func TestRestartCostsFewMoreCallsThanEvict(t *testing.T) {
	calls := map[v1.SingleReplica]*atomic.Int64{v1.SingleReplicaEvict: {}, v1.SingleReplicaRestart: {}}
	for how, count := range calls {
		rig.Virtual(t, rig.Config{Nodes: 1, Stopped: true}, func(r *rig.Rig) {
			for _, name := range strings.Split("abcdefghijklmnopqrstuvwxyz", "") {
				r.Deploy(sandbox.Workload{Name: name})
			}
			r.Start(func(c *rest.Config) {
				c.Wrap(func(next http.RoundTripper) http.RoundTripper {
					return rig.Transport(func(req *http.Request) (*http.Response, error) { count.Add(1); return next.RoundTrip(req) })
				})
			})
			r.Apply("all", with(func(s *v1.CycleSettings) { s.SingleReplica = how }))
			r.Succeeds("all")
		})
	}
	if evict, restart := calls[v1.SingleReplicaEvict].Load(), calls[v1.SingleReplicaRestart].Load(); restart > 5*evict {
		t.Errorf("Restart took %d calls, and Evict %d", restart, evict)
	}
}

func TestATryDoesNotReadEveryOwnerOverAndOver(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1, Stopped: true}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "db", MinAvailable: "1"})
		for _, name := range strings.Split("abcdefghijklmnopqrst", "") {
			r.Deploy(sandbox.Workload{Name: name})
			place(r, "operated-"+name, r.Nodes()[0].Name, func(p *corev1.Pod) {
				p.OwnerReferences[0].APIVersion, p.OwnerReferences[0].Kind, p.Spec.RestartPolicy = "example.com/v1", "Cache", corev1.RestartPolicyAlways
			})
		}
		var reads, lists atomic.Int64
		r.Start(func(c *rest.Config) {
			c.Wrap(func(next http.RoundTripper) http.RoundTripper {
				return rig.Transport(func(req *http.Request) (*http.Response, error) {
					if strings.Contains(req.URL.Path, "/replicasets/a-") {
						reads.Add(1)
					}
					if strings.HasSuffix(req.URL.Path, "/namespaces/default/pods") && !req.URL.Query().Has("labelSelector") {
						lists.Add(1)
					}
					return next.RoundTrip(req)
				})
			})
		})
		r.Apply("all")
		r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked)
		r.Expect(reads.Load() > 0 && reads.Load() < 100, "one owner was read %d times in an hour", reads.Load())
		r.Expect(lists.Load() > 0 && lists.Load() < 1000, "an operator's twenty objects cost %d lists of their namespace in an hour", lists.Load())
	})
}

func TestASurgedPodsCrashingTwinHaltsAfterARestartToo(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
		r.Deploy(sandbox.Workload{Name: "pair", Replicas: 2, MinAvailable: "2"})
		publish(r, sandbox.ImageBehavior{PodsCrash: true})
		r.Apply("all", with(func(s *v1.CycleSettings) { s.SurgePods = true }))
		r.Until("the extra pod", func() bool { return len(podsOf(r, "pair")) > 2 })
		r.Restart()
		r.Ends("all", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, "pair")
	})
}
