package node

import (
	"cmp"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

// confirming is the last step that can be rolled back. Nothing that it decides on comes
// from a cache.
func (p *pass) confirming() error {
	if old := p.old(); p.Clocks.Elapsed(clockGrace) < p.orders.LoadBalancerGrace {
		if err := p.watchBoth(false); err != nil {
			return err
		}
		if old != nil && !old.Spec.Unschedulable {
			return p.backToDraining(holdFor("node %s to be cordoned again", old.Name))
		}
		return holdFor("load balancers to let go of the node")
	}
	if err := p.roomToTerminate(); err != nil {
		return cmp.Or(p.watchBoth(false), err)
	}
	if err := p.hook(fact.BeforeTermination); err != nil {
		if _, waits := waitIn(err); waits {
			return cmp.Or(p.watchBoth(false), err)
		}
		return err
	}
	if err := p.stillWhole(); err != nil {
		return err
	}
	read, err := p.read(fact.Need{After: p.cloud.after, Fresh: true})
	if err != nil {
		return err
	}
	// The turn comes first, so that the reads do not age while the call waits for it.
	if err := p.takeTurn(); err != nil {
		return err
	}
	if err := p.replacementServes(true); err != nil {
		return err
	}
	if !read.Alive(&p.Spec.Node) {
		return p.oldGone()
	}
	old, err := p.liveOld()
	if err != nil {
		return err
	}
	if err := p.followOld(read, old); err != nil {
		return err
	}
	if err := p.stillEmpty(old); err != nil {
		if _, waits := waitIn(err); waits {
			return p.backToDraining(err)
		}
		return err
	}
	if err := p.notHaltedLive(); err != nil {
		return err
	}
	listed := p.pass.listed
	err = p.leave(confirmed)
	p.pass, p.drain.confirmed = passState{confirmed: true, turn: true, listed: listed}, true
	p.store.uncalled = true
	return err
}

// backToDraining pauses, since the watch may not show yet what the live read has.
func (p *pass) backToDraining(waiting error) error {
	_ = p.leave(podFound) // the wait ends the pass
	p.WakeIn(time.Second)
	return waiting
}

// stillEmpty makes sure that the live Node is cordoned, and then that it has no pods in
// the way.
func (p *pass) stillEmpty(old *corev1.Node) error {
	if old != nil && !old.Spec.Unschedulable {
		if err := p.Mark("cordon", old, true, p.cordon()); err != nil {
			return err
		}
	}
	pods, err := p.pods(p.Spec.Node.Name, true)
	if err != nil {
		return err
	}
	return p.empty(old, pods)
}

// notHaltedLive starts over if the request has halted and its orders do not say so yet.
func (p *pass) notHaltedLive() error {
	if p.halted() {
		return nil
	}
	e, err := fact.Ask(&p.Pass, "", &fact.ReadRequest{Name: p.Spec.RequestName})
	if err != nil {
		return err
	}
	r := e.Request
	p.haltSeen = r == nil || r.UID != p.Spec.RequestUID || r.Spec.Cancel || r.DeletionTimestamp != nil || r.Status.Phase == v1.PhaseHealing
	for _, j := range p.Journals {
		p.haltSeen = p.haltSeen || j.Owner == p.Spec.RequestUID && j.Halts()
	}
	if p.haltSeen {
		return errAgain
	}
	return nil
}

// guardTermination checks again for pods unless that has just been done. A call can come
// long after Confirming, as after a restart.
func (p *pass) guardTermination(read *fact.Read) error {
	if !read.Alive(&p.Spec.Node) || p.pass.confirmed {
		return nil
	}
	old, err := p.liveOld()
	if err != nil {
		return err
	}
	if err := p.followOld(read, old); err != nil {
		return err
	}
	err = p.stillEmpty(old)
	if _, waits := waitIn(err); waits && p.store.uncalled {
		return p.backToDraining(err) // which has a deadline, and can be rolled back
	}
	return err
}

// terminating ends the old machine, and waits until it is gone.
func (p *pass) terminating() error {
	status, old := &p.Status, &p.Spec.Node
	p.ShutDown = p.hasShutDown()
	err := p.askWithSurplus()
	w, waits := waitIn(err)
	// Under TerminateFirst nothing has changed as long as every call was refused.
	if !p.surges() && providers.KindOf(err).Permanent() && p.drain.confirmed && !p.cloud.sent && p.callInDoubt() <= 0 {
		p.note(v1.ReasonCloudRefused, err.Error())
		return p.leave(neverTerminated)
	}
	read := p.cloud.read
	if waits && read != nil {
		if err := p.keepEmpty(read); err != nil {
			return err
		}
	}
	if err != nil && (!waits || read == nil || w.hold || p.surges()) {
		return err
	}
	if _, present := read.Present(old); present {
		if err != nil {
			return err
		}
		p.cloud.result.Next, p.cloud.due = providers.Wait, p.Now.Time.Add(launchPoll)
		p.WakeIn(launchPoll)
		return waitFor("%s to be gone", describe(old))
	}
	if !p.surges() && status.Intent == nil {
		return p.leave(neverTerminated) // it has gone by itself
	}
	// If the machine went at once, its Node is still being marked unready and tainted, and a deletion would conflict.
	if settled := p.cloud.launched.Add(minPoll); p.Now.Time.Before(settled) && p.old() != nil {
		p.WakeAt(settled)
		return holdFor("node %s to stop changing", old.Name)
	}
	if !reborn(read, old) || p.surges() {
		if err := p.forget(read, old); err != nil {
			return err
		}
	}
	if status.Surplus != nil {
		if err := p.forget(read, status.Surplus); err != nil {
			return err
		}
		p.Spec.Canary = p.Spec.Canary && !status.RecoverLast // it will not soak
	}
	if err := p.moveThoseLeft(); err != nil {
		return err
	}
	status.Retired = true
	return p.leave(terminated)
}

// hasShutDown reports whether the node can give up its places, as nothing is left to wait for but
// the cloud's word that a machine which has stopped is gone.
func (p *pass) hasShutDown() bool {
	return p.cloud.final && !fact.Ready(p.old()) && !p.Status.RecoverLast && p.Status.Surplus == nil
}

// roomToTerminate keeps terminations within concurrency, although nodes that have shut down no longer
// count. A lifecycle hook may stop a kubelet and then work for hours, on one machine at a time.
func (p *pass) roomToTerminate() error {
	terminating := 0
	for _, j := range p.Journals {
		if j.Owner == p.Owner && j.Status.Step == v1.StepTerminating {
			terminating++
		}
	}
	if terminating >= p.orders.Concurrency {
		return holdFor("an earlier node's machine to be gone")
	}
	return nil
}

// keepEmpty cordons a machine's Node again while a hook holds up its end, and moves the pods that
// it has gained. Someone may have uncordoned it, or its kubelet may have registered anew.
func (p *pass) keepEmpty(read *fact.Read) error {
	old := p.old()
	if !read.Leaving(&p.Spec.Node) || old == nil || old.Spec.Unschedulable && (!p.drain.regained || !fact.Ready(old)) {
		return nil
	}
	if err := p.followOld(read, old); err != nil {
		return err
	}
	if p.drain.regained = true; !old.Spec.Unschedulable {
		p.WakeIn(launchPoll)
		return p.Mark("cordon", old, false, p.cordon())
	}
	pods, err := p.pods(old.Name, true)
	if err != nil {
		return err
	}
	e, err := fact.Ask(&p.Pass, "regained", &fact.Evict{Pods: pods, Settings: p.orders.Settings, Gentle: true, Since: p.drain.surplus.firstMove})
	if p.drain.regained = !e.Progress.Done; errors.Is(err, fact.ErrAsked) {
		return err
	}
	p.WakeIn(launchPoll)
	return nil
}
