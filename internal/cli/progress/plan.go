package progress

import (
	"cmp"
	"fmt"
	"strings"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Plan describes the result of a dry run, in lines that each end in a newline. For
// a request that has no plan it is [Status].
func Plan(r *v1.CycleNodeRequest, width int) string {
	plan := r.Status.Plan
	if plan == nil {
		return Status(r, width)
	}
	p := page{width: width}
	total := max(r.Status.Progress.Total, int32(len(plan.Nodes)))
	summary := fmt.Sprintf("%s to replace, %s to move", plural(total, "node"), plural(plan.Pods, "pod"))
	if blocked := r.Status.Progress.Blocked; blocked > 0 {
		summary += ", " + plural(blocked, "node") + " blocked"
	}
	p.add("", summary)
	p.outline(r)
	if len(plan.Nodes) > 0 {
		rows := [][]string{{"NODE", "ZONE", "PODS", ""}}
		for _, n := range plan.Nodes {
			row := []string{n.Name, cmp.Or(n.Zone, "-"), fmt.Sprint(n.Pods), ""}
			if n.Blocked {
				row[3] = "blocked"
			}
			rows = append(rows, row)
		}
		p.add("", "")
		p.table(rows)
		p.more(total-int32(len(plan.Nodes)), "")
	}
	for _, f := range plan.Findings {
		p.add("", "")
		p.finding(f)
	}
	if plan.OmittedFindings > 0 {
		p.add("", "")
		p.add("", plural(plan.OmittedFindings, "more finding")+" left out")
	}
	for _, w := range r.Status.Warnings {
		p.add("", "")
		p.add("Warning: ", string(w))
	}
	return p.String()
}

// outline says in what order the nodes would go, and how long that would take.
func (p *page) outline(r *v1.CycleNodeRequest) {
	plan, stages := r.Status.Plan, r.Spec.CycleSettings.Stages
	for i, nodes := range plan.Stages[:min(len(plan.Stages), len(stages))] {
		text := "up to " + plural(nodes, "node")
		if nodes < r.Status.Progress.Total {
			if stages[i].Soak != "" {
				text += ", then a soak of " + string(stages[i].Soak)
			}
			if stages[i].Approval {
				text += ", then an approval"
			}
		}
		p.add(fmt.Sprintf("Stage %d: ", i+1), text)
	}
	if len(plan.Zones) > 0 {
		var zones []string
		for _, zone := range plan.Zones {
			zones = append(zones, cmp.Or(zone, "no zone"))
		}
		p.add("Zones: ", strings.Join(zones, ", then "))
	}
	if plan.Estimate != "" {
		p.add("Time: ", fmt.Sprintf("about %s, at %s", plan.Estimate, plan.EstimateBasis))
	}
}

func (p *page) finding(f v1.Finding) {
	title := "Risk: " + f.Reason
	if f.Blocks {
		title = "Blocker: " + f.Reason
	}
	if f.Forecast {
		title += " (a forecast; the node gets a try)"
	}
	if f.Node != "" {
		title += " on " + f.Node
	}
	if f.Count > 1 {
		title += fmt.Sprintf(", and %d more like it", f.Count-1)
	}
	p.add("", title)
	p.add("  ", string(f.Message))
	if f.Remedy != "" {
		p.add("  Remedy: ", string(f.Remedy))
	}
}
