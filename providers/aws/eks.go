package aws

import (
	"context"
	"fmt"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

const (
	// nodegroupMaxAge is how long a node group's name is taken to lead to the same groups.
	nodegroupMaxAge = time.Hour
	// eksPatience outlasts one node of an update by EKS: 15 minutes to join, 15 to drain,
	// and 30 in its termination hook.
	eksPatience = time.Hour
)

// nodegroupOf returns the managed node group that a group belongs to, or the zero value.
func nodegroupOf(asg *types.AutoScalingGroup) groupRef {
	cluster, _ := tag(asg, "eks:cluster-name")
	name, _ := tag(asg, "eks:nodegroup-name")
	if cluster == "" || name == "" {
		return groupRef{}
	}
	return groupRef{cluster: cluster, name: name}
}

func (s *site) describeNodegroup(ctx context.Context, ref groupRef) (*ekstypes.Nodegroup, error) {
	out, err := invoke(ctx, s.eks.DescribeNodegroup, &eks.DescribeNodegroupInput{ClusterName: &ref.cluster, NodegroupName: &ref.name})
	if err == nil && out.Nodegroup == nil {
		err = providers.Errorf(providers.NotFound, "EKS describes none")
	}
	if err != nil {
		return nil, fmt.Errorf("reading node group %q of EKS cluster %q: %w", ref.name, ref.cluster, err)
	}
	return out.Nodegroup, nil
}

// readNodegroup returns the Auto Scaling groups that a node group's name stands for.
func (s *site) readNodegroup(ctx context.Context, name string, ref groupRef) (*providers.Group, error) {
	parts, err := s.nodegroups.Load(name, nodegroupMaxAge, func() (ids []string, _ error) {
		nodegroup, err := s.describeNodegroup(ctx, ref)
		if err != nil {
			return nil, err
		}
		if err := checkAccount(ref, awssdk.ToString(nodegroup.NodegroupArn)); err != nil {
			return nil, err
		}
		if nodegroup.Resources != nil {
			for _, asg := range nodegroup.Resources.AutoScalingGroups {
				ids = append(ids, s.idOf(ref, awssdk.ToString(asg.Name)))
			}
		}
		if len(ids) == 0 {
			return nil, fmt.Errorf("node group %q is %s, and has no Auto Scaling group", ref.name, nodegroup.Status)
		}
		return ids, nil
	})
	if err != nil {
		return nil, err
	}
	return &providers.Group{ID: name, Parts: parts}, nil
}

func (s *site) lookAtNodegroup(ctx context.Context, ref groupRef, found *pace.Finding) error {
	if ref.cluster == "" {
		return nil
	}
	nodegroup, err := s.describeNodegroup(ctx, ref)
	switch {
	case lacksPermission(err):
		// The template is EKS's own, so drift means an update that is running or has failed.
		found.Blind, found.Patience = "the group belongs to EKS, which may be updating it: grant eks:DescribeNodegroup", eksPatience
		return nil
	case providers.KindOf(err) == providers.NotFound:
		found.Warnings = append(found.Warnings, fmt.Sprintf("the group's tags name node group %s, which EKS does not know", ref.name))
		return nil
	case err != nil:
		found.Blind, found.Patience = "the group belongs to EKS, which may be updating it and does not answer", eksPatience
		return err
	}
	switch nodegroup.Status {
	case ekstypes.NodegroupStatusActive:
	case ekstypes.NodegroupStatusUpdating, ekstypes.NodegroupStatusCreating:
		found.Busy, found.Updating = fmt.Sprintf("EKS is %s node group %s", strings.ToLower(string(nodegroup.Status)), ref.name), true
	default:
		reason := fmt.Sprintf("EKS reports node group %s as %s", ref.name, nodegroup.Status)
		if nodegroup.Health != nil {
			for _, issue := range nodegroup.Health.Issues {
				reason += fmt.Sprintf(": %s (%s)", issue.Code, awssdk.ToString(issue.Message))
			}
		}
		found.Block(reason)
	}
	if repair := nodegroup.NodeRepairConfig; repair != nil && awssdk.ToBool(repair.Enabled) {
		found.Warnings = append(found.Warnings, "EKS repairs this group's nodes too, and does not show when: leave repairs to one of the two")
	}
	return nil
}
