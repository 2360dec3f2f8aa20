// Package fake is a cloud that lives in memory, together with its provider. It
// is for tests and demonstrations, and its steps are the shortest example of
// how to write a provider.
//
// A member keeps its ID when its machine is rebuilt, and gets a new incarnation,
// provider ID and node name.
package fake

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

const scheme = "fake://"

// steering keeps the embedded field out of the exported API.
type steering = cloudsim.Cloud

// Cloud is both a [providers.CloudProvider] and the [cloudsim.Cloud] behind it.
// A group's canonical ID is its name, which ReadGroup also accepts with the
// prefix "fake://".
type Cloud struct {
	steering
	fleet *fleet.Fleet
	// created makes a repeated creation harmless. The fleet's lock guards it.
	created map[string]bool
	// busy and full are keyed by group, and maintenance by machine. The fleet's lock guards them.
	busy, full  map[string]string
	maintenance map[string]providers.Maintenance
}

var (
	_ providers.CloudProvider = (*Cloud)(nil)
	_ cloudsim.Cloud          = (*Cloud)(nil)
)

// New returns a cloud with no groups. Close it after use.
func New(timing cloudsim.Timing) *Cloud {
	f := fleet.New(timing, fleet.Flavor{
		KeepsNames: true,
		Describe: func(spec cloudsim.GroupSpec) (string, []string) {
			zones := make([]string, spec.Zones)
			for i := range zones {
				zones[i] = fmt.Sprintf("zone-%c", 'a'+i)
			}
			return spec.Name, zones
		},
		MemberName: machineName,
		Identify: func(g *fleet.Group, m *fleet.Member) (id, providerID, nodeName string) {
			name := machineName(g, m.Serial)
			return name, scheme + name, name
		},
	})
	return &Cloud{
		steering: f, fleet: f, created: map[string]bool{},
		busy: map[string]string{}, full: map[string]string{}, maintenance: map[string]providers.Maintenance{},
	}
}

// SetBusy makes a group report [providers.Group.Busy], until it is called with "".
// No surge begins meanwhile.
func (c *Cloud) SetBusy(group, reason string) {
	c.fleet.Edit(group, func(g *fleet.Group) { c.busy[g.ID] = reason })
}

// SetFull makes a group report [providers.Group.Full], until it is called with "".
// No surge begins meanwhile.
func (c *Cloud) SetFull(group, reason string) {
	c.fleet.Edit(group, func(g *fleet.Group) { c.full[g.ID] = reason })
}

// SetMaintenance gives a machine a notice, or with the zero value withdraws it. The
// notice is only reported: use Kill to end the machine when it is due.
func (c *Cloud) SetMaintenance(machineID string, notice providers.Maintenance) {
	c.fleet.Do(func() { c.maintenance[machineID] = notice })
}

func machineName(g *fleet.Group, serial int) string { return fmt.Sprintf("%s-%04d", g.Name, serial) }

// CanonicalProviderID implements [providers.CloudProvider].
func (c *Cloud) CanonicalProviderID(providerID string) (string, error) {
	if name, ok := strings.CutPrefix(providerID, scheme); !ok || name == "" {
		return "", providers.Errorf(providers.NotFound, "provider ID %q is not of the form %sNAME", providerID, scheme)
	}
	return providerID, nil
}

// ReadGroup implements [providers.CloudProvider].
func (c *Cloud) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	var group *providers.Group
	err := c.call(ctx, "ReadGroup", cloudsim.GroupRead, strings.TrimPrefix(name, scheme), func(g *fleet.Group) {
		bounds, members := g.Read()
		group = &providers.Group{
			ID: g.ID, Size: bounds.Size, Zones: slices.Clone(g.Zones),
			Members: make(map[string]providers.Member, len(members)),
			Busy:    c.busy[g.ID], Full: c.full[g.ID],
		}
		for _, m := range members {
			member := describe(m, g.Images[len(g.Images)-1])
			member.Maintenance = c.maintenance[m.Machine.ID]
			group.Members[m.Name] = member
		}
	})
	if err != nil {
		return nil, err
	}
	return group, nil
}

func describe(m fleet.Member, image string) providers.Member {
	member := providers.Member{
		ID: m.Name, ProviderID: m.Machine.ProviderID, Zone: m.Zone,
		State: providers.Pending, LaunchError: m.LaunchError,
	}
	switch m.State {
	case fleet.Serving:
		member.State = providers.InService
	case fleet.Recreating, fleet.Deleting:
		member.State = providers.Leaving
	}
	member.CloudState = string(member.State)
	if m.Machine.ID != "" {
		member.Incarnation = strconv.Itoa(m.Serial)
		if m.Machine.Image != image {
			member.Drift = fmt.Sprintf("runs image %s, and the group launches %s", m.Machine.Image, image)
		}
	}
	return member
}

// call stands for one round trip to a cloud's API.
func (c *Cloud) call(ctx context.Context, name string, kind cloudsim.CallKind, group string, run func(*fleet.Group)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	found := false
	fault := c.fleet.Serve(cloudsim.Call{Name: name, Kind: kind, Permissions: []string{name}}, func() {
		if g := c.fleet.Group(group); g != nil {
			found = true
			run(g)
		}
	})
	switch {
	case fault == cloudsim.Throttle:
		return providers.Errorf(providers.Throttled, "%s: rate exceeded", name)
	case fault == cloudsim.Deny:
		return providers.Errorf(providers.Denied, "%s: permission denied", name)
	case fault == cloudsim.LoseRequest || fault == cloudsim.LoseReply:
		if kind == cloudsim.Mutation {
			return providers.Errorf(providers.OutcomeUnknown, "%s: connection lost", name)
		}
		return fmt.Errorf("%s: connection lost", name)
	case !found:
		return providers.Errorf(providers.NotFound, "there is no group %q", group)
	}
	return nil
}
