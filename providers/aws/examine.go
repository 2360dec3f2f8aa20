package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
	"github.com/cyclekit/kit/providers/selftest"
)

var _ selftest.Examiner = (*Provider)(nil)

func failure[T any](_ T, err error) error { return err }

// examining returns a move that belongs to no replacement, for its ways of calling AWS.
func (p *Provider) examining(ctx context.Context, group *providers.Group) (move, error) {
	s, ref, err := p.locate(ctx, group.ID)
	m := move{Turn: &turn.Turn[record]{Step: providers.Step{Group: group}}, site: s, name: ref.name}
	return m, errors.Join(err, json.Unmarshal(group.Data, &m.facts))
}

// Examine implements [selftest.Examiner].
func (p *Provider) Examine(ctx context.Context, group *providers.Group, mayWrite bool) []selftest.Check {
	m, err := p.examining(ctx, group)
	if err != nil {
		return []selftest.Check{{Name: "The group is AWS's", Err: err}}
	}
	s := m.site
	asg, err := s.describe(ctx, m.name)
	checks := []selftest.Check{{Name: "autoscaling:DescribeAutoScalingGroups", Err: err}}
	if err != nil {
		return checks
	}
	need := func(name string, err error) { checks = append(checks, selftest.Check{Name: name, Err: err}) }
	want := func(name string, err error) {
		checks = append(checks, selftest.Check{Name: name, Err: err, Optional: true})
	}

	need("autoscaling:DescribeScalingActivities", failure(m.findFate(ctx, "none")))
	if asg.LaunchConfigurationName == nil {
		templates, err := s.currentTemplates(ctx, asg, 0)
		need("ec2:DescribeLaunchTemplateVersions", err)
		if slices.ContainsFunc(templates, func(t template) bool { return t.id != templates[0].id || t.version != templates[0].version }) {
			want("ec2:DescribeLaunchTemplates", failure(s.listTemplates(ctx, templates)))
		}
	}
	if m.facts.ImageUnknown != "" {
		need("ssm:GetParameters", errors.New(m.facts.ImageUnknown))
	}
	ids := slices.Sorted(maps.Keys(group.Members))
	if len(ids) > 0 {
		// EC2 would refuse a request for an unknown ID, and so must not refuse a filter with one.
		found, err := s.findInstances(ctx, "instance-id", ids[0], "i-00000000000000000")
		if err == nil && len(found) != 1 {
			err = fmt.Errorf("a filter for one member and one unknown ID gave %d instances", len(found))
		}
		need("ec2:DescribeInstances", err)
	}
	want("autoscaling:DescribeInstanceRefreshes", failure(invoke(ctx, s.autoscaling.DescribeInstanceRefreshes,
		&autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: &m.name})))
	if asg.WarmPoolConfiguration != nil {
		want("autoscaling:DescribeWarmPool", failure(invoke(ctx, s.autoscaling.DescribeWarmPool, &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: &m.name})))
	}
	if ref := nodegroupOf(asg); ref.cluster != "" {
		want("eks:DescribeNodegroup", failure(s.describeNodegroup(ctx, ref)))
	}
	if p.settings.maintenance {
		need("ec2:DescribeInstanceStatus", failure(s.scheduledEvents(ctx)))
	}
	if !mayWrite || len(ids) == 0 {
		return checks
	}

	// Only a denial counts against a call that names no real instance.
	denial := func(err error) error {
		if providers.KindOf(err) == providers.Denied {
			return err
		}
		return nil
	}
	none := []string{"i-00000000000000000"}
	need("autoscaling:EnterStandby", denial(failure(invoke(ctx, s.autoscaling.EnterStandby,
		&autoscaling.EnterStandbyInput{AutoScalingGroupName: &m.name, InstanceIds: none, ShouldDecrementDesiredCapacity: awssdk.Bool(false)}))))
	need("autoscaling:ExitStandby", denial(failure(invoke(ctx, s.autoscaling.ExitStandby, &autoscaling.ExitStandbyInput{AutoScalingGroupName: &m.name, InstanceIds: none}))))
	need("autoscaling:SetDesiredCapacity", failure(invoke(ctx, s.autoscaling.SetDesiredCapacity,
		&autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: &m.name, DesiredCapacity: asg.DesiredCapacity})))
	need("autoscaling:UpdateAutoScalingGroup", failure(invoke(ctx, s.autoscaling.UpdateAutoScalingGroup,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &m.name, MinSize: asg.MinSize})))
	want("autoscaling:SetInstanceProtection", failure(invoke(ctx, s.autoscaling.SetInstanceProtection,
		&autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: &m.name, InstanceIds: ids[:1], ProtectedFromScaleIn: awssdk.Bool(m.facts.Protected[ids[0]])})))
	if m.facts.Rebalances {
		// The first call changes nothing, and shows that the second can be undone.
		resumeErr := m.sendResume(ctx)
		s.unresumable.Put(group.ID, lacksPermission(resumeErr))
		if want("autoscaling:ResumeProcesses", resumeErr); resumeErr == nil {
			want("autoscaling:SuspendProcesses", m.sendSuspend(ctx))
			need("AZRebalance is resumed", m.insistOnResume(context.WithoutCancel(ctx)))
		}
	}
	return checks
}

// insistOnResume outlasts passing errors, as no journal would bring anyone back to this suspension.
func (m move) insistOnResume(ctx context.Context) error {
	err := m.sendResume(ctx)
	for delay := time.Second; err != nil && !providers.KindOf(err).Permanent() && delay < time.Minute; delay *= 2 {
		time.Sleep(delay)
		err = m.sendResume(ctx)
	}
	if err != nil {
		return fmt.Errorf("it may be suspended: %s: %w", resumeRebalance(m.name), err)
	}
	return nil
}

// Review implements [selftest.Examiner].
func (p *Provider) Review(ctx context.Context, before, after *providers.Group, replaced, rolledBack string) (checks []selftest.Check) {
	was, _ := p.examining(ctx, before)
	m, err := p.examining(ctx, after)
	if err == nil && (m.facts.Min != was.facts.Min || m.facts.Max != was.facts.Max) {
		err = fmt.Errorf("they are %d and %d, and were %d and %d", m.facts.Min, m.facts.Max, was.facts.Min, was.facts.Max)
	}
	if checks = append(checks, selftest.Check{Name: "MinSize and MaxSize are as they were", Err: err}); m.site == nil {
		return checks
	}
	if was.facts.Rebalances {
		var err error
		if !m.facts.Rebalances {
			err = errors.New("it is suspended: " + resumeRebalance(m.name))
		}
		checks = append(checks, selftest.Check{Name: "AZRebalance is active, as it was", Err: err})
	}
	wording := func(name, id string, want fate) {
		if id == "" {
			return
		}
		found, err := m.findFate(ctx, id)
		if err == nil && found != want {
			err = fmt.Errorf("the activities of %s do not say so in words that the provider knows", id)
		}
		checks = append(checks, selftest.Check{Name: name, Err: err})
	}
	wording("Scaling activities tell that a termination left its place", replaced, refilled)
	wording("Scaling activities tell that a decrement took its place", rolledBack, shrunk)
	return checks
}
