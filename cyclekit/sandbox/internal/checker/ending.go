package checker

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
)

// choice is the machines that a request has labelled.
type choice struct {
	first    uint64 // the version of the first label
	machines map[*machine]struct{}
}

func (c *Checker) choose(uid types.UID, m *machine, version uint64) {
	if c.choices[uid] == nil {
		c.choices[uid] = &choice{first: version, machines: map[*machine]struct{}{}}
	}
	c.choices[uid].machines[m] = struct{}{}
}

func (c *Checker) checkEnding(r *request, was v1.Phase) {
	phase := r.Status.Phase
	if final(was) {
		c.violate(TrueEnding, "request %s went from the end phase %s to %q", r.Name, was, phase)
	}
	if phase == v1.PhaseFailed && r.Status.Message == "" {
		c.violate(TrueEnding, "request %s failed without a message", r.Name)
	}
	if phase != v1.PhaseSuccessful {
		return
	}
	c.judge(func() { c.checkMoved(r) }, store.Pod)
	c.judge(func() {
		if c.choices[r.UID] == nil {
			return
		}
		for m := range c.choices[r.UID].machines {
			if !m.gone() && !c.released(r, m) {
				c.violate(TrueEnding, "request %s is Successful, but the machine of its node %s is %s", r.Name, m.NodeName, m.Phase)
			}
		}
	}, store.Node)
}

// released reports whether a request was right to leave a chosen machine alone:
// a repair took it over, or it no longer matches the selector.
func (c *Checker) released(r *request, m *machine) bool {
	if m.repaired && !r.repair() {
		return true
	}
	n := c.nodes[m.NodeName]
	if n == nil || r.Spec.Selector == nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(r.Spec.Selector)
	return err == nil && !selector.Matches(labels.Set(n.Labels))
}
