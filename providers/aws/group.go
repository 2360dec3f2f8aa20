package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// facts are what steps need to know about a group besides its members.
type facts struct {
	Min int `json:"min"`
	Max int `json:"max"`
	// Shortfall and Census are counted once a read, as each step asks for them once a peer.
	Shortfall int    `json:"shortfall,omitempty"`
	Census    census `json:"census,omitempty"`
	// Launch is set if the group surges by LaunchInstances.
	Launch bool `json:"launch,omitempty"`
	// Autoscaled is set if the group's tags hand it to cluster-autoscaler.
	Autoscaled bool `json:"autoscaled,omitempty"`
	// Managed is set if the group belongs to EKS.
	Managed bool `json:"managed,omitempty"`
	// Rebalances is set if AZRebalance can act, and Settling if it may be about to.
	Rebalances bool `json:"rebalances,omitempty"`
	Settling   bool `json:"settling,omitempty"`
	// Protected are the members that no scale-in can take.
	Protected map[string]bool `json:"protected,omitempty"`
	// Dead are the terminated instances that the group still lists as on standby.
	Dead []string `json:"dead,omitempty"`
	// Weights are the members', in a group that counts them.
	Weights map[string]int `json:"weights,omitempty"`
	// ImageUnknown says why the image that the group launches cannot be looked up.
	ImageUnknown string `json:"imageUnknown,omitempty"`
	// Unsurveyed is set if this read did not ask what else is at work on the group.
	Unsurveyed bool `json:"unsurveyed,omitempty"`
}

// ReadGroup implements [providers.CloudProvider].
func (p *Provider) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	s, ref, err := p.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	group, err := s.reads.Do(ctx, name, func(ctx context.Context) (*providers.Group, error) {
		if ref.cluster != "" {
			return s.readNodegroup(ctx, name, ref)
		}
		return s.read(ctx, ref)
	})
	if providers.KindOf(err) == providers.NotFound && ref.account != "" && p.sites[ref.place] == nil {
		if account, _ := p.ownAccount(ctx); account != "" && account != ref.account {
			return nil, noRole(ref)
		}
	}
	return group, err
}

func (s *site) read(ctx context.Context, ref groupRef) (*providers.Group, error) {
	id := s.idOf(ref, ref.name)
	var lookUp sync.WaitGroup
	maxAge := s.lastMaxAge(id)
	lookUp.Go(func() { maxAge = s.refreshTemplates(ctx, id, maxAge) })
	lookUp.Go(func() { s.renewSurvey(ctx, id) })
	asg, err := s.describe(ctx, ref.name)
	lookUp.Wait()
	if providers.KindOf(err) == providers.NotFound {
		s.nodegroups.Clear() // one of them may have been made anew
	}
	if err != nil {
		return nil, err
	}
	if err := checkAccount(ref, awssdk.ToString(asg.AutoScalingGroupARN)); err != nil {
		return nil, err
	}
	group, f := translate(id, asg)
	s.vet(asg, group, &f)
	s.dropDead(ctx, group, &f)
	f.Shortfall, f.Census = shortfall(group), censusOf(group)
	s.noteSettling(group, &f)
	look := func() (pace.Finding, error) { return s.look(ctx, asg, group) }
	if _, _, known := s.sources.Get(id); !known {
		// A first read has nothing to renew, so it looks beside the templates' look-up.
		members := maps.Clone(group.Members)
		look = sync.OnceValues(func() (pace.Finding, error) { return s.look(ctx, asg, &providers.Group{ID: id, Members: members}) })
		lookUp.Go(func() { _, _ = look() }) // the survey takes its answer
		defer lookUp.Wait()
	}
	templates, err := s.markDrift(ctx, asg, group, &f, max(maxAge, maxAgeOf(group.Members)))
	if err != nil {
		return nil, err
	}
	f.Unsurveyed = s.survey(asg, group, templates, look)
	s.markMaintenance(ctx, group)
	group.Data, err = json.Marshal(f)
	return group, err
}

func (s *site) describe(ctx context.Context, name string) (*types.AutoScalingGroup, error) {
	in := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	for {
		out, err := invoke(ctx, s.autoscaling.DescribeAutoScalingGroups, in)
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
				name, s.region())
		}
	}
}

func translate(id string, asg *types.AutoScalingGroup) (*providers.Group, facts) {
	group := &providers.Group{
		ID:      id,
		Size:    int(awssdk.ToInt32(asg.DesiredCapacity)),
		Zones:   asg.AvailabilityZones,
		Members: make(map[string]providers.Member, len(asg.Instances)),
	}
	_, autoscaled := tag(asg, "k8s.io/cluster-autoscaler/enabled")
	f := facts{
		Min: int(awssdk.ToInt32(asg.MinSize)), Max: int(awssdk.ToInt32(asg.MaxSize)), Autoscaled: autoscaled,
		Rebalances: len(asg.AvailabilityZones) > 1 && !suspended(asg, "AZRebalance"),
		Managed:    nodegroupOf(asg).cluster != "",
		Protected:  map[string]bool{},
	}
	if weighted(asg) {
		f.Weights = map[string]int{}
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
		if awssdk.ToBool(instance.ProtectedFromScaleIn) {
			f.Protected[id] = true
		}
		if f.Weights != nil {
			weight, _ := strconv.Atoi(awssdk.ToString(instance.WeightedCapacity))
			f.Weights[id] = max(weight, 1)
		}
	}
	return group, f
}

func tag(asg *types.AutoScalingGroup, key string) (value string, found bool) {
	for _, t := range asg.Tags {
		if awssdk.ToString(t.Key) == key {
			return awssdk.ToString(t.Value), true
		}
	}
	return "", false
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
