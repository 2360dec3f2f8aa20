package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// homing returns an operator that keeps one pod for each present node, on that node for as long as
// its machine runs.
func homing(r *rig.Rig) (tend func()) {
	homes, made := r.Nodes(), 0
	return func() {
		for i, home := range homes {
			slot := fmt.Sprint(i)
			if slices.ContainsFunc(podsOf(r, "homing"), func(p corev1.Pod) bool { return p.Labels["slot"] == slot }) {
				continue
			}
			if machineOf(r, home.Name).Phase != cloudsim.Running {
				nodes := r.Nodes()
				home = nodes[len(nodes)-1]
			}
			made++
			place(r, fmt.Sprint("homing-", made), home.Name, func(p *corev1.Pod) {
				p.Labels = map[string]string{sandbox.LabelWorkload: "homing", "slot": slot}
				p.OwnerReferences[0] = metav1.OwnerReference{APIVersion: "example.com/v1", Kind: "Pigeon", Name: "homing", UID: "homing", Controller: ptr.To(true)}
				p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
			})
		}
	}
}

func TestPodsThatCameBackEndOneAtATime(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2, Timing: cloudsim.Timing{Boot: 5 * time.Second, Transition: 20 * time.Second}}, func(r *rig.Rig) {
		tend := homing(r)
		tend()
		r.Must(r.Client.Create(r.Ctx, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "homing"},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: map[string]string{sandbox.LabelWorkload: "homing"}}, MinAvailable: ptr.To(intstr.FromInt32(1)),
			},
		}))
		r.Apply("all", rig.Concurrency(2), with(func(s *v1.CycleSettings) { s.LoadBalancerGrace = "2m" }))
		r.Until("the end", func() bool {
			tend()
			if !slices.ContainsFunc(podsOf(r, "homing"), func(p corev1.Pod) bool {
				return drain.Ready(&p) && machineOf(r, p.Spec.NodeName).Phase == cloudsim.Running
			}) {
				r.Fatal("no pod serves")
			}
			return r.Request("all").Status.Phase.Ended()
		})
		r.Succeeds("all")
	})
}

func TestAPodThatCameBackHasToRecoverAfterARestartToo(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1, Timing: cloudsim.Timing{Boot: 5 * time.Second, Transition: 20 * time.Second}}, func(r *rig.Rig) {
		tend := homing(r)
		tend()
		publish(r, sandbox.ImageBehavior{PodsCrash: true})
		r.Apply("all")
		r.Until("the termination", func() bool { tend(); return r.Calls(cloudsim.Mutation) == 2 })
		r.Restart()
		r.Until("the end", func() bool { tend(); return r.Request("all").Status.Phase.Ended() })
		r.Ends("all", v1.PhaseFailed, v1.ReasonWorkloadsNotRecovered, "default/homing")
	})
}
