package node

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// maxElsewhere is how many other nodes' pods are listed in the search for room.
const maxElsewhere = 20

// fitState spares reads while a replacement is waited for.
type fitState struct {
	volumes map[types.UID]fact.PodVolumes
	sample  []*corev1.Pod
	sampled time.Time
	// placed are the pods that had somewhere to go when that was last looked into.
	placed []types.UID
}

// takesPods waits until each of the old node's pods has somewhere to go. That is the new node
// if it may yet be able to take the pod, as when a device plug-in is minutes behind the kubelet.
// Another node will do if it never will be, or once the wait is over.
func (p *pass) takesPods(node *corev1.Node) error {
	old := p.old()
	if !fact.Ready(old) || p.Status.Retired {
		return nil
	}
	needs, err := p.needs(old)
	if err != nil || len(needs) == 0 {
		return err
	}
	replacement, err := p.replacementHost(node, old, needs)
	if err != nil {
		return err
	}
	others := map[string]*host{}
	for _, n := range needs {
		m := replacement.place(n, old)
		if m == nil {
			continue
		}
		if !m.late || p.bootIsOverdue() {
			placed, err := p.placeElsewhere(n, node, old, others)
			if err != nil {
				return err
			}
			if placed {
				continue
			}
			// That is no fault of the replacement, and so must not halt the other nodes.
			if pinned(n.pod, old) {
				return p.fail(v1.ReasonNodesBlocked, "pod %s/%s selects this node by name, and fits on no other; change or delete its workload", n.pod.Namespace, n.pod.Name)
			}
			m.why += "; nor has another node room for it"
		} else if len(n.Drivers) > 0 {
			p.WakeIn(soakPoll) // no watch shows a driver
		}
		p.WakeIn(maxPoll)
		return waitFor("pod %s/%s to fit on new node %s: %s", n.pod.Namespace, n.pod.Name, node.Name, m.why)
	}
	p.fit.placed = nil
	for _, n := range needs {
		p.fit.placed = append(p.fit.placed, n.pod.UID)
	}
	return nil
}

// takesNewcomers is takesPods again before the first eviction, if the old node has gained a pod
// between its replacement's checks and its cordon. The wait goes on that replacement's time.
func (p *pass) takesNewcomers(pods []corev1.Pod) error {
	node := p.replacement()
	begun := slices.ContainsFunc(p.Status.Workloads, func(w v1.MovedWorkload) bool { return len(w.Evictions) > 0 })
	isNew := func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && !slices.Contains(p.fit.placed, pod.UID)
	}
	if !p.surges() || node == nil || p.halted() || begun || !slices.ContainsFunc(present(pods), isNew) {
		return nil
	}
	err := p.takesPods(node)
	if w, waits := waitIn(err); waits {
		w.hold = !p.Clocks.Run(string(v1.StepSurging), p.orders.ScaleUp)
		return w
	}
	return err
}

// needs returns those of the pods that will be made again.
func (p *pass) needs(old *corev1.Node) (needs []need, err error) {
	pods, err := p.pods(old.Name, false)
	if err != nil {
		return nil, err
	}
	givenUp, err := p.givenUp(pods)
	if err != nil {
		return nil, err
	}
	for _, pod := range present(pods) {
		if owner, _ := fact.OwnerOf(pod); metav1.GetControllerOfNoCopy(pod) == nil || pod.DeletionTimestamp != nil || slices.Contains(givenUp, owner) {
			continue
		}
		n := need{pod: pod}
		if n.PodVolumes, err = p.volumesOf(pod, old); err != nil {
			return nil, err
		}
		needs = append(needs, n)
	}
	return needs, nil
}

// volumesOf leaves out the drivers that the old node does not show either.
func (p *pass) volumesOf(pod *corev1.Pod, old *corev1.Node) (fact.PodVolumes, error) {
	volumes, known := p.fit.volumes[pod.UID]
	if known || !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.CSI != nil
	}) {
		return volumes, nil
	}
	e, err := fact.Ask(&p.Pass, string(pod.UID), &fact.ReadVolumes{Pod: pod})
	if volumes = e.Volumes; err == nil && len(volumes.Drivers) > 0 {
		var shown []string
		shown, err = p.drivers(old)
		volumes.Drivers = slices.DeleteFunc(slices.Clone(volumes.Drivers), func(driver string) bool { return !slices.Contains(shown, driver) })
	}
	if err != nil {
		return volumes, err
	}
	if p.fit.volumes == nil {
		p.fit.volumes = map[types.UID]fact.PodVolumes{}
	}
	p.fit.volumes[pod.UID] = volumes
	return volumes, nil
}

func (p *pass) drivers(node *corev1.Node) ([]string, error) {
	e, err := fact.Ask(&p.Pass, node.Name, &fact.ListDrivers{Node: node.Name})
	return e.Drivers, err
}

// replacementHost counts only the resources of which the new node has less, and only its agents
// against those. Pods of other nodes may have landed there, but have left room of their own.
func (p *pass) replacementHost(node, old *corev1.Node, needs []need) (h *host, err error) {
	h = &host{node: node}
	if slices.ContainsFunc(needs, func(n need) bool { return len(n.Drivers) > 0 }) {
		if h.drivers, err = p.drivers(node); err != nil {
			return nil, err
		}
	}
	if names := shrunk(node, old); len(names) > 0 {
		pods, err := p.pods(node.Name, false)
		if err != nil {
			return nil, err
		}
		h.room = roomOn(node, names, slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return drain.Movable(&pod) }))
	}
	return h, nil
}

// placeElsewhere looks for room on the youngest nodes that a pod could run on. Hosts has those
// that were looked at already.
func (p *pass) placeElsewhere(n need, node, old *corev1.Node, hosts map[string]*host) (bool, error) {
	var candidates []*corev1.Node
	for other := range p.Nodes.All {
		leaving := slices.ContainsFunc(p.Journals, func(j *fact.Journal) bool { return j.Spec.Node.Name == other.Name && !j.Status.Retired })
		if other.Name == node.Name || leaving || !fact.Serving(other) || !n.reaches(other) {
			continue
		}
		if empty := (host{other, n.Drivers, roomOn(other, slices.Sorted(maps.Keys(requestsOf(n.pod))), nil)}); empty.place(n, old) == nil {
			candidates = append(candidates, other)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *corev1.Node) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, other := range candidates[:min(len(candidates), maxElsewhere)] {
		h := hosts[other.Name]
		if h == nil {
			e, err := fact.Ask(&p.Pass, "room "+other.Name, &fact.ListPods{Node: other.Name})
			if err != nil {
				return false, err
			}
			h = &host{node: other, room: roomOn(other, slices.Sorted(maps.Keys(other.Status.Allocatable)), e.Pods)}
			hosts[other.Name] = h
		}
		if len(n.Drivers) > 0 {
			var err error
			if h.drivers, err = p.drivers(other); err != nil {
				return false, err
			}
		}
		if h.place(n, old) == nil {
			return true, nil
		}
	}
	return false, nil
}
