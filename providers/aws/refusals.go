package aws

import (
	"fmt"
	"slices"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
)

// vet fills in a group's blockers and warnings, and reports whether it surges
// by LaunchInstances.
func (p *Provider) vet(asg *types.AutoScalingGroup, group *providers.Group) (launch bool) {
	suspended := func(process string) bool {
		return slices.ContainsFunc(asg.SuspendedProcesses, func(s types.SuspendedProcess) bool {
			return awssdk.ToString(s.ProcessName) == process
		})
	}
	balanced := len(asg.LoadBalancerNames)+len(asg.TargetGroupARNs)+len(asg.TrafficSources) > 0

	if status := awssdk.ToString(asg.Status); status != "" {
		block(group, fmt.Sprintf("the group's status is %q", status))
	}
	if asg.Operator != nil {
		block(group, "the group has an Operator, and takes changes only from that service")
	}
	if weighted(asg) {
		block(group, "the group counts capacity in weights, so one instance may not replace one: remove WeightedCapacity and DesiredCapacityType")
	}
	for _, process := range []string{"Launch", "Terminate", "AddToLoadBalancer"} {
		if suspended(process) && (balanced || process != "AddToLoadBalancer") {
			block(group, fmt.Sprintf("the group's %s process is suspended: resume it", process))
		}
	}
	if len(asg.AvailabilityZones) > 1 && !suspended("AZRebalance") {
		group.Warnings = append(group.Warnings,
			"AZRebalance is active, and terminates instances without a drain when zones are uneven: consider suspending it")
	}
	if !balanced {
		return false
	}

	obstacle := launchObstacle(asg)
	switch {
	case obstacle == "":
		return true
	case p.settings.standbyFallback:
		group.Warnings = append(group.Warnings,
			"each old instance leaves the load balancer before its replacement exists, because "+obstacle)
	default:
		group.SurgeBlockers = append(group.SurgeBlockers,
			"the group is behind a load balancer and cannot use LaunchInstances, because "+obstacle+
				": change that, allow the standby fallback (--aws-standby-fallback, or aws.WithStandbyFallback), or use the strategy TerminateFirst")
	}
	return false
}

func block(group *providers.Group, reason string) {
	group.SurgeBlockers = append(group.SurgeBlockers, reason)
	group.ReplaceBlockers = append(group.ReplaceBlockers, reason)
}

func weighted(asg *types.AutoScalingGroup) bool {
	heavy := func(weight *string) bool { return awssdk.ToString(weight) != "" && *weight != "1" }
	unit := awssdk.ToString(asg.DesiredCapacityType)
	return unit != "" && unit != "units" ||
		slices.ContainsFunc(overrides(asg), func(o types.LaunchTemplateOverrides) bool { return heavy(o.WeightedCapacity) }) ||
		slices.ContainsFunc(asg.Instances, func(i types.Instance) bool { return heavy(i.WeightedCapacity) })
}

func overrides(asg *types.AutoScalingGroup) []types.LaunchTemplateOverrides {
	if policy := asg.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		return policy.LaunchTemplate.Overrides
	}
	return nil
}

// launchObstacle says why the group can never use LaunchInstances as it is set up.
func launchObstacle(asg *types.AutoScalingGroup) string {
	switch {
	case awssdk.ToString(asg.LaunchConfigurationName) != "":
		return "it has a launch configuration instead of a launch template"
	case asg.WarmPoolConfiguration != nil:
		return "it has a warm pool"
	case mixesMarkets(asg.MixedInstancesPolicy):
		return "it mixes On-Demand and Spot instances"
	case awssdk.ToInt32(asg.MinSize) >= awssdk.ToInt32(asg.MaxSize):
		return "its MaxSize equals its MinSize"
	}
	return ""
}

func mixesMarkets(policy *types.MixedInstancesPolicy) bool {
	if policy == nil || policy.InstancesDistribution == nil {
		return false
	}
	d := policy.InstancesDistribution
	if d.OnDemandPercentageAboveBaseCapacity == nil || *d.OnDemandPercentageAboveBaseCapacity == 100 {
		return false
	}
	return *d.OnDemandPercentageAboveBaseCapacity > 0 || awssdk.ToInt32(d.OnDemandBaseCapacity) > 0
}
