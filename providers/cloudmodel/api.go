package cloudmodel

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

// Listing is one read of a group.
type Listing struct {
	// Size is how many servers the group aims to have.
	Size int
	// Zones are where it launches, and Image is what.
	Zones []string
	Image string
	// Servers has the oldest first.
	Servers []Server
}

// Server is one place in a group.
type Server struct {
	Name, Zone string
	State      providers.MemberState
	// Serial, ProviderID and Image are empty while it has no machine.
	Serial, ProviderID, Image string
	// LaunchError says why it has none.
	LaunchError string
}

// List reads a group, as it was [cloudsim.Timing.ReadLag] ago. Like every call of the
// API it is subject to Intercept, and its errors have a [providers.Kind].
func (c *Cloud) List(ctx context.Context, group string) (Listing, error) {
	var list Listing
	err := c.call(ctx, "ReadGroup", cloudsim.GroupRead, group, func(g *fleet.Group) {
		bounds, members := g.Read()
		list = Listing{Size: bounds.Size, Zones: slices.Clone(g.Zones), Image: g.Images[len(g.Images)-1], Servers: make([]Server, len(members))}
		for i, m := range members {
			list.Servers[i] = describe(m)
		}
	})
	if err != nil {
		return Listing{}, err
	}
	return list, nil
}

func describe(m fleet.Member) Server {
	s := Server{Name: m.Name, Zone: m.Zone, State: providers.Pending, LaunchError: m.LaunchError}
	switch m.State {
	case fleet.Serving:
		s.State = providers.InService
	case fleet.Recreating, fleet.Deleting:
		s.State = providers.Leaving
	}
	if m.Machine.ID != "" {
		s.Serial, s.ProviderID, s.Image = strconv.Itoa(m.Serial), m.Machine.ProviderID, m.Machine.Image
	}
	return s
}

// Exists reports whether a group has a server now, with no lag.
func (c *Cloud) Exists(ctx context.Context, group, name string) (exists bool, err error) {
	err = c.call(ctx, "GetMember", cloudsim.OtherRead, group, func(g *fleet.Group) { exists = g.Member(name) != nil })
	return exists && err == nil, err
}

// Create adds a server and raises the size, unless that name was created before. The
// group chooses a zone that is empty.
func (c *Cloud) Create(ctx context.Context, group, name, zone string) error {
	return c.call(ctx, "CreateMember", cloudsim.Mutation, group, func(g *fleet.Group) {
		if !c.created[name] {
			c.created[name] = true
			g.Create(name, zone)
		}
	})
}

// Delete removes a server and lowers the size, unless it is on its way out already.
func (c *Cloud) Delete(ctx context.Context, group, name string) error {
	return c.call(ctx, "DeleteMember", cloudsim.Mutation, group, func(g *fleet.Group) {
		if target := g.Member(name); target != nil && target.State != fleet.Deleting {
			g.Delete(target, fleet.API)
		}
	})
}

// DeleteIf is Delete for a server that still has the machine with that serial, or with "" none.
func (c *Cloud) DeleteIf(ctx context.Context, group, name, serial string) error {
	return c.call(ctx, "DeleteMember", cloudsim.Mutation, group, func(g *fleet.Group) {
		if target := g.Member(name); target != nil && target.State != fleet.Deleting && describe(*target).Serial == serial {
			g.Delete(target, fleet.API)
		}
	})
}

// Rebuild gives a server a new machine, if it still has the one with that serial.
func (c *Cloud) Rebuild(ctx context.Context, group, name, serial string) error {
	return c.call(ctx, "RebuildMember", cloudsim.Mutation, group, func(g *fleet.Group) {
		if target := g.Member(name); target != nil && strconv.Itoa(target.Serial) == serial {
			g.Terminate(target, fleet.API)
		}
	})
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
