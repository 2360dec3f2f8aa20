package node

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// A pod that comes back to a cordoned node is left to end with the machine, if its budget
// could spare it. That spends none of the budget, so no other node may touch its workload
// until it has recovered. Otherwise:
//
//  1. A budget can spare one of two pods, and each has come back to a cordoned node.
//  2. Each node is told that its pod could be evicted.
//  3. Both machines end, and no pod is Ready.

func ending(w v1.MovedWorkload) bool { return w.Left && !w.Recovered }

// awaitOthersLeft holds a drain while another node is ending a pod of the same workload.
func (p *pass) awaitOthersLeft(pods []corev1.Pod) error {
	for _, j := range p.Journals {
		if j == &p.Journal || j.Unreadable != nil || j.Status.Step == v1.StepFinished || !slices.ContainsFunc(j.Status.Workloads, ending) {
			continue
		}
		// Two that have both marked a workload could wait for each other, so the first by name goes.
		if !j.Status.Retired && j.Name > p.Name && slices.ContainsFunc(p.Status.Workloads, ending) {
			continue
		}
		for _, pod := range present(pods) {
			key, _ := fact.OwnerOf(pod)
			if w := findWorkload(j.CycleNodeStatus, key); w != nil && ending(*w) && pod.DeletionTimestamp == nil {
				p.WakeIn(launchPoll)
				return holdFor("%s to recover from the end of node %s", key, j.Spec.Node.Name)
			}
		}
	}
	return nil
}

// leaveBehind marks the workloads of some pods, which the save of the termination's intent stores.
// It waits for the nodes that may be evicting their other pods just now.
func (p *pass) leaveBehind(left []*corev1.Pod) error {
	if step := p.Status.Step; len(left) == 0 || step != v1.StepConfirming && step != v1.StepTerminating {
		return nil
	}
	var moved []*v1.MovedWorkload
	for _, pod := range left {
		key, _ := fact.OwnerOf(pod)
		own := findWorkload(p.CycleNodeStatus, key)
		if own == nil || ending(*own) {
			continue
		}
		if j := p.evictingPeer(key); j != nil {
			p.WakeIn(minPoll)
			return holdFor("node %s to evict its pods of %s", j.Spec.Node.Name, key)
		}
		moved = append(moved, own)
	}
	for _, w := range moved {
		w.Left, w.Recovered = true, false
	}
	p.Status.RecoverLast = true
	return nil
}

// moveThoseLeft evicts the pods that have ended with the machine, now that they cannot come back.
// They would look Ready until Kubernetes collects them.
func (p *pass) moveThoseLeft() error {
	if !slices.ContainsFunc(p.Status.Workloads, ending) {
		return nil
	}
	pods, err := p.pods(p.Spec.Node.Name, true)
	if err != nil {
		return err
	}
	node := p.Nodes.Get(p.Spec.Node.Name)
	takenOver := node != nil && !recognises(&p.Spec.Node, node)
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		key, _ := fact.OwnerOf(&pod)
		w := findWorkload(p.CycleNodeStatus, key)
		return w == nil || !w.Left || pod.DeletionTimestamp != nil || !drain.Ready(&pod) || takenOver && pod.CreationTimestamp.After(p.Status.Since.Time)
	})
	if len(pods) == 0 {
		return nil
	}
	e, err := fact.Ask(&p.Pass, "left", &fact.Evict{Pods: pods, Settings: p.orders.Settings})
	// Where the Node stays, its pods are marked unready, and are not collected.
	if errors.Is(err, fact.ErrAsked) || len(e.Progress.Moved) == len(pods) || p.old() != nil && err == nil {
		return err
	}
	p.WakeIn(launchPoll)
	return waitFor("the pods that have ended with %s to be deleted", describe(&p.Spec.Node))
}
