package gcp

import (
	"cmp"
	"context"
	"fmt"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// survey adds what only other calls show: the autoscaler's mode, and GKE's state. Each
// needs a permission that is optional.
func (p *Provider) survey(ctx context.Context, a api, manager *computepb.InstanceGroupManager, group *providers.Group) (stale bool) {
	autoscaler := manager.GetStatus().GetAutoscaler()
	if autoscaler == "" && !p.isNodePool(a) {
		return false
	}
	return p.surveys.Apply(group, autoscaler, func() (found pace.Finding, err error) {
		if autoscaler != "" {
			p.lookAtAutoscaler(ctx, a, autoscaler, &found)
		}
		if p.isNodePool(a) {
			if err = p.lookAtPool(ctx, a, group, &found); err != nil {
				found.Blind, found.Patience = "the group belongs to GKE, which may be upgrading it and does not answer", gkePatience
			}
		}
		return found, err
	})
}

// lookAtAutoscaler refuses a surge unless the autoscaler is off. createInstances needs
// that, and in mode ON the autoscaler would undo the extra VM by deleting any it likes.
func (p *Provider) lookAtAutoscaler(ctx context.Context, a api, url string, found *pace.Finding) {
	autoscaler, err := a.autoscaler(ctx, url)
	mode := cmp.Or(autoscaler.GetAutoscalingPolicy().GetMode(), "ON")
	switch kind := providers.KindOf(err); {
	case kind == providers.NotFound:
		mode = "OFF" // It has been deleted since the group was read.
	case kind.Permanent():
		found.SurgeBlockers = append(found.SurgeBlockers,
			fmt.Sprintf("the mode of the group's autoscaler cannot be read (%v): grant compute.autoscalers.get%s", err, orTerminateFirst))
		found.Warnings = append(found.Warnings, "the group's autoscaler may delete VMs without a drain: to have its mode checked, grant compute.autoscalers.get")
		return
	case err != nil:
		found.Busy = fmt.Sprintf("the mode of the group's autoscaler cannot be read just now: %v", err)
		return
	}
	p.modes.Put(a.String(), mode)
	if mode != "OFF" {
		found.SurgeBlockers = append(found.SurgeBlockers, fmt.Sprintf("the group's autoscaler is in mode %s: set it to OFF (%s)%s",
			mode, command("update-autoscaling", a.groupRef, "--mode off"), orTerminateFirst))
	}
	if mode == "ON" {
		found.Warnings = append(found.Warnings, "the group's autoscaler deletes VMs without a drain")
	}
}
