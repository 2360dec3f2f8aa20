package gcpsim

import (
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/protobuf/proto"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

// ScheduleMaintenance announces maintenance of a VM's host, in place of any that
// was announced. The zero time withdraws it. When the time comes the notice goes,
// and with [Settings.TerminateOnMaintenance] the machine ends and is rebuilt.
func (c *Cloud) ScheduleMaintenance(machineID string, at time.Time) {
	c.fleet.Do(func() {
		delete(c.maintenance, machineID)
		m := c.fleet.Member(machineID)
		if m == nil || at.IsZero() {
			return
		}
		c.maintenance[machineID] = at
		m.Group.After(time.Until(at), func() {
			if !c.maintenance[machineID].Equal(at) {
				return
			}
			delete(c.maintenance, machineID)
			if c.fleet.Member(machineID) != nil && c.groups[m.Group.ID].TerminateOnMaintenance {
				m.Group.Fail(m, fleet.Event{Reason: cloudsim.Maintenance})
			}
		})
	})
}

func (c *Cloud) describeInstance(g *managedGroup, m fleet.Member) *computepb.Instance {
	member := describeMember(g.Group, m)
	instance := &computepb.Instance{
		Name: member.Name, Id: member.Id, SelfLink: member.Instance, Status: member.InstanceStatus,
		Zone:           ptr.To(projectPrefix + "/zones/" + m.Zone),
		Scheduling:     &computepb.Scheduling{OnHostMaintenance: ptr.To("MIGRATE")},
		ResourceStatus: &computepb.ResourceStatus{},
		Metadata: &computepb.Metadata{Items: []*computepb.Items{
			{Key: ptr.To("created-by"), Value: ptr.To(strings.Replace(g.ID, Project, ProjectNumber, 1))},
		}},
	}
	if g.TerminateOnMaintenance {
		instance.Scheduling.OnHostMaintenance = ptr.To("TERMINATE")
	}
	if g.GKECluster != "" {
		instance.Labels = map[string]string{
			"goog-k8s-cluster-name": g.GKECluster, "goog-k8s-cluster-location": Region, "goog-k8s-node-pool-name": g.GKEPool,
		}
	}
	if at, due := c.maintenance[m.Machine.ID]; due {
		instance.ResourceStatus.UpcomingMaintenance = &computepb.UpcomingMaintenance{
			Type: ptr.To("SCHEDULED"), MaintenanceStatus: ptr.To("PENDING"),
			WindowStartTime: ptr.To(at.UTC().Format(time.RFC3339)), WindowEndTime: ptr.To(at.Add(4 * time.Hour).UTC().Format(time.RFC3339)),
		}
	}
	return instance
}

func (c *Cloud) getInstance(req request) (proto.Message, *apiError) {
	for _, g := range c.fleet.Groups() {
		if m, ok := g.ReadMember(req.name); ok && m.Machine.ID != "" && req.location == "zones/"+m.Zone {
			return c.describeInstance(c.groups[g.ID], m), nil
		}
	}
	return nil, notFound("projects/" + Project + "/" + req.location + "/instances/" + req.name)
}

func (c *Cloud) listInstances(req request) (proto.Message, *apiError) {
	if req.query.Get("filter") != "" {
		return nil, invalid("The simulator does not filter instances.")
	}
	page := &computepb.InstanceList{}
	for _, g := range c.fleet.Groups() {
		_, members := g.Read()
		for _, m := range members {
			if m.Machine.ID != "" && req.location == "zones/"+m.Zone {
				page.Items = append(page.Items, c.describeInstance(c.groups[g.ID], m))
			}
		}
	}
	start, _ := strconv.Atoi(req.query.Get("pageToken"))
	size, _ := strconv.Atoi(req.query.Get("maxResults"))
	if size < 1 || size > 500 {
		size = 500
	}
	start = min(max(start, 0), len(page.Items))
	end := min(start+size, len(page.Items))
	if end < len(page.Items) {
		page.NextPageToken = ptr.To(strconv.Itoa(end))
	}
	page.Items = page.Items[start:end]
	return page, nil
}
