package sim

import (
	"reflect"
	"slices"
	"time"
)

// Shrink returns the simplest history it can find that breaks the same invariant as h.
func Shrink(h History, broken Invariant) History {
	return shrink(h, func(h History) bool {
		v := Run(h).Violation
		return v != nil && v.Invariant == broken
	})
}

func shrink(h History, fails func(History) bool) History {
	for shrunk := true; shrunk; {
		shrunk = false
		for i := 0; ; i++ {
			all := simpler(h)
			if i >= len(all) {
				break
			}
			if fails(all[i]) {
				h, shrunk = all[i], true
				i--
			}
		}
	}
	return h
}

// simpler returns the histories that are one change simpler than h, the boldest first.
func simpler(h History) (all []History) {
	change := func(edit func(*History) (changed bool)) {
		other := h
		if other.Events = slices.Clone(h.Events); edit(&other) {
			all = append(all, other)
		}
	}
	options := func(owner func(*History) any) {
		for i := range optionsOf(owner(&h)) {
			for _, lessen := range []func(option) bool{unset, halve} {
				change(func(h *History) bool { return lessen(optionsOf(owner(h))[i]) })
			}
		}
	}
	for i := range h.Events {
		change(func(h *History) bool { h.Events = slices.Delete(h.Events, i, i+1); return true })
	}
	options(func(h *History) any { return &h.Setup })
	for i, e := range h.Events {
		options(func(h *History) any { return &h.Events[i] })
		change(func(h *History) bool { h.Events[i].At.After = 0; return e.At.After > 0 })
		change(func(h *History) bool { h.Events[i].At.Nth--; return e.At.Nth > 1 })
	}
	return all
}

func unset(o option) bool {
	if o.value.IsZero() || o.name == "cloud" || o.name == "machines" || o.name == "target" {
		return false
	}
	o.value.SetZero()
	return true
}

// halve takes a duration toward 0 by halves, and a count by ones.
func halve(o option) bool {
	switch {
	case o.value.Kind() == reflect.Int && o.value.Int() > 1 && o.name != "seed":
		o.value.SetInt(o.value.Int() - 1)
	case o.value.Kind() == reflect.Int64 && o.value.Int() >= int64(2*time.Second):
		o.value.SetInt(int64((time.Duration(o.value.Int()) / 2).Truncate(time.Second)))
	default:
		return false
	}
	return true
}
