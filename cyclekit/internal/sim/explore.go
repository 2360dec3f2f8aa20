package sim

import (
	"slices"
)

// Search is a bounded space of histories: Base, with up to Depth of the Faults, each struck
// at any Move.
type Search struct {
	Base History
	// Faults have no triggers yet. The events of one strike together.
	Faults [][]Event
	Depth  int
}

// Extent is how large a search turned out to be.
type Extent struct {
	// Runs went on to their end. States were struck with every fault, and Skipped had been before.
	Runs, States, Skipped, Excused int
}

// Explore plays every history of a search, breadth first, until one breaks an invariant. It
// returns that one, or nil.
//
// The core cannot be copied, so a state is reached by playing its history from the start.
// One that differs from an earlier one only in times and versions is not struck again.
func Explore(s Search) (size Extent, failed *History) {
	seen := map[uint64]bool{}
	level := []History{s.Base}
	for depth := 0; depth <= s.Depth; depth++ {
		var next []History
		for _, h := range level {
			w := newWorld(h)
			if depth < s.Depth {
				w.atMove = func(nth int, what Point) {
					if nth < lastMove(h) {
						return
					}
					state := w.fingerprint(what, nth == lastMove(h))
					if seen[state] {
						size.Skipped++
						return
					}
					seen[state] = true
					size.States++
					for _, fault := range s.Faults {
						next = append(next, strikeAt(h, nth, fault))
					}
				}
			}
			result := w.run()
			size.Runs++
			size.Excused += min(len(result.Excused), 1)
			if result.Violation != nil {
				return size, &h
			}
		}
		level = next
	}
	return size, nil
}

// lastMove returns that at which h's last fault strikes, or 0.
func lastMove(h History) int {
	if at := h.Events[len(h.Events)-1].At; at.Point == Move {
		return at.Nth
	}
	return 0
}

func strikeAt(h History, nth int, fault []Event) History {
	h.Events = slices.Clone(h.Events)
	for _, e := range fault {
		e.At = Trigger{Point: Move, Nth: nth}
		h.Events = append(h.Events, e)
	}
	return h
}
