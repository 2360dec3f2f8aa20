package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/cyclekit/notify"
)

// announce tells people how the status just stored differs from the one before.
// Going by what is stored, nothing is told twice across a restart.
func (p *pass) announce(ctx context.Context, was *v1.CycleNodeRequestStatus) {
	now := &p.request.Status
	tell := func(kind notify.Kind, message string) {
		if !p.request.Spec.DryRun {
			p.notify(notify.Notice{Kind: kind, Request: p.request.DeepCopy(), Message: message})
		}
	}
	if was.ChosenAt == nil && now.ChosenAt != nil && now.Progress.Total > 0 {
		tell(notify.Started, fmt.Sprintf("Replacing %s in %s", text.Count(now.Progress.Total, "node"), text.Some(now.Groups)))
	}

	// Of those that foreseeably block, only the first is news: there may be thousands.
	for i, b := range now.BlockedNodes {
		known := slices.ContainsFunc(was.BlockedNodes, func(old v1.BlockedNode) bool { return old.Name == b.Name && old.Restored == b.Restored })
		if known || !b.Restored && (i > 0 || len(was.BlockedNodes) > 0) {
			continue
		}
		message := fmt.Sprintf("Node %s is blocked: %s", b.Name, b.Message)
		tell(notify.Blocked, message)
		if !b.Restored { // a restored one has an event of its own
			p.Events.Eventf(p.request, nil, corev1.EventTypeWarning, "NodeBlocked", "Cycle", "%s", text.Long(message))
		}
	}

	if was.Phase == now.Phase || now.Phase == v1.PhasePending {
		return
	}
	kind := corev1.EventTypeNormal
	if now.Phase == v1.PhaseFailed || now.Phase == v1.PhaseHealing && now.Reason != v1.ReasonCancelled && now.Reason != v1.ReasonWindowClosed {
		kind = corev1.EventTypeWarning
	}
	log.FromContext(ctx).Info("Request changed phase", "phase", now.Phase, "reason", now.Reason, "message", now.Message)
	p.Events.Eventf(p.request, nil, kind, string(now.Phase), "Cycle", "%s", text.Long(cmp.Or(string(now.Message), string(now.Phase))))
	if now.Phase.Ended() {
		tell(notify.Ended, string(now.Message))
	}
}
