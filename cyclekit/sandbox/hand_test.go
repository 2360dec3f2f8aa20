package sandbox_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

// hand plays a controller, good or bad, step by step.
type hand struct {
	testing.TB
	ctx   context.Context
	cloud *fake.Cloud
	names *renamer
	box   *sandbox.Sandbox
	c     client.Client // as the controller
	group string
	nodes []string // the group's first machines
	moves map[string]providers.State
}

// renamer makes the fake cloud reuse a node name, as some real ones do.
type renamer struct {
	cloudsim.Observer
	next  atomic.Pointer[string] // for the next machine to boot
	names sync.Map
}

func (r *renamer) rename(m cloudsim.Machine) cloudsim.Machine {
	if name, ok := r.names.Load(m.ID); ok {
		m.NodeName = name.(string)
	}
	return m
}

func (r *renamer) Machines() (machines []cloudsim.Machine) {
	for _, m := range r.Observer.Machines() {
		machines = append(machines, r.rename(m))
	}
	return machines
}

func (r *renamer) Watch(fn func(cloudsim.Machine)) func() {
	return r.Observer.Watch(func(m cloudsim.Machine) {
		if m.Phase == cloudsim.Booting {
			if name := r.next.Swap(nil); name != nil {
				r.names.Store(m.ID, *name)
			}
		}
		fn(r.rename(m))
	})
}

func start(t testing.TB, size int, opts ...sandbox.Option) *hand {
	t.Helper()
	h := &hand{TB: t, ctx: t.Context(), cloud: fake.New(cloudsim.Timing{}), moves: map[string]providers.State{}}
	t.Cleanup(h.cloud.Close)
	h.addGroup("workers", size)
	var err error
	h.names = &renamer{Observer: h.cloud}
	h.box, err = sandbox.Start(h.ctx, h.names, opts...)
	h.must(err)
	t.Cleanup(func() { h.must(h.box.Stop()) })
	h.c, err = client.New(h.box.ControllerConfig(), client.Options{Scheme: h.box.Client().Scheme()})
	h.must(err)
	return h
}

// virtually runs a test on three nodes, in memory and in virtual time.
func virtually(t *testing.T, test func(*hand), opts ...sandbox.Option) {
	synctest.Test(t, func(t *testing.T) { test(start(t, 3, append(opts, sandbox.InMemory())...)) })
}

func (h *hand) addGroup(name string, size int) {
	h.group, h.nodes = h.cloud.AddGroup(cloudsim.GroupSpec{Name: name, Size: size, Zones: 3}), nil
	for _, m := range h.cloud.Machines() {
		if m.Group == h.group {
			h.nodes = append(h.nodes, m.NodeName)
		}
	}
}

func (h *hand) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *hand) expect(ok bool, format string, args ...any) {
	h.Helper()
	if !ok {
		h.Errorf(format, args...)
	}
}

func (h *hand) await(what string, done func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("gave up waiting for %s", what)
		}
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func (h *hand) reload(obj client.Object) {
	h.Helper()
	h.must(h.c.Get(h.ctx, client.ObjectKeyFromObject(obj), obj))
}

func (h *hand) absent(obj client.Object) bool {
	return apierrors.IsNotFound(h.c.Get(h.ctx, client.ObjectKeyFromObject(obj), obj))
}

func bare(node string) *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}} }

func (h *hand) node(name string) *corev1.Node {
	node := bare(name)
	h.reload(node)
	return node
}

func (h *hand) readiness(node string) corev1.ConditionStatus {
	for _, c := range h.node(node).Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status
		}
	}
	return ""
}

func (h *hand) pods(opts ...client.ListOption) []corev1.Pod {
	var list corev1.PodList
	h.must(h.c.List(h.ctx, &list, opts...))
	return list.Items
}

func (h *hand) podsOf(workload string) []corev1.Pod {
	return h.pods(client.MatchingLabels{sandbox.LabelWorkload: workload})
}

func (h *hand) podsOn(node string) []corev1.Pod {
	return slices.DeleteFunc(h.pods(client.MatchingFields{"spec.nodeName": node}), func(pod corev1.Pod) bool {
		return len(pod.OwnerReferences) > 0 && pod.OwnerReferences[0].Kind == "DaemonSet"
	})
}

func (h *hand) barePod(name, node string, annotations map[string]string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "simulated"}}}}
	pod.Annotations = annotations
	h.must(h.c.Create(h.ctx, pod))
	return pod
}

func (h *hand) patch(obj client.Object, patch string) {
	h.Helper()
	h.must(h.c.Patch(h.ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// begin creates a request, takes its lock and chooses some nodes.
func (h *hand) begin(name string, edit func(*v1.CycleNodeRequestSpec), nodes ...string) *v1.CycleNodeRequest {
	h.Helper()
	r := &v1.CycleNodeRequest{ObjectMeta: named(name)}
	r.Spec.NodeGroupName = h.group
	if edit != nil {
		edit(&r.Spec)
	}
	h.must(h.c.Create(h.ctx, r))
	r.Status = v1.CycleNodeRequestStatus{
		Phase: v1.PhaseCycling, Groups: []string{h.group}, StartedAt: ptr.To(metav1.Now()), Progress: v1.Progress{Total: int32(len(nodes))},
	}
	h.must(h.c.Status().Update(h.ctx, r))
	key := v1.LabelRequest
	if r.Spec.Purpose == v1.PurposeRepair {
		key = v1.LabelRepair
	}
	for _, node := range nodes {
		h.patch(bare(node), `{"metadata":{"labels":{"`+key+`":"`+string(r.UID)+`"}}}`)
	}
	return r
}

func width(concurrency, surge string) func(*v1.CycleNodeRequestSpec) {
	return func(s *v1.CycleNodeRequestSpec) {
		s.CycleSettings.Concurrency, s.CycleSettings.MaxSurge = ptr.To(intstr.Parse(concurrency)), ptr.To(intstr.Parse(surge))
	}
}

func (h *hand) end(r *v1.CycleNodeRequest, phase v1.Phase) {
	h.Helper()
	r.Status.Phase = phase
	h.must(h.c.Status().Update(h.ctx, r))
}

func (h *hand) cordon(node string) {
	h.patch(bare(node), `{"metadata":{"annotations":{"cyclekit.dev/added":"cordon"}},"spec":{"unschedulable":true}}`)
}

func (h *hand) restore(node string) {
	h.patch(bare(node), `{"metadata":{"labels":{"cyclekit.dev/request":null},"annotations":{"cyclekit.dev/added":null}},"spec":{"unschedulable":null}}`)
}

func (h *hand) evict(pod *corev1.Pod) error {
	return h.c.SubResource("eviction").Create(h.ctx, pod, &policyv1.Eviction{
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	})
}

func (h *hand) drain(node string) {
	h.await("an empty node", func() bool {
		pods := h.podsOn(node)
		for _, pod := range pods {
			if err := h.evict(&pod); !apierrors.IsTooManyRequests(err) {
				h.must(client.IgnoreNotFound(err))
			}
		}
		return len(pods) == 0
	})
}

// move takes a node's replacement to a goal, and returns the new node.
func (h *hand) move(node string, goal providers.Goal) (replacement string) {
	h.Helper()
	step := providers.Step{Goal: goal}
	h.await("the cloud", func() bool {
		var err error
		step.Group, err = h.cloud.ReadGroup(h.ctx, h.group)
		h.must(err)
		if step.Old.ID == "" {
			step.Old = step.Group.Members[node]
		}
		step.State = h.moves[node]
		result, err := h.cloud.Step(h.ctx, step)
		h.must(err)
		if len(result.State) > 0 {
			h.moves[node] = result.State
		}
		nodeOf := func(member string) string {
			return strings.TrimPrefix(step.Group.Members[member].ProviderID, "fake://")
		}
		if step.Intent, replacement = result.Intent, nodeOf(result.Replacement); result.Next == providers.Drain {
			h.cordon(nodeOf(result.Drain))
			h.drain(nodeOf(result.Drain))
			step.Drained = result.Drain
		}
		return result.Next == providers.Done
	})
	h.must(h.box.WaitForNodes(h.ctx))
	return replacement
}

func (h *hand) retire(node string) {
	h.move(node, providers.Retire)
	h.must(client.IgnoreNotFound(h.c.Delete(h.ctx, bare(node))))
}

func (h *hand) replace(node string) {
	h.move(node, providers.Surge)
	h.cordon(node)
	h.drain(node)
	h.retire(node)
}

func (h *hand) report() sandbox.Report {
	h.Helper()
	report, err := h.box.Report(h.ctx)
	h.must(err)
	return report
}
