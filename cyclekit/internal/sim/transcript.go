package sim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cyclekit/kit/cyclekit/internal/core"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// Detail is how much a transcript tells.
type Detail int

const (
	// Story has the passes that take a step, change something or wait for something new.
	Story Detail = iota
	// Everything has every pass, with its reads.
	Everything
)

// Transcribe is Run, and tells what happened too.
func Transcribe(h History, detail Detail) (Result, string) {
	w := newWorld(h)
	w.transcript = &transcript{w: w, detail: detail, passes: map[*job]*passText{}}
	result := w.run()
	return result, w.transcript.String()
}

// transcript has a line for each event and step, and for the effects between them. A nil
// one records nothing.
type transcript struct {
	strings.Builder
	w      *world
	detail Detail
	passes map[*job]*passText
}

type passText struct {
	who, waiting string
	effects      []string
	// told is set if the outstanding effect is among them.
	told bool
}

// printable prints an event's options, if anybody asks.
type printable struct{ *Event }

func (p printable) String() string { return printOptions(p.Event) }

func (w *world) note(format string, args ...any) {
	if w.transcript != nil && w.now >= 0 {
		w.transcript.line("*", fmt.Sprintf(format, args...))
	}
}

func (t *transcript) line(who, text string) {
	fmt.Fprintf(&t.Builder, "%9.2f %-8s %s\n", t.w.now.Seconds(), who, text)
}

func (t *transcript) flush(pass *passText, last ...string) {
	if all := slices.Concat(pass.effects, last); len(all) > 0 {
		t.line(pass.who, strings.Join(all, ", "))
	}
	pass.effects = nil
}

func (t *transcript) decided(p *process, j *job, d fact.Decision) {
	if t == nil {
		return
	}
	if t.passes[j] == nil {
		t.passes[j] = &passText{who: j.Name}
	}
	pass, waiting := t.passes[j], ""
	if journal := p.inFlight(j.Name); journal != nil {
		pass.who, waiting = journal.Spec.Node.Name, journal.Waiting
	}
	for _, report := range d.Reports {
		if r, ok := report.(fact.Stepped); ok {
			t.flush(pass)
			t.line(pass.who, fmt.Sprintf("%s -> %s: %s", r.From, r.To, r.Exit))
		}
	}
	if d.Effect != nil {
		text, changes := describeEffect(d.Effect)
		if pass.told = changes && j.Kind == core.Node || t.detail == Everything; pass.told {
			pass.effects = append(pass.effects, text)
		}
		if t.detail == Everything {
			t.flush(pass)
		}
		return
	}
	if strings.Contains(waiting, fact.ErrReading.Error()) && t.detail == Story {
		waiting = pass.waiting
	}
	var last []string
	if waiting != pass.waiting && waiting != "" {
		last = append(last, waiting)
	}
	if pass.waiting = waiting; d.Wake > 0 && (len(last)+len(pass.effects) > 0 || t.detail == Everything) {
		last = append(last, "wake in "+max(d.Wake.Round(10*time.Millisecond), time.Millisecond).String())
	}
	t.flush(pass, last...)
}

func (t *transcript) answered(j *job, err error) {
	if t != nil && err != nil && t.passes[j].told {
		t.flush(t.passes[j], fmt.Sprintf("fails (%v)", err))
	}
}

func nameOf(e fact.Effect) string { return reflect.TypeOf(e).Elem().Name() }

func describeEffect(effect fact.Effect) (text string, changes bool) {
	switch e := effect.(type) {
	case *fact.Step:
		if e.Step.Intent == "" {
			return fmt.Sprintf("Ask(%s %s)", e.Step.Goal, e.Step.Candidates), false
		}
		return "Send(" + strings.TrimSpace(e.Step.Intent) + ")", true
	case *fact.Mark:
		return "Mark(" + e.Nodes[0].Name + " " + describeEdit(e.Edit) + ")", true
	case *fact.Evict:
		if e.Force {
			return "Evict(force)", false
		}
	case *fact.ReadNode:
		return "ReadNode(" + e.Name + ")", false
	case *fact.DeleteNode:
		return "DeleteNode(" + e.Node.Name + ")", true
	case *fact.SaveJournal, *fact.RemoveJournal:
		return nameOf(e), true
	}
	return nameOf(effect), false
}

func describeEdit(e marks.Edit) string {
	switch {
	case e.Label != "":
		return "choose"
	case slices.Contains(e.Add, marks.Cordon):
		return "cordon"
	case len(e.Add) > 0:
		return "shield"
	case len(e.Lift) > 0:
		return "uncordon"
	case len(e.Disown) > 0:
		return "lift all but the cordon"
	}
	return "lift"
}
