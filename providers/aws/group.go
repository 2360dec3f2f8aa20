package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
)

// facts are what steps need to know about a group besides its members.
type facts struct {
	Min int `json:"min"`
	Max int `json:"max"`
	// Launch is set if the group surges by LaunchInstances.
	Launch bool `json:"launch,omitempty"`
	// Autoscaled is set if the group's tags hand it to cluster-autoscaler.
	Autoscaled bool `json:"autoscaled,omitempty"`
}

// ReadGroup implements [providers.CloudProvider].
func (p *Provider) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	short, err := p.groupName(name)
	if err != nil {
		return nil, err
	}
	return p.reads.Do(ctx, name, func(ctx context.Context) (*providers.Group, error) {
		var lookUp sync.WaitGroup
		lookUp.Go(func() { p.refreshTemplates(ctx, short) })
		asg, err := p.describe(ctx, short)
		lookUp.Wait()
		if err != nil {
			return nil, err
		}
		if actual := awssdk.ToString(asg.AutoScalingGroupARN); name != short && !sameAccount(name, actual) {
			return nil, providers.Errorf(providers.NotFound, "%q is in another account than these credentials, which reach %q", name, actual)
		}
		group, err := p.translate(asg)
		if err != nil {
			return nil, err
		}
		if err := p.markDrift(ctx, asg, group); err != nil {
			return nil, err
		}
		return group, nil
	})
}

// groupName returns the name in a group's name or ARN.
func (p *Provider) groupName(name string) (string, error) {
	region := p.autoscaling.Options().Region
	if region == "" {
		return "", providers.Errorf(providers.NotFound, "no AWS region is configured: set AWS_REGION")
	}
	short := name
	if parsed, err := arn.Parse(name); err == nil && parsed.Service == "autoscaling" {
		if parsed.Region != region {
			return "", providers.Errorf(providers.NotFound, "%q is in region %q, and the provider is configured for %s", name, parsed.Region, region)
		}
		_, short, _ = strings.Cut(parsed.Resource, ":autoScalingGroupName/")
	}
	if short == "" || len(short) > 255 || strings.ContainsFunc(short, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		return "", providers.Errorf(providers.NotFound, "%q is not the name or ARN of an Auto Scaling group", name)
	}
	return short, nil
}

func sameAccount(a, b string) bool {
	x, errX := arn.Parse(a)
	y, errY := arn.Parse(b)
	return errX == nil && errY == nil && x.AccountID == y.AccountID
}

func (p *Provider) describe(ctx context.Context, name string) (*types.AutoScalingGroup, error) {
	in := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	for {
		out, err := invoke(ctx, p.autoscaling.DescribeAutoScalingGroups, in)
		if err != nil {
			return nil, fmt.Errorf("reading Auto Scaling group %q: %w", name, err)
		}
		for i, asg := range out.AutoScalingGroups {
			if awssdk.ToString(asg.AutoScalingGroupName) == name {
				return &out.AutoScalingGroups[i], nil
			}
		}
		// Even an empty page can have another after it.
		if in.NextToken = out.NextToken; awssdk.ToString(in.NextToken) == "" {
			return nil, providers.Errorf(providers.NotFound, "there is no Auto Scaling group %q in region %s of this account",
				name, p.autoscaling.Options().Region)
		}
	}
}

func (p *Provider) translate(asg *types.AutoScalingGroup) (*providers.Group, error) {
	group := &providers.Group{
		ID:      awssdk.ToString(asg.AutoScalingGroupName),
		Size:    int(awssdk.ToInt32(asg.DesiredCapacity)),
		Zones:   asg.AvailabilityZones,
		Members: make(map[string]providers.Member, len(asg.Instances)),
	}
	for _, instance := range asg.Instances {
		state, isMember := memberState(instance.LifecycleState)
		if !isMember {
			continue
		}
		id := awssdk.ToString(instance.InstanceId)
		group.Members[id] = providers.Member{
			ID: id, ProviderID: providerIDOf(id), Zone: awssdk.ToString(instance.AvailabilityZone),
			State: state, CloudState: string(instance.LifecycleState),
		}
	}
	f := facts{
		Min: int(awssdk.ToInt32(asg.MinSize)),
		Max: int(awssdk.ToInt32(asg.MaxSize)),
		Autoscaled: slices.ContainsFunc(asg.Tags, func(tag types.TagDescription) bool {
			return awssdk.ToString(tag.Key) == "k8s.io/cluster-autoscaler/enabled"
		}),
	}
	f.Launch = p.vet(asg, group)
	var err error
	group.Data, err = json.Marshal(f)
	return group, err
}

func memberState(state types.LifecycleState) (_ providers.MemberState, isMember bool) {
	stage, _, _ := strings.Cut(string(state), ":")
	switch stage {
	case "InService":
		return providers.InService, true
	case "EnteringStandby", "Standby":
		return providers.Parked, true
	case "Terminating", "Detaching":
		return providers.Leaving, true
	case "Terminated", "Detached", "Warmed":
		return "", false
	default:
		return providers.Pending, true
	}
}

func counts(m providers.Member) bool {
	return m.State == providers.Pending || m.State == providers.InService
}

// shortfall is how many places the group has yet to fill.
func shortfall(group *providers.Group) int {
	n := group.Size
	for _, m := range group.Members {
		if counts(m) {
			n--
		}
	}
	return n
}
