package request

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// plan ends a dry run. It selects and inspects with the code of a real run.
func (p *pass) plan() error {
	p.status.Phase, p.status.Message = v1.PhasePending, "Planning"
	s, err := p.selectNodes()
	if err != nil {
		return err
	}
	e := &fact.Plan{Settings: p.settings, Objects: s.nodes}
	for _, message := range s.blockers {
		e.Findings = append(e.Findings, v1.Finding{Reason: "CloudSetting", Blocks: true, Message: text.Short(message)})
	}
	for _, message := range s.warnings {
		e.Findings = append(e.Findings, v1.Finding{Reason: "CloudWarning", Message: text.Short(message)})
	}
	if !s.idle.Allowed {
		e.Findings = append(e.Findings, v1.Finding{Reason: s.idle.Reason, Message: text.Short(s.idle.Message), Remedy: "nodes are chosen once that ends, so plan again then"})
	}
	if err := p.ReadFreezes(); err != nil {
		return err
	}
	if d := p.Thaw(p.settings.Repair); !d.Allowed {
		e.Findings = append(e.Findings, v1.Finding{Reason: d.Reason, Message: text.Short(d.Message), Remedy: "no node starts until the freeze ends"})
	}
	for _, n := range s.nodes {
		e.Nodes = append(e.Nodes, v1.PlannedNode{Name: n.Name, Zone: fact.Zone(n), Blocked: len(s.blockers) > 0})
		if why := notInService(s.members[p.Nodes.ProviderID(n)].Member); why != "" {
			e.Findings = append(e.Findings, v1.Finding{Reason: "NotInService", Blocks: true, Node: n.Name, Message: text.Short(why), Remedy: "put the machine back in service"})
		} else if p.leftCutOff(n) {
			e.Findings = append(e.Findings, v1.Finding{Reason: "CutOff", Blocks: true, Node: n.Name, Message: node.CutOff})
		}
		e.KeepsNames = e.KeepsNames || p.keepsName(s.members[p.Nodes.ProviderID(n)].Member)
		if p.mayStrand(n) && node.LastInZone(p.Facts, n) {
			e.LastInZone = append(e.LastInZone, n.Name)
		}
	}
	if e, err = fact.Ask(&p.Pass, "", e); err != nil {
		return err
	}
	p.outline(e.Plan, s.nodes)
	p.status.Plan, p.status.Progress = e.Plan, v1.Progress{Total: count(len(s.nodes)), Blocked: e.Blocked}
	return p.end(v1.PhasePlanned, fmt.Sprintf("Would replace %s and move %s; %d blocked",
		text.Count(len(s.nodes), "node"), text.Count(e.Plan.Pods, "pod"), e.Blocked))
}

// assumedNodeTime is how long one node is taken to need where no history says.
const assumedNodeTime = 5 * time.Minute

// maxZones is the CRD's limit on those of a plan.
const maxZones = 32

// outline adds the stages, the zones and the time that all would take.
func (p *pass) outline(plan *v1.Plan, nodes []*corev1.Node) {
	total, s := len(nodes), p.settings
	// A stop is a number of nodes that have to be done before another starts.
	stops, soaks := []int{min(s.CanaryNodes, total), total}, s.Soak
	plan.Stages, plan.Zones = nil, nil
	for i, stage := range s.Spec.CycleSettings.Stages {
		size := s.StageSize(i, total)
		if plan.Stages, stops = append(plan.Stages, count(size)), append(stops, size); size < total {
			soaks += stage.Soak.Or(0)
		}
	}
	for i, n := range nodes {
		if s.ByZone() && (i == 0 || fact.Zone(n) != fact.Zone(nodes[i-1])) {
			plan.Zones, stops = append(plan.Zones, fact.Zone(n)), append(stops, i)
		}
	}
	if plan.Zones = plan.Zones[:min(len(plan.Zones), maxZones)]; total == 0 {
		return
	}
	atOnce, _ := s.Width(total)
	rounds, done := 0, 0
	for _, stop := range slices.Sorted(slices.Values(stops)) {
		rounds, done = rounds+(stop-done+atOnce-1)/atOnce, stop
	}
	each, basis := p.nodeTime()
	plan.Estimate, plan.EstimateBasis = fact.Duration(time.Duration(rounds)*each+soaks), v1.Message(fmt.Sprintf("%s a node, %s", fact.Duration(each), basis))
}

// nodeTime returns the median of the histories of the groups' NodeGroups.
func (p *pass) nodeTime() (time.Duration, string) {
	var times []time.Duration
	for g := range p.NodeGroups.All {
		for _, r := range g.Status.History {
			if r.Took != "" && fact.Overlap(g.Status.Groups, p.status.Groups) {
				times = append(times, r.Took.Or(0))
			}
		}
	}
	if len(times) == 0 {
		return assumedNodeTime, "which is a guess, as no NodeGroup has a history of this group"
	}
	slices.Sort(times)
	return times[len(times)/2], "the median of the last " + text.Count(len(times), "replacement")
}
