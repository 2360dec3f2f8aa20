// Package fake is a cloud that lives in memory, together with its provider. It
// is for tests and demonstrations.
//
// A member keeps its ID when its machine is rebuilt, and gets a new incarnation,
// provider ID and node name.
package fake

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudmodel"
	"github.com/cyclekit/kit/providers/cloudsim"
)

const scheme = "fake://"

// steering keeps the embedded field out of the exported API.
type steering = cloudsim.Cloud

// Cloud is both a [providers.CloudProvider] and the [cloudsim.Cloud] behind it.
// A group's canonical ID is its name, which ReadGroup also accepts with the
// prefix "fake://".
type Cloud struct {
	steering
	api *cloudmodel.Cloud

	mu sync.Mutex
	// busy and full are keyed by group, and maintenance by provider ID.
	busy, full  map[string]string
	maintenance map[string]providers.Maintenance
}

var (
	_ providers.CloudProvider = (*Cloud)(nil)
	_ cloudsim.Cloud          = (*Cloud)(nil)
)

// New returns a cloud with no groups. Close it after use.
func New(timing cloudsim.Timing) *Cloud {
	model := cloudmodel.New("fake", timing)
	return &Cloud{
		steering: model, api: model,
		busy: map[string]string{}, full: map[string]string{}, maintenance: map[string]providers.Maintenance{},
	}
}

// SetBusy makes a group report [providers.Group.Busy], until it is called with "".
// No surge begins meanwhile.
func (c *Cloud) SetBusy(group, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy[group] = reason
}

// SetFull makes a group report [providers.Group.Full], until it is called with "".
// No surge begins meanwhile.
func (c *Cloud) SetFull(group, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.full[group] = reason
}

// SetMaintenance gives a machine a notice, or with the zero value withdraws it. The
// notice is only reported: use Kill to end the machine when it is due.
func (c *Cloud) SetMaintenance(machineID string, notice providers.Maintenance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.maintenance[scheme+machineID] = notice
}

// CanonicalProviderID implements [providers.CloudProvider].
func (c *Cloud) CanonicalProviderID(providerID string) (string, error) {
	if name, ok := strings.CutPrefix(providerID, scheme); !ok || name == "" {
		return "", providers.Errorf(providers.NotFound, "provider ID %q is not of the form %sNAME", providerID, scheme)
	}
	return providerID, nil
}

// ReadGroup implements [providers.CloudProvider].
func (c *Cloud) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	id := strings.TrimPrefix(name, scheme)
	list, err := c.api.List(ctx, id)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	group := &providers.Group{
		ID: id, Size: list.Size, Zones: list.Zones, Busy: c.busy[id], Full: c.full[id],
		Members: make(map[string]providers.Member, len(list.Servers)),
	}
	for _, s := range list.Servers {
		m := providers.Member{
			ID: s.Name, Incarnation: s.Serial, ProviderID: s.ProviderID, Zone: s.Zone,
			State: s.State, CloudState: string(s.State), LaunchError: s.LaunchError, Maintenance: c.maintenance[s.ProviderID],
		}
		if s.Serial != "" && s.Image != list.Image {
			m.Drift = fmt.Sprintf("runs image %s, and the group launches %s", s.Image, list.Image)
		}
		group.Members[m.ID] = m
	}
	return group, nil
}
