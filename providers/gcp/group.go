package gcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// A group's settings and its members are separate calls. The settings are reused
// for a while, and for longer while a boot is being polled.
const (
	settingsMaxAge        = 5 * time.Second
	settingsMaxAgeBooting = time.Minute
)

// facts are what steps need to know about a group besides its members.
type facts struct {
	BaseName string `json:"baseName"`
	// ScalesIn is set if an autoscaler would take an extra VM for waste.
	ScalesIn bool `json:"scalesIn,omitempty"`
	// Unsurveyed is set if this read did not ask what else is at work on the group.
	Unsurveyed bool `json:"unsurveyed,omitempty"`
}

// ReadGroup implements [providers.CloudProvider].
func (p *Provider) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	if pool, isPool := parsePool(name); isPool {
		return p.readPool(ctx, pool)
	}
	a, err := p.api(name)
	if err != nil {
		return nil, err
	}
	return p.reads.Do(ctx, a.String(), func(ctx context.Context) (*providers.Group, error) {
		group, err := p.read(ctx, a)
		if providers.KindOf(err) == providers.Blocked {
			// This is the answer for an unknown zone or region.
			err = providers.Errorf(providers.NotFound, "%w", err)
		}
		if providers.KindOf(err) == providers.NotFound {
			p.pools.Clear() // An upgrade may have given its pool other groups.
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", a, err)
		}
		return group, nil
	})
}

func (p *Provider) read(ctx context.Context, a api) (*providers.Group, error) {
	group, manager, err := p.readMembers(ctx, a)
	if err != nil {
		return nil, err
	}
	p.last.Put(a.String(), maps.Clone(group.Members))
	if a, err = p.api(group.ID); err != nil {
		return nil, err
	}
	f := facts{BaseName: cmp.Or(manager.GetBaseInstanceName(), a.name), Unsurveyed: p.survey(ctx, a, manager, group)}
	mode, _, _ := p.modes.Get(group.ID)
	f.ScalesIn = manager.GetStatus().GetAutoscaler() != "" && mode == "ON"
	p.markMaintenance(ctx, a, group)
	group.Data, err = json.Marshal(f)
	return group, err
}

func (p *Provider) readMembers(ctx context.Context, a api) (*providers.Group, *computepb.InstanceGroupManager, error) {
	instances, err := a.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	maxAge := settingsMaxAge
	if slices.ContainsFunc(instances, func(i *computepb.ManagedInstance) bool { return memberState(i) == providers.Pending }) {
		maxAge = settingsMaxAgeBooting
	}
	last, _, known := p.last.Get(a.String())
	if manager, age, ok := p.managers.Get(a.String()); ok && age < maxAge && known {
		group := p.translate(a.groupRef, manager, instances)
		// Whoever was told to change a setting should not be refused for it again.
		if !pace.NewlyDrifted(last, group.Members) && (len(group.SurgeBlockers) == 0 || age < settingsMaxAge) {
			return group, manager, nil
		}
	}
	manager, err := a.get(ctx)
	if err != nil {
		return nil, nil, err
	}
	p.managers.Put(a.String(), manager)
	return p.translate(a.groupRef, manager, instances), manager, nil
}

func (p *Provider) translate(ref groupRef, manager *computepb.InstanceGroupManager, instances []*computepb.ManagedInstance) *providers.Group {
	// The link has the project's ID even if it was asked for by number.
	if canonical, err := parseGroup(manager.GetSelfLink()); err == nil {
		ref = canonical
	}
	group := &providers.Group{ID: ref.String(), Members: make(map[string]providers.Member, len(instances))}
	if !ref.regional {
		group.Zones = []string{ref.location}
	}
	for _, zone := range manager.GetDistributionPolicy().GetZones() {
		if name := path.Base(zone.GetZone()); !slices.Contains(group.Zones, name) {
			group.Zones = append(group.Zones, name)
		}
	}
	templates := currentTemplates(manager)
	for _, instance := range instances {
		m := member(ref, instance, templates)
		// Only a standby pool keeps VMs stopped outside the size. Any other is about to be repaired.
		if m.State == providers.Parked && manager.GetTargetStoppedSize()+manager.GetTargetSuspendedSize() == 0 {
			m.State = providers.Pending
		}
		group.Members[m.ID] = m
		// Counting gives a size as fresh as the members, which targetSize may not be.
		if m.State != providers.Parked && !isRemoved(instance.GetCurrentAction()) {
			group.Size++
		}
	}
	p.vet(ref, manager, instances, group)
	return group
}

func currentTemplates(manager *computepb.InstanceGroupManager) []string {
	var templates []string
	for _, version := range manager.GetVersions() {
		templates = append(templates, resourcePath(version.GetInstanceTemplate()))
	}
	if len(templates) == 0 {
		return []string{resourcePath(manager.GetInstanceTemplate())}
	}
	return templates
}

func member(ref groupRef, instance *computepb.ManagedInstance, templates []string) providers.Member {
	m := providers.Member{
		ID:         cmp.Or(instance.GetName(), path.Base(instance.GetInstance())),
		Zone:       segmentAfter(instance.GetInstance(), "zones"),
		State:      memberState(instance),
		CloudState: instance.GetCurrentAction(),
	}
	if m.CloudState == "NONE" {
		m.CloudState = instance.GetInstanceStatus()
	}
	if m.Zone != "" {
		m.ProviderID = "gce://" + ref.project + "/" + m.Zone + "/" + m.ID
	}
	if id := instance.GetId(); id != 0 {
		m.Incarnation = strconv.FormatUint(id, 10)
	}
	if errs := instance.GetLastAttempt().GetErrors().GetErrors(); len(errs) > 0 {
		m.LaunchError = errs[0].GetCode() + ": " + errs[0].GetMessage()
	}
	if template := resourcePath(instance.GetVersion().GetInstanceTemplate()); template != "" && !slices.Contains(templates, template) {
		m.Drift = fmt.Sprintf("runs template %s, and the group launches %s", template, templates[0])
	}
	return m
}

func isRemoved(action string) bool { return action == "DELETING" || action == "ABANDONING" }

func memberState(instance *computepb.ManagedInstance) providers.MemberState {
	action, status := instance.GetCurrentAction(), instance.GetInstanceStatus()
	switch {
	case isRemoved(action), action == "RECREATING" && (status == "STOPPING" || status == "PENDING_STOP"):
		return providers.Leaving
	case status == "RUNNING" && (action == "NONE" || action == "REFRESHING"):
		return providers.InService
	case action == "STOPPING", action == "SUSPENDING", action == "NONE" && (status == "STOPPED" || status == "TERMINATED" || status == "SUSPENDED"):
		return providers.Parked
	default:
		return providers.Pending
	}
}
