package request

import (
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// templateState is the last look at whether the request's own new nodes are outdated.
type templateState struct {
	looked time.Time
	// newest is the last new node.
	newest string
}

// sameTemplate ends a request whose own new nodes have become outdated, if what it would launch
// now has to go through its stages, or through earlier priorities, first.
func (p *pass) sameTemplate() error {
	names := p.stageStatus().Nodes
	if p.template.newest != "" && p.followsOthers() {
		names = append(slices.Clone(names), p.template.newest)
	}
	if len(names) == 0 || p.settings.Repair {
		return nil
	}
	reads, err := p.read(p.status.Groups, fact.Need{MaxAge: 10 * time.Second})
	if err != nil || !slices.ContainsFunc(reads, func(r *fact.Read) bool { return r.Ended.After(p.template.looked) }) {
		return err
	}
	p.template.looked = p.Now.Time.Add(-time.Nanosecond)
	for m := range fact.Members(reads) {
		if m.Drift == "" {
			continue
		}
		// A read that lags may still show the chosen machine of that name.
		if n := p.Nodes.Of(m.ProviderID); n != nil && slices.Contains(names, n.Name) && !p.chosen.has(machineOf(m)) {
			return p.stop(v1.ReasonTemplateChanged, "Another template has been published, which has to start from the beginning: new node %s %s", n.Name, m.Drift)
		}
	}
	return nil
}

// followsOthers reports whether the request is a NodeGroup's that has to wait for earlier ones.
func (p *pass) followsOthers() bool {
	own := p.nodeGroup()
	for g := range p.NodeGroups.All {
		if own != nil && g.Spec.Automation.Outdated == v1.ActionCycle && g.Spec.Priority < own.Spec.Priority {
			return true
		}
	}
	return false
}
