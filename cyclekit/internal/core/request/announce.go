package request

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/cyclekit/notify"
)

// maxAnnounced is how many replacements fit into the 1 kB of an Event's note.
const maxAnnounced = 6

// announce tells people how the status just stored differs from the one before. Going by
// what is stored, nothing is told twice across a restart.
func (p *pass) announce(r *v1.CycleNodeRequest, was *v1.CycleNodeRequestStatus) {
	now := &r.Status
	notice := func(kind notify.Kind, message string) {
		if !r.Spec.DryRun {
			p.Tell(fact.Notice{Notice: notify.Notice{Kind: kind, Request: r, Message: message}})
		}
	}
	event := func(warning bool, reason, note string) {
		p.Tell(fact.Event{Object: r, Warning: warning, Reason: reason, Action: "Cycle", Note: string(text.Long(note))})
	}
	if was.ChosenAt == nil && now.ChosenAt != nil && now.Progress.Total > 0 {
		notice(notify.Started, fmt.Sprintf("Replacing %s in %s", text.Count(now.Progress.Total, "node"), text.Some(now.Groups)))
	}

	// Naming a node as related keeps one event from merging into another.
	for some := range slices.Chunk(p.replaced, maxAnnounced) {
		first, notes := &some[0].Spec.Node, make([]string, len(some))
		for i, j := range some {
			notes[i] = node.Replaced(j)
		}
		p.Tell(fact.Event{
			Object: r, Related: &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: first.Name, UID: first.UID},
			Reason: "NodeReplaced", Action: "Cycle", Note: string(text.Long("Replaced " + strings.Join(notes, ", "))),
		})
	}
	p.replaced = nil

	// Of those that foreseeably block, only the first is news: there may be thousands.
	for i, b := range now.BlockedNodes {
		known := slices.ContainsFunc(was.BlockedNodes, func(old v1.BlockedNode) bool { return old.Name == b.Name && old.Restored == b.Restored })
		if known || !b.Restored && (i > 0 || len(was.BlockedNodes) > 0) {
			continue
		}
		message := fmt.Sprintf("Node %s is blocked: %s", b.Name, b.Message)
		notice(notify.Blocked, message)
		if !b.Restored { // a restored one has an event of its own
			event(true, "NodeBlocked", message)
		}
	}

	if was.Phase == now.Phase || now.Phase == v1.PhasePending {
		return
	}
	failed := now.Phase == v1.PhaseFailed || now.Phase == v1.PhaseHealing && fact.Fails(now.Reason)
	p.Tell(fact.Log{Message: "Request changed phase", Values: []string{"phase", string(now.Phase), "reason", string(now.Reason), "message", string(now.Message)}})
	event(failed, string(now.Phase), cmp.Or(string(now.Message), string(now.Phase)))
	if now.Phase.Ended() {
		notice(notify.Ended, string(now.Message))
	}
}
