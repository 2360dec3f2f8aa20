package fake

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/providerkit"
)

type record struct {
	// Name is chosen before the member is created, so the member is the receipt.
	Name string `json:"name,omitempty"`
	// Created is set once the member is known to have existed.
	Created bool `json:"created,omitempty"`
}

type move struct {
	*providerkit.Turn[record]
	cloud *Cloud
}

// Step implements [providers.CloudProvider].
func (c *Cloud) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	t, err := providerkit.Begin[record]("fake", step)
	if err != nil {
		return providers.Result{}, err
	}
	m := move{t, c}
	if _, listed := m.Group.Members[m.Record.Name]; listed {
		m.Record.Created, m.Replacement = true, m.Record.Name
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
		return m.Done() // KeepBoth: neither machine ever left service.
	}
}

func (m move) surge(ctx context.Context) (providers.Result, error) {
	if member, listed := m.Group.Members[m.Record.Name]; listed {
		return m.await(member)
	}
	if m.Record.Created {
		if result, unseen, err := m.awaitListing(ctx); unseen {
			return result, err
		}
		// Someone removed it and lowered the size, so start again.
		*m.Record = record{}
	}
	if why := cmp.Or(m.Group.Busy, m.Group.Full); why != "" && !m.MayHaveLanded("create "+m.Record.Name) {
		return m.Wait("%s", why)
	}
	if m.Record.Name == "" {
		m.Record.Name = m.Group.ID + "-" + strings.ToLower(rand.Text()[:8])
	}
	name := m.Record.Name
	return m.Mutate("create "+name, func() error {
		err := m.cloud.api.Create(ctx, m.Group.ID, name, m.Old.Zone)
		m.Record.Created = err == nil
		return err
	})
}

func (m move) retire(ctx context.Context) (providers.Result, error) {
	old, listed := m.Group.Members[m.Old.ID]
	if !listed {
		return m.Done()
	}
	// A machine that was rebuilt in the old one's place has not been drained.
	return m.remove(ctx, old, old.Incarnation == m.Old.Incarnation)
}

func (m move) replace(ctx context.Context) (providers.Result, error) {
	member, listed := m.Group.Members[m.Old.ID]
	switch {
	case !listed:
		return m.Done()
	case member.Incarnation != m.Old.Incarnation:
		m.Replacement = member.ID
		return m.await(member)
	case member.State == providers.Leaving:
		return m.Wait("%s is terminating", member.ID)
	}
	return m.Mutate("rebuild "+member.ID, func() error {
		return m.cloud.api.Rebuild(ctx, m.Group.ID, member.ID, member.Incarnation)
	})
}

func (m move) rollBack(ctx context.Context) (providers.Result, error) {
	if member, listed := m.Group.Members[m.Record.Name]; listed {
		return m.remove(ctx, member, false)
	}
	if m.MayHaveLanded("create " + m.Record.Name) {
		if result, unseen, err := m.awaitListing(ctx); unseen {
			return result, err
		}
	}
	return m.Done()
}

func (m move) await(member providers.Member) (providers.Result, error) {
	if member.State == providers.InService {
		return m.Done()
	}
	return m.Wait("%s is not in service yet: %s", member.ID, cmp.Or(member.LaunchError, member.CloudState))
}

// awaitListing tells a replacement that reads do not show yet from one that
// does not exist. The step ends with its result if unseen is set.
func (m move) awaitListing(ctx context.Context) (result providers.Result, unseen bool, err error) {
	unseen, err = m.cloud.api.Exists(ctx, m.Group.ID, m.Record.Name)
	if err != nil {
		result, err = m.Fail(err)
		return result, true, err
	}
	result, err = m.Wait("%s is not listed yet", m.Record.Name)
	return result, unseen, err
}

func (m move) remove(ctx context.Context, member providers.Member, drained bool) (providers.Result, error) {
	if member.State == providers.Leaving {
		return m.Wait("%s is terminating", member.ID)
	}
	if !drained && !m.IsDrained(member) {
		return m.Drain(member)
	}
	return m.Mutate("delete "+member.ID, func() error {
		return m.cloud.api.Delete(ctx, m.Group.ID, member.ID)
	})
}
