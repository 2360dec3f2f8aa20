package node

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// queued takes a place under concurrency, and saves that before the cordon.
func (p *pass) queued() error {
	if !p.hasRoom() {
		if err := p.replacementServes(false); err != nil {
			return err
		}
		return holdFor("room under concurrency")
	}
	if err := p.replacementServes(true); err != nil {
		return err
	}
	// Under Surge that has just read the group. A node that has no replacement needs no new read.
	read, err := p.read(fact.Need{MaxAge: maxPoll})
	if err != nil {
		return err
	}
	if err := p.notBusy(read); err != nil {
		return err
	}
	pods, err := p.pods(p.Spec.Node.Name, false)
	if err != nil {
		return err
	}
	if err := p.noteWorkloads(pods); err != nil {
		return err
	}
	if old, replacement := p.old(), p.replacement(); fact.Ready(old) && (replacement == nil || fact.Zone(replacement) != fact.Zone(old)) {
		why, err := Strands(&p.Pass, old, pods)
		if err != nil {
			return err
		}
		if why != "" {
			return p.fail(v1.ReasonNodesBlocked, "%s", why)
		}
	}
	p.Status.CordonedAt = ptr.To(metav1.NewMicroTime(p.Now.Time))
	_ = p.leave(admitted) // the save ends the decision
	p.pass.confirmed = true
	return p.save()
}

// admittedPeers returns the request's other nodes that have a place under concurrency.
func (p *pass) admittedPeers() (peers []*fact.Journal) {
	for _, j := range p.Journals {
		if j != &p.Journal && j.Status.CordonedAt != nil && j.TakesPlace() && (j.Owner == p.Spec.RequestUID || j.Spec.RequestUID == p.Spec.RequestUID) {
			peers = append(peers, j)
		}
	}
	return peers
}

func (p *pass) hasRoom() bool { return len(p.admittedPeers()) < p.orders.Concurrency }

// placeIsTaken reports whether a node that has a place, but no cordon yet, has to let others go first.
// Those with a cordon do, and then those that are earlier by name. Otherwise:
//
//  1. The controller dies while the save that takes the last place is on its way.
//  2. The next gives that place to another node, and the save lands.
//  3. A third finds both journals, and cordons both nodes.
func (p *pass) placeIsTaken() bool {
	ahead := slices.DeleteFunc(p.admittedPeers(), func(j *fact.Journal) bool {
		node := p.Nodes.Get(j.Spec.Node.Name)
		return j.Name > p.Name && j.Status.Step == v1.StepDraining && node != nil && !node.Spec.Unschedulable
	})
	return len(ahead) >= p.orders.Concurrency
}

// obeyWindow turns back a node that the end of its window finds with no cordon.
func (p *pass) obeyWindow() error {
	step, old := p.Status.Step, p.old()
	uncordoned := step == v1.StepSurging || step == v1.StepQueued || step == v1.StepDraining && old != nil && !old.Spec.Unschedulable
	switch end := p.orders.NotAfter; {
	case end.IsZero() || !uncordoned:
	case p.Now.Time.Before(end):
		p.WakeAt(end)
	default:
		p.haltSeen = true
	}
	return nil
}

// Strands says why draining node would leave one of its pods with nowhere to go, or
// returns "".
func Strands(p *fact.Pass, node *corev1.Node, pods []corev1.Pod) (string, error) {
	if !LastInZone(p.Facts, node) {
		return "", nil
	}
	found, err := fact.Ask(p, node.Name, &fact.FindZonalPod{Pods: pods})
	if found.Message == "" {
		return "", err
	}
	return Stranded(fact.Zone(node), found.Message), nil
}

// Stranded says why a zone's last node cannot be drained.
func Stranded(zone, zonalPod string) string {
	return fmt.Sprintf("it is the last schedulable node in zone %s, and %s", zone, zonalPod)
}

// LastInZone reports whether no other node in node's zone serves and will go on doing so.
func LastInZone(f *fact.Facts, node *corev1.Node) bool {
	zone := fact.Zone(node)
	if zone == "" {
		return false
	}
	for other := range f.Nodes.All {
		leaving := func(j *fact.Journal) bool { return j.Status.CordonedAt != nil && j.Spec.Node.Name == other.Name }
		if other.Name != node.Name && fact.Zone(other) == zone && fact.Serving(other) && !repels(other, node) && !slices.ContainsFunc(f.Journals, leaving) {
			return false
		}
	}
	return true
}

// repels reports whether other has a hard taint that node lacks, so that node's pods may
// be unable to go there.
func repels(other, node *corev1.Node) bool {
	return slices.ContainsFunc(other.Spec.Taints, func(t corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(node.Spec.Taints, func(own corev1.Taint) bool { return own.MatchTaint(&t) })
	})
}
