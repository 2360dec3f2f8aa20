package drain_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/fake"
)

const podStart, podStop = 3 * time.Second, 2 * time.Second

// rig is a cluster of two nodes. All pods start on node, as spare is cordoned
// until the test cordons node.
type rig struct {
	*testing.T
	box         *sandbox.Sandbox
	client      client.Client
	node, spare string
}

func start(t *testing.T, opts ...sandbox.Option) *rig {
	cloud := fake.New(cloudsim.Timing{})
	t.Cleanup(cloud.Close)
	cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: 2})
	r := &rig{T: t, node: cloud.Machines()[0].NodeName, spare: cloud.Machines()[1].NodeName}
	var err error
	r.box, err = sandbox.Start(t.Context(), cloud, opts...)
	r.must(err)
	t.Cleanup(func() { r.must(r.box.Stop()) })
	r.client = r.box.Client()
	r.patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: r.spare}}, `{"spec":{"unschedulable":true}}`)
	return r
}

// virtual runs a test in virtual time.
func virtual(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(start(t, sandbox.InMemory(), sandbox.WithPodTiming(podStart, podStop))) })
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) same(got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("-want +got:\n%s", diff)
	}
}

func (r *rig) says(got, want string) {
	r.Helper()
	if !strings.Contains(got, want) {
		r.Errorf("%q does not say %q", got, want)
	}
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func (r *rig) create(obj client.Object) {
	r.Helper()
	r.must(r.client.Create(r.Context(), obj))
}

func (r *rig) patch(obj client.Object, patch string) {
	r.Helper()
	r.must(r.client.Patch(r.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (r *rig) deploy(w sandbox.Workload) {
	r.Helper()
	r.must(r.box.Deploy(r.Context(), w))
}

func (r *rig) cordon() {
	r.patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: r.node}}, `{"spec":{"unschedulable":true}}`)
	r.patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: r.spare}}, `{"spec":{"unschedulable":false}}`)
}

// pod puts a running pod on the node. Its owner is of a kind that nothing runs.
func (r *rig) pod(name string, edits ...func(*corev1.Pod)) *corev1.Pod {
	r.Helper()
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{
		NodeName: r.node, Containers: []corev1.Container{{Name: "main", Image: "simulated"}},
	}}
	pod.Labels = map[string]string{sandbox.LabelWorkload: name}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Thing", Name: name, UID: "thing", Controller: ptr.To(true)}}
	for _, edit := range edits {
		edit(pod)
	}
	r.create(pod)
	r.eventually(func() bool {
		r.must(r.client.Get(r.Context(), client.ObjectKeyFromObject(pod), pod))
		return pod.Status.Phase == corev1.PodRunning
	})
	return pod
}

func unmanaged(pod *corev1.Pod) { pod.OwnerReferences = nil }

func annotated(key, value string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value) }
}

func (r *rig) budget(name, workload string, minAvailable, maxUnavailable *intstr.IntOrString) {
	r.Helper()
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named(name), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{sandbox.LabelWorkload: workload}},
		MinAvailable: minAvailable, MaxUnavailable: maxUnavailable,
	}}
	r.create(budget)
	r.eventually(func() bool {
		r.must(r.client.Get(r.Context(), client.ObjectKeyFromObject(budget), budget))
		return budget.Status.ObservedGeneration > 0 || len(budget.Status.Conditions) > 0
	})
}

func (r *rig) eventually(holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("still waiting after a minute")
		}
	}
}

func (r *rig) drainer(opts ...drain.Option) *drain.Drainer { return drain.New(r.client, opts...) }

// intercepted returns a client whose calls a test can fail or watch.
func (r *rig) intercepted(funcs interceptor.Funcs) client.Client {
	c, err := client.NewWithWatch(r.box.Config(), client.Options{})
	r.must(err)
	return interceptor.NewClient(c, funcs)
}

func (r *rig) pods() []corev1.Pod {
	r.Helper()
	pods, err := r.drainer().Pods(r.Context(), r.node)
	r.must(err)
	return pods
}

// left names the workloads of the pods on the node.
func (r *rig) left() []string {
	var names []string
	for _, pod := range r.pods() {
		names = append(names, pod.Labels[sandbox.LabelWorkload])
	}
	slices.Sort(names)
	return names
}

func (r *rig) step(d *drain.Drainer) drain.Progress {
	r.Helper()
	progress, err := d.Step(r.Context(), r.node)
	r.must(err)
	if !progress.Done && (progress.Waiting == "" || progress.RetryAfter <= 0) {
		r.Errorf("an unfinished drain should say what it waits for and how long: %+v", progress)
	}
	return progress
}

// finish steps until the drain is done, and returns the workloads in the order
// that their pods moved.
func (r *rig) finish(d *drain.Drainer) (moved []string) {
	r.Helper()
	r.eventually(func() bool {
		progress := r.step(d)
		moved = append(moved, workloads(progress)...)
		return progress.Done
	})
	return moved
}

func workloads(progress drain.Progress) (names []string) {
	for _, pod := range progress.Moved {
		names = append(names, pod.Labels[sandbox.LabelWorkload])
	}
	return names
}

func (r *rig) lowestReady(workload string) int {
	r.Helper()
	report, err := r.box.Report(r.Context())
	r.must(err)
	return report.LowestReady["default/"+workload]
}

// reasons maps each workload to what Inspect or Risks found on it.
func (r *rig) reasons(findings []drain.Finding, err error) map[string]drain.Reason {
	r.Helper()
	r.must(err)
	reasons := map[string]drain.Reason{}
	for _, f := range findings {
		r.says(f.Message, f.Pod.Name)
		if f.Remedy == "" || f.Cause == "" {
			r.Errorf("%q lacks a remedy or a cause", f.Message)
		}
		reasons[f.Pod.Labels[sandbox.LabelWorkload]] = f.Reason
	}
	return reasons
}

func (r *rig) blockers(d *drain.Drainer) map[string]drain.Reason {
	r.Helper()
	return r.reasons(d.Inspect(r.Context(), r.pods()))
}

func (r *rig) risks(d *drain.Drainer) map[string]drain.Reason {
	r.Helper()
	return r.reasons(d.Risks(r.Context(), r.pods()))
}
