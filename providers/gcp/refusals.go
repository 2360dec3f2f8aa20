package gcp

import (
	"slices"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/cyclekit/kit/providers"
)

// vet fills in a group's blockers and warnings.
func (p *Provider) vet(ref groupRef, manager *computepb.InstanceGroupManager, instances []*computepb.ManagedInstance, group *providers.Group) {
	if !p.settings.gke && (strings.HasPrefix(ref.name, "gke-") || strings.HasPrefix(ref.name, "gk3-")) {
		reason := "the group belongs to GKE, which may not expect outside changes: allow it with --gcp-allow-gke, or gcp.WithGKE"
		group.SurgeBlockers, group.ReplaceBlockers = []string{reason}, []string{reason}
	}
	noSurge := func(reason string) {
		group.SurgeBlockers = append(group.SurgeBlockers, reason+", or use the strategy TerminateFirst")
	}
	policy := manager.GetUpdatePolicy()
	if manager.GetStatus().GetAutoscaler() != "" {
		noSurge("the group has a Compute Engine autoscaler: delete it")
	}
	if policy.GetType() == "PROACTIVE" {
		noSurge("the group's updatePolicy.type is PROACTIVE: set it to OPPORTUNISTIC")
		group.Warnings = append(group.Warnings, "proactive updates replace VMs without a drain")
	}
	if ref.regional && policy.GetInstanceRedistributionType() != "NONE" {
		noSurge("the group redistributes VMs between zones: set updatePolicy.instanceRedistributionType to NONE")
		group.Warnings = append(group.Warnings, "proactive redistribution deletes VMs without a drain")
	}
	if stateful(manager, instances) {
		noSurge("the group preserves disks, addresses or metadata, which a VM with a new name would not inherit: remove its statefulPolicy and preserved state")
	}
	if len(manager.GetVersions()) > 1 {
		noSurge("the group has a canary version: leave one entry in versions")
	}
}

// stateful ignores hasStatefulConfig, which any VM made by createInstances sets.
func stateful(manager *computepb.InstanceGroupManager, instances []*computepb.ManagedInstance) bool {
	preserves := func(s *computepb.PreservedState) bool {
		return len(s.GetDisks())+len(s.GetInternalIPs())+len(s.GetExternalIPs())+len(s.GetMetadata()) > 0
	}
	policy := manager.GetStatefulPolicy().GetPreservedState()
	return len(policy.GetDisks())+len(policy.GetInternalIPs())+len(policy.GetExternalIPs()) > 0 ||
		slices.ContainsFunc(instances, func(i *computepb.ManagedInstance) bool {
			return preserves(i.GetPreservedStateFromConfig()) || preserves(i.GetPreservedStateFromPolicy())
		})
}
