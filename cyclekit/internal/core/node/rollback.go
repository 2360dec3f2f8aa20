package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

// rollingBack restores the old node and removes the replacement.
func (p *pass) rollingBack() error {
	status, old := &p.Status, &p.Spec.Node
	if err := p.uncordon(); err != nil {
		return err
	}
	// With no intent ever saved, the cloud has nothing to undo.
	surged := p.surges() && status.Intent != nil
	if surged {
		if doubt := p.waitOutDoubt(); doubt != nil {
			// That call may be the end of the surplus, which can have joined since.
			if status.Surplus != nil {
				if err := p.drainSurplus(); err != nil {
					return err
				}
			}
			return doubt
		}
		if err := p.askWithSurplus(); err != nil {
			return err
		}
	}
	read := p.cloud.read
	if !surged || !read.Alive(old) {
		var err error
		if read, err = p.read(fact.Need{Fresh: true}); err != nil {
			if _, unread := fact.Unread(err); unread && !surged && providers.KindOf(err).Permanent() {
				return p.leave(cleanedUp)
			}
			return err
		}
	}
	if read.Leaving(old) {
		p.WakeIn(launchPoll)
		return waitFor("%s to be gone", describe(old))
	}
	for _, id := range p.Machines() {
		if err := p.forget(read, id); err != nil {
			return err
		}
	}
	return p.leave(cleanedUp)
}

func (p *pass) waitOutDoubt() error {
	left := p.callInDoubt()
	if left <= 0 {
		return nil
	}
	p.WakeIn(left)
	return waitFor("the unanswered cloud call %s to expire", p.Status.Intent.Call)
}

// askWithSurplus asks the provider, and drains the machine that it wants drained.
func (p *pass) askWithSurplus() error {
	var drained string
	if p.Status.Surplus != nil {
		// Once it was empty, a look that no question to the provider can follow is wasted.
		if p.drain.surplusEmpty && !p.pass.asked && p.pass.call == nil && p.cloud.err == nil {
			if _, err := p.getReady(true); err != nil {
				return err
			}
		}
		if err := p.drainSurplus(); err != nil {
			p.drain.surplusEmpty = p.drain.surplusEmpty && errors.Is(err, fact.ErrAsked)
			return err
		}
		p.drain.surplusEmpty = true
		drained = p.Status.Surplus.MachineID
	}
	if err := p.ask(drained); err != nil || p.cloud.result.Next != providers.Drain {
		return err
	}
	id, read := p.cloud.result.Drain, p.cloud.read
	if id != drained || rebuilt(read, p.Status.Surplus) {
		if err := p.awaitNewNodes(read, id); err != nil {
			return err
		}
		return p.nameSurplus(read, id)
	}
	// One that had no machine when it was drained has one now, which has just been drained too.
	if was, now := p.Status.Surplus.Incarnation, read.Members[id].Incarnation; was != now {
		return p.nameSurplus(read, id)
	}
	return fmt.Errorf("the provider asks again for machine %s to be drained", id)
}

// awaitNewNodes keeps the serving member id until the other new machines serve too. A retirement may
// trade it for one of those, as to keep zones even, and a provider knows only that they have booted.
func (p *pass) awaitNewNodes(read *fact.Read, id string) error {
	serves := func(id string) bool { return fact.Serving(p.Nodes.Of(read.Members[id].ProviderID)) }
	if p.cloud.goal != providers.Retire || !serves(id) {
		return nil
	}
	others := p.candidates(read, p.peers())
	if r := p.Status.Replacement; r != nil && read.Alive(r) {
		others = append(others, r.MachineID)
	}
	i := slices.IndexFunc(others, func(id string) bool { return !serves(id) })
	if i < 0 {
		return nil
	}
	late := p.Clocks.Run(clockSurplus, p.orders.Cycling)
	if late {
		if err := p.setSurplus(read, id); err != nil {
			return err
		}
	}
	return p.keepBothIf(late, fmt.Sprintf("new machine %s has no Ready and schedulable node to take the place of %s", others[i], id))
}

// nameSurplus saves that the member id, as read shows it, is the machine to drain.
func (p *pass) nameSurplus(read *fact.Read, id string) error {
	if err := p.setSurplus(read, id); err != nil {
		return err
	}
	p.Forget()
	return p.save()
}

func (p *pass) setSurplus(read *fact.Read, id string) error {
	status, m := &p.Status, read.Members[id]
	if was := status.Surplus; was != nil && (was.MachineID != id || rebuilt(read, was)) {
		if err := p.forget(read, was); err != nil {
			return err
		}
	}
	status.Surplus = &v1.NodeIdentity{MachineID: id, Incarnation: m.Incarnation, ProviderID: m.ProviderID}
	status.SurplusSince, p.pass.asked = ptr.To(metav1.NewMicroTime(p.Now.Time)), false
	if node := p.Nodes.Of(m.ProviderID); node != nil {
		recognise(status.Surplus, node)
	}
	p.drain.surplus = cordonState{}
	p.Clocks.Reset(clockSurplus)
	return nil
}

// drainSurplus waits until the surplus machine has no pods in the way. It looks every
// time, since a machine that had not joined may have by now.
func (p *pass) drainSurplus() error {
	read, err := p.read(fact.Need{MaxAge: maxPoll})
	if err != nil {
		return err
	}
	surplus := p.Status.Surplus
	m, member := read.Members[surplus.MachineID]
	switch {
	case rebuilt(read, surplus):
		return p.nameSurplus(read, surplus.MachineID)
	case m.State == providers.Leaving:
		return nil
	case surplus.ProviderID == "" && m.ProviderID != "":
		surplus.ProviderID = m.ProviderID
		return p.save()
	case p.Nodes.Of(surplus.ProviderID) == nil && p.cloud.result.Next == providers.Wait && !p.pollIsDue():
		return nil // no call can come of this pass, so it is spared a list of all Nodes
	}
	// Terminating it must not rest on the cache having missed a Node that has just joined.
	node, err := p.liveNodeOf(&v1.NodeIdentity{ProviderID: surplus.ProviderID})
	if node == nil && member && err == nil {
		return p.awaitPodsOfDeletedNode()
	}
	if node == nil || !member && !fact.Ready(node) {
		return err
	}
	recognise(surplus, node) // a machine that is rebuilt takes over its predecessor's Node
	if fact.Serving(node) && read.Alive(&p.Spec.Node) {
		old, err := p.liveOld()
		if err != nil {
			return err
		}
		if !fact.Ready(old) {
			return p.keepBothIf(p.Clocks.RunTransient(clockOldDown, downAfter), "the old node is not Ready, so its replacement has to stay")
		}
		// A cordon whose write timed out may have landed since the rollback looked for one.
		if p.Status.Step == v1.StepRollingBack {
			if err := p.Mark("lift late cordon", old, true, uncordoned()); err != nil {
				return err
			}
		}
	}
	// One that was not serving may be by the time that a retry is made, so there is none.
	if _, err := fact.Ask(&p.Pass, "cordon "+node.Name, &fact.Mark{Nodes: []*corev1.Node{node}, Edit: p.cordon(), Exact: true}); err != nil {
		return err
	}
	if _, err := p.pods(node.Name, false); err != nil { // for its wake-ups
		return err
	}
	pods, err := p.pods(node.Name, true)
	if err != nil {
		return err
	}
	if err := p.surplusReadyToEmpty(node, pods); err != nil {
		return err
	}
	e := &fact.Evict{Pods: pods, Settings: p.orders.Settings, Gentle: true}
	if !fact.Ready(node) && p.mayEnd(node) {
		e.StuckAfter = &p.orders.RepairDrain
	}
	e, err = p.evict(node.Name, e)
	if errors.Is(err, fact.ErrAsked) || e.Progress.Done {
		return err
	}
	if err != nil {
		p.WakeIn(launchPoll)
	}
	return p.keepBothIf(p.Clocks.Run(clockSurplus, p.orders.Cycling), fmt.Sprint("the replacement is not drained: ", cmp.Or(err, errors.New(e.Progress.Waiting))))
}

func (p *pass) surplusReadyToEmpty(node *corev1.Node, pods []corev1.Pod) error {
	err := p.readyToEmpty(&p.drain.surplus, node, pods)
	if w, waits := waitIn(err); waits {
		return p.keepBothIf(p.Clocks.Run(clockSurplus, p.orders.Cycling), "the replacement is not drained: "+w.reason)
	}
	return err
}

// awaitPodsOfDeletedNode waits while a surplus that has had a Node still has data or pods. Those
// run on while its kubelet registers anew, and are collected if it does not.
func (p *pass) awaitPodsOfDeletedNode() error {
	// A member whose Node has just been deleted looks like one that is yet to join, and may be taken for ours.
	name := cmp.Or(p.Status.Surplus.Name, p.Nodes.FormerName(p.Status.Surplus.ProviderID))
	if r := p.Status.Replacement; r != nil && r.ProviderID == p.Status.Surplus.ProviderID {
		name = cmp.Or(name, r.Name)
	}
	if name == "" {
		return nil
	}
	pods, err := p.pods(name, true)
	if err == nil {
		err = p.surplusReadyToEmpty(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, pods)
	}
	if err != nil || !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return drain.Movable(&pod) }) {
		return err
	}
	p.WakeIn(launchPoll)
	return p.keepBothIf(p.Clocks.Run(clockSurplus, p.orders.Cycling), "the replacement still has pods, and its Node "+name+" is gone")
}

// keepBothIf holds the step, until the surplus has been in the way for too long.
func (p *pass) keepBothIf(late bool, why string) error {
	if !late {
		return wait{reason: why, hold: true}
	}
	p.noteLeftover("both are left in service, as " + why)
	return p.leave(surplusStays)
}

// keepingBoth leaves both machines in service.
func (p *pass) keepingBoth() error {
	// The cordons stay while a call could still end either machine.
	if err := p.waitOutDoubt(); err != nil {
		return err
	}
	// Only once, or with a slow API server each read of the group would be too old by the end.
	if !p.drain.lifted {
		if err := p.liftMarks(); err != nil {
			return err
		}
		p.drain.lifted = true
	}
	if err := p.ask(""); err != nil {
		return err
	}
	return p.leave(cleanedUp)
}
