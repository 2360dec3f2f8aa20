package aws

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// survey adds what only other calls show: EKS's state, an instance refresh and the warm
// pool. Each needs a permission that is optional.
func (s *site) survey(asg *types.AutoScalingGroup, group *providers.Group, templates []template, look func() (pace.Finding, error)) (stale bool) {
	settings := fmt.Sprint(nodegroupOf(asg))
	if asg.WarmPoolConfiguration != nil {
		settings += fmt.Sprint(templates, awssdk.ToString(asg.LaunchConfigurationName))
	}
	return s.surveys.Apply(group, settings, look)
}

// renewSurvey goes by the group as it was at its last read.
func (s *site) renewSurvey(ctx context.Context, id string) {
	if asg, _, ok := s.sources.Get(id); ok {
		members, _, _ := s.members.Get(id)
		s.surveys.Renew(id, func() (pace.Finding, error) { return s.look(ctx, asg, &providers.Group{ID: id, Members: members}) })
	}
}

func (s *site) look(ctx context.Context, asg *types.AutoScalingGroup, group *providers.Group) (found pace.Finding, err error) {
	err = errors.Join(s.lookAtRefresh(ctx, asg, group, &found), s.lookAtNodegroup(ctx, nodegroupOf(asg), &found), s.lookAtWarmPool(ctx, asg, group.ID, &found))
	return found, err
}

func (s *site) lookAtRefresh(ctx context.Context, asg *types.AutoScalingGroup, group *providers.Group, found *pace.Finding) error {
	out, err := invoke(ctx, s.autoscaling.DescribeInstanceRefreshes, &autoscaling.DescribeInstanceRefreshesInput{
		AutoScalingGroupName: asg.AutoScalingGroupName, MaxRecords: awssdk.Int32(1), // The newest comes first.
	})
	if lacksPermission(err) {
		found.Warnings = append(found.Warnings, "an instance refresh would go unnoticed: grant autoscaling:DescribeInstanceRefreshes")
		return nil
	}
	if err != nil || len(out.InstanceRefreshes) == 0 {
		return err
	}
	switch refresh := out.InstanceRefreshes[0]; refresh.Status {
	case types.InstanceRefreshStatusPending, types.InstanceRefreshStatusInProgress, types.InstanceRefreshStatusBaking,
		types.InstanceRefreshStatusCancelling, types.InstanceRefreshStatusRollbackInProgress:
		found.Updating = true
		// A refresh waits an hour for instances on standby, and then fails. Once only those are
		// left, their replacements have to go on, or each would wait for the other.
		left := int(awssdk.ToInt32(refresh.InstancesToUpdate))
		if left == 0 || left > len(parked(group)) || refresh.Status != types.InstanceRefreshStatusInProgress {
			found.Busy = fmt.Sprintf("instance refresh %s is %s", awssdk.ToString(refresh.InstanceRefreshId), refresh.Status)
		}
	default:
	}
	return nil
}

// lookAtWarmPool refuses a pool that would hand out outdated instances. A new template
// leaves those as they are, and the group's own calls cannot reach them.
func (s *site) lookAtWarmPool(ctx context.Context, asg *types.AutoScalingGroup, id string, found *pace.Finding) error {
	if asg.WarmPoolConfiguration == nil {
		return nil
	}
	var instances []types.Instance
	for in := (&autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: asg.AutoScalingGroupName}); ; {
		out, err := invoke(ctx, s.autoscaling.DescribeWarmPool, in)
		if lacksPermission(err) {
			found.Warnings = append(found.Warnings, "the warm pool may hand out instances of an older template: grant autoscaling:DescribeWarmPool")
			return nil
		}
		if err != nil {
			return err
		}
		instances = append(instances, out.Instances...)
		if in.NextToken = out.NextToken; awssdk.ToString(in.NextToken) == "" {
			break
		}
	}
	pool := map[string]providers.Member{}
	for _, instance := range instances {
		if id := awssdk.ToString(instance.InstanceId); !strings.Contains(string(instance.LifecycleState), "Terminat") {
			pool[id] = providers.Member{ID: id}
		}
	}
	if _, err := s.compare(ctx, asg, id+":warm", instances, pool, templateMaxAge); err != nil {
		return err
	}
	maps.DeleteFunc(pool, func(_ string, m providers.Member) bool { return m.Drift == "" })
	if ids := slices.Sorted(maps.Keys(pool)); len(ids) > 0 {
		const shown = 10
		more := ""
		if len(ids) > shown {
			more = " and the rest that describe-warm-pool lists"
		}
		found.Block(fmt.Sprintf("the warm pool holds %d instances from an older template: terminate them, and AWS refills it (aws ec2 terminate-instances --instance-ids %s)%s",
			len(ids), strings.Join(ids[:min(len(ids), shown)], " "), more))
	}
	return nil
}
