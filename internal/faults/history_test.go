package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// history is a rollout and all that befalls it.
type history struct {
	mechanism
	nodes, zones          int
	concurrency, maxSurge int32
	timing                cloudsim.Timing
	canary                bool
	// podStart and grace stretch the steps between the cordon and the termination.
	podStart, grace time.Duration
	// full starts an AWS group with no more room than its mechanism needs.
	full bool
	// cleanup has Nodes deleted along with their machines, as a cloud controller does.
	cleanup bool
	events  []event
}

// event is one piece of bad luck.
type event struct {
	kind string
	// It comes once the controller has made so many more writes, to the cloud or to
	// Kubernetes, and then after a pause. That puts it where things are happening.
	writes int
	pause  time.Duration
	// pick chooses a machine or a number of calls, and span is how long it lasts.
	pick int
	span time.Duration
}

func (h history) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %d nodes in %d zones, concurrency %d, maxSurge %d, %+v, canary %t, cleanup %t, full %t, podStart %s, grace %s",
		h.mechanism, h.nodes, h.zones, h.concurrency, h.maxSurge, h.timing, h.canary, h.cleanup, h.full, h.podStart, h.grace)
	for _, e := range h.events {
		fmt.Fprintf(&b, "\n  after %d writes and %s: %s (pick %d, span %s)", e.writes, e.pause, e.kind, e.pick, e.span)
	}
	return b.String()
}

// oneOf draws evenly, where rapid's own choice favours the first few.
func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return values[upTo(t, label, len(values))]
}

func upTo(t *rapid.T, label string, n int) (drawn int) {
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 12, 12).Draw(t, label) {
		if drawn *= 2; bit {
			drawn++
		}
	}
	return drawn % n
}

func histories() *rapid.Generator[history] {
	const s = time.Second
	kinds := slices.Sorted(maps.Keys(mishaps))
	events := rapid.Custom(func(t *rapid.T) event {
		return event{
			kind:   oneOf(t, "kind", kinds...),
			writes: upTo(t, "writes", oneOf(t, "pace", 3, 8, 16)),
			pause:  oneOf(t, "pause", 0, 0, s/10, s, 3*s, 8*s),
			pick:   upTo(t, "pick", 60),
			span:   oneOf(t, "span", 2*s, 10*s, 45*s, 150*s),
		}
	})
	return rapid.Custom(func(t *rapid.T) history {
		h := history{
			mechanism:   oneOf(t, "mechanism", slices.Concat(mechanisms(), otherGroups())...),
			nodes:       oneOf(t, "nodes", 2, 3, 4),
			zones:       oneOf(t, "zones", 1, 2, 3),
			concurrency: oneOf[int32](t, "concurrency", 1, 2),
			timing: cloudsim.Timing{
				Boot: oneOf(t, "boot", 5*s, 30*s), Transition: oneOf(t, "transition", s, 5*s), ReadLag: oneOf(t, "lag", 0, s, 4*s, 12*s),
			},
			canary:   oneOf(t, "canary", false, false, false, true),
			cleanup:  rapid.Bool().Draw(t, "cleanup"),
			full:     rapid.Bool().Draw(t, "full"),
			podStart: oneOf(t, "podStart", s, 6*s),
			grace:    oneOf(t, "grace", 0, 0, 15*s),
			events:   rapid.SliceOfN(events, 3, 10).Draw(t, "events"),
		}
		// One kind comes again and again, so that it meets the others at many moments.
		theme := oneOf(t, "theme", kinds...)
		for i := range h.events {
			if oneOf(t, "themed", true, false, false) {
				h.events[i].kind = theme
			}
		}
		// Most faults hide on the way back, so half of the histories are sure to take it.
		if turn := oneOf(t, "turn", "", "", "", "", "cancel", "cancel", "delete", "repair"); turn != "" {
			h.events[upTo(t, "when", 3)].kind = turn
		}
		h.maxSurge = h.concurrency + oneOf[int32](t, "spare", 0, 1)
		return h
	})
}

// otherGroups are the kinds of group that have no mechanism of their own.
func otherGroups() []mechanism {
	return []mechanism{
		{rig.AWSManaged, v1.StrategySurge}, {rig.AWSWarmPool, v1.StrategySurge}, {rig.AWSWeighted, v1.StrategyTerminateFirst},
		{rig.GCPManaged, v1.StrategySurge}, {rig.GCPDefault, v1.StrategyTerminateFirst},
		{rig.Karpenter, v1.StrategySurge}, {rig.KarpenterStatic, v1.StrategyTerminateFirst}, {rig.ClusterAPI, v1.StrategySurge}, {rig.ClusterAPI, v1.StrategyTerminateFirst},
	}
}
