package gcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// markMaintenance gives the members their notices, if those were asked for. A group's
// list of members lacks them.
func (p *Provider) markMaintenance(ctx context.Context, a api, group *providers.Group) {
	if !p.settings.maintenance {
		return
	}
	var failure error
	for _, zone := range group.Zones {
		notices, err := p.notices.Load(a.project+"/"+zone, func() (map[string]providers.Maintenance, error) { return a.upcoming(ctx, zone) })
		if err != nil {
			failure = err
		}
		for id, m := range group.Members {
			if notice, due := notices[id+" "+m.Incarnation]; due && m.Zone == zone {
				m.Maintenance = notice
				group.Members[id] = m
			}
		}
	}
	if failure != nil {
		group.Warnings = append(group.Warnings, fmt.Sprintf("maintenance notices, which need compute.instances.list, cannot be read: %v", failure))
	}
}

// upcoming returns the notices of a zone's VMs that will be stopped, by name and ID.
func (a api) upcoming(ctx context.Context, zone string) (map[string]providers.Maintenance, error) {
	if a.Instances == nil {
		return nil, errNoClient("instances")
	}
	ctx, cancel := context.WithTimeout(ctx, turn.CallTimeout)
	defer cancel()
	vms, err := collect(ctx, a.Instances.List(ctx, &computepb.ListInstancesRequest{Project: a.project, Zone: zone}, noRetry()).All())
	notices := map[string]providers.Maintenance{}
	for _, vm := range vms {
		notice := vm.GetResourceStatus().GetUpcomingMaintenance()
		due, malformed := time.Parse(time.RFC3339, notice.GetWindowStartTime())
		if malformed == nil && notice.GetMaintenanceStatus() != "ONGOING" && vm.GetScheduling().GetOnHostMaintenance() == "TERMINATE" {
			notices[fmt.Sprint(vm.GetName(), " ", vm.GetId())] = providers.Maintenance{Kind: strings.ToLower(notice.GetType()) + " host maintenance", Due: due}
		}
	}
	return notices, err
}
