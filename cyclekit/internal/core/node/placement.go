package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/hostname"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// This is no scheduler. It only finds what rules a node out for a pod, whatever other pods do.

// need is what a pod asks of a node.
type need struct {
	pod *corev1.Pod
	fact.PodVolumes
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *apiresource.NewQuantity(1, apiresource.DecimalSI)
	return requests
}

// host is a node that pods are placed on.
type host struct {
	node    *corev1.Node
	drivers []string
	// room has what is left of the resources that count.
	room corev1.ResourceList
}

// misfit says why a pod cannot go to a host. Late is set if that may yet come right by itself.
type misfit struct {
	why  string
	late bool
}

// roomOn returns what node has of some resources, less what pods have asked for.
func roomOn(node *corev1.Node, names []corev1.ResourceName, pods []corev1.Pod) corev1.ResourceList {
	h := host{room: corev1.ResourceList{}}
	for _, name := range names {
		h.room[name] = node.Status.Allocatable[name].DeepCopy()
	}
	for i := range pods {
		if phase := pods[i].Status.Phase; phase != corev1.PodSucceeded && phase != corev1.PodFailed {
			h.use(requestsOf(&pods[i]))
		}
	}
	return h.room
}

func (h *host) use(requests corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(h.room)) {
		left := h.room[name]
		left.Sub(requests[name])
		h.room[name] = left
	}
}

// place gives a pod its room, or says why it cannot. Old is the node that the pod is on.
func (h *host) place(n need, old *corev1.Node) *misfit {
	if m := repelled(n.pod, h.node, old); m != nil {
		return m
	}
	for _, driver := range n.Drivers {
		if !slices.Contains(h.drivers, driver) {
			return &misfit{"the volume driver " + driver + " has not registered there", true}
		}
	}
	requests := requestsOf(n.pod)
	for _, name := range slices.Sorted(maps.Keys(h.room)) {
		if wanted, left := requests[name], h.room[name]; !wanted.IsZero() && left.Cmp(wanted) < 0 {
			// Device plug-ins advertise their resources, whose names have a domain, when they are ready.
			return &misfit{fmt.Sprintf("it asks for %s of %s, and there is room for %s", &wanted, name, &left), strings.Contains(string(name), "/")}
		}
	}
	h.use(requests)
	return nil
}

// repelled judges by labels and taints.
func repelled(pod *corev1.Pod, node, old *corev1.Node) *misfit {
	hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	if taint, found := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, hard, true); found {
		return &misfit{why: "it does not tolerate the taint " + taint.ToString()}
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	if matches, err := affinity.Match(node); matches || err != nil {
		return nil
	}
	// Agents add their labels some time after the kubelet has registered.
	labelled := *node
	labelled.Labels = map[string]string{}
	maps.Copy(labelled.Labels, old.Labels)
	maps.Copy(labelled.Labels, node.Labels)
	m := &misfit{why: "its node affinity does not match"}
	m.late, _ = affinity.Match(&labelled)
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		if value, found := node.Labels[key]; !found || value != pod.Spec.NodeSelector[key] {
			m.why = "it selects the label " + key + "=" + pod.Spec.NodeSelector[key]
		}
	}
	return m
}

// pinned reports whether pod would refuse a node that differs from old only by name.
func pinned(pod *corev1.Pod, old *corev1.Node) bool {
	twin := hostname.Restored(old).DeepCopy()
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	before, _ := affinity.Match(twin) // the server has validated it
	twin.Name += "-twin"
	if twin.Labels != nil {
		twin.Labels[corev1.LabelHostname] = twin.Name
	}
	after, _ := affinity.Match(twin)
	return before && !after
}

// reaches reports whether a pod's volumes can be used on node.
func (n need) reaches(node *corev1.Node) bool {
	return !slices.ContainsFunc(n.Affinities, func(affinity *corev1.NodeSelector) bool {
		matches, _ := corev1helpers.MatchNodeSelectorTerms(node, affinity) // the server has validated it
		return !matches
	})
}

// shrunk names the resources of which node has less than old.
func shrunk(node, old *corev1.Node) []corev1.ResourceName {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(old.Status.Allocatable)), func(name corev1.ResourceName) bool {
		has := node.Status.Allocatable[name]
		return has.Cmp(old.Status.Allocatable[name]) >= 0
	})
}

// Pinned reports whether a rollout has to leave pod's node, because the pod could run nowhere
// afterwards. KeepsName says that the replacement is to have that node's name. Under the method
// Wait the pod may finish first.
func Pinned(pod *corev1.Pod, s settings.Settings, keepsName bool) bool {
	mayBeGivenUp := !s.KeepLocalVolumes && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	return !keepsName && !s.Repair && !mayBeGivenUp && drain.Movable(pod) && pod.DeletionTimestamp == nil && metav1.GetControllerOfNoCopy(pod) != nil && hostname.Pins(pod) &&
		s.Spec.CycleSettings.Method != v1.MethodWait
}
