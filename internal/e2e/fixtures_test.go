package e2e

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func web(replicas int) sandbox.Workload {
	return sandbox.Workload{Name: "web", Replicas: replicas, MaxUnavailable: "34%"}
}

func agent() sandbox.Workload { return sandbox.Workload{Name: "agent", DaemonSet: true} }

// stuck is a workload whose budget allows an eviction in theory but never in fact,
// as one of its two pods is kept unready. It returns the node of the healthy one.
func stuck(r *rig.Rig, name string) (node string) {
	r.Deploy(sandbox.Workload{Name: name, Replicas: 2, MaxUnavailable: "1"})
	pods := podsOf(r, name)
	r.Change(&pods[1], func() { metav1.SetMetaDataAnnotation(&pods[1].ObjectMeta, sandbox.AnnotationNeverReady, "true") })
	time.Sleep(5 * time.Second)
	if pods[0].Spec.NodeName == pods[1].Spec.NodeName {
		r.Fatal("both pods are on one node")
	}
	return pods[0].Spec.NodeName
}

func podsOf(r *rig.Rig, workload string) []corev1.Pod {
	return r.Pods(client.MatchingLabels{sandbox.LabelWorkload: workload})
}

// place puts a pod of a Job on a node.
func place(r *rig.Rig, name, node string, edit func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: name,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: name, UID: "job", Controller: ptr.To(true)}},
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
	if edit != nil {
		edit(pod)
	}
	r.Must(r.Client.Create(r.Ctx, pod))
	time.Sleep(2 * time.Second)
	return pod
}

func exists(r *rig.Rig, obj client.Object) bool {
	err := r.Client.Get(r.Ctx, client.ObjectKeyFromObject(obj), obj)
	r.Must(client.IgnoreNotFound(err))
	return err == nil
}

func machineOf(r *rig.Rig, node string) (m cloudsim.Machine) {
	all := r.Cloud.Machines()
	if i := slices.IndexFunc(all, func(m cloudsim.Machine) bool { return m.NodeName == node }); i >= 0 {
		m = all[i]
	}
	return m
}

// publish gives the group a new image, and waits until every cloud shows that.
func publish(r *rig.Rig, behavior sandbox.ImageBehavior) {
	r.Box.SetImage("v2", behavior)
	r.Cloud.Publish(r.Group, "v2")
	time.Sleep(2 * time.Minute)
}

// untouched checks that the first n machines are all there is, and that they serve.
func untouched(r *rig.Rig, n int) {
	r.Helper()
	nodes := r.Nodes()
	r.Expect(len(r.Originals()) == n && len(r.Cloud.Machines()) == n && len(nodes) == n,
		"%d old machines, %d machines and %d nodes; want %d of each", len(r.Originals()), len(r.Cloud.Machines()), len(nodes), n)
	for _, node := range nodes {
		r.Expect(!node.Spec.Unschedulable && len(node.Spec.Taints) == 0, "node %s has %+v", node.Name, node.Spec)
	}
}

func events(r *rig.Rig, reason string) (notes []string) {
	var all eventsv1.EventList
	r.Must(r.Client.List(r.Ctx, &all))
	for _, e := range all.Items {
		if e.Reason == reason {
			notes = append(notes, e.Note)
		}
	}
	return notes
}

func awaitMessage(r *rig.Rig, request, part string) {
	r.Helper()
	r.Until("request "+request+" to say "+part, func() bool {
		status := r.Request(request).Status
		says := strings.Contains(string(status.Message), part)
		if !says && status.Phase.Ended() {
			r.Fatalf("request %s ended without saying %q: %s", request, part, status.Message)
		}
		return says
	})
}

func took(request *v1.CycleNodeRequest) time.Duration {
	return request.Status.FinishedAt.Sub(request.CreationTimestamp.Time)
}

func with(edit func(*v1.CycleSettings)) rig.Spec {
	return func(s *v1.CycleNodeRequestSpec) { edit(&s.CycleSettings) }
}

func onlyOutdated(s *v1.CycleNodeRequestSpec) { s.OnlyOutdated = true }
func repair(s *v1.CycleNodeRequestSpec)       { s.Purpose = v1.PurposeRepair }
func dryRun(s *v1.CycleNodeRequestSpec)       { s.DryRun = true }
func pause(s *v1.CycleNodeRequestSpec)        { s.Paused = true }
func resume(s *v1.CycleNodeRequestSpec)       { s.Paused = false }

func protected(p *corev1.Pod) { p.Annotations = map[string]string{v1.AnnotationDoNotDisrupt: "true"} }

// awaitGate returns the gate that a request's status names, once that has a reason.
func awaitGate(r *rig.Rig, request, reason string) (gate *v1.ClosedGate) {
	r.Helper()
	r.Until("request "+request+" to wait at a gate for "+reason, func() bool {
		status := r.Request(request).Status
		if status.Phase.Ended() {
			r.Fatalf("request %s ended without waiting for %s: %s", request, reason, status.Message)
		}
		gate = status.ClosedGate
		return gate != nil && gate.Reason == reason
	})
	return gate
}

// rests checks that after a while nothing is in flight, and so many old machines are left.
func rests(r *rig.Rig, d time.Duration, old int) {
	r.Helper()
	time.Sleep(d)
	r.Expect(len(r.Originals()) == old && len(r.Journals()) == 0, "%d old machines and %d nodes in flight; want %d and none", len(r.Originals()), len(r.Journals()), old)
}
