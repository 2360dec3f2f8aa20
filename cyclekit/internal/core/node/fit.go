package node

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// takesPods waits until the new node could take the old one's pods. Device plug-ins and
// the agents that lift start-up taints can be minutes behind the kubelet.
func (p *pass) takesPods(node *corev1.Node) error {
	taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectPreferNoSchedule || slices.Contains(p.Spec.Taints, t.Key)
	})
	var pods []corev1.Pod
	if old := p.old(); old != nil && !p.Status.Retired && (len(taints) > 0 || len(old.Status.Allocatable) > 0) {
		all, err := p.pods(old.Name, false)
		if err != nil {
			return err
		}
		pods = slices.DeleteFunc(slices.Clone(all), func(pod corev1.Pod) bool { return !drain.Movable(&pod) })
	}
	for _, t := range taints {
		if !expected(t, pods) {
			return waitFor("new node %s to lose the taint %s, which the old one did not have", node.Name, t.Key)
		}
	}
	for i := range pods {
		devices := fact.Devices(resource.PodRequests(&pods[i], resource.PodResourcesOptions{}))
		for _, name := range slices.Sorted(maps.Keys(devices)) {
			if wanted, offered := devices[name], node.Status.Allocatable[name]; offered.Cmp(wanted) < 0 {
				return waitFor("new node %s to offer %s of %s, for pod %s/%s", node.Name, &wanted, name, pods[i].Namespace, pods[i].Name)
			}
		}
	}
	return nil
}

// expected reports whether pods were made for a taint, which is then there to stay. That
// some pod tolerates everything says nothing about it.
func expected(taint corev1.Taint, pods []corev1.Pod) bool {
	named := false
	for i := range pods {
		tolerations := pods[i].Spec.Tolerations
		if !corev1helpers.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, true) {
			return false
		}
		named = named || slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return t.Key == taint.Key })
	}
	return named
}
