package providerkit_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudmodel"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/providerkit"
	"github.com/cyclekit/kit/providers/providertest"
)

// api is what the provider needs of the cloud's SDK. Its errors have a providers.Kind.
type api interface {
	List(ctx context.Context, group string) (cloudmodel.Listing, error)
	Exists(ctx context.Context, group, name string) (bool, error)
	Create(ctx context.Context, group, name, zone string) error
	DeleteIf(ctx context.Context, group, name, serial string) error
	Rebuild(ctx context.Context, group, name, serial string) error
}

type provider struct{ api api }

func (provider) CanonicalProviderID(id string) (string, error) {
	if !strings.HasPrefix(id, "mycloud://") {
		return "", providers.Errorf(providers.NotFound, "%q is another cloud's", id)
	}
	return id, nil
}

func (p provider) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	list, err := p.api.List(ctx, name)
	if err != nil {
		return nil, err
	}
	group := &providers.Group{ID: name, Size: list.Size, Zones: list.Zones, Members: map[string]providers.Member{}}
	for _, s := range list.Servers {
		m := providers.Member{ID: s.Name, Incarnation: s.Serial, ProviderID: s.ProviderID, Zone: s.Zone, State: s.State, LaunchError: s.LaunchError}
		if s.Serial != "" && s.Image != list.Image {
			m.Drift = "runs " + s.Image + ", not " + list.Image
		}
		group.Members[m.ID] = m
	}
	return group, nil
}

// record is stored before each mutation. The name is chosen first, so a repeated
// creation is harmless and the server is its own receipt.
type record struct {
	Name string `json:"name,omitempty"`
	Seen bool   `json:"seen,omitempty"`
}

type move struct {
	*providerkit.Turn[record]
	api api
}

func (p provider) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	t, err := providerkit.Begin[record]("mycloud", step)
	if err != nil {
		return providers.Result{}, err
	}
	m := move{t, p.api}
	old, hasOld := m.Group.Members[m.Old.ID]
	extra, hasExtra := m.Group.Members[m.Record.Name]
	if hasExtra {
		m.Record.Seen, m.Replacement = true, extra.ID
	}
	switch {
	case m.Goal == providers.Surge && hasExtra:
		return m.await(extra)
	case m.Goal == providers.Surge:
		return m.create(ctx)
	case m.Goal == providers.Retire && hasOld:
		// A server that was rebuilt under the old one's name has not been drained.
		return m.remove(ctx, old, old.Incarnation == m.Old.Incarnation)
	case m.Goal == providers.Replace && hasOld:
		return m.rebuild(ctx, old)
	case m.Goal == providers.RollBack && hasExtra:
		return m.remove(ctx, extra, false)
	case m.Goal == providers.RollBack && m.MayHaveLanded("create "+m.Record.Name):
		// Lists lag, so being absent from one proves nothing.
		if exists, err := m.api.Exists(ctx, m.Group.ID, m.Record.Name); err != nil {
			return m.Fail(err)
		} else if exists {
			return m.Wait("%s is not listed yet", m.Record.Name)
		}
	}
	return m.Done()
}

func (m move) create(ctx context.Context) (providers.Result, error) {
	if m.Record.Name == "" || m.Record.Seen { // Seen and now gone: an autoscaler has taken it.
		*m.Record = record{Name: m.Group.ID + "-" + strings.ToLower(rand.Text()[:8])}
	}
	return m.Mutate("create "+m.Record.Name, func() error {
		return m.api.Create(ctx, m.Group.ID, m.Record.Name, m.Old.Zone)
	})
}

func (m move) rebuild(ctx context.Context, server providers.Member) (providers.Result, error) {
	switch {
	case server.Incarnation != m.Old.Incarnation:
		m.Replacement = server.ID
		return m.await(server)
	case server.State == providers.Leaving:
		return m.Wait("%s is terminating", server.ID)
	}
	return m.Mutate("rebuild "+server.ID, func() error {
		return m.api.Rebuild(ctx, m.Group.ID, server.ID, server.Incarnation)
	})
}

func (m move) remove(ctx context.Context, server providers.Member, drained bool) (providers.Result, error) {
	switch {
	case server.State == providers.Leaving:
		return m.Wait("%s is terminating", server.ID)
	case !drained && !m.IsDrained(server):
		return m.Drain(server)
	}
	// It may have been rebuilt since the read, so the call names the machine that was drained.
	return m.Mutate("delete "+server.ID, func() error {
		return m.api.DeleteIf(ctx, m.Group.ID, server.ID, server.Incarnation)
	})
}

func (m move) await(server providers.Member) (providers.Result, error) {
	if server.State == providers.InService {
		return m.Done()
	}
	return m.Wait("%s is not in service: %s", server.ID, cmp.Or(server.LaunchError, string(server.State)))
}

func TestConformance(t *testing.T) {
	providertest.Run(t, providertest.Backend{
		Zones: 3,
		New: func(timing cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error) {
			cloud := cloudmodel.New("mycloud", timing)
			return provider{cloud}, cloud, nil
		},
	})
}
