package progress

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cyclekit/kit/internal/cli/survey"
)

// Survey describes a local plan, in lines that each end in a newline. It has every
// blocked node and every blocker, and the first few risks.
func Survey(s *survey.Survey, width int) string {
	const shownRisks = 10
	rows := [][]string{{"NODE", "ZONE", "PODS", "BLOCKED BY"}}
	for _, n := range s.Nodes {
		if n.Blocked {
			rows = append(rows, []string{n.Name, cmp.Or(n.Zone, "-"), fmt.Sprint(n.Pods), strings.Join(n.BlockedBy, ", ")})
		}
	}
	p := page{width: width}
	p.add("", fmt.Sprintf("%d of %s can be drained, %s to move", len(s.Nodes)-len(rows)+1, plural(int32(len(s.Nodes)), "node"), plural(s.Pods, "pod")))
	if len(rows) > 1 {
		p.add("", "")
		p.table(rows)
	}
	risks := 0
	for i, f := range s.Findings {
		p.add("", "")
		if !f.Blocks {
			risks++
		}
		if risks > shownRisks {
			p.add("", plural(int32(len(s.Findings)-i), "more risk")+" left out; -o json has all")
			break
		}
		p.finding(f.Finding)
	}
	return p.String()
}
