package karpenter

import (
	"context"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit/kubeapi"
)

func (m move) surge(ctx context.Context) (providers.Result, error) {
	if m.disrupted() {
		return m.awaitDisruption()
	}
	switch extra, listed := m.Group.Members[m.Record.Name]; {
	case m.Replacement != "":
		return m.awaitService(extra)
	case listed:
		return m.Wait("Karpenter is terminating the replacement %s%s", extra.ID, m.whyDeleted(ctx, extra.ID))
	case m.Group.Busy != "":
		return m.Wait("%s", m.Group.Busy)
	case len(m.Group.SurgeBlockers) > 0:
		return m.refuse(m.Group.SurgeBlockers)
	case m.view.Behind:
		return m.awaitPool()
	}
	if limit := exceeded(m.Group, m.view, m.Old.ID, 1+m.unlistedPeers()); limit != "" {
		err := providers.Errorf(providers.NoCapacity, "NodePool %s has no room for another node under its limit on %s", m.Group.ID, limit)
		if len(m.Peers) > 0 {
			return m.Wait("%v", err) // They will make room.
		}
		return m.Fail(err)
	}
	return m.create(ctx)
}

func (m move) create(ctx context.Context) (providers.Result, error) {
	for m.Record.Name == "" || m.Group.Members[m.Record.Name].ID != "" {
		m.Record.Name = newName(m.Group.ID)
	}
	intent := "create NodeClaim " + m.Record.Name
	sends := m.Permits(intent)
	result, err := m.Mutate(intent, func() error {
		var pool nodePool
		var old nodeClaim
		if err := m.api.Get(ctx, poolsPath+"/"+m.Group.ID, &pool); err != nil {
			return err
		}
		if err := m.api.Get(ctx, claimsPath+"/"+m.Old.ID, &old); apierrors.IsNotFound(err) {
			return providers.Errorf(providers.Conflict, "NodeClaim %s has gone", m.Old.ID)
		} else if err != nil {
			return err
		}
		if err := m.api.Create(ctx, claimsPath, successor(m.Record.Name, &pool, &old)); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return nil
	})
	if result.Next == providers.Wait && !sends {
		if why := m.whyDeleted(ctx, m.Record.Name); why != "" {
			result.Message = "Karpenter has deleted the replacement" + why
		}
	}
	return result, err
}

// unlistedPeers counts the NodeClaims that peers may have created since the read. A surge
// that has a name was given its room then, so two never wait for each other.
func (m move) unlistedPeers() (n int) {
	for _, peer := range m.Peers {
		name := m.RecordOf(peer).Name
		if m.Record.Name == "" && peer.Goal == providers.Surge && name != "" && m.Group.Members[name].ID == "" {
			n++
		}
	}
	return n
}

// whyDeleted returns a suffix for a message, or "". When there is no capacity Karpenter
// deletes the NodeClaim, and only an Event says why. With no name, any of the pool's will do.
func (m move) whyDeleted(ctx context.Context, claim string) string {
	selector := "involvedObject.kind=NodeClaim,type=Warning"
	if claim != "" {
		selector += ",involvedObject.name=" + claim
	}
	events, _ := kubeapi.List[corev1.Event](ctx, m.api, eventsPath, url.Values{"fieldSelector": {selector}}) // The wait is the same without a reason.
	events = slices.DeleteFunc(events, func(e corev1.Event) bool {
		failed := e.Reason == "InsufficientCapacityError" || e.Reason == "NodeClassNotReady"
		return !failed || claim == "" && !strings.HasPrefix(e.InvolvedObject.Name, m.Group.ID+"-")
	})
	if len(events) == 0 {
		return ""
	}
	return ": " + slices.MaxFunc(events, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message
}
