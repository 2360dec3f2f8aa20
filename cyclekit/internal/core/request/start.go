package request

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/providers"
)

const (
	// maxLooks and maxLooking bound a pass, so that its answers do not grow old.
	maxLooks, maxLooking = 50, 20 * time.Second
	// maxStarts stops a node that keeps coming back without a failure to show.
	maxStarts = 5
)

// fill starts nodes until width are in flight. It returns errClosed if a gate stops it.
func (p *pass) fill(width int) error {
	p.pass.firstLook = cmp.Or(p.pass.firstLook, p.Now.Time)
	for p.places() < width && p.queue.left() > 0 {
		if p.pass.looks >= maxLooks {
			p.WakeIn(0)
			return nil
		}
		if err := p.ask(p.standingGates()...); err != nil {
			return err
		}
		c := p.next()
		if c == nil {
			return p.ask(p.zoneFinished)
		}
		if c.try && c.passedOver && !p.triesLeft() {
			return nil // the end of one of them makes room
		}
		if err := p.look(c); err != nil {
			return err
		}
		p.looked()
	}
	return nil
}

// looked ends a look. Time is checked only here, so that the slowest API client gets one done.
func (p *pass) looked() {
	if p.pass.looks++; p.Since(p.pass.firstLook) > maxLooking {
		p.pass.looks = maxLooks
	}
	p.Forget()
}

// places counts the nodes in flight that take one up.
func (p *pass) places() (n int) {
	for _, j := range p.inFlight {
		if j.TakesPlace() {
			n++
		}
	}
	return n
}

// stillChosen returns c's live Node if it still has the request's label.
func (p *pass) stillChosen(c *choice) (*corev1.Node, error) {
	n, err := p.LiveNode(c.id.Name)
	if n == nil || n.UID != c.id.UID || n.Labels[p.label] != string(p.uid) {
		return nil, err
	}
	return n, nil
}

// look starts a node, or finds it another place in the queue.
func (p *pass) look(c *choice) error {
	var read *fact.Read
	if c.group != "" {
		reads, err := p.read([]string{c.group}, fact.Need{Fresh: true})
		if err != nil {
			return err
		}
		read = reads[0]
		if err := p.ask(func() (gates.Decision, error) { return fact.Idle(read), nil }); err != nil {
			return err
		}
		if err := p.sameTemplate(); err != nil {
			return err
		}
		if err := p.freshAnswers(read); err != nil {
			return err
		}
	}
	// A pause, a cancel or a freeze may not have reached the cache.
	if !p.pass.current {
		if _, err := p.readRequest(); err != nil {
			return err
		}
		if err := p.ReadFreezes(); err != nil {
			return err
		}
		p.pass.current = true
	}
	n, err := p.stillChosen(c)
	if err != nil {
		return err
	}
	if n == nil {
		p.queue.finish(c) // the record decides at the end whether it was replaced
		return nil
	}
	if held := p.Holder(c.id.ProviderID); held != nil || !p.settings.Repair && n.Labels[v1.LabelRepair] != "" {
		return p.share(c, held)
	}
	if read == nil || !read.Alive(&c.id) || !p.chosen.has(c.machine()) {
		return p.unchoose(c, n)
	}
	why, err := p.stillWanted(n, read.Member(c.id.MachineID))
	if err != nil {
		return err
	}
	if why == "" {
		// The skip is stored first. With the label gone and the machine still on record,
		// a restart would take it for a node that got away.
		p.status.Progress.Skipped++
		p.record(p.chosen.without(c.machine()))
		return p.save()
	}
	return p.start(c, node.Candidate{Node: n, Read: read, Member: c.id.MachineID, Why: why, Canary: p.canariesLeft() > 0, Staged: p.stagesLeft()})
}

func (p *pass) start(c *choice, candidate node.Candidate) error {
	n, q, now := candidate.Node, p.queue, p.Now.Time
	pods, err := fact.Ask(&p.Pass, n.Name, &fact.ListPods{Node: n.Name})
	if err != nil {
		return err
	}
	candidate.Pods = pods.Pods
	blocker, forecast, err := p.blocker(c, candidate)
	switch c.try = forecast; {
	case err != nil:
		return err
	case blocker != "":
		if !c.isBlocked() { // each gets the whole wait
			q.overdue = false
			p.Clocks.Reset(clockBlocked)
		}
		q.block(c, blocker, now)
		return nil
	// An idle canary would show nothing about workloads.
	case !c.passedOver && (forecast || c.reason == "" && (candidate.Canary && !hasWorkloads(pods.Pods) || fact.CutOff(n) && !p.settings.Repair)):
		q.passOver(c, p.settings.ByZone())
		return nil
	case forecast && !p.triesLeft():
		q.passOver(c, p.settings.ByZone())
		return nil
	}
	if err := p.embedderAllows(); err != nil {
		return err
	}
	if p.out.Start = node.Start(p.Facts, p.request, p.settings, candidate); p.out.Start == nil {
		q.hold(c, "another request has started it, or may have launched it", now)
		return nil
	}
	return p.began(c, &p.out.Start.Journal)
}

func (p *pass) began(c *choice, j *fact.Journal) error {
	p.queue.start(c, j)
	p.status.ClosedGate = nil
	p.looked()
	return errStarted
}

// share deals with a node that another request has chosen or is working on. A repair takes
// it over if it can, and a rollout leaves it to the repair.
func (p *pass) share(c *choice, held *fact.Journal) error {
	switch {
	case held == nil:
		p.queue.hold(c, "a repair has chosen it", p.Now.Time)
	case held.Spec.Node.UID == c.id.UID && held.Owner == p.uid:
		p.queue.start(c, held)
	case held.Spec.Node.UID == c.id.UID && p.settings.Repair && node.Transferable(held):
		p.out.TakeOver = held
		return p.began(c, held)
	default:
		p.queue.hold(c, fmt.Sprintf("request %s is working on it", held.Spec.RequestName), p.Now.Time)
	}
	return nil
}

func (p *pass) unchoose(c *choice, n *corev1.Node) error {
	if err := p.Mark("unchoose", n, true, marks.Edit{Release: []types.UID{p.uid}}); err != nil {
		return err
	}
	p.queue.finish(c)
	return nil
}

// stillWanted asks of one node what selectNodes asked of all. It says why the node is to be
// replaced, or returns "" if it no longer is.
func (p *pass) stillWanted(n *corev1.Node, member fact.Member) (string, error) {
	spec := p.settings.Spec
	matcher, err := selector(spec)
	if err != nil || !matcher.Matches(labels.Set(n.Labels)) {
		return "", err
	}
	criteria, err := p.Criteria(spec.MaxNodeAge, spec.MaxKubeletSkew)
	switch why := criteria.Outdated(n, member); {
	case err != nil:
		return "", err
	case p.settings.Repair && (why != "" || !spec.OnlyOutdated):
		return "needed repair" + symptoms(n), nil
	case why != "" || !spec.OnlyOutdated:
		return cmp.Or(why, "was asked for"), nil
	}
	found, err := fact.Ask(&p.Pass, n.Name, &fact.FindBehind{Node: n.Name})
	criteria.Behind = found.Behind
	return criteria.Outdated(n, member), err
}

// symptoms lists the conditions that a healthy node would not have.
func symptoms(n *corev1.Node) (list string) {
	for _, c := range n.Status.Conditions {
		if (c.Type == corev1.NodeReady) != (c.Status == corev1.ConditionTrue) {
			list += fmt.Sprintf(", %s=%s", c.Type, c.Status)
		}
	}
	return list
}

// volumesFresh is how old a list of volumes may be for a look. The drain makes sure.
const volumesFresh = 30 * time.Second

// blocker says why a node foreseeably cannot be replaced now, or returns "". Forecast is set
// instead if only budgets seem to be in the way.
func (p *pass) blocker(c *choice, candidate node.Candidate) (why string, forecast bool, err error) {
	n := candidate.Node
	switch why := notInService(candidate.Read.Members[candidate.Member]); {
	case why != "":
		return why, false, nil
	case c.starts >= maxStarts:
		return fmt.Sprintf("it was started %d times and came back each time", c.starts), false, nil
	case p.leftCutOff(n):
		return node.CutOff, false, nil
	case p.settings.Repair:
		return "", false, nil
	}
	pods, err := fact.Ask(&p.Pass, n.Name, &fact.Inspect{Pods: candidate.Pods, Settings: p.settings})
	if err != nil {
		return "", false, err
	}
	findings := pods.Findings
	if p.settings.KeepLocalVolumes {
		volumes, err := fact.Ask(&p.Pass, n.Name, &fact.InspectNode{Node: n, After: p.Now.Time.Add(-volumesFresh)})
		if err != nil {
			return "", false, err
		}
		findings = slices.Concat(findings, volumes.Findings)
	}
	if i := slices.IndexFunc(findings, func(f drain.Finding) bool { return !f.Reason.Forecast() }); i >= 0 {
		return findings[i].Message + "; " + findings[i].Remedy, false, nil
	}
	for i := range candidate.Pods {
		if pod := &candidate.Pods[i]; node.Pinned(pod, p.settings, p.keepsName(candidate.Read.Members[candidate.Member])) {
			return fmt.Sprintf("pod %s/%s selects its node by name; change or delete its workload", pod.Namespace, pod.Name), false, nil
		}
	}
	if p.mayStrand(n) {
		why, err = node.Strands(&p.Pass, n, candidate.Pods)
	}
	return why, why == "" && len(findings) > 0, err
}

func notInService(m providers.Member) string {
	if m.State == providers.InService {
		return ""
	}
	return fmt.Sprintf("machine %s is not in service, but %s", m.ID, m.CloudState)
}

// leftCutOff reports whether n is cut off, and the request may not end such a machine.
func (p *pass) leftCutOff(n *corev1.Node) bool {
	return fact.CutOff(n) && !p.settings.Repair && !p.settings.Spec.CycleSettings.ForceAfterTimeout
}

// keepsName reports whether m's replacement may be built under its name.
func (p *pass) keepsName(m providers.Member) bool {
	return p.settings.Strategy == v1.StrategyTerminateFirst && m.Incarnation != ""
}

// mayStrand reports whether draining n could leave its zone with nowhere for pods to go.
// Under Surge that is known only once the replacement is there.
func (p *pass) mayStrand(n *corev1.Node) bool {
	return p.settings.Strategy == v1.StrategyTerminateFirst && fact.Ready(n)
}

func hasWorkloads(pods []corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return drain.Movable(&pod) })
}
