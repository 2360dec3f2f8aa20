package e2e

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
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
				r.Ends("all", v1.PhaseFailed, v1.ReasonReplacementFailed, "pod default/model", "asks for 2 of example.com/gpu, and there is room for 1")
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
		least         time.Duration
	}{
		"Named":          {named, all, true, 0},
		"NotByAll":       {named, corev1.Toleration{Key: "other", Operator: corev1.TolerationOpExists}, false, 0},
		"OnlyByAccident": {all, all, true, 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
				for name, toleration := range map[string]corev1.Toleration{"first": tc.first, "second": tc.second} {
					place(r, name, r.Nodes()[0].Name, func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{toleration} })
				}
				publish(r, sandbox.ImageBehavior{StartupTaint: "dedicated"})
				r.Apply("all")
				if tc.usable {
					r.Expect(took(r.Succeeds("all")) >= tc.least, "the taint was given no time to go")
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

func TestAPodThatDoesNotFitTheReplacementMayFitElsewhere(t *testing.T) {
	for name, elsewhere := range map[string]int64{"Room": 2, "NoRoom": 1} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
				old, other := r.Nodes()[0].Name, r.Nodes()[1].Name
				offerGPUs(r, old, 2)
				offerGPUs(r, other, elsewhere)
				place(r, "model", old, func(p *corev1.Pod) {
					p.Spec.Containers[0].Resources.Requests = corev1.ResourceList{gpu: resource.MustParse("2")}
					p.OwnerReferences[0].Name = "gone"
				})
				r.Apply("one", rig.Named(old))
				if elsewhere == 2 {
					r.Succeeds("one")
				} else {
					r.Ends("one", v1.PhaseFailed, v1.ReasonReplacementFailed, "nor has another node room for it")
				}
			})
		})
	}
}

func TestAReplacementIsAwaitedUntilItHasThePodsLabelsAndDrivers(t *testing.T) {
	driver := func(r *rig.Rig, node string) {
		r.Must(r.Client.Create(r.Ctx, &storagev1.CSINode{
			ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: "disks.example.com", NodeID: node}}},
		}))
	}
	label := func(r *rig.Rig, name string) {
		node := r.Node(name)
		r.Change(node, func() { node.Labels["cpu"] = "fast" })
	}
	for says, c := range map[string]struct {
		equip func(*rig.Rig, string)
		needs func(*corev1.Pod)
	}{
		"selects the label cpu=fast": {label, func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"cpu": "fast"} }},
		"volume driver disks.example.com": {driver, func(p *corev1.Pod) {
			p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "disks.example.com"}}}}
		}},
	} {
		t.Run(says, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Nodes: 1}, func(r *rig.Rig) {
				old := r.Nodes()[0].Name
				c.equip(r, old)
				place(r, "picky", old, c.needs)
				r.Apply("all")
				awaitMessage(r, "all", says)
				time.Sleep(3 * time.Minute)
				r.Expect(r.Check().MostCordoned == 0, "the node was cordoned")
				c.equip(r, r.AwaitStep("all", v1.StepSurging).Replacement)
				r.Expect(took(r.Succeeds("all")) < 6*time.Minute, "it did not go on at once")
			})
		})
	}
}

func TestAPodThatSelectsItsNodeByNameBlocksIt(t *testing.T) {
	for name, specs := range map[string][]rig.Spec{"Surge": nil, "TerminateFirst": {rig.TerminateFirst}} {
		t.Run(name, func(t *testing.T) {
			rig.Virtual(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 1}, func(r *rig.Rig) {
				r.Deploy(sandbox.Workload{Name: "db", NodeSelector: map[string]string{corev1.LabelHostname: r.Nodes()[0].Name}})
				r.Apply("plan", append(specs, dryRun)...)
				r.Expect(finding(r, r.Ends("plan", v1.PhasePlanned, "").Status.Plan, "PinnedPod").Blocks, "the finding does not block")
				r.Apply("all", specs...)
				r.Ends("all", v1.PhaseFailed, v1.ReasonNodesBlocked, "selects its node by name")
				r.Expect(r.Calls(cloudsim.Mutation) == 0, "it cost a machine")
			})
		})
	}
}

func TestAPodThatDoesNotTolerateANewTaintMayFitElsewhere(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		old := r.Nodes()[0].Name
		place(r, "model", old, func(p *corev1.Pod) {
			p.Spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}
		})
		place(r, "dns", old, nil)
		publish(r, sandbox.ImageBehavior{StartupTaint: "dedicated"})
		r.Apply("one", rig.Named(old))
		r.Succeeds("one")
	})
}
