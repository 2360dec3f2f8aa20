//go:build interop

package interop

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

const (
	fleet, width, pods = 12, 3, 36
	// stalled is how long a rollout of a bad image must stand still to count as stopped.
	stalled = time.Minute
)

// rollout is one way of rolling a drift out.
type rollout struct {
	*stage
	name  string
	kind  kubecloud.Kind
	alone bool

	took                           time.Duration
	moves                          float64
	nodesLost, mostLost, stillLost int
}

// TestComparison prints the table in docs/performance.md. Times are only reported.
func TestComparison(t *testing.T) {
	all := []*rollout{
		{name: "Karpenter alone", kind: kubecloud.NodePool, alone: true}, {name: "cyclekit on Karpenter", kind: kubecloud.NodePool},
		{name: "Cluster API alone", kind: kubecloud.MachineDeployment, alone: true}, {name: "cyclekit on Cluster API", kind: kubecloud.MachineDeployment},
	}
	t.Cleanup(func() {
		if !t.Failed() {
			fmt.Println("| Rolled out by | Time | Moves a pod | Bad image: nodes lost | Ready pods lost, at worst | In the end |\n|---|---|---|---|---|---|")
			for _, r := range all {
				fmt.Println(r.row())
			}
		}
	})
	for _, r := range all {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			r.setUp(t)
			r.good()
			r.bad()
			t.Log(r.row())
			if !r.alone {
				r.Expect(r.nodesLost == 0 && r.stillLost == 0, "a bad image has cost %d nodes and %d pods", r.nodesLost, r.stillLost)
				r.Check()
			}
		})
	}
}

func (r *rollout) row() string {
	return fmt.Sprintf("| %s | %.0f s | %.2f | %d | %d | %d |", r.name, r.took.Seconds(), r.moves, r.nodesLost, r.mostLost, r.stillLost)
}

func (r *rollout) setUp(t *testing.T) {
	r.stage = newStage(t, setting{kind: r.kind, nodes: fleet, boot: 5 * time.Second, lingers: true, stopped: r.alone})
	r.Patience = 10 * time.Minute
	// Three pods fill a node. With room to spare, Karpenter would shrink the pool instead of replacing it.
	r.Must(r.Client.Create(r.Ctx, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "size"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5")}},
		}},
	}))
	r.Deploy(sandbox.Workload{Name: "web", Replicas: pods, MaxUnavailable: "25%"})
	r.Box.SetImage("bad", sandbox.ImageBehavior{PodsCrash: true})
	type fields = kubecloud.Fields
	switch {
	case r.alone && r.kind.IsKarpenter():
		r.Must(r.cloud.Store.Patch(kubecloud.NodePools, "workers", kubecloud.Nest([]fields{{"nodes": fmt.Sprint(width)}}, "spec", "disruption", "budgets")))
	case r.alone:
		strategy := fields{"type": "RollingUpdate", "rollingUpdate": fields{"maxSurge": width, "maxUnavailable": 0}}
		r.Must(r.cloud.Store.Patch(kubecloud.MachineDeployments, "workers", kubecloud.Nest(strategy, "spec", "rollout", "strategy")))
	}
}

// publish also makes a request of the image's name, unless the peer is alone.
func (r *rollout) publish(image string) {
	r.Cloud.Publish(r.Group, image)
	if !r.alone {
		r.Apply(image, rig.Concurrency(width), rig.MaxSurge(width), settings(func(c *v1.CycleSettings) { c.RecoveryTimeout = "30s" }))
	}
}

func (r *rollout) good() {
	began := time.Now()
	r.publish("good")
	r.Until("the rollout", func() bool { return len(r.Originals()) == 0 && r.readyPods() == pods })
	if !r.alone {
		r.Succeeds("good")
	}
	r.took = time.Since(began)
	report, err := r.Box.Report(r.Ctx)
	r.Must(err)
	r.moves = report.MovesPerPod
	r.Logf("%s took %.0f s, and left %d nodes", r.name, r.took.Seconds(), len(r.Cloud.Machines()))
}

func (r *rollout) bad() {
	good := r.Cloud.Machines()
	r.publish("bad")
	last, changed := "", time.Now()
	r.Until("the rollout to stop", func() bool {
		r.stillLost = pods - r.readyPods()
		r.mostLost = max(r.mostLost, r.stillLost)
		if !r.alone {
			return r.Request("bad").Status.Phase.Ended()
		}
		if now := fmt.Sprint(r.Cloud.Machines()); now != last {
			last, changed = now, time.Now()
		}
		return time.Since(changed) > stalled
	})
	if !r.alone {
		r.Ends("bad", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered)
		time.Sleep(5 * time.Second)
	}
	r.stillLost = pods - r.readyPods()
	for _, m := range good {
		if !slices.ContainsFunc(r.Cloud.Machines(), func(now cloudsim.Machine) bool { return now.ID == m.ID && now.Phase == cloudsim.Running }) {
			r.nodesLost++
		}
	}
}

func (r *rollout) readyPods() int {
	var web appsv1.Deployment
	r.Must(r.Client.Get(r.Ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "web"}, &web))
	return int(web.Status.ReadyReplicas)
}
