package replace

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// PassedCanary reports whether v is a canary that has finished well.
func (v View) PassedCanary() bool {
	return v.Spec.Canary && v.Status.Step == v1.StepFinished && v.Status.Retired && v.Status.Failure == nil && v.Status.Leftover == ""
}

// HasOutcome reports whether v has come to something that its request must remember.
func (v View) HasOutcome() bool {
	return v.Status.Failure != nil || v.Status.Leftover != "" || v.PassedCanary()
}

func (f *flight) finishing(ctx context.Context) (*wait, error) {
	if err := f.liftMarks(ctx); err != nil {
		return nil, err
	}
	f.publish()
	f.e.mu.Lock()
	view, released := f.view, f.released
	f.e.mu.Unlock()

	// An outcome that the request has to remember stays in the journal until it does.
	if view.HasOutcome() && !released {
		if journal.Stored(f.j) && f.stored.Status.Step != v1.StepFinished {
			if err := f.save(ctx); err != nil {
				return nil, err
			}
		}
		f.e.Requests.Wake(f.j.Spec.RequestName)
		return waitFor("the request to record the outcome"), nil
	}
	if !f.lost {
		if err := f.e.store.Remove(ctx, f.j); err != nil {
			f.setStale(true)
			return nil, err
		}
	}
	f.announce()
	f.depart()
	return nil, nil
}

func (f *flight) announce() {
	if f.orders.Request == nil || !journal.Stored(f.j) {
		return
	}
	old, status := &f.j.Spec.Node, &f.j.Status
	kind, reason, note := corev1.EventTypeNormal, "NodeRolledBack", "Rolled back node "+old.Name
	switch {
	case status.Leftover != "":
		kind, reason, note = corev1.EventTypeWarning, string(v1.ReasonCleanupIncomplete), string(status.Leftover)
	case status.Failure != nil:
		kind, reason, note = corev1.EventTypeWarning, string(status.Failure.Reason), fmt.Sprintf("Node %s: %s", old.Name, status.Failure.Message)
	case status.Retired && status.Replacement != nil:
		reason, note = "NodeReplaced", fmt.Sprintf("Replaced node %s with %s", old.Name, describe(status.Replacement))
	case status.Retired:
		reason, note = "NodeReplaced", "Replaced node "+old.Name
	}
	// Naming the node as related keeps one node's event from merging into another's.
	related := &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: old.Name, UID: old.UID}
	f.e.Events.Eventf(f.orders.Request, related, kind, reason, "Cycle", "%s", text.Long(note))
}
