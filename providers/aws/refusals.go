package aws

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
)

const fallbackRemedy = "allow the standby fallback (--aws-standby-fallback, or aws.WithStandbyFallback), or use the strategy TerminateFirst"

// command spells a call of the AWS CLI on a group.
func command(verb, group, arguments string) string {
	if strings.ContainsFunc(group, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}) {
		group = "'" + strings.ReplaceAll(group, "'", `'\''`) + "'"
	}
	return "aws autoscaling " + verb + " --auto-scaling-group-name " + group + " " + arguments
}

func suspendRebalance(group string) string {
	return "suspend AZRebalance (" + command("suspend-processes", group, "--scaling-processes AZRebalance") + ")"
}

func resumeRebalance(group string) string {
	return "resume it (" + command("resume-processes", group, "--scaling-processes AZRebalance") + ")"
}

func suspended(asg *types.AutoScalingGroup, process string) bool {
	return slices.ContainsFunc(asg.SuspendedProcesses, func(s types.SuspendedProcess) bool { return awssdk.ToString(s.ProcessName) == process })
}

// vet fills in a group's blockers and warnings, and how it surges.
func (s *site) vet(asg *types.AutoScalingGroup, group *providers.Group, f *facts) {
	name := awssdk.ToString(asg.AutoScalingGroupName)
	balanced := len(asg.LoadBalancerNames)+len(asg.TargetGroupARNs)+len(asg.TrafficSources) > 0

	if status := awssdk.ToString(asg.Status); status != "" {
		block(group, fmt.Sprintf("the group's status is %q", status))
	}
	if asg.Operator != nil {
		block(group, "the group has an Operator, and takes changes only from that service")
	}
	vetWeights(asg, group, f.Rebalances)
	for _, process := range []string{"Launch", "Terminate", "AddToLoadBalancer"} {
		if suspended(asg, process) && (balanced || process != "AddToLoadBalancer") {
			block(group, fmt.Sprintf("the group's %s process is suspended: resume it (%s)", process, command("resume-processes", name, "--scaling-processes "+process)))
		}
	}
	s.warn(asg, group)

	switch obstacle := launchObstacle(asg); {
	case !balanced:
	case obstacle == "":
		f.Launch = true
		if group.Size >= f.Max && !s.settings.standbyFallback {
			group.Full = full(f.Max)
		}
	case s.settings.standbyFallback:
		group.Warnings = append(group.Warnings,
			"each old instance leaves the load balancer before its replacement exists, because "+obstacle)
	default:
		group.SurgeBlockers = append(group.SurgeBlockers,
			"the group is behind a load balancer and cannot use LaunchInstances, because "+obstacle+": change that, "+fallbackRemedy)
	}
	denied, age, _ := s.unpaused.Get(group.ID)
	if denied = denied && age < 24*time.Hour && f.Rebalances; denied {
		group.Warnings = append(group.Warnings, unpausedWarning)
	}
	if f.Launch && f.Rebalances && (denied || f.Managed) {
		group.Warnings = append(group.Warnings,
			"to keep the zones even, one instance in each is replaced at a time, and not always in its own zone: to lift that, "+suspendRebalance(name))
	}
}

func full(maxSize int) string {
	return fmt.Sprintf("the group is behind a load balancer and at its MaxSize of %d: wait for room, raise MaxSize, %s", maxSize, fallbackRemedy)
}

// vetWeights leaves TerminateFirst where a refill by no instance, or by several, can do no harm.
func vetWeights(asg *types.AutoScalingGroup, group *providers.Group, rebalances bool) {
	const reason = "the group counts capacity in weights, so one instance may not replace one: "
	switch unit := awssdk.ToString(asg.DesiredCapacityType); {
	case !weighted(asg):
	case unit != "" && unit != "units":
		block(group, reason+"remove WeightedCapacity, and set DesiredCapacityType to units")
	case rebalances:
		block(group, reason+suspendRebalance(awssdk.ToString(asg.AutoScalingGroupName))+" and use the strategy TerminateFirst, or remove WeightedCapacity")
	default:
		group.SurgeBlockers = append(group.SurgeBlockers, reason+"use the strategy TerminateFirst, or remove WeightedCapacity")
	}
}

// warn names what ends instances with no drain, whatever we do.
func (s *site) warn(asg *types.AutoScalingGroup, group *providers.Group) {
	add := func(applies bool, warning string) {
		if applies {
			group.Warnings = append(group.Warnings, warning)
		}
	}
	unguarded, age, _ := s.unguarded.Get(group.ID)
	add(unguarded && age < 24*time.Hour, unguardedWarning)
	unlisted, age, _ := s.unlisted.Get(awssdk.ToString(asg.AutoScalingGroupName))
	add(unlisted && age < 2*unlistedFor, unlistedWarning)
	add(awssdk.ToInt32(asg.MaxInstanceLifetime) > 0,
		"MaxInstanceLifetime replaces instances without a drain: set it to 0, and use a NodeGroup's maxNodeAge")
	add(awssdk.ToBool(asg.CapacityRebalance), "CapacityRebalance replaces Spot Instances that are at risk, and cyclekit does not drain those")
	add(mixesMarkets(asg.MixedInstancesPolicy), "the group mixes On-Demand and Spot, so a replacement may be of another market or instance type")
	if len(asg.AvailabilityZones) > 1 && !suspended(asg, "AZRebalance") {
		const elsewhere = ", so a place may be refilled outside the emptiest zone, which stops a rollout: "
		remedy, spread, shift := suspendRebalance(awssdk.ToString(asg.AutoScalingGroupName)), asg.AvailabilityZoneDistribution, asg.AvailabilityZoneImpairmentPolicy
		add(spread != nil && spread.CapacityDistributionStrategy == "reservations-then-balanced", "the group uses up its Capacity Reservations first"+elsewhere+remedy)
		add(shift != nil && awssdk.ToBool(shift.ZonalShiftEnabled), "the group takes part in zonal shifts"+elsewhere+"start none during a shift")
	}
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
