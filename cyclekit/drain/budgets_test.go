package drain_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

var neverReady = map[string]string{sandbox.AnnotationNeverReady: "true"}

func TestBudgetSetsThePace(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "web", Replicas: 5, MaxUnavailable: "2"})
		r.cordon()
		evictions := 0
		d := drain.New(r.onEviction(func(client.Object) error { evictions++; return nil }))

		first := r.step(d)
		r.same(workloads(first), []string{"web", "web"})
		r.same(first.Refused, true)
		r.says(first.Waiting, "budget default/web does not allow evicting pod default/web-")
		r.same(r.blockers(d), found{})
		r.finish(d)
		r.same(r.lowestReady("web"), 3)
		r.same(evictions, 5) // none was asked for in vain
	})
}

func TestBudgetsThatNeverAllow(t *testing.T) {
	virtual(t, func(r *rig) {
		want := found{"twice": drain.SeveralBudgets}
		for _, w := range []sandbox.Workload{
			{Name: "max-zero", Replicas: 2, MaxUnavailable: "0"},
			{Name: "max-no-percent", Replicas: 2, MaxUnavailable: "0%"},
			{Name: "min-all", Replicas: 2, MinAvailable: "2"},
			{Name: "min-more", Replicas: 2, MinAvailable: "3"},
			{Name: "min-rounds-up", Replicas: 2, MinAvailable: "51%"},
		} {
			r.deploy(w)
			want[w.Name] = drain.BudgetNeverAllows
		}
		r.deploy(sandbox.Workload{Name: "no-limit"})
		r.budget("no-limit", "no-limit", nil, nil)
		want["no-limit"] = drain.BudgetNeverAllows
		r.deploy(sandbox.Workload{Name: "twice", MaxUnavailable: "1"})
		r.budget("again", "twice", nil, ptr.To(intstr.FromInt32(1)))
		r.deploy(sandbox.Workload{Name: "fine-max", MaxUnavailable: "1%"})
		r.deploy(sandbox.Workload{Name: "fine-min", Replicas: 2, MinAvailable: "50%"})
		r.cordon()

		r.same(r.blockers(r.drainer()), want)
		progress := r.step(r.drainer())
		r.same(workloads(progress), []string{"fine-max", "fine-min"})
		r.says(progress.Waiting, "never allows an eviction")

		forced := r.drainer(drain.WithForce())
		r.same(r.blockers(forced), found{})
		r.finish(forced)
		r.same(r.left(), []string{})
	})
}

func TestUnreadyPodsAreDeletedOnlyIfAskedAndDue(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "healthy", MaxUnavailable: "0"})
		r.deploy(sandbox.Workload{Name: "crashing", Replicas: 2, MaxUnavailable: "1", Annotations: neverReady})
		r.cordon()
		d := r.drainer(drain.WithDeleteUnreadyAfter(10 * time.Minute))

		time.Sleep(9 * time.Minute)
		r.same(workloads(r.step(d)), []string{})
		time.Sleep(2 * time.Minute)
		r.same(workloads(r.step(r.drainer())), []string{})
		r.same(workloads(r.step(d)), []string{"crashing", "crashing"})
	})
}

func TestPodThatHasJustRecoveredIsNotDeleted(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "slow", MinAvailable: "1", Annotations: neverReady})
		time.Sleep(time.Hour)
		stale := r.pods()
		r.patch(stale[0].DeepCopy(), `{"metadata":{"annotations":null}}`)
		r.eventually(func() bool { return drain.Ready(&r.pods()[0]) })

		progress, err := r.drainer(drain.WithDeleteUnreadyAfter(time.Minute)).Evict(r.Context(), stale)
		r.must(err)
		r.same(workloads(progress), []string{})
		r.same(drain.Ready(&r.pods()[0]), true)
	})
}

func TestBudgetCanLetUnreadyPodsGo(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "crashing", MinAvailable: "1", Annotations: neverReady})
		r.cordon()
		r.same(r.blockers(r.drainer()), found{"crashing": drain.BudgetNeverAllows})
		r.patch(&policyv1.PodDisruptionBudget{ObjectMeta: named("crashing")}, `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
		r.same(r.blockers(r.drainer()), found{})
		r.same(r.finish(r.drainer()), []string{"crashing"})
	})
}

func TestPendingPodsIgnoreBudgets(t *testing.T) {
	virtual(t, func(r *rig) {
		r.budget("strict", "starting", nil, ptr.To(intstr.FromInt32(0)))
		r.must(r.box.StopKubelet(r.Context(), r.node))
		pod := &corev1.Pod{ObjectMeta: named("starting"), Spec: corev1.PodSpec{NodeName: r.node}}
		pod.Labels = map[string]string{sandbox.LabelWorkload: "starting"}
		r.create(pod)
		r.same(workloads(r.step(r.drainer(drain.WithUnmanagedPods()))), []string{"starting"})
	})
}
