package gcp

import (
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/cyclekit/kit/providers"
)

const orTerminateFirst = ", or use the strategy TerminateFirst"

// command spells a call of gcloud on a group.
func command(verb string, ref groupRef, arguments string) string {
	scope := "--zone"
	if ref.regional {
		scope = "--region"
	}
	return fmt.Sprintf("gcloud compute instance-groups managed %s %s %s %s --project %s %s", verb, ref.name, scope, ref.location, ref.project, arguments)
}

// vet fills in the blockers and warnings that follow from a group's own settings.
func (p *Provider) vet(ref groupRef, manager *computepb.InstanceGroupManager, instances []*computepb.ManagedInstance, group *providers.Group) {
	switch {
	case strings.HasPrefix(ref.name, "gk3-"):
		group.SurgeBlockers, group.ReplaceBlockers = []string{autopilot}, []string{autopilot}
	case strings.HasPrefix(ref.name, "gke-") && !p.settings.gke:
		group.SurgeBlockers, group.ReplaceBlockers = []string{gkeIsOptIn}, []string{gkeIsOptIn}
	}
	noSurge := func(reason string) { group.SurgeBlockers = append(group.SurgeBlockers, reason+orTerminateFirst) }
	policy := manager.GetUpdatePolicy()
	if policy.GetType() == "PROACTIVE" {
		noSurge("the group's updatePolicy.type is PROACTIVE: set it to OPPORTUNISTIC (" + command("update", ref, "--update-policy-type opportunistic") + ")")
		group.Warnings = append(group.Warnings, "proactive updates replace VMs without a drain")
	}
	if ref.regional && policy.GetInstanceRedistributionType() != "NONE" {
		noSurge("the group redistributes VMs between zones: set updatePolicy.instanceRedistributionType to NONE (" +
			command("update", ref, "--instance-redistribution-type none") + ")")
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
