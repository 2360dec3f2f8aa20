package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/providers"
)

// surging launches the replacement, and waits until it is usable.
func (p *pass) surging() error {
	if err := p.uncordon(); err != nil {
		return err
	}
	if err := p.saveUsed(); err != nil {
		return err
	}
	err := p.ask("")
	w, waits := waitIn(err)
	if err != nil && !waits && !interrupted(err) {
		return err
	}
	if read := p.cloud.read; read != nil && !read.Alive(&p.Spec.Node) {
		return p.oldGone()
	}
	if waits && p.Status.Intent == nil {
		// A provider spaces its launches, and that time is not the replacement's.
		for peer := range p.others {
			w.hold = w.hold || peer.Status.Intent != nil && peer.Unreadable == nil
		}
		return w
	}
	if err == nil || p.isStored() {
		if err := p.shield(p.old()); err != nil {
			return err
		}
		if err := p.shieldReplacement(); err != nil {
			return err
		}
	}
	return p.awaitUsable(err)
}

// cloudHolds reports whether the group keeps a replacement from coming, in a way that passes.
func (p *pass) cloudHolds() bool {
	read := p.Groups.Get(p.Spec.Group).Latest
	if read == nil || p.Status.Step != v1.StepSurging && p.Status.Step != v1.StepJoining {
		return false
	}
	// Our own launches fill a group too. One that the group still owes has had its room.
	holds := read.Busy != "" || read.Full != "" && p.Status.Replacement == nil && len(read.Members) >= read.Size
	if holds {
		p.WakeIn(maxPoll)
	}
	return holds
}

// notBusy holds a node that has changed nothing yet, while something else works on its group.
func (p *pass) notBusy(read *fact.Read) error {
	if d := fact.Idle(read); read.Busy != "" {
		p.WakeIn(d.RetryAfter)
		return wait{reason: d.Message, hold: true}
	}
	return nil
}

// awaitUsable vets the replacement, unless the provider has something to wait for.
func (p *pass) awaitUsable(waiting error) error {
	if waiting == nil {
		waiting = p.vet(false)
	}
	if p.out.Booted = waiting == nil; p.out.Booted || p.replacement() == nil {
		p.out.Booting = p.Clocks.Elapsed(string(p.Status.Step))
	}
	if took := p.joined.Sub(p.cloud.launched); p.out.Booted && took > 0 {
		p.out.Booting = min(p.out.Booting, took) // less the checks, and our own wait for a read
	}
	if waiting != nil {
		return waiting
	}
	p.lostMachine = ""
	return p.leave(usable)
}

// shield keeps the autoscaler from removing a node that it would see as waste.
func (p *pass) shield(node *corev1.Node) error {
	lacks := func(shield marks.Shared) bool { return node.Annotations[string(shield)] == "" }
	if node == nil || slices.Contains(p.drain.shielded, node.UID) || !slices.ContainsFunc(p.shields(), lacks) {
		return nil
	}
	if !p.isStored() {
		return p.save()
	}
	if err := p.Mark("shield", node, false, marks.Edit{Add: p.shields()}); err != nil {
		return err
	}
	p.drain.shielded = append(p.drain.shielded, node.UID)
	return nil
}

// shieldDelay is how long a new Node is left to the controllers that write to it first, as our
// write would only conflict with theirs. The autoscaler takes minutes to call a node unneeded.
const shieldDelay = 500 * time.Millisecond

func (p *pass) shieldReplacement() error {
	node := p.replacement()
	if node == nil {
		return nil
	}
	if p.drain.newSeen.IsZero() {
		p.drain.newSeen = p.Now.Time
	}
	if len(p.Provider.Shields) > 0 {
		// Until it is in service, the back end may yet copy the same annotation from the group's
		// template. Had we set that first, we would take the user's for ours and lift it.
		if read := p.Groups.Get(p.Spec.Group).Latest; read == nil || read.Members[p.Status.Replacement.MachineID].State != providers.InService {
			return nil
		}
	} else if left := shieldDelay - p.Since(p.drain.newSeen); left > 0 {
		p.WakeIn(left)
		return nil
	}
	return p.shield(node)
}

func (p *pass) shields() []marks.Shared {
	all := []marks.Shared{marks.Shield}
	for _, key := range p.Provider.Shields {
		all = append(all, marks.Shared(key))
	}
	return all
}

// joining waits for a replacement that comes after the termination.
func (p *pass) joining() error {
	if err := p.ask(""); err != nil {
		return p.awaitUsable(err)
	}
	if old := &p.Spec.Node; !reborn(p.cloud.read, old) {
		if err := p.forget(p.cloud.read, old); err != nil {
			return err
		}
	}
	if p.cloud.result.Next == providers.Done && p.cloud.result.Replacement == "" {
		if r := p.Status.Replacement; r != nil {
			if err := p.forget(p.cloud.read, r); err != nil {
				return err
			}
		}
		p.Status.Replacement = nil
		return p.leave(placeGone)
	}
	if node := p.replacement(); node != nil && node.UID == p.Spec.Node.UID {
		if err := p.renew(node); err != nil {
			return err
		}
	}
	if err := p.shield(p.replacement()); err != nil {
		return err
	}
	return p.awaitUsable(nil)
}

// renew waits until a Node that the new machine has taken over is as good as new. With
// the old one's age and agents it would be outdated, and cycled without end.
func (p *pass) renew(node *corev1.Node) error {
	// One that registered anew while in flight has the cordon and no label.
	if node.Labels[marks.Label(p.orders.Spec.Purpose)] != "" || slices.Contains(marks.Added(node), marks.Cordon) {
		edit := marks.Edit{LiftAll: true}
		if p.orders.Spec.MaxNodeAge != "" {
			edit.RebornAt = fact.Stamp(p.Now.Time)
		}
		if err := p.Mark("renew", node, false, edit); err != nil {
			return err
		}
		p.WakeIn(time.Second)
		return waitFor("node %s to be uncordoned", node.Name)
	}
	found, err := fact.Ask(&p.Pass, "", &fact.FindBehind{Node: node.Name})
	agent := found.Behind[node.Name]
	if agent == "" {
		return err
	}
	pods, err := p.pods(node.Name, true)
	if err != nil {
		return err
	}
	for i := range pods {
		if pod := &pods[i]; daemonSetOf(pod) == agent && pod.DeletionTimestamp == nil {
			if _, err := fact.Ask(&p.Pass, string(pod.UID), &fact.EvictAgent{Pod: pod}); err != nil {
				return err
			}
		}
	}
	p.WakeIn(time.Second)
	return waitFor("DaemonSet %s to have a new pod on node %s", agent, node.Name)
}

// uncordon puts the old node back into service, unless its machine is on its way out.
func (p *pass) uncordon() error {
	if p.Status.CordonedAt == nil {
		return nil
	}
	read, err := p.read(fact.Need{Fresh: true})
	if _, unread := fact.Unread(err); err != nil && !unread {
		return err
	}
	if read != nil && !read.Alive(&p.Spec.Node) {
		return nil
	}
	old, err := p.liveOld()
	if err != nil {
		return err
	}
	if old != nil {
		if err := p.Mark("uncordon", old, true, uncordoned()); err != nil {
			return err
		}
		if err := p.restoreLabels(old.Name); err != nil {
			return err
		}
	}
	for i := range p.Status.Workloads {
		p.Status.Workloads[i].Left = false
	}
	p.Status.CordonedAt = nil
	p.drain.reopened()
	return nil
}
