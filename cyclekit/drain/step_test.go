package drain_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
)

// cached returns a client that reads as a manager's does.
func (r *rig) cached(opts cache.Options) client.Client {
	c, err := cache.New(r.box.Config(), opts)
	r.must(err)
	ctx, stop := context.WithCancel(r.Context())
	r.must(c.IndexField(ctx, &corev1.Pod{}, "spec.nodeName", func(obj client.Object) []string { return []string{obj.(*corev1.Pod).Spec.NodeName} }))
	stopped := make(chan error)
	go func() { stopped <- c.Start(ctx) }()
	r.Cleanup(func() { stop(); r.must(<-stopped) })
	c.WaitForCacheSync(ctx)
	reader, err := client.New(r.box.Config(), client.Options{Cache: &client.CacheOptions{Reader: c}})
	r.must(err)
	return reader
}

func TestALimitedClientNeverReportsDone(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "web", Namespace: "shop"})
		r.cordon()
		for name, c := range map[string]client.Client{
			"OneNamespace":  r.cached(cache.Options{DefaultNamespaces: map[string]cache.Config{"default": {}}}),
			"TwoNamespaces": r.cached(cache.Options{DefaultNamespaces: map[string]cache.Config{"default": {}, "other": {}}}),
			"Namespaced":    client.NewNamespacedClient(r.client, "default"),
		} {
			if progress, err := drain.New(c).Step(r.Context(), r.node); err == nil || progress.Done {
				r.Errorf("%s gives %+v and %v", name, progress, err)
			}
		}
		r.same(r.finish(drain.New(r.cached(cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"mine": "yes"})}))), []string{"web"})
		r.same(r.left(), []string{})
	})
}

func TestBlockedPodsGoFirst(t *testing.T) {
	virtual(t, func(r *rig) {
		r.deploy(sandbox.Workload{Name: "db", MinAvailable: "1"})
		r.deploy(sandbox.Workload{Name: "web"})
		r.cordon()
		d := r.drainer(drain.WithBlockedPodsFirst())
		r.says(r.step(d).Waiting, "budget default/db")
		time.Sleep(time.Minute)
		r.same(r.left(), []string{"db", "web"})
		r.must(r.client.Delete(r.Context(), &policyv1.PodDisruptionBudget{ObjectMeta: named("db")}))
		r.finish(d)
	})
}

func TestPodSurge(t *testing.T) {
	for _, abandon := range []bool{false, true} {
		virtual(t, func(r *rig) {
			r.deploy(sandbox.Workload{Name: "pair", Replicas: 2, MinAvailable: "2"})
			r.cordon()
			r.same(r.blockers(r.drainer()), found{"pair": drain.BudgetNeverAllows})
			d := r.drainer(drain.WithPodSurge())
			r.same(r.blockers(d), found{})
			if r.step(d); abandon {
				r.must(d.Abandon(r.Context(), r.node))
			} else {
				r.finish(d)
			}
			time.Sleep(time.Minute)
			var pods corev1.PodList
			r.must(r.client.List(r.Context(), &pods))
			r.same([]int{len(pods.Items), r.lowestReady("pair")}, []int{2, 2})
			for _, pod := range pods.Items {
				r.same([]any{pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != "", len(pod.OwnerReferences), pod.OwnerReferences[0].Kind}, []any{true, 1, "ReplicaSet"})
			}
		})
	}
}

func spreadOverHosts(p *corev1.Pod) {
	p.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.DoNotSchedule}}
}

func (r *rig) hostname() string {
	var node corev1.Node
	r.must(r.client.Get(r.Context(), client.ObjectKey{Name: r.node}, &node))
	return node.Labels[corev1.LabelHostname]
}

func TestHostSpreadIsEasedUntilTheDrainIsAbandoned(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("spread", spreadOverHosts)
		r.cordon()
		d := r.drainer(drain.WithHostSpreadEased())
		r.finish(d)
		r.same(r.hostname(), "")
		r.must(d.Abandon(r.Context(), r.node))
		r.same(r.hostname(), r.node)
	})
}

// A cordon is followed by a taint, and a kubelet writes the status at any time.
func TestHostSpreadIsEasedOnANodeThatOthersWrite(t *testing.T) {
	virtual(t, func(r *rig) {
		r.pod("spread", spreadOverHosts)
		r.cordon()
		patches := 0
		busy := r.intercepted(interceptor.Funcs{Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if patches++; patches%2 == 1 {
				r.patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: r.node}}, fmt.Sprintf(`{"metadata":{"labels":{"write":"%d"}}}`, patches))
			}
			return c.Patch(ctx, obj, patch, opts...)
		}})
		d := drain.New(busy, drain.WithHostSpreadEased())
		r.finish(d)
		r.same(r.hostname(), "")
		r.must(d.Abandon(r.Context(), r.node))
		r.same(r.hostname(), r.node)
	})
}

func TestAPodThatComesBackIsEvictedOnce(t *testing.T) {
	virtual(t, func(r *rig) {
		tolerant := func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} }
		r.pod("first", tolerant)
		r.same(r.risks(r.drainer()), found{"first": drain.ToleratesCordon})
		r.cordon()
		time.Sleep(time.Minute)
		d := r.drainer(drain.WithDrainingSince(time.Now()))
		r.same(r.finish(d), []string{"first"})
		r.pod("second", tolerant)
		progress := r.step(d)
		r.same([]any{progress.Done, len(progress.Left), r.left()}, []any{true, 1, []string{"second"}})
	})
}
