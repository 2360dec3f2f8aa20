package progress

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Status describes a request as it stands, in lines that each end in a newline.
func Status(r *v1.CycleNodeRequest, width int) string {
	p := page{width: width}
	p.status(r, time.Now())
	return p.String()
}

// status draws r, whose count of finished nodes last rose at lastDone.
func (p *page) status(r *v1.CycleNodeRequest, lastDone time.Time) {
	s := &r.Status
	p.add("", r.Name+"  "+phase(r))
	if s.Progress.Total > 0 && !r.Spec.DryRun {
		p.add(bar(s.Progress, p.width), counts(s.Progress))
		if t := times(r, lastDone); t != "" {
			p.add("", t)
		}
	}
	if m := message(r); m != "" {
		p.add("", m)
	}
	if g := s.ClosedGate; g != nil {
		p.gate(g, message(r))
	}
	if len(s.CurrentNodes) > 0 {
		rows := [][]string{{"NODE", "STEP", "FOR", "WAITING"}}
		for _, n := range s.CurrentNodes {
			rows = append(rows, []string{n.Name, string(n.Step), span(time.Since(n.Since.Time)), string(n.Waiting)})
		}
		p.add("", "")
		p.table(rows)
		p.more(s.Progress.InFlight-int32(len(s.CurrentNodes)), "in flight")
	}
	if notes := notes(s); len(notes) > 0 {
		p.add("", "")
		for _, n := range notes {
			p.add(n.label+": ", n.text)
		}
		p.more(s.Progress.Blocked-int32(len(s.BlockedNodes)), "blocked")
	}
}

// gate leaves out the message of g if that has been said.
func (p *page) gate(g *v1.ClosedGate, said string) {
	text := join(" ", g.Reason, g.Name)
	if !strings.Contains(strings.ToLower(said), strings.ToLower(string(g.Message))) {
		text += ": " + string(g.Message)
	}
	if g.Until != nil {
		text += "; opens in " + span(time.Until(g.Until.Time))
	}
	if g.AskedEvery != "" {
		text += "; asked again within " + string(g.AskedEvery)
	}
	p.add("Closed gate: ", text)
}

func (p *page) more(n int32, what string) {
	if n > 0 {
		p.add("  ", strings.TrimSpace(fmt.Sprintf("and %d more %s", n, what)))
	}
}

func phase(r *v1.CycleNodeRequest) string {
	text := string(cmp.Or(r.Status.Phase, v1.PhasePending))
	if reason := string(r.Status.Reason); reason != "" && reason != text {
		text += " (" + reason + ")"
	}
	return text
}

func message(r *v1.CycleNodeRequest) string {
	for _, c := range r.Status.Conditions {
		if c.Type == v1.ConditionAccepted && c.Status == "False" {
			return "not accepted: " + c.Message
		}
	}
	if r.Status.Phase == "" && r.Status.Message == "" {
		return "no controller has picked it up yet"
	}
	text := string(r.Status.Message)
	for _, n := range r.Status.CurrentNodes {
		if r.Status.Phase == v1.PhaseCycling && strings.Contains(text, n.Name) && strings.HasSuffix(text, cmp.Or(string(n.Waiting), string(n.Step))) {
			return "" // that node's own line says it
		}
	}
	return text
}

// bar is full for the nodes that are done, and has arrows for those in flight.
func bar(n v1.Progress, width int) string {
	size := 30
	if width > 0 {
		size = min(size, width/3)
	}
	cells := func(nodes int64) int { return int(min(max(nodes, 0), int64(n.Total)) * int64(size) / int64(n.Total)) }
	done := cells(int64(n.Done))
	busy := max(0, cells(int64(n.Done)+int64(n.InFlight))-done)
	return "[" + strings.Repeat("#", done) + strings.Repeat(">", busy) + strings.Repeat(".", size-done-busy) + "] "
}

func counts(n v1.Progress) string {
	text := fmt.Sprintf("%d/%d done", n.Done, n.Total)
	if n.InFlight > 0 {
		text += fmt.Sprintf(", %d in flight", n.InFlight)
	}
	if n.Blocked > 0 {
		text += fmt.Sprintf(", %d blocked", n.Blocked)
	}
	return text
}

func times(r *v1.CycleNodeRequest, lastDone time.Time) string {
	s := &r.Status
	switch {
	case s.StartedAt == nil:
		return ""
	case s.FinishedAt != nil:
		return "took " + span(s.FinishedAt.Sub(s.StartedAt.Time))
	}
	text := span(time.Since(s.StartedAt.Time)) + " so far"
	if left := timeLeft(r, lastDone); left > 0 {
		text += ", about " + span(max(left, time.Second)) + " left"
	}
	return text
}

// timeLeft assumes that the rounds to come take as long as those so far. It
// counts down from the last finished node, and is 0 if there is no telling.
func timeLeft(r *v1.CycleNodeRequest, lastDone time.Time) time.Duration {
	n := r.Status.Progress
	if r.Status.Phase != v1.PhaseCycling || n.Done <= 0 || len(r.Spec.CycleSettings.Stages) > 0 || r.Status.ClosedGate != nil {
		return 0
	}
	atOnce := 1
	if c := r.Spec.CycleSettings.Concurrency; c != nil {
		scaled, err := intstr.GetScaledValueFromIntOrPercent(c, int(n.Total), false)
		if err != nil {
			scaled = c.IntValue() // a count in quotes
		}
		atOnce = max(1, scaled)
	}
	rounds := func(nodes int32) time.Duration { return time.Duration((int(nodes) + atOnce - 1) / atOnce) }
	round := lastDone.Sub(r.Status.StartedAt.Time) / rounds(n.Done)
	return round*(rounds(n.Total-n.Blocked)-rounds(n.Done)) - time.Since(lastDone)
}

// span allows for a cluster whose clock is ahead of ours.
func span(d time.Duration) string { return duration.HumanDuration(max(d, 0)) }

// note is something about a request that may need a person.
type note struct{ label, text string }

func notes(s *v1.CycleNodeRequestStatus) []note {
	var all []note
	for _, m := range s.Leftovers {
		all = append(all, note{"Left over", string(m)})
	}
	for _, m := range s.Warnings {
		all = append(all, note{"Warning", string(m)})
	}
	for _, n := range s.BlockedNodes {
		name := n.Name
		if n.Restored {
			name += " (back in service)"
		}
		all = append(all, note{"Blocked", name + ": " + string(n.Message)})
	}
	return append(all, evidence(s.Evidence)...)
}
