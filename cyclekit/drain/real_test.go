package drain_test

import (
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

func init() { log.SetLogger(logr.Discard()) } // envtest complains if there is none

func TestRealControlPlane(t *testing.T) {
	r := start(t, sandbox.WithoutCRDs())
	successorsAreSpared(r)

	r.deploy(sandbox.Workload{Name: "agent", DaemonSet: true})
	r.deploy(sandbox.Workload{Name: "web", Replicas: 4, MaxUnavailable: "1", Labels: map[string]string{"example.com/serving": "yes"}})
	r.deploy(sandbox.Workload{Name: "solo", MinAvailable: "1"})

	owner := &corev1.ConfigMap{ObjectMeta: named("has-no-replicas")}
	r.create(owner)
	r.pod("unscalable", func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	})
	r.pod("bare", unmanaged)
	r.pod("no-limit", unmanaged)
	r.budget("unscalable", "unscalable", nil, ptr.To(intstr.FromInt32(1)))
	r.budget("bare", "bare", nil, ptr.To(intstr.FromInt32(1)))
	r.budget("no-limit", "no-limit", nil, nil)
	r.cordon()

	d := r.drainer(drain.WithUnmanagedPods(), drain.WithRollingRestart(), removal)
	want := found{"unscalable": drain.BudgetNeverAllows, "bare": drain.BudgetNeverAllows, "no-limit": drain.BudgetNeverAllows}
	r.same(r.blockers(d), want)
	for name := range want {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: named(name)}
		r.must(r.client.Get(r.Context(), client.ObjectKeyFromObject(budget), budget))
		r.same(budget.Status.DisruptionsAllowed, int32(0))
		r.must(r.client.Delete(r.Context(), budget))
	}

	r.finish(d)
	r.same(r.left(), []string{"agent"})
	r.same(r.lowestReady("web"), 3)
	r.same(r.lowestReady("solo"), 1)
}
