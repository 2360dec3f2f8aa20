package request

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// The reasons of a request's own gates.
const (
	reasonCanary      = "Canary"
	reasonStage       = "Stage"
	reasonSoaking     = "Soaking"
	reasonUnhealthy   = "StageUnhealthy"
	reasonApproval    = "AwaitingApproval"
	reasonZone        = "Zone"
	reasonFiring      = "QueryFiring"
	reasonUnanswered  = "QueryUnanswered"
	gatePoll          = 10 * time.Second
	embeddedYesLasts  = 30 * time.Second
	longestGateRecess = time.Hour
)

// errClosed ends the starting of nodes for this pass.
var errClosed = errors.New("a gate is closed")

// gate answers "may a node start now?". Its error is a question of its own, or the API server's.
type gate func() (gates.Decision, error)

// gateDetail is what a status says of a closed gate, beside its answer.
type gateDetail struct {
	name  string
	until time.Time
}

func open() (gates.Decision, error) { return gates.Decision{Allowed: true}, nil }

func closed(reason, format string, args ...any) (gates.Decision, error) {
	return gates.Decision{Reason: reason, Message: fmt.Sprintf(format, args...), RetryAfter: gatePoll}, nil
}

// standingGates are asked before the next node is picked, in this order. The stage comes first,
// so that its soak goes on while another is closed.
func (p *pass) standingGates() []gate {
	return []gate{p.canariesPassed, p.stagePassed, p.inWindow, p.thawed, p.fleetAllows, p.queriesQuiet, p.embedderRested}
}

// ask returns errClosed if one of some gates is, and says in status which.
func (p *pass) ask(all ...gate) error {
	funcs := make([]gates.Gate, len(all))
	for i, g := range all {
		funcs[i] = gates.Func(func(context.Context) (gates.Decision, error) { return g() })
	}
	p.detail = gateDetail{}
	d, err := gates.All(funcs...).Check(context.Background())
	if err != nil || d.Allowed {
		return err
	}
	every := min(d.RetryAfter, longestGateRecess)
	p.WakeIn(every)
	was, now := p.status.ClosedGate, fact.Closed(d, p.detail.name, every, p.detail.until)
	// Times that are worked out anew differ a little, which is not worth a write.
	if was != nil && was.Reason == now.Reason && was.Message == now.Message && (was.Until == nil) == (now.Until == nil) &&
		(now.Until == nil || now.Until.Sub(was.Until.Time).Abs() < time.Minute) {
		now = was
	}
	p.status.ClosedGate = now
	return errClosed
}

// awaitGate is ask for a request that has not chosen its nodes yet.
func (p *pass) awaitGate(g gate) error {
	err := p.ask(g)
	if errors.Is(err, errClosed) {
		return p.waitForGate()
	}
	if err == nil {
		p.status.ClosedGate = nil
	}
	return err
}

func (p *pass) canariesLeft() int { return p.settings.CanaryNodes - len(p.status.PassedCanaries) }

func (p *pass) canariesPassed() (gates.Decision, error) {
	if canaries := p.canariesLeft(); canaries > 0 && len(p.inFlight) >= canaries {
		return closed(reasonCanary, "%s must pass first", text.Count(canaries, "canary node"))
	}
	return open()
}

// outlastsWindows reports whether the request waits for its NodeGroup's next window. If it ended
// instead, the next would begin at the first stage again, and a long soak would never be over.
func (p *pass) outlastsWindows() bool {
	g := p.nodeGroup()
	return len(p.settings.Spec.CycleSettings.Stages) > 0 && g != nil && g.Spec.Automation.Outdated == v1.ActionCycle
}

func (p *pass) inWindow() (gates.Decision, error) {
	if !p.windowClosed() {
		return open()
	}
	return gates.Decision{Reason: gates.ReasonOutsideWindow, Message: "the window has closed, and the stages go on in the next", RetryAfter: time.Minute}, nil
}

const freezesForbidden = "CycleFreezes are not obeyed, as the controller may not list them; apply the current RBAC"

func (p *pass) thawed() (gates.Decision, error) {
	if err := p.RefreshFreezes(); err != nil {
		return gates.Decision{}, err
	}
	if freeze := p.Freeze(p.settings.Repair); freeze != nil {
		if p.detail.name = freeze.Name; freeze.Spec.Until != nil {
			p.detail.until = freeze.Spec.Until.Time
		}
	}
	return p.Thaw(p.settings.Repair), nil
}

func (p *pass) fleetAllows() (gates.Decision, error) {
	if p.settings.Repair || p.generator() == "" {
		return open()
	}
	d := p.fleet.MayRollOut(p.Facts, p.generator())
	d.RetryAfter = min(d.RetryAfter, gatePoll)
	return d, nil
}

// zoneFinished says why no node is next although some are left.
func (p *pass) zoneFinished() (gates.Decision, error) {
	if zone, bound := p.zone(); bound && len(p.queue.todo) > 0 {
		p.detail.name = zone
		return closed(reasonZone, "zone %q must be finished first", zone)
	}
	return open()
}

// embeddedState is the last answer of the embedding program's gates.
type embeddedState struct{ last *fact.AskGate }

// embedderRested keeps to a denial for as long as that has asked.
func (p *pass) embedderRested() (gates.Decision, error) {
	e := p.embedded.last
	if e == nil || !e.Done || e.Decision.Allowed {
		return open()
	}
	if left := min(e.Decision.RetryAfter, longestGateRecess) - p.Since(e.At); left > 0 {
		p.WakeIn(left)
		return e.Decision, nil
	}
	return open()
}

// embedderAllows asks once for each node, and only when nothing else holds it: a yes can use
// something up.
func (p *pass) embedderAllows() error {
	switch e := p.embedded.last; {
	case !p.Embedder.Gate:
		return nil
	case e != nil && !e.Done:
	case e != nil && e.Decision.Allowed && p.Since(e.At) <= embeddedYesLasts:
		p.embedded.last = nil
		return nil
	default:
		p.embedded.last = &fact.AskGate{Request: p.request}
		p.Background = append(p.Background, p.embedded.last)
	}
	return errClosed
}
