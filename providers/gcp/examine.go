package gcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
	"github.com/cyclekit/kit/providers/selftest"
)

var _ selftest.Examiner = (*Provider)(nil)

// Examine implements [selftest.Examiner]. One permission covers every mutation, and the
// test's first shows whether it is there.
func (p *Provider) Examine(ctx context.Context, group *providers.Group, _ bool) []selftest.Check {
	a, err := p.api(group.ID)
	if err != nil {
		return []selftest.Check{{Name: "The group is Google Cloud's", Err: err}}
	}
	_, listErr := a.list(ctx)
	manager, getErr := a.get(ctx)
	// The permission is checked before the operation is looked for.
	if _, err = a.operation(ctx, "operation-0"); providers.KindOf(err) == providers.NotFound {
		err = nil
	}
	operations := "compute.zoneOperations.get"
	if a.regional {
		operations = "compute.regionOperations.get"
	}
	checks := []selftest.Check{
		{Name: "compute.instanceGroupManagers.list", Err: listErr}, {Name: "compute.instanceGroupManagers.get", Err: getErr}, {Name: operations, Err: err},
	}
	if url := manager.GetStatus().GetAutoscaler(); url != "" {
		_, err := a.autoscaler(ctx, url)
		checks = append(checks, selftest.Check{Name: "compute.autoscalers.get", Err: err, Optional: true})
	}
	if p.isNodePool(a) {
		var found pace.Finding
		err := p.lookAtPool(ctx, a, group, &found)
		if missing := found.Blind + strings.Join(found.Warnings, "; "); err == nil && missing != "" {
			err = fmt.Errorf("%s", missing)
		}
		checks = append(checks, selftest.Check{Name: "The node pool and its operations can be read", Err: err, Optional: true})
	}
	if p.settings.maintenance && len(group.Zones) > 0 {
		_, err := a.upcoming(ctx, group.Zones[0])
		checks = append(checks, selftest.Check{Name: "compute.instances.list", Err: err})
	}
	return checks
}

// Review implements [selftest.Examiner].
func (p *Provider) Review(_ context.Context, before, after *providers.Group, _, _ string) []selftest.Check {
	var err error
	if len(after.SurgeBlockers) > len(before.SurgeBlockers) {
		err = fmt.Errorf("%s", strings.Join(after.SurgeBlockers, "; "))
	}
	return []selftest.Check{{Name: "A VM made by createInstances does not make its group stateful", Err: err}}
}
