package request

import (
	"fmt"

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
	e := &fact.Plan{Settings: p.settings}
	for _, message := range s.blockers {
		e.Findings = append(e.Findings, v1.Finding{Reason: "CloudSetting", Blocks: true, Message: text.Short(message)})
	}
	for _, message := range s.warnings {
		e.Findings = append(e.Findings, v1.Finding{Reason: "CloudWarning", Message: text.Short(message)})
	}
	for _, n := range s.nodes {
		e.Nodes = append(e.Nodes, v1.PlannedNode{Name: n.Name, Zone: fact.Zone(n), Blocked: len(s.blockers) > 0})
		if why := notInService(s.members[p.Nodes.ProviderID(n)].Member); why != "" {
			e.Findings = append(e.Findings, v1.Finding{Reason: "NotInService", Blocks: true, Node: n.Name, Message: text.Short(why), Remedy: "put the machine back in service"})
		} else if p.leftCutOff(n) {
			e.Findings = append(e.Findings, v1.Finding{Reason: "CutOff", Blocks: true, Node: n.Name, Message: node.CutOff})
		}
		if p.mayStrand(n) && node.LastInZone(p.Facts, n) {
			e.LastInZone = append(e.LastInZone, n.Name)
		}
	}
	if e, err = fact.Ask(&p.Pass, "", e); err != nil {
		return err
	}
	p.status.Plan, p.status.Progress = e.Plan, v1.Progress{Total: count(len(s.nodes)), Blocked: e.Blocked}
	return p.end(v1.PhasePlanned, fmt.Sprintf("Would replace %s and move %s; %d blocked",
		text.Count(len(s.nodes), "node"), text.Count(e.Plan.Pods, "pod"), e.Blocked))
}
