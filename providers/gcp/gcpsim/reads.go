package gcpsim

import (
	"fmt"
	"strconv"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/protobuf/proto"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers/internal/fleet"
)

const (
	linkPrefix    = "https://www.googleapis.com/compute/v1/"
	projectPrefix = linkPrefix + "projects/" + Project
)

func templateLink(g *fleet.Group, image string) *string {
	return ptr.To(fmt.Sprintf("%s/global/instanceTemplates/%s-%s", projectPrefix, g.Name, image))
}

func (c *Cloud) getGroup(req request) (proto.Message, *apiError) {
	g, missing := c.group(req)
	if missing != nil {
		return nil, missing
	}
	s := c.groups[g.ID]
	bounds, _ := g.Read()
	latest := len(g.Images) - 1
	manager := &computepb.InstanceGroupManager{
		Name: &g.Name, BaseInstanceName: &g.Name, SelfLink: ptr.To(linkPrefix + g.ID),
		TargetSize:       ptr.To(int32(bounds.Size)),
		InstanceTemplate: templateLink(g, g.Images[latest]),
		Versions:         []*computepb.InstanceGroupManagerVersion{{InstanceTemplate: templateLink(g, g.Images[latest])}},
		UpdatePolicy:     &computepb.InstanceGroupManagerUpdatePolicy{Type: ptr.To("OPPORTUNISTIC")},
	}
	if req.regional() {
		manager.DistributionPolicy = &computepb.DistributionPolicy{}
		for _, zone := range g.Zones {
			manager.DistributionPolicy.Zones = append(manager.DistributionPolicy.Zones,
				&computepb.DistributionPolicyZoneConfiguration{Zone: ptr.To(projectPrefix + "/zones/" + zone)})
		}
		manager.UpdatePolicy.InstanceRedistributionType = ptr.To("NONE")
		if s.redistributes() {
			manager.UpdatePolicy.InstanceRedistributionType = ptr.To("PROACTIVE")
		}
	}
	if s.VendorDefaults {
		manager.UpdatePolicy.ReplacementMethod = ptr.To("SUBSTITUTE")
		manager.InstanceLifecyclePolicy = &computepb.InstanceGroupManagerInstanceLifecyclePolicy{
			DefaultActionOnFailure: ptr.To("REPAIR"), ForceUpdateOnRepair: ptr.To("NO"),
		}
		if req.regional() {
			manager.DistributionPolicy.TargetShape = ptr.To("EVEN")
		}
	}
	if s.ProactiveUpdates {
		manager.UpdatePolicy.Type = ptr.To("PROACTIVE")
	}
	if s.Autoscaler {
		manager.Status = &computepb.InstanceGroupManagerStatus{Autoscaler: ptr.To(projectPrefix + "/" + req.location + "/autoscalers/" + g.Name)}
	}
	if s.Stateful {
		manager.StatefulPolicy = &computepb.StatefulPolicy{PreservedState: &computepb.StatefulPolicyPreservedState{
			Disks: map[string]*computepb.StatefulPolicyPreservedStateDiskDevice{"data": {}},
		}}
	}
	if s.Canary {
		manager.Versions = append(manager.Versions, &computepb.InstanceGroupManagerVersion{
			InstanceTemplate: templateLink(g, g.Images[max(latest-1, 0)]),
			TargetSize:       &computepb.FixedOrPercent{Fixed: ptr.To(int32(1))},
		})
	}
	return manager, nil
}

func (c *Cloud) listMembers(req request) (proto.Message, *apiError) {
	g, missing := c.group(req)
	if missing != nil {
		return nil, missing
	}
	_, members := g.Read()
	page := &computepb.InstanceGroupManagersListManagedInstancesResponse{}
	// A token is the last serial served, so that a deletion between pages hides nothing.
	after, _ := strconv.Atoi(req.query.Get("pageToken"))
	size, last := c.groups[g.ID].PageSize, 0
	for _, m := range members {
		if m.Serial <= after {
			continue
		}
		if size > 0 && len(page.ManagedInstances) == size {
			page.NextPageToken = ptr.To(strconv.Itoa(last))
			break
		}
		page.ManagedInstances, last = append(page.ManagedInstances, describeMember(g, m)), m.Serial
	}
	return page, nil
}

func describeMember(g *fleet.Group, m fleet.Member) *computepb.ManagedInstance {
	action, status := "CREATING", "STAGING"
	switch m.State {
	case fleet.Serving:
		action, status = "NONE", "RUNNING"
	case fleet.Recreating:
		action, status = "RECREATING", "STOPPING"
	case fleet.Deleting:
		action, status = "DELETING", "STOPPING"
	}
	instance := &computepb.ManagedInstance{
		Name: &m.Name, CurrentAction: &action,
		Instance: ptr.To(projectPrefix + "/zones/" + m.Zone + "/instances/" + m.Name),
	}
	if m.Machine.ID != "" {
		instance.Id, instance.InstanceStatus = ptr.To(uint64(m.Serial)), &status
	}
	if m.State != fleet.Deleting {
		instance.Version = &computepb.ManagedInstanceVersion{InstanceTemplate: templateLink(g, g.Images[m.Version-1])}
	}
	if m.LaunchError != "" {
		instance.LastAttempt = &computepb.ManagedInstanceLastAttempt{Errors: &computepb.ManagedInstanceLastAttemptErrors{
			Errors: []*computepb.Errors{{Code: ptr.To("ZONE_RESOURCE_POOL_EXHAUSTED"), Message: &m.LaunchError}},
		}}
	}
	return instance
}

func (c *Cloud) getAutoscaler(req request) (proto.Message, *apiError) {
	name := "projects/" + Project + "/" + req.location + "/autoscalers/" + req.name
	g := c.groups[groupID(req.location, req.name)]
	if g == nil || !g.Autoscaler {
		return nil, notFound(name)
	}
	return &computepb.Autoscaler{
		Name: &g.Name, SelfLink: ptr.To(linkPrefix + name), Target: ptr.To(linkPrefix + g.ID),
		Status: ptr.To("ACTIVE"), RecommendedSize: ptr.To(int32(g.Undisturbed())),
		AutoscalingPolicy: &computepb.AutoscalingPolicy{
			Mode: ptr.To(g.autoscalerMode()), MaxNumReplicas: ptr.To(int32(1000)),
		},
	}, nil
}

func (c *Cloud) getOperation(req request) (proto.Message, *apiError) {
	op := c.operations[req.location+"/"+req.name]
	if op == nil {
		return nil, notFound("projects/" + Project + "/" + req.location + "/operations/" + req.name)
	}
	return proto.Clone(op), nil
}
