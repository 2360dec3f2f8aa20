package rig

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Spec changes a request's spec.
type Spec func(*v1.CycleNodeRequestSpec)

// Concurrency sets concurrency.
func Concurrency(n int32) Spec {
	return func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.Concurrency = ptr.To(intstr.FromInt32(n)) }
}

// MaxSurge sets maxSurge.
func MaxSurge(n int32) Spec {
	return func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.MaxSurge = ptr.To(intstr.FromInt32(n)) }
}

// Named narrows a request to some nodes.
func Named(nodes ...string) Spec { return func(s *v1.CycleNodeRequestSpec) { s.NodeNames = nodes } }

// TerminateFirst sets that strategy.
func TerminateFirst(s *v1.CycleNodeRequestSpec) { s.CycleSettings.Strategy = v1.StrategyTerminateFirst }

// Cancel cancels a request.
func Cancel(s *v1.CycleNodeRequestSpec) { s.Cancel = true }

// Apply creates a request, for the first group unless an edit says otherwise.
func (r *Rig) Apply(name string, edits ...Spec) *v1.CycleNodeRequest {
	r.Helper()
	request := &v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	request.Spec.NodeGroupName = r.Group
	for _, edit := range edits {
		edit(&request.Spec)
	}
	r.Must(r.Client.Create(r.Ctx, request))
	return request
}

// Request reads a request.
func (r *Rig) Request(name string) *v1.CycleNodeRequest {
	r.Helper()
	request := &v1.CycleNodeRequest{}
	r.Must(r.Client.Get(r.Ctx, client.ObjectKey{Namespace: Namespace, Name: name}, request))
	return request
}

// Edit changes a request's spec.
func (r *Rig) Edit(name string, edit Spec) {
	r.Helper()
	request := r.Request(name)
	r.Change(request, func() { edit(&request.Spec) })
}

// Change reads obj, has change edit it and writes it, until there is no conflict.
func (r *Rig) Change(obj client.Object, change func()) {
	r.Helper()
	r.Must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := r.Client.Get(r.Ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		change()
		return r.Client.Update(r.Ctx, obj)
	}))
}

// Await returns a request once it has ended.
func (r *Rig) Await(name string) (request *v1.CycleNodeRequest) {
	r.Helper()
	r.Until("the end of request "+name, func() bool {
		request = r.Request(name)
		return request.Status.Phase.Ended() && len(request.Finalizers) == 0
	})
	return request
}

// Ends awaits a request, and checks its phase, its reason and parts of its message.
func (r *Rig) Ends(name string, phase v1.Phase, reason v1.Reason, says ...string) *v1.CycleNodeRequest {
	r.Helper()
	request := r.Await(name)
	s := request.Status
	if s.Phase != phase || s.Reason != reason {
		r.Fatalf("request %s ended %s (%s): %s; want %s (%s)", name, s.Phase, s.Reason, s.Message, phase, reason)
	}
	for _, part := range says {
		r.Expect(strings.Contains(string(s.Message), part), "request %s says %q, without %q", name, s.Message, part)
	}
	return request
}

// Succeeds is Ends for a success.
func (r *Rig) Succeeds(name string) *v1.CycleNodeRequest {
	r.Helper()
	return r.Ends(name, v1.PhaseSuccessful, "")
}

// AwaitStep returns the first node that a request's status shows in a step.
func (r *Rig) AwaitStep(name string, step v1.Step) (node v1.NodeProgress) {
	r.Helper()
	r.Until("a node of request "+name+" to be "+string(step), func() bool {
		status := r.Request(name).Status
		if status.Phase.Ended() {
			r.Fatalf("request %s ended %s with no node seen %s: %s", name, status.Phase, step, status.Message)
		}
		i := slices.IndexFunc(status.CurrentNodes, func(n v1.NodeProgress) bool { return n.Step == step })
		if i >= 0 {
			node = status.CurrentNodes[i]
		}
		return i >= 0
	})
	return node
}

// Nodes lists the Nodes, by name.
func (r *Rig) Nodes() []corev1.Node {
	r.Helper()
	var nodes corev1.NodeList
	r.Must(r.Client.List(r.Ctx, &nodes))
	slices.SortFunc(nodes.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes.Items
}

// Node reads a Node.
func (r *Rig) Node(name string) *corev1.Node {
	r.Helper()
	node := &corev1.Node{}
	r.Must(r.Client.Get(r.Ctx, client.ObjectKey{Name: name}, node))
	return node
}

// Pods lists pods.
func (r *Rig) Pods(opts ...client.ListOption) []corev1.Pod {
	r.Helper()
	var pods corev1.PodList
	r.Must(r.Client.List(r.Ctx, &pods, opts...))
	return pods.Items
}

// Journals lists the CycleNodeStatuses.
func (r *Rig) Journals() []v1.CycleNodeStatus {
	r.Helper()
	var journals v1.CycleNodeStatusList
	r.Must(r.Client.List(r.Ctx, &journals))
	return journals.Items
}
