package karpenter

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit"
)

type record struct {
	// Name is the replacement's. A surge chooses it first, so the NodeClaim is the receipt.
	Name   string             `json:"name,omitempty"`
	Search providerkit.Search `json:"search,omitzero"`
}

type move struct {
	*providerkit.Turn[record]
	*Provider
	view view
}

// Step implements [providers.CloudProvider].
func (p *Provider) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	t, err := providerkit.Begin[record]("karpenter", step)
	if err != nil {
		return providers.Result{}, err
	}
	m := move{Turn: t, Provider: p}
	if err := json.Unmarshal(step.Group.Data, &m.view); err != nil {
		return m.Fail(providers.Errorf(providers.Blocked, "the read of group %s is not this provider's: %w", step.Group.ID, err))
	}
	if m.alive(m.Record.Name) {
		m.Replacement = m.Record.Name
	}
	switch step.Goal {
	case providers.Surge:
		return m.surge(ctx)
	case providers.Retire:
		return m.retire(ctx)
	case providers.Replace:
		return m.replace(ctx)
	case providers.RollBack:
		return m.rollBack(ctx)
	default:
		return m.unshield(ctx, m.Done) // KeepBoth: neither machine ever left service.
	}
}

func (m move) alive(id string) bool {
	member, listed := m.Group.Members[id]
	return listed && member.State != providers.Leaving
}

// old returns the old member, unless it has gone. Its name may be another's by now.
func (m move) old() (providers.Member, bool) {
	member, listed := m.Group.Members[m.Old.ID]
	return member, listed && member.Incarnation == m.Old.Incarnation
}

// disrupted reports that Karpenter has begun to replace or remove the old NodeClaim. No shield
// stops that, and it launches any replacement and drains the node itself.
func (m move) disrupted() bool {
	old, present := m.old()
	return present && old.State != providers.Leaving && m.view.Claims[old.ID].Disrupted != ""
}

func (m move) retire(ctx context.Context) (providers.Result, error) {
	old, present := m.old()
	if present && old.State != providers.Leaving {
		return m.delete(ctx, old)
	}
	return m.unshield(ctx, func() (providers.Result, error) {
		if present {
			return m.awaitEnd(old)
		}
		return m.Done()
	})
}

func (m move) rollBack(ctx context.Context) (providers.Result, error) {
	extra, listed := m.Group.Members[m.Record.Name]
	switch {
	case !listed:
		return m.Done()
	case extra.State == providers.Leaving:
		return m.awaitEnd(extra)
	case !m.IsDrained(extra):
		return m.Drain(extra)
	}
	return m.delete(ctx, extra)
}

func (m move) replace(ctx context.Context) (providers.Result, error) {
	old, present := m.old()
	switch {
	case present && old.State == providers.Leaving:
		return m.awaitEnd(old)
	case m.disrupted():
		return m.awaitDisruption()
	case present && m.Group.Busy != "":
		return m.Wait("%s", m.Group.Busy)
	case present && len(m.Group.ReplaceBlockers) > 0:
		return m.refuse(m.Group.ReplaceBlockers)
	case present && m.view.Behind:
		return m.awaitPool()
	case present:
		m.Record.Search = providerkit.NewSearch(m.Candidates)
		return m.delete(ctx, old)
	}
	living := 0
	for id := range m.Group.Members {
		if m.alive(id) {
			living++
		}
	}
	full := living >= m.Group.Size
	if m.Replacement == "" {
		m.Replacement = m.Record.Search.Pick(m.Candidates, full)
		m.Record.Name = m.Replacement
	}
	switch {
	case m.Replacement != "":
		return m.awaitService(m.Group.Members[m.Replacement])
	case full:
		return m.Done() // A scale-in has taken the place.
	}
	return m.Wait("Karpenter has not refilled the place of %s%s", m.Old.ID, m.whyDeleted(ctx, ""))
}

func (m move) delete(ctx context.Context, member providers.Member) (providers.Result, error) {
	claim := m.view.Claims[member.ID]
	only := metav1.Preconditions{UID: &claim.UID}
	if member.ProviderID == "" {
		only.ResourceVersion = &claim.Version // If it has a machine by now, that has not been drained.
	}
	return m.Mutate("delete NodeClaim "+member.ID, func() error { return m.api.Delete(ctx, claimsPath+"/"+member.ID, only) })
}

func (m move) awaitService(member providers.Member) (providers.Result, error) {
	if member.State == providers.InService {
		return m.Done()
	}
	return m.Wait("NodeClaim %s is not initialized yet: %s", member.ID, cmp.Or(member.LaunchError, member.CloudState))
}

func (m move) awaitEnd(member providers.Member) (providers.Result, error) {
	return m.Wait("Karpenter is terminating NodeClaim %s", member.ID)
}

func (m move) awaitDisruption() (providers.Result, error) {
	return m.Wait("Karpenter is disrupting NodeClaim %s itself (%s)", m.Old.ID, m.view.Claims[m.Old.ID].Disrupted)
}

func (m move) awaitPool() (providers.Result, error) {
	return m.Wait("Karpenter has not found NodePool %s Ready since its last change", m.Group.ID)
}

func (m move) refuse(blockers []string) (providers.Result, error) {
	return m.Fail(providers.Errorf(providers.Blocked, "%s", strings.Join(blockers, "; ")))
}
