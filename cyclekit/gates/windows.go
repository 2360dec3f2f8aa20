package gates

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// horizon covers a weekly window that daylight saving skips once.
const horizon = 21 * day

// Windows is a gate that allows while any of its windows is open. With no windows
// it always allows.
//
// A window is open whenever a clock on the wall in its zone shows a time inside
// it. So when daylight saving skips an hour, that part of a window is lost, and
// when it repeats an hour, that part comes twice.
type Windows struct{ windows []window }

// ParseWindows returns the gate for some windows, or an error that names the
// first value that it does not understand.
func ParseWindows(specs ...Window) (*Windows, error) {
	windows := make([]window, len(specs))
	for i, spec := range specs {
		var err error
		if windows[i], err = parseWindow(spec); err != nil {
			return nil, fmt.Errorf("windows[%d]: %w", i, err)
		}
	}
	return &Windows{windows}, nil
}

// WindowState is where a moment lies among [Windows]. Windows that touch or
// overlap count as one. A time is zero if it is not within three weeks, as when
// the windows are always open.
type WindowState struct {
	// Open is whether a window is open.
	Open bool
	// Closes is when that window closes. It is zero if none is open.
	Closes time.Time
	// Opens is when the next one opens.
	Opens time.Time
}

// At returns the state at t, with times in t's location.
func (w *Windows) At(t time.Time) WindowState {
	if len(w.windows) == 0 {
		return WindowState{Open: true}
	}
	t = t.Round(0) // the results are times on the wall, not monotonic ones
	if !w.contains(t) {
		return WindowState{Opens: w.next(t, true)}
	}
	state := WindowState{Open: true, Closes: w.next(t, false)}
	if !state.Closes.IsZero() {
		state.Opens = w.next(state.Closes, true)
	}
	return state
}

// Check allows if a window is open now, and otherwise says when the next opens.
func (w *Windows) Check(context.Context) (Decision, error) {
	r := w.read()
	return r.Decision, r.err
}

func (w *Windows) read() reading {
	if w == nil {
		return fail(errNilGate)
	}
	now := time.Now()
	state := w.At(now)
	if state.Open {
		r := allow(unlimited)
		r.until = state.Closes
		return r
	}
	if state.Opens.IsZero() {
		return deny(ReasonOutsideWindow, "no window opens within three weeks", horizon)
	}
	r := deny(ReasonOutsideWindow, "the next window opens at "+state.Opens.UTC().Format(time.RFC3339), state.Opens.Sub(now))
	r.until = state.Opens
	return r
}

func (w *Windows) contains(t time.Time) bool {
	return slices.ContainsFunc(w.windows, func(one window) bool { return one.contains(t) })
}

// next returns the first moment after t at which the windows are open, or closed.
func (w *Windows) next(t time.Time, open bool) time.Time {
	for end := t.Add(horizon); t.Before(end); {
		edge := end
		for _, one := range w.windows {
			if next := one.nextEdge(t); next.Before(edge) {
				edge = next
			}
		}
		if t = edge; w.contains(t) == open {
			return t
		}
	}
	return time.Time{}
}
