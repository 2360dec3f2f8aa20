package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/hostname"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// forcedPatience is how long past its grace period a forced pod is waited for.
const forcedPatience = 30 * time.Second

// drainState spares writes that a lagging watch would otherwise repeat.
type drainState struct {
	shielded []types.UID
	// newSeen is when the replacement's Node first was.
	newSeen  time.Time
	cordoned bool
	// seenDown is set once a live read has borne out that the old node is down.
	seenDown bool
	// flips counts the changes of its Ready condition between False and Unknown.
	flips int
	// refused is set if a budget refused the last eviction, and held has those pods' owners.
	refused bool
	held    []fact.Workload
	// moved has the version of each pod when it was evicted.
	moved     map[types.UID]string
	movedAt   time.Time
	baselines map[fact.Workload]baselineRead
	// old and surplus are what is known of each since its cordon.
	old, surplus cordonState
	// hooked are the hooks that have run since then.
	hooked []fact.Hook
	// confirmed is set once this process has seen the node empty, live.
	confirmed bool
	// surplusEmpty is set if the last look at the surplus found no pod in the way.
	surplusEmpty bool
	// regained is set while a node whose machine is being terminated may have pods again.
	regained bool
	// lifted is set once a step that keeps both machines has lifted their marks.
	lifted bool
}

// cordonState is lost with the cordon, since the node may then gain pods.
type cordonState struct {
	// seen is when this process first saw the cordon, and firstMove when it first moved a pod.
	seen, firstMove time.Time
	// noData is set once no local volume has been found.
	noData bool
	// returns counts the pods that came after firstMove and were moved again, and returner is the last.
	returns  int
	returner string
}

func (d *drainState) reopened() { d.cordoned, d.old, d.hooked = false, cordonState{}, nil }

// followCordons forgets what was known of a node that is seen without its cordon. It comes before any step,
// since a write that cordons it again may lose its answer, and the next decision then sees only a cordon.
func (p *pass) followCordons() {
	if old := p.old(); old != nil && !old.Spec.Unschedulable {
		p.drain.old = cordonState{}
	}
	if s := p.Status.Surplus; s != nil {
		if node := p.Nodes.Of(s.ProviderID); node != nil && !node.Spec.Unschedulable {
			p.drain.surplus.seen, p.drain.surplus.noData = time.Time{}, false
		}
	}
}

// maxReturns is how often pods may come back to a cordoned node in spite of the scheduler.
const maxReturns = 5

// drainLimit is how long the drain is tried before the node counts as blocked.
func (p *pass) drainLimit() time.Duration {
	limit := p.orders.Cycling
	if p.orders.Spec.CycleSettings.ForceAfterTimeout {
		limit += max(limit, cleanUpWarning)
	}
	if old := p.old(); !fact.Ready(old) && p.mayEnd(old) {
		limit += 2*p.orders.RepairDrain + downAfter // however late it went down, and through a restart
	}
	return limit
}

func (p *pass) cordon() marks.Edit {
	return marks.Edit{Add: append([]marks.Shared{marks.Cordon, marks.Exclude}, p.shields()...)}
}

func uncordoned() marks.Edit {
	return marks.Edit{Lift: []marks.Shared{marks.Cordon, marks.Exclude, marks.NoHostname}}
}

// draining cordons the old node and moves its pods.
func (p *pass) draining() error {
	// Behind a broken watch, the pods to be forced could be those of a new machine of the same name.
	if p.Clocks.Elapsed(clockForce) >= p.orders.Cycling {
		if _, err := p.liveOld(); err != nil {
			return err
		}
	}
	old := p.old()
	// Time may have passed since the replacement was confirmed, as across a restart.
	if err := p.watchBoth(old != nil && !old.Spec.Unschedulable && !p.pass.confirmed); err != nil {
		return err
	}
	if old != nil && !old.Spec.Unschedulable && !p.drain.cordoned && p.placeIsTaken() {
		p.WakeIn(launchPoll)
		return holdFor("room under concurrency")
	}
	if old != nil && (!p.drain.cordoned || !old.Spec.Unschedulable) {
		if err := p.Mark("cordon", old, false, p.cordon()); err != nil {
			return err
		}
		p.drain.cordoned = true
	}
	if old == nil {
		// It may have registered anew, with the watch behind, and would take back each pod that is evicted.
		live, err := p.liveOld()
		if err != nil {
			return err
		}
		if live != nil {
			p.WakeIn(fact.Heartbeat)
			return holdFor("the watch of Nodes to show node %s", live.Name)
		}
	}
	if !p.mayEnd(old) {
		return wait{reason: CutOff}
	}
	if old == nil && p.awaitsPreTermination() && p.Clocks.Elapsed(clockOldDown) < downAfter {
		return holdFor("node %s to register anew or to stay away", p.Spec.Node.Name)
	}
	// Being down skips checks, and a watch can break in the middle of a blip.
	if old != nil && p.oldIsDown() && !p.drain.seenDown {
		if _, err := p.liveOld(); err != nil {
			return err
		}
		p.drain.seenDown = true
	}
	if err := p.hook(fact.BeforeDrain); err != nil {
		return err
	}
	if !p.oldIsDown() && !p.halted() {
		if err := p.preTermination(old); err != nil {
			return err
		}
	}
	pods, err := p.pods(p.Spec.Node.Name, false)
	if err != nil {
		return err
	}
	if err := p.takesNewcomers(pods); err != nil {
		return err
	}
	if err := p.empty(old, pods); err != nil {
		if d := &p.drain.old; d.returns > maxReturns && !p.orders.Spec.CycleSettings.ForceAfterTimeout {
			return p.fail(v1.ReasonNodesBlocked, "pods such as %s keep coming back to the cordoned node, as when their template names it", d.returner)
		}
		return p.unlessCrashing(p.unlessInTheWay(err))
	}
	return p.leave(emptied)
}

// CutOff says why a rollout leaves a node whose kubelet is silent.
const CutOff = "it is cut off (Ready is Unknown), so its pods may still be running; restore it, repair it, or set forceAfterTimeout"

// pods lists a node's. Those from a watch may lag.
func (p *pass) pods(node string, live bool) ([]corev1.Pod, error) {
	if live && p.pass.listed.IsZero() {
		p.pass.listed = p.Now.Time
	}
	watched := !live && !p.pass.live
	e, err := fact.Ask(&p.Pass, fmt.Sprint(node, watched), &fact.ListPods{Node: node, Watched: watched})
	return e.Pods, err
}

// checkPodWatch gives a drain its time again if the watch has hidden a pod from it.
func (p *pass) checkPodWatch() error {
	watched, err := p.pods(p.Spec.Node.Name, false)
	if err != nil {
		return err
	}
	live, err := p.pods(p.Spec.Node.Name, true)
	for i := range live {
		if drain.Movable(&live[i]) && !slices.ContainsFunc(watched, func(pod corev1.Pod) bool { return pod.UID == live[i].UID }) {
			p.Clocks.Reset(string(v1.StepDraining), clockForce)
		}
	}
	return err
}

// empty moves the old node's pods, and waits while any is in the way. A Node that has been
// deleted is nil.
func (p *pass) empty(old *corev1.Node, pods []corev1.Pod) error {
	if other := p.Nodes.Get(p.Spec.Node.Name); old == nil && other != nil && p.ifOld(other) == nil {
		return nil // the name, and so the pods, are another machine's
	}
	o := p.orders
	e := &fact.Evict{Pods: pods, Settings: o.Settings}
	if !fact.Ready(old) && o.Repair && p.Clocks.RunTransient(clockRepair, o.RepairDrain) {
		p.noteForced(present(pods)...)
		return nil
	}
	if err := p.readyToEmpty(&p.drain.old, cmp.Or(old, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: p.Spec.Node.Name}}), pods); err != nil {
		return err
	}
	// A blip must not get a pod past its budget:
	//
	//  1. The node blinks, and its pods are marked unready.
	//  2. Their budget's status still counts them, so it lets an unready pod go for free.
	//  3. The node is back, less a pod that the budget would have kept.
	//
	// The watch of pods may show the first step before that of Nodes does.
	unready := func(pod corev1.Pod) bool {
		return drain.Movable(&pod) && pod.DeletionTimestamp == nil && !drain.Ready(&pod)
	}
	if fact.Ready(old) && slices.ContainsFunc(pods, unready) {
		if _, err := p.liveOld(); err != nil {
			return err
		}
	}
	if !fact.Ready(old) && !p.oldIsDown() && slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return drain.Movable(&pod) }) {
		return waitFor("node %s to be Ready again or to stay down", p.Spec.Node.Name)
	}
	if p.oldIsDown() && p.mayEnd(old) {
		e.StuckAfter = &o.RepairDrain
	}
	forces := o.Spec.CycleSettings.ForceAfterTimeout
	if forces && p.Clocks.Elapsed(clockForce) >= o.Cycling {
		e.Force, e.StuckAfter = true, ptr.To(forcedPatience)
	}
	if err := p.noteWorkloads(pods); err != nil {
		return err
	}
	sameBaseline := func(a, b v1.MovedWorkload) bool { return a.Baseline == b.Baseline }
	if !p.store.removed && !slices.EqualFunc(p.Status.Workloads, p.store.stored.Status.Workloads, sameBaseline) {
		return p.save() // a baseline cannot be read again once a pod has gone
	}
	if err := p.awaitOthersLeft(pods); err != nil {
		return err
	}
	e, err := p.evict(p.Spec.Node.Name, e)
	switch {
	case errors.Is(err, fact.ErrAsked):
		return err
	case err != nil:
		// A broken webhook looks like an outage, but blocks the node. It is no cause for force.
		p.WakeIn(launchPoll)
		return wait{reason: err.Error()}
	case e.Progress.Done:
		if err := p.leaveBehind(e.Progress.Left); err != nil {
			return err
		}
		p.noteForced(present(pods)...)
		return nil
	case forces:
		p.Clocks.Run(clockForce, o.Cycling)
	}
	return wait{reason: e.Progress.Waiting}
}

// present returns the pods that a drain has to move.
func present(pods []corev1.Pod) (movable []*corev1.Pod) {
	for i := range pods {
		if drain.Movable(&pods[i]) {
			movable = append(movable, &pods[i])
		}
	}
	return movable
}

// readyToEmpty waits while a cordoned node has data that is to be kept, and then makes sure that
// its pods will not be kept Pending by it.
func (p *pass) readyToEmpty(c *cordonState, node *corev1.Node, pods []corev1.Pod) error {
	if c.seen.IsZero() {
		c.seen = p.Now.Time
	}
	if p.orders.KeepLocalVolumes && !c.noData {
		// A volume that is bound later belongs to a pod that the drain will meet.
		e, err := fact.Ask(&p.Pass, node.Name, &fact.InspectNode{Node: node, After: c.seen})
		if err != nil {
			return err
		}
		if len(e.Findings) > 0 {
			c.seen = p.Now.Time
			p.WakeIn(maxPoll)
			return wait{reason: e.Findings[0].Message + "; " + e.Findings[0].Remedy}
		}
		c.noData = true
	}
	if node.Labels[corev1.LabelHostname] == "" || !slices.ContainsFunc(present(pods), hostname.Spreads) {
		return nil
	}
	// Agents may select on the label, so it stays for as long as a try holds the other pods back.
	e, err := fact.Ask(&p.Pass, "spread "+node.Name, &fact.Inspect{Pods: pods, Settings: p.orders.Settings})
	tried := slices.DeleteFunc(slices.Clone(e.Findings), func(f drain.Finding) bool { return !f.Reason.Forecast() })
	if err != nil || len(tried) > 0 && c.firstMove.IsZero() && !slices.ContainsFunc(tried, func(f drain.Finding) bool { return hostname.Spreads(f.Pod) }) {
		return err
	}
	return p.Mark("ease spread", node, false, marks.Edit{Add: []marks.Shared{marks.NoHostname}})
}

// unlessInTheWay passes on a drain's wait, unless it has long moved nothing and other broken
// nodes need its place.
func (p *pass) unlessInTheWay(waiting error) error {
	o := p.orders
	w, waits := waitIn(waiting)
	if !waits || !o.Repair || !fact.Ready(p.old()) || o.Spec.CycleSettings.ForceAfterTimeout || o.Spec.CycleSettings.Method == v1.MethodWait {
		return waiting
	}
	if p.Clocks.RunTransient(clockStalled, o.Recovery) && o.Yield {
		return p.fail(v1.ReasonNodesBlocked, "no pod has moved in %s, and other nodes need repair: %s", o.Recovery, w.reason)
	}
	return waiting
}

func (d *drainState) of(e *fact.Evict) *cordonState {
	if e.Gentle {
		return &d.surplus
	}
	return &d.old
}

func (p *pass) evict(node string, e *fact.Evict) (*fact.Evict, error) {
	d := &p.drain
	e.Since = d.of(e).firstMove
	if p.Since(d.movedAt) > 2*time.Second {
		d.moved = nil
	}
	e.Pods = slices.Clone(e.Pods)
	for i := range e.Pods {
		if version, moved := d.moved[e.Pods[i].UID]; moved && (version == e.Pods[i].ResourceVersion || halfEvicted(&e.Pods[i])) {
			e.Pods[i].DeletionTimestamp = &metav1.Time{Time: p.Now.Time.Add(time.Minute)}
		}
	}
	e, err := fact.Ask(&p.Pass, node, e)
	if p.Evicting = errors.Is(err, fact.ErrAsked); e.Progress.RetryAfter > 0 {
		p.WakeIn(e.Progress.RetryAfter)
	}
	return e, err
}

// halfEvicted reports whether pod is between the two writes that an eviction makes.
func halfEvicted(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
}

func (p *pass) evicted(e *fact.Evict) {
	d := &p.drain
	d.refused, d.held, p.Evicting = e.Progress.Refused, nil, false
	for _, pod := range e.Progress.Held {
		owner, _ := fact.OwnerOf(pod)
		d.held = append(d.held, owner)
	}
	if len(e.Progress.Moved) > 0 && !d.refused && p.Groups.Get(p.Spec.Group).Slow() {
		// The termination needs a fresh read, which can be made while the pods stop.
		p.Needs = append(p.Needs, fact.Need{Group: p.Spec.Group, MaxAge: minPoll, Ahead: true})
	}
	c := d.of(e)
	if !e.Gentle {
		p.noteForced(e.Progress.Deleted...)
	}
	for _, pod := range e.Progress.Moved {
		if c.firstMove.IsZero() {
			c.firstMove = p.Now.Time
		} else if pod.CreationTimestamp.After(c.firstMove) {
			c.returns, c.returner = c.returns+1, pod.Namespace+"/"+pod.Name
		}
		if d.moved == nil {
			d.moved = map[types.UID]string{}
		}
		d.moved[pod.UID], d.movedAt = pod.ResourceVersion, p.Now.Time
		if !e.Gentle {
			p.noteEviction(pod)
		}
	}
}

// detaching waits for the volumes of the pods that have left.
func (p *pass) detaching() error {
	if err := p.watchBoth(false); err != nil {
		return err
	}
	// A dead kubelet unmounts nothing: its volumes come free with the machine's end.
	if !p.oldIsDown() {
		name := p.Spec.Node.Name
		pods, err := p.pods(name, false)
		if err != nil {
			return err
		}
		attached, err := fact.Ask(&p.Pass, "", &fact.ListVolumes{Node: name, Pods: pods})
		if err != nil {
			return err
		}
		if len(attached.Volumes) > 0 {
			return waitFor("volume %s to detach", attached.Volumes[0])
		}
	}
	return p.drained()
}

// drained picks what follows the drain. Pods of a dead node may be unable to come back
// until it is gone, and under TerminateFirst they may have nowhere to go.
func (p *pass) drained() error {
	p.Status.RecoverLast = !p.surges() || p.orders.Repair || p.oldIsDown()
	return p.leave(detached)
}
