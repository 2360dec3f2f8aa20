package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

// Each step has a clock of its own name. These are the others.
const (
	clockOldDown   = "OldDown"
	clockNewDown   = "ReplacementDown"
	clockNewBlinks = "ReplacementBlinks"
	clockRepair    = "RepairDrain"
	clockForce     = "Force"
	clockStalled   = "SinceEviction"
	clockPodAbsent = "PodAbsent"
	clockGrace     = "LoadBalancerGrace"
	clockHealth    = "HealthChecks"
	clockSoak      = "Soak"
	clockSoakBad   = "SoakBad"
	clockSurplus   = "Surplus"
	clockHook      = "Hook"
	clockNoGroup   = "GroupNotFound"
)

const (
	// downAfter is how long a node is not Ready before it is down. Less is a blip, as
	// when a kubelet restarts, which skips no check and fails nothing.
	downAfter = time.Minute
	// maxLost is how many replacements a node may lose.
	maxLost = 3
)

// NodeChanged notes a change to the Node of a machine, and reports whether that is worth a
// decision. Either version may be nil. Known says whether any journal names the machine.
func (s *State) NodeChanged(providerID string, known bool, before, after *corev1.Node, now fact.Moment) bool {
	// A kubelet that comes or goes is the earliest sign that the cloud has news.
	news := before == nil || after == nil || fact.Ready(before) != fact.Ready(after) ||
		before.Spec.ProviderID != after.Spec.ProviderID || before.Status.NodeInfo.BootID != after.Status.NodeInfo.BootID
	r, c := s.Status.Replacement, &s.cloud
	if known && !s.Involves(providerID) {
		return false
	}
	if !known && (!news || !fact.Ready(after) && before != nil || r != nil && r.ProviderID != "" || s.Status.Intent == nil) {
		return false
	}
	// That a Node goes down is no cause to cut short a brief pause after the call that ended it.
	expected := c.goal == providers.Retire && c.result.RetryAfter > 0 && c.result.RetryAfter <= time.Second
	if news && !expected && c.result.Next != providers.Done && c.result.Next != providers.Drain && c.err == nil {
		c.news, c.due = now, time.Time{}
	}
	s.drain.surplusEmpty = s.drain.surplusEmpty && !news
	// A decision might come too late to see a short spell of health.
	was, is := fact.Condition(before, corev1.NodeReady), fact.Condition(after, corev1.NodeReady)
	unseen := was.Status == is.Status && !was.LastTransitionTime.Equal(&is.LastTransitionTime) // by a watch that broke
	// A Ready spell can hide between False and Unknown too. A node that keeps changing between those is down all the same.
	if providerID == s.Spec.Node.ProviderID && before != nil && after != nil && was.Status != is.Status && !fact.Ready(before) && !fact.Ready(after) {
		s.drain.flips++
		unseen = s.drain.flips <= maxFlips
	}
	if providerID == s.Spec.Node.ProviderID && (fact.Ready(after) || unseen) {
		s.oldIsReady()
	}
	if r != nil && providerID == r.ProviderID && fact.Serving(after) && !fact.Serving(before) {
		s.joined = now.Time
		s.memory.Clocks.Reset(clockNewDown)
	}
	return true
}

// maxFlips is how often a change between False and Unknown restarts the time that a node has been down.
const maxFlips = 2

func (s *State) oldIsReady() {
	s.startedUnready, s.drain.seenDown = false, false
	s.memory.Clocks.Reset(clockOldDown, clockRepair)
}

// followHealth runs the clocks that belong to no one step.
func (p *pass) followHealth() {
	old := p.old()
	if fact.Ready(old) {
		p.oldIsReady()
	} else if reversible(p.CycleNodeStatus) || p.Status.Step == v1.StepTerminating {
		p.Clocks.RunTransient(clockOldDown, downAfter)
	}
	cordoned := p.Status.CordonedAt != nil || p.Status.Step == v1.StepConfirming
	if reversible(p.CycleNodeStatus) && cordoned && (old == nil || old.Spec.Unschedulable) {
		p.Clocks.Run(clockGrace, p.orders.LoadBalancerGrace)
	}
}

// oldIsDown reports whether the old node has been unready for more than a blip.
func (p *pass) oldIsDown() bool {
	old := p.old()
	if fact.Ready(old) {
		return false
	}
	return old == nil || p.startedUnready || p.Clocks.Elapsed(clockOldDown) >= downAfter ||
		p.orders.Repair && p.Clocks.Elapsed(clockRepair) >= p.orders.RepairDrain
}

// mayEnd reports whether a node's machine may be ended as things stand. Behind a node that
// is cut off, a whole zone's pods may be running well.
func (p *pass) mayEnd(node *corev1.Node) bool {
	return !fact.CutOff(node) || p.orders.Repair || p.orders.Spec.CycleSettings.ForceAfterTimeout
}

// watchBoth follows up on a change to either Node, between the cordon and the termination.
// Confirm reads the replacement live and from the cloud even if the cache has no doubt.
func (p *pass) watchBoth(confirm bool) error {
	old := p.old()
	if known := recognises(&p.Spec.Node, old); !known || !fact.Ready(old) {
		p.WakeIn(maxPoll)
		if err := p.checkOld(old, fact.Need{MaxAge: maxPoll, Fresh: old != nil && !known}); err != nil {
			return err
		}
	}
	return p.replacementServes(confirm)
}

// checkOld moves on if the old machine is gone, and otherwise makes sure that old is that
// machine's Node.
func (p *pass) checkOld(old *corev1.Node, need fact.Need) error {
	read, err := p.read(need)
	if err != nil {
		return err
	}
	if !read.Alive(&p.Spec.Node) {
		return p.oldGone()
	}
	return p.followOld(read, old)
}

// oldGone finishes forward if there is a replacement worth keeping, and otherwise undoes
// the surge. Neither is a failure: the machine was to go.
func (p *pass) oldGone() error {
	if p.surges() && fact.Ready(p.replacement()) {
		p.Status.RecoverLast = true
		return p.leave(oldDied)
	}
	return p.leave(turnedBack)
}

// replacementServes returns nil while the replacement that was vetted can take pods. It
// holds the step through a blip, and goes back for another if it is gone or down.
func (p *pass) replacementServes(confirm bool) error {
	r := p.Status.Replacement
	switch {
	case !p.surges():
		return nil
	case r == nil:
		return p.loseReplacement("the replacement is gone")
	}
	inService := true
	if confirm {
		// A kubelet that has only just reported shows that its machine runs, sooner than a read could.
		// Where names are used again, it does not show which machine that is.
		justJoined := p.Status.Step == v1.StepQueued && p.Since(p.joined) <= time.Second && r.Incarnation == ""
		read, err := p.read(fact.Need{MaxAge: maxPoll, Fresh: !justJoined})
		switch {
		case err != nil:
			return err
		case !read.Alive(&p.Spec.Node):
			return p.oldGone()
		case !read.Alive(r) || rebuilt(read, r):
			return p.loseReplacement("replacement " + r.MachineID + " is gone")
		}
		inService = read.Members[r.MachineID].State == providers.InService
	}
	node := p.replacement()
	if node == nil && r.Name != "" && r.UID != p.Spec.Node.UID {
		// It may have registered anew, with the watch behind.
		live, err := p.LiveNode(r.Name)
		if err != nil {
			return err
		}
		if fact.Serving(live) && p.Nodes.ProviderID(live) == r.ProviderID {
			p.WakeIn(fact.Heartbeat)
			return holdFor("the watch of Nodes to show new node %s", r.Name)
		}
	}
	if confirm || !fact.Serving(node) {
		var err error
		if node, err = p.live(node); err != nil {
			return err
		}
	}
	if inService && fact.Serving(node) {
		if p.Clocks.Reset(clockNewDown); r.BootID != "" && node.Status.NodeInfo.BootID != r.BootID {
			return p.vetAgain()
		}
		return p.shieldReplacement()
	}

	// One that keeps blinking is never down, and must not hold the node for ever.
	down, blinks := p.Clocks.RunTransient(clockNewDown, min(downAfter, p.orders.ScaleUp)), p.Clocks.Run(clockNewBlinks, p.orders.ScaleUp)
	if down || blinks {
		return p.loseReplacement("replacement " + r.MachineID + " is no longer Ready and schedulable")
	}
	p.WakeIn(launchPoll)
	if read, _ := p.read(fact.Need{MaxAge: 2 * launchPoll}); read != nil && !read.Alive(r) { // without the cloud, the clock decides
		return p.loseReplacement("replacement " + r.MachineID + " is gone")
	}
	return holdFor("replacement %s to be Ready and schedulable again", r.MachineID)
}

// vetAgain holds the step until a replacement that has restarted is usable once more. It may
// be a new machine behind the same Node.
func (p *pass) vetAgain() error {
	vetted := *p.Status.Replacement
	err := p.vet(false)
	if err != nil {
		*p.Status.Replacement = vetted
	}
	w, waits := waitIn(err)
	switch {
	case !waits:
		return err
	case p.Clocks.Run(clockNewBlinks, p.orders.ScaleUp):
		return p.loseReplacement("replacement " + vetted.MachineID + " has restarted, and is still " + w.reason)
	}
	return wait{reason: w.reason, hold: true}
}

func (p *pass) loseReplacement(why string) error {
	if p.countLoss(); p.Status.Lost >= maxLost || p.halted() {
		if !p.halted() {
			p.note(v1.ReasonReplacementFailed, why+", and it is not the first")
		}
		return p.leave(turnedBack)
	}
	if r := p.Status.Replacement; r != nil {
		p.lostMachine = r.MachineID
	}
	p.Status.ChecksSince, p.cloud = nil, cloudState{after: p.Now}
	p.Clocks.Reset(clockNewDown, clockNewBlinks, clockHealth, clockGrace, clockSoak)
	// The old node goes back into service, and may gain pods that no check has prepared for.
	for i := range p.Status.PreTermination {
		p.Clocks.Reset(preTerminationClock(i))
	}
	p.Status.PreTermination = nil
	p.restartDrain()
	return p.leave(replacementLost)
}

func (p *pass) restartDrain() {
	p.Clocks.Reset(string(v1.StepDraining), string(v1.StepRecovering), string(v1.StepConfirming), clockForce, clockStalled, clockPodAbsent, clockHook)
}

// countLoss gives the next machine its full time, unless the group keeps replacing
// machines that fail, which would never end.
func (p *pass) countLoss() {
	if p.Status.Lost++; p.Status.Lost < maxLost {
		p.Clocks.Reset(string(v1.StepSurging), string(v1.StepJoining))
	}
}
