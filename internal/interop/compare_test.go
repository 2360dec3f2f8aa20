//go:build interop

package interop

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
)

const (
	fleet, width, pods = 12, 3, 36
	// stalled is how long a rollout of a bad image must stand still to count as stopped.
	stalled = 75 * time.Second
)

// rollout is one way of rolling a drift out.
type rollout struct {
	name  string
	kind  kubecloud.Kind
	alone bool

	took                        time.Duration
	moves                       float64
	nodesLost, lowest, podsLost int
}

// BenchmarkRollouts prints the table in docs/performance.md.
func BenchmarkRollouts(b *testing.B) {
	all := []*rollout{
		{name: "Karpenter alone", kind: kubecloud.NodePool, alone: true}, {name: "cyclekit on Karpenter", kind: kubecloud.NodePool},
		{name: "Cluster API alone", kind: kubecloud.MachineDeployment, alone: true}, {name: "cyclekit on Cluster API", kind: kubecloud.MachineDeployment},
	}
	for _, r := range all {
		b.Run(r.name, r.good)
	}
	// These are not timed, and mostly wait.
	b.Run("bad image", func(b *testing.B) {
		var runs sync.WaitGroup
		for _, r := range all {
			runs.Go(func() { r.bad(b) })
		}
		runs.Wait()
	})
	if b.Failed() {
		return
	}
	fmt.Println("| Rolled out by | Time | Moves a pod | Bad image: nodes lost | Ready pods lost at worst | And in the end |\n|---|---|---|---|---|---|")
	for _, r := range all {
		fmt.Printf("| %s | %.0f s | %.2f | %d of %d | %d of %d | %d |\n", r.name, r.took.Seconds(), r.moves, r.nodesLost, fleet, pods-r.lowest, pods, r.podsLost)
	}
}

// begin returns when the template was changed.
func (r *rollout) begin(b *testing.B, image sandbox.ImageBehavior) (*stage, time.Time) {
	s := newStage(b, setting{kind: r.kind, nodes: fleet, boot: 5 * time.Second, lingers: true, stopped: r.alone})
	// Three pods fill a node. With room to spare, Karpenter would shrink the pool instead of replacing it.
	s.Must(s.Client.Create(s.Ctx, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "size"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5")}},
		}},
	}))
	s.Patience = 10 * time.Minute
	s.Deploy(sandbox.Workload{Name: "web", Replicas: pods, MaxUnavailable: "25%"})
	s.Box.SetImage("v2", image)
	type fields = kubecloud.Fields
	switch {
	case r.alone && r.kind.IsKarpenter():
		s.Must(s.cloud.Store.Patch(kubecloud.NodePools, "workers", kubecloud.Nest([]fields{{"nodes": fmt.Sprint(width)}}, "spec", "disruption", "budgets")))
	case r.alone:
		strategy := fields{"type": "RollingUpdate", "rollingUpdate": fields{"maxSurge": width, "maxUnavailable": 0}}
		s.Must(s.cloud.Store.Patch(kubecloud.MachineDeployments, "workers", kubecloud.Nest(strategy, "spec", "rollout", "strategy")))
	}
	began := time.Now()
	s.Cloud.Publish(s.Group, "v2")
	if !r.alone {
		s.Apply("roll", rig.Concurrency(width), rig.MaxSurge(width), settings(func(c *v1.CycleSettings) { c.RecoveryTimeout = "30s" }))
	}
	return s, began
}

func (r *rollout) good(b *testing.B) {
	s, began := r.begin(b, sandbox.ImageBehavior{})
	s.Until("the rollout", func() bool { return len(s.Originals()) == 0 && s.readyPods() == pods })
	if !r.alone {
		s.Succeeds("roll")
	}
	r.took = time.Since(began)
	r.moves = r.report(s).MovesPerPod
	b.Logf("%.0f s, %.2f moves a pod, and %d nodes in the end", r.took.Seconds(), r.moves, len(s.Cloud.Machines()))
}

func (r *rollout) bad(b *testing.B) {
	s, _ := r.begin(b, sandbox.ImageBehavior{PodsCrash: true})
	if r.alone {
		last, changed := "", time.Now()
		s.Until("the rollout to stop", func() bool {
			if now := fmt.Sprint(len(s.Originals()), len(s.Cloud.Machines())); now != last {
				last, changed = now, time.Now()
			}
			return time.Since(changed) > stalled
		})
	} else {
		s.Ends("roll", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered)
		time.Sleep(5 * time.Second)
	}
	r.nodesLost, r.lowest, r.podsLost = fleet-len(s.Originals()), r.report(s).LowestReady["default/web"], pods-s.readyPods()
}

// report holds only cyclekit to cyclekit's promises.
func (r *rollout) report(s *stage) sandbox.Report {
	if !r.alone {
		return s.Check()
	}
	report, err := s.Box.Report(s.Ctx)
	s.Must(err)
	return report
}

func (s *stage) readyPods() (n int) {
	for _, pod := range s.Pods() {
		ready := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
		if pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, ready) {
			n++
		}
	}
	return n
}
