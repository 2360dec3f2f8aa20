package nodegroup

import (
	"fmt"

	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// missing is the capacity that earlier rollouts under TerminateFirst have cost a group.
type missing struct {
	// again are the useless nodes that a rollout could replace at no cost, as they are outdated.
	again []string
	// why describes the first machine that only a person or time can put right, or is "".
	why string
}

// findMissing counts an empty place, a machine with no Node, and a node of the present template that
// is not Ready. After a failure it counts any such node, and the one that failed although it was Ready.
func (p *pass) findMissing(reads []*fact.Read, criteria fact.Criteria) (m missing) {
	if !p.policy.terminatesFirst {
		return m
	}
	failures := p.rollouts.failures()
	var useless string
	for _, r := range failures {
		if e := r.Status.Evidence; e != nil && e.Node != nil && e.Node.Ready {
			useless = e.Node.Name
		}
	}
	for member := range fact.Members(reads) {
		node := p.Nodes.Of(member.ProviderID)
		switch counts := member.State == providers.Pending || member.State == providers.InService; {
		case !counts || fact.Ready(node) && node.Name != useless:
		case node == nil:
			m.why = fmt.Sprintf("machine %s has not joined the cluster; wait for it, or terminate it", member.ID)
		case criteria.Changed(node, member) == "" && node.Name == useless:
			m.why = fmt.Sprintf("node %s has failed on the present template; publish another, or delete the failed request", node.Name)
		case criteria.Changed(node, member) == "":
			m.why = fmt.Sprintf("node %s is not Ready on the present template; wait for it, repair it, or publish another", node.Name)
		case len(failures) == 0 && p.group.booting(node, p.Now.Time):
			m.why = fmt.Sprintf("node %s is still starting; wait for it", node.Name)
		case !fact.CutOff(node) && covers(p.policy, member, node) && member.State == providers.InService:
			m.again = append(m.again, node.Name)
		case len(failures) > 0:
			m.why = fmt.Sprintf("node %s is not Ready; wait for it, or repair it", node.Name)
		}
	}
	for _, read := range reads {
		// A group that cannot surge may count in weights, so that its size is not one of machines.
		if short := read.Size - len(read.Members); short > 0 && (len(read.SurgeBlockers) == 0 || len(failures) > 0) {
			m.why = fmt.Sprintf("group %s lacks %s", read.ID, text.Count(short, "machine"))
		}
	}
	return m
}

// gate keeps a retry from taking a node that works while an earlier one is missing.
func (m missing) gate() gates.Decision {
	if m.why == "" || len(m.again) > 0 {
		return gates.Decision{Allowed: true}
	}
	return gates.Decision{Reason: reasonNodeMissing, Message: "TerminateFirst would cost another node while " + m.why, RetryAfter: minPeriod}
}
