package progress

import (
	"cmp"
	"fmt"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// NodeGroup describes a NodeGroup and its latest replacements, in lines that each end in a newline.
func NodeGroup(g *v1.NodeGroup, width int) string {
	const shown = 5
	p, s := page{width: width}, &g.Status
	p.add("", fmt.Sprintf("NodeGroup %s  %s, %d outdated, %d unhealthy", g.Name, plural(s.Nodes, "node"), s.Outdated, s.Unhealthy))
	if s.Message != "" {
		p.add("", string(s.Message))
	}
	if s.ClosedGate != nil {
		p.gate(s.ClosedGate, string(s.Message))
	}
	if len(s.History) > 0 {
		rows := [][]string{{"REPLACED", "BY", "AGO", "WHY"}}
		for _, r := range s.History[max(0, len(s.History)-shown):] {
			rows = append(rows, []string{r.Node, cmp.Or(r.NewNode, "-"), span(time.Since(r.At.Time)), string(r.Why)})
		}
		p.add("", "")
		p.table(rows)
	}
	return p.String()
}
