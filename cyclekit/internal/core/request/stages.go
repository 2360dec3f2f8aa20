package request

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// The CRD's limits on what a soak watches.
const maxSoakNodes, maxSoakAgents, maxSoakWorkloads = 20, 32, 50

// soakState is the last look at what a soak watches.
type soakState struct {
	looked time.Time
	// problem is what that found, about a node or a workload.
	problem, node string
	workload      fact.Workload
	checks        fact.Check
	// noted are the journals that status has taken in.
	noted []*fact.Journal
}

func (p *pass) stageStatus() v1.StageStatus { return *cmp.Or(p.status.Stage, &v1.StageStatus{}) }

func (p *pass) stagesLeft() bool {
	return int(p.stageStatus().Passed) < len(p.settings.Spec.CycleSettings.Stages)
}

// watchInSoak adds a finished node's replacement and workloads to what the soaks watch.
func (p *pass) watchInSoak(j *fact.Journal) {
	s := p.stageStatus()
	if r := j.Status.Replacement; r != nil && r.Name != "" && !slices.Contains(s.Nodes, r.Name) {
		s.Nodes, s.Replaced = withLatest(s.Nodes, maxSoakNodes, []string{r.Name}, func(a, b string) bool { return a == b }), s.Replaced+1
	}
	s.Agents = withLatest(s.Agents, maxSoakAgents, j.Spec.Agents, func(a, b string) bool { return a == b })
	var moved []v1.MovedWorkload
	for _, w := range j.Status.Workloads {
		moved = append(moved, v1.MovedWorkload{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, Baseline: w.Baseline})
	}
	s.Workloads = withLatest(s.Workloads, maxSoakWorkloads, moved, func(a, b v1.MovedWorkload) bool {
		return a.Kind == b.Kind && a.Namespace == b.Namespace && a.Name == b.Name
	})
	p.status.Stage = &s
}

// withLatest returns the last limit of all, and of the more that it lacks.
func withLatest[T any](all []T, limit int, more []T, same func(a, b T) bool) []T {
	all = slices.Clone(all)
	for _, one := range more {
		if !slices.ContainsFunc(all, func(other T) bool { return same(one, other) }) {
			all = append(all, one)
		}
	}
	return all[max(0, len(all)-limit):]
}

// stagePassed is open while the present stage has nodes to start, and then once it has soaked and
// been approved.
func (p *pass) stagePassed() (gates.Decision, error) {
	if !p.stagesLeft() {
		return open()
	}
	s := p.stageStatus()
	stage, number := p.settings.Spec.CycleSettings.Stages[s.Passed], s.Passed+1
	// A node that went by itself is done, but has put nothing to the test.
	size, done := p.settings.StageSize(int(s.Passed), int(p.status.Progress.Total)), min(int(s.Replaced), p.queue.done-int(p.status.Progress.Skipped))
	switch {
	case done+len(p.inFlight) < size:
		return open()
	case len(p.inFlight) > 0:
		return closed(reasonStage, "stage %d, of %s, must be done first", number, text.Count(size, "node"))
	}
	approved := !stage.Approval || p.request.Spec.ApprovedStage >= number
	if !s.Soaked || approved {
		if err := p.followLostNodes(number, size); err != nil {
			return gates.Decision{}, err
		}
		if d, err := p.soaked(number, stage.Soak.Or(0), s.Soaked); err != nil || !d.Allowed {
			return d, err
		}
	}
	switch {
	case approved:
		p.soak = soakState{}
		p.Clocks.Reset(clockSoak, clockSoakBad)
		s.Passed, s.Soaked, s.Repeated = number, false, false
	case !s.Soaked:
		s.Soaked = true
	default:
		p.soak.looked, p.soak.checks = time.Time{}, fact.Check{}
		return gates.Decision{Reason: reasonApproval, RetryAfter: time.Hour, Message: fmt.Sprintf(
			"stage %d needs approval: run kubectl cycle approve %s, or set spec.approvedStage to %[1]d", number, p.Name)}, nil
	}
	p.status.Stage = &s
	return gates.Decision{}, p.save()
}

// followLostNodes deals with watched nodes that have gone. One that was sick first has failed. If
// the others have all gone too, as an autoscaler may have it, one more is replaced and soaks anew.
// That is done once: an image may end its machines before they are seen to be sick.
func (p *pass) followLostNodes(stage int32, size int) error {
	s := p.stageStatus()
	for _, name := range s.Nodes {
		sick := name == p.soak.node && p.Clocks.Elapsed(clockSoakBad) >= time.Minute
		if p.Nodes.Get(name) != nil || !sick && len(p.newNodes()) > 0 {
			continue
		}
		switch live, err := p.LiveNode(name); {
		case err != nil || live != nil:
			return err
		case sick:
			return p.failStage("Stage %d failed: new node %s went bad, and is gone", stage, name)
		}
	}
	if len(p.newNodes()) > 0 {
		return nil
	}
	if s.Repeated {
		return p.failStage("Stage %d has lost its new nodes twice: see why they went, and keep any autoscaler from removing them", stage)
	}
	s.Nodes, s.Soaked, s.Repeated, s.Replaced = nil, false, true, min(s.Replaced, count(size))-1
	p.status.Stage, p.soak = &s, soakState{}
	p.Clocks.Reset(clockSoak, clockSoakBad)
	return p.save()
}

// soaked counts the time in which all is seen to be well, and is open once that is enough. Too much
// of the other kind halts the request.
func (p *pass) soaked(stage int32, soak time.Duration, over bool) (gates.Decision, error) {
	left := soak - p.Clocks.Elapsed(clockSoak)
	if over {
		left = 0
	}
	every := min(max(soak/20, 5*time.Second), time.Minute)
	if p.soak.problem != "" {
		every = gatePoll
	}
	// The look that ends a soak is made for that.
	if p.Since(p.soak.looked) >= every || left <= 0 && p.soak.problem == "" {
		problem, err := p.findProblem()
		if err != nil {
			return gates.Decision{}, err
		}
		p.soak.looked, p.soak.problem = p.Now.Time, problem
	}
	p.WakeAt(p.soak.looked.Add(every))
	checks := p.checkNewNodes()
	if errors.Is(checks, fact.ErrNoAnswer) && p.soak.problem == "" {
		return closed(reasonSoaking, "stage %d is soaking for %s", stage, fact.Duration(soak))
	}
	if problem := p.soak.problem; problem != "" || checks != nil {
		if problem == "" {
			problem = checks.Error()
		}
		if limit := max(p.settings.Recovery, soak/10); p.Clocks.Run(clockSoakBad, limit) {
			return gates.Decision{}, p.failStage("Stage %d was unhealthy for %s of its soak: %s", stage, limit, problem)
		}
		return closed(reasonUnhealthy, "stage %d is not healthy: %s", stage, problem)
	}
	if left <= 0 {
		return open()
	}
	if d, err := p.queriesQuiet(); err != nil || !d.Allowed {
		return d, err
	}
	// A restart loses what is not saved, and half of a day's soak would be too much.
	if p.Clocks.Run(clockSoak, soak); p.Clocks.Unsaved(clockSoak) >= max(soak/50, time.Minute) {
		return gates.Decision{}, p.save()
	}
	p.detail.until = p.Now.Time.Add(left)
	return closed(reasonSoaking, "stage %d is soaking for %s", stage, fact.Duration(soak))
}

// newNodes returns those that a soak watches, and that are still there.
func (p *pass) newNodes() (nodes []*corev1.Node) {
	for _, name := range p.stageStatus().Nodes {
		if n := p.Nodes.Get(name); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// findProblem reads the new nodes, their agents and the moved workloads live.
func (p *pass) findProblem() (string, error) {
	s := p.stageStatus()
	for _, cached := range p.newNodes() {
		n, err := p.LiveNode(cached.Name)
		if err != nil {
			return "", err
		}
		if n != nil && !fact.Ready(n) {
			p.soak.node = n.Name
			return "new node " + n.Name + " is not Ready", nil
		}
		if n == nil || len(s.Agents) == 0 {
			continue
		}
		pods, err := fact.Ask(&p.Pass, n.Name, &fact.ListPods{Node: n.Name})
		if err != nil {
			return "", err
		}
		if agent := node.LacksAgent(s.Agents, pods.Pods); agent != "" {
			p.soak.node = n.Name
			return "DaemonSet " + agent + " has no Ready pod on new node " + n.Name, nil
		}
	}
	for _, moved := range s.Workloads {
		key := fact.Workload{Kind: moved.Kind, Namespace: moved.Namespace, Name: moved.Name}
		w, err := fact.Ask(&p.Pass, key.String(), &fact.ReadWorkload{Workload: key})
		if err != nil {
			return "", err
		}
		if need := min(moved.Baseline, w.Replicas); w.Ready < need {
			p.soak.workload = key
			return fmt.Sprintf("%s has %d Ready pods, not %d", key, w.Ready, need), nil
		}
	}
	p.soak.node, p.soak.workload = "", fact.Workload{}
	return "", nil
}

func (p *pass) checkNewNodes() error {
	try := &fact.Probe{Nodes: p.newNodes(), Health: p.settings.Spec.HealthChecks}
	if len(try.Nodes) == 0 || len(try.Health) == 0 {
		return nil
	}
	err := p.Check(&p.soak.checks, true, try)
	if last, _ := p.soak.checks.Last.(*fact.Probe); err != nil && last != nil {
		return fmt.Errorf("health check %d on new node %s: %w", last.Check+1, last.Nodes[last.Node].Name, err)
	}
	return err
}

func (p *pass) failStage(format string, args ...any) error {
	e := &fact.CollectEvidence{Node: p.soak.node, Workload: p.soak.workload}
	if nodes := p.newNodes(); e.Node == "" && len(nodes) > 0 {
		e.Node = nodes[len(nodes)-1].Name
	}
	e, err := fact.Ask(&p.Pass, "", e)
	if errors.Is(err, fact.ErrAsked) {
		return err
	}
	if e.Evidence != (v1.Evidence{}) { // what it has found is better than nothing
		p.status.Evidence = &e.Evidence
	}
	return p.stop(v1.ReasonStageFailed, format, args...)
}
