package sandbox_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cyclekit/kit/cyclekit/sandbox"
)

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// launch adds a node that runs an image with the given behaviour.
func (h *hand) launch(image string, behavior sandbox.ImageBehavior) string {
	h.box.SetImage(image, behavior)
	h.cloud.Publish(h.group, image)
	h.cloud.Grow(h.group, 1)
	pass(time.Second)
	h.must(h.box.WaitForNodes(h.ctx))
	for _, m := range h.cloud.Machines() {
		if m.Image == image {
			return m.NodeName
		}
	}
	h.Fatalf("no machine runs %s", image)
	return ""
}

func ready(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func TestImages(t *testing.T) {
	virtually(t, func(h *hand) {
		h.expect(h.absent(bare(h.launch("lost", sandbox.ImageBehavior{NeverJoins: true}))), "NeverJoins joined")

		sick := h.launch("sick", sandbox.ImageBehavior{NeverReady: true})
		h.expect(h.readiness(sick) == corev1.ConditionFalse && h.node(sick).Labels[sandbox.LabelImage] == "sick", "NeverReady gave %+v", h.node(sick))
		h.box.SetImage("sick", sandbox.ImageBehavior{})
		pass(0)
		h.expect(h.readiness(sick) == corev1.ConditionTrue, "a mended image stayed not Ready")

		slow := h.launch("slow", sandbox.ImageBehavior{StartupTaint: "example.com/booting", StartupTaintFor: time.Minute})
		h.expect(len(h.node(slow).Spec.Taints) == 1, "no start-up taint")
		pass(time.Minute)
		h.expect(len(h.node(slow).Spec.Taints) == 0, "the start-up taint stayed")

		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "agent", DaemonSet: true}))
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "web", NodeSelector: map[string]string{sandbox.LabelImage: "v1"}}))
		for _, b := range []sandbox.ImageBehavior{{PodsCrash: true}, {DaemonPodsCrash: true}} {
			h.box.SetImage("v1", b)
			pass(0)
			agentsCrash := slices.ContainsFunc(h.podsOf("agent"), func(pod corev1.Pod) bool { return !ready(pod) })
			h.expect(ready(h.podsOf("web")[0]) != b.PodsCrash && agentsCrash == b.DaemonPodsCrash, "the wrong pods crash under %+v", b)
		}
	})
}

func TestPodTiming(t *testing.T) {
	virtually(t, func(h *hand) {
		job := h.barePod("job", h.nodes[0], map[string]string{sandbox.AnnotationFinishAfter: "1h"})
		pod := h.barePod("pod", "", nil)
		for _, want := range []corev1.PodPhase{corev1.PodPending, corev1.PodRunning} {
			pass(time.Second)
			h.reload(pod)
			h.expect(pod.Status.Phase == want, "the pod is %s, want %s", pod.Status.Phase, want)
		}
		h.must(h.c.Delete(h.ctx, pod))
		pass(4 * time.Second)
		h.expect(!h.absent(pod), "the pod stopped early")
		pass(time.Second)
		h.expect(h.absent(pod), "the pod did not stop")
		pass(time.Hour)
		h.reload(job)
		h.expect(job.Status.Phase == corev1.PodSucceeded, "the job is %s", job.Status.Phase)
	}, sandbox.WithPodTiming(2*time.Second, 5*time.Second))
}

func TestKubelet(t *testing.T) {
	virtually(t, func(h *hand) {
		node := h.nodes[0]
		before := h.node(node).Status.Conditions[0]
		h.must(h.box.Heartbeat(h.ctx, node))
		after := h.node(node).Status.Conditions[0]
		h.expect(before.LastHeartbeatTime.Before(&after.LastHeartbeatTime) && before.LastTransitionTime.Equal(&after.LastTransitionTime), "a heartbeat gave %+v", after)
		h.must(h.box.SetNodeCondition(h.ctx, node, "KernelDeadlock", corev1.ConditionTrue))
		h.expect(len(h.node(node).Status.Conditions) == 5, "no condition was added")
		h.expect(h.box.StopKubelet(h.ctx, "nowhere") != nil, "an unknown node was accepted")

		pod := h.barePod("pod", node, nil)
		h.must(h.box.StopKubelet(h.ctx, node))
		h.must(h.c.Delete(h.ctx, pod))
		pass(time.Hour)
		h.expect(h.readiness(node) == corev1.ConditionUnknown && !h.absent(pod), "a stopped kubelet went on working")
		h.must(h.box.StartKubelet(h.ctx, node))
		pass(0)
		h.expect(h.readiness(node) == corev1.ConditionTrue && h.absent(pod), "a restarted kubelet did not catch up")
	})
}

func TestNodeOfAnEndedMachine(t *testing.T) {
	remove := func(h *hand) *corev1.Pod {
		pod := h.barePod("pod", h.nodes[0], nil)
		h.cloud.Remove(h.node(h.nodes[0]).Status.NodeInfo.BootID)
		pass(time.Hour)
		return pod
	}
	virtually(t, func(h *hand) {
		h.expect(!h.absent(remove(h)) && h.readiness(h.nodes[0]) == corev1.ConditionUnknown, "the Node or its pod did not linger")
	})
	virtually(t, func(h *hand) {
		h.expect(h.absent(remove(h)) && h.absent(bare(h.nodes[0])), "the Node or its pod was not cleaned up")
	}, sandbox.WithCloudNodeCleanup())
}

func TestDeploy(t *testing.T) {
	virtually(t, func(h *hand) {
		for _, w := range []sandbox.Workload{
			{}, {Name: "a", Replicas: -1}, {Name: "b", MaxUnavailable: "half"},
			{Name: "c", MaxUnavailable: "1", MinAvailable: "1"}, {Name: "d", DaemonSet: true, MinAvailable: "1"},
		} {
			h.expect(h.box.Deploy(h.ctx, w) != nil, "accepted %+v", w)
		}
		h.must(h.box.Deploy(h.ctx, sandbox.Workload{Name: "unready", Namespace: "new", MinAvailable: "1", Annotations: map[string]string{sandbox.AnnotationNeverReady: "true"}}))
		ctx, cancel := context.WithTimeout(h.ctx, time.Minute)
		defer cancel()
		err := h.box.Deploy(ctx, sandbox.Workload{Name: "homeless", NodeSelector: map[string]string{sandbox.LabelImage: "v2"}})
		h.expect(errors.Is(err, context.DeadlineExceeded), "a workload that fits nowhere: %v", err)
		node := h.launch("v2", sandbox.ImageBehavior{})
		h.expect(h.podsOf("homeless")[0].Spec.NodeName == node, "a pending pod did not get the new node")
	})
}
