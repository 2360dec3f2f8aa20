package faults

import (
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestAPodThatLandsWhileTheTerminationIsHeldUpIsSeen(t *testing.T) {
	for _, slowCall := range []string{"GET cyclenoderequests", "PUT cyclenodestatuses"} {
		t.Run(slowCall, func(t *testing.T) {
			perform(t, rig.Config{Nodes: 2}, func(s *stage) {
				h := s.holdDrain()
				var listed, held atomic.Bool
				s.intercept(func(c call) (f fate) {
					// A drain has a watch, so the list of pods is that of Confirming.
					if listed.Store(listed.Load() || c.name == "GET pods"); listed.Load() && c.name == slowCall && !held.Swap(true) {
						f.slow = 20 * time.Second
					}
					return f
				})
				h.release()
				s.until("the slow call", held.Load)
				late := &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "late"},
					Spec:       corev1.PodSpec{NodeName: h.node, Containers: []corev1.Container{{Name: "main", Image: "app"}}},
				}
				s.Must(s.Client.Create(s.Ctx, late))
				s.pass(3 * time.Minute)
				s.Expect(s.runs(h.node), "the machine was terminated with a pod on it")
				s.Must(s.Client.Delete(s.Ctx, late))
				s.ends(oneOfTwo)
			})
		})
	}
}

func TestARefusedLastLookEndsTheStep(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain(settings(func(c *v1.CycleSettings) { c.CyclingTimeout = "2m" }))
		var lists atomic.Int64
		s.intercept(func(c call) (f fate) {
			if c.name == "GET pods" {
				lists.Add(1)
				f = fate{fault: cloudsim.Deny, slow: 100 * time.Millisecond}
			}
			return f
		})
		s.pass(3 * time.Minute)
		s.Expect(lists.Load() < 30 && !s.Node(h.node).Spec.Unschedulable, "after %d lists of pods, the node is %+v", lists.Load(), s.Node(h.node).Spec)
		s.intercept(nil)
		s.ends(ending{v1.PhaseFailed, v1.ReasonNodesBlocked, 2})
	})
}

func TestAWideRollbackReadsInProportion(t *testing.T) {
	const nodes = 12
	perform(t, rig.Config{Nodes: nodes, Cloud: rig.AWSStandby}, func(s *stage) {
		s.start()
		s.Apply(subject, rig.Concurrency(nodes), settings(func(c *v1.CycleSettings) { c.LoadBalancerGrace = "30m" }))
		s.pass(5 * time.Minute)
		var reads atomic.Int64
		s.intercept(func(c call) (f fate) {
			if c.name == "GET nodes" || c.name == "GET pods" {
				reads.Add(1)
			} else if c.cloud {
				f.delay = 200 * time.Millisecond
			}
			return f
		})
		s.Edit(subject, rig.Cancel)
		s.ends(ending{v1.PhaseCancelled, v1.ReasonCancelled, nodes})
		s.Logf("%d reads a node", reads.Load()/nodes)
		s.Expect(reads.Load()/nodes <= 60, "that is over 60")
	})
}
