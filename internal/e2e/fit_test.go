package e2e

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

const gpu = corev1.ResourceName("example.com/gpu")

func offerGPUs(r *rig.Rig, name string, n int64) {
	before := r.Node(name)
	after := before.DeepCopy()
	after.Status.Allocatable[gpu] = *resource.NewQuantity(n, resource.DecimalSI)
	r.Must(r.Client.Status().Patch(r.Ctx, after, client.MergeFrom(before)))
}

func TestAReplacementHasToOfferThePodsDevices(t *testing.T) {
	for name, offered := range map[string]int64{"Late": 2, "TooFew": 1} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
				old := r.Nodes()[0].Name
				offerGPUs(r, old, 2)
				pod := place(r, "model", old, func(p *corev1.Pod) {
					p.Spec.Containers[0].Resources.Requests = corev1.ResourceList{gpu: resource.MustParse("2")}
				})
				r.Apply("all")
				time.Sleep(5 * time.Minute)
				r.Expect(!r.Node(old).Spec.Unschedulable && exists(r, pod), "the pod was moved while no other node had a GPU")
				offerGPUs(r, r.AwaitStep("all", v1.StepSurging).Replacement, offered)
				if offered == 2 {
					r.Expect(took(r.Succeeds("all")) < 6*time.Minute, "it did not go on at once")
					return
				}
				r.Ends("all", v1.PhaseFailed, v1.ReasonReplacementFailed, "2 of example.com/gpu, for pod default/model")
				untouched(r, 1)
			})
		})
	}
}

func TestANewTaintIsWaitedOutUnlessThePodsExpectIt(t *testing.T) {
	named, all := corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists}, corev1.Toleration{Operator: corev1.TolerationOpExists}
	for name, tc := range map[string]struct {
		first, second corev1.Toleration
		usable        bool
	}{
		"Named":          {named, all, true},
		"NotByAll":       {named, corev1.Toleration{Key: "other", Operator: corev1.TolerationOpExists}, false},
		"OnlyByAccident": {all, all, false},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
				for name, toleration := range map[string]corev1.Toleration{"first": tc.first, "second": tc.second} {
					place(r, name, r.Nodes()[0].Name, func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{toleration} })
				}
				publish(r, sandbox.ImageBehavior{StartupTaint: "dedicated"})
				r.Apply("all")
				if tc.usable {
					r.Succeeds("all")
				} else {
					r.Ends("all", v1.PhaseFailed, v1.ReasonReplacementFailed, "taint dedicated")
				}
			})
		})
	}
}

func TestAProtectedPodThatNeverStartedHoldsNothing(t *testing.T) {
	waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
	for name, tc := range map[string]struct {
		init  corev1.ContainerStatus
		holds bool
	}{
		"NoImage":     {corev1.ContainerStatus{State: waiting}, false},
		"InitRuns":    {corev1.ContainerStatus{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}, true},
		"InitCrashed": {corev1.ContainerStatus{State: waiting, RestartCount: 1}, true},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1, Sandbox: []sandbox.Option{sandbox.WithPodTiming(100*time.Hour, time.Second)}}, func(r *rig.Rig) {
				pod := place(r, "batch", r.Nodes()[0].Name, func(p *corev1.Pod) { p.Annotations = map[string]string{v1.AnnotationDoNotDisrupt: "true"} })
				time.Sleep(time.Minute)
				r.Must(r.Client.Get(r.Ctx, client.ObjectKeyFromObject(pod), pod))
				pod.Status.Phase, pod.Status.InitContainerStatuses = corev1.PodPending, []corev1.ContainerStatus{tc.init}
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: waiting}}
				r.Must(r.Client.Status().Update(r.Ctx, pod))
				r.Apply("all")
				if tc.holds {
					r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, "default/batch")
				} else {
					r.Expect(took(r.Succeeds("all")) > 4*time.Minute, "the pod was given no time to start")
				}
			})
		})
	}
}
