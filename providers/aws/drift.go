package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

const (
	// templateMaxAge is how long a new template version or image can go unnoticed.
	templateMaxAge, templateMaxAgeInMotion = 5 * time.Second, 30 * time.Second
	// maxFilterValues is EC2's limit on the values in a request's filters.
	maxFilterValues = 200
)

// template is what a group would launch now.
type template struct {
	id, name, version string
	// image is set only where it can change without a new version.
	image string
	// unresolved is why such an image is not known.
	unresolved string
	// instanceType is empty if the template serves any type.
	instanceType string
}

// maxAgeOf returns how long the templates of a group with these members are reused. That is
// longer while machines come and go, when the group is read often.
func maxAgeOf(members map[string]providers.Member) time.Duration {
	for _, m := range members {
		if m.State != providers.InService {
			return templateMaxAgeInMotion
		}
	}
	return templateMaxAge
}

// lastMaxAge is maxAgeOf a group's last read, if that has only just ended. Between two nodes of a
// rollout, every member is in service for a moment, and after a launch they all are.
func (s *site) lastMaxAge(group string) time.Duration {
	if _, age, ok := s.launches.Get(group); ok && age < 10*time.Second {
		return templateMaxAgeInMotion
	}
	if members, age, _ := s.members.Get(group); age < 2*time.Second {
		return maxAgeOf(members)
	}
	return 0
}

// markDrift sets the Drift of the group's members, and returns what they were compared with.
func (s *site) markDrift(ctx context.Context, asg *types.AutoScalingGroup, group *providers.Group, f *facts, maxAge time.Duration) ([]template, error) {
	before, _, known := s.members.Get(group.ID)
	templates, err := s.compare(ctx, asg, group.ID, asg.Instances, group.Members, maxAge)
	if err == nil && known && pace.NewlyDrifted(before, group.Members) {
		templates, err = s.compare(ctx, asg, group.ID, asg.Instances, group.Members, 0)
	}
	if strings.HasPrefix(refusalCode(err), "InvalidLaunchTemplate") {
		// The group must stay readable, or what is under way could not be rolled back.
		block(group, fmt.Sprintf("the group's launch template is unusable (%v): give it another", err))
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("checking Auto Scaling group %q for drift: %w", group.ID, err)
	}
	if i := slices.IndexFunc(templates, func(t template) bool { return t.unresolved != "" }); i >= 0 {
		f.ImageUnknown = "the image in the launch template's SSM parameter cannot be looked up (" + templates[i].unresolved +
			"): check that it exists, and grant ssm:GetParameters on it"
		group.Warnings = append(group.Warnings, f.ImageUnknown)
		// What was outdated stays so, or a rollout would skip it and succeed.
		for id, m := range group.Members {
			m.Drift = cmp.Or(m.Drift, before[id].Drift)
			group.Members[id] = m
		}
	}
	s.members.Put(group.ID, maps.Clone(group.Members))
	source := *asg
	source.Instances = nil
	s.sources.Put(group.ID, &source)
	return templates, nil
}

// refreshTemplates looks up the templates that a group had at its last read. Doing that
// beside the next read, and not after it, halves the wait. It returns how old they may be for this read.
func (s *site) refreshTemplates(ctx context.Context, group string, maxAge time.Duration) time.Duration {
	asg, _, ok := s.sources.Get(group)
	if !ok {
		return maxAge
	}
	members, _, _ := s.members.Get(group)
	all := choicesOf(asg)
	due := all
	if maxAgeOf(members) == templateMaxAge && s.surveys.Scheduled(group) {
		due = s.whoseTurn(all)
	}
	// markDrift meets any error again.
	_, err := s.templatesOf(ctx, awssdk.ToString(asg.AutoScalingGroupName), due, max(maxAge, maxAgeOf(members))-time.Second)
	if err == nil && len(due) < len(all) {
		return templateMaxAgeInTurns
	}
	return maxAge
}

// compare sets the Drift of members, which are the group's or its warm pool's and go by key.
func (s *site) compare(ctx context.Context, asg *types.AutoScalingGroup, key string,
	instances []types.Instance, members map[string]providers.Member, maxAge time.Duration,
) ([]template, error) {
	templates, err := s.currentTemplates(ctx, asg, maxAge)
	if err != nil {
		return nil, err
	}
	var images map[string]string
	if slices.ContainsFunc(templates, func(t template) bool { return t.image != "" }) {
		if images, err = s.instanceImages(ctx, key, members); err != nil {
			return nil, err
		}
	}
	for _, instance := range instances {
		if m, ok := members[awssdk.ToString(instance.InstanceId)]; ok {
			image := cmp.Or(awssdk.ToString(instance.ImageId), images[m.ID])
			m.Drift = drift(instance, image, awssdk.ToString(asg.LaunchConfigurationName), templates)
			members[m.ID] = m
		}
	}
	return templates, nil
}

// drift says how an instance differs from what its group would launch.
func drift(instance types.Instance, image, configuration string, templates []template) string {
	if configuration != "" {
		if was := awssdk.ToString(instance.LaunchConfigurationName); was != configuration {
			return fmt.Sprintf("was not launched from the group's launch configuration %s", configuration)
		}
		return ""
	}
	if len(templates) == 0 {
		return ""
	}
	was := instance.LaunchTemplate
	if was == nil {
		return fmt.Sprintf("was not launched from the group's launch template %s", templates[0].name)
	}
	instanceType := awssdk.ToString(instance.InstanceType)
	reason := fmt.Sprintf("is of type %s, which the group no longer launches", instanceType)
	for _, t := range templates {
		switch version := awssdk.ToString(was.Version); {
		case t.instanceType != "" && t.instanceType != instanceType:
		case awssdk.ToString(was.LaunchTemplateId) != t.id || version != t.version:
			reason = fmt.Sprintf("runs version %s of launch template %s, and the group launches version %s of %s",
				version, awssdk.ToString(was.LaunchTemplateName), t.version, t.name)
		case t.image != "" && image != "" && image != t.image:
			reason = fmt.Sprintf("runs image %s, and the group launches %s", image, t.image)
		default:
			return ""
		}
	}
	return reason
}

// choicesOf returns each override of a mixed policy, or else one for the group, with its template filled in.
func choicesOf(asg *types.AutoScalingGroup) []types.LaunchTemplateOverrides {
	base := asg.LaunchTemplate
	if policy := asg.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		base = policy.LaunchTemplate.LaunchTemplateSpecification
	}
	choices := slices.Clone(overrides(asg))
	if len(choices) == 0 {
		choices = []types.LaunchTemplateOverrides{{}}
	}
	for i := range choices {
		choices[i].LaunchTemplateSpecification = cmp.Or(choices[i].LaunchTemplateSpecification, base)
	}
	return slices.DeleteFunc(choices, func(c types.LaunchTemplateOverrides) bool { return c.LaunchTemplateSpecification == nil })
}

// currentTemplates returns one template for each override of a mixed policy, or
// else the group's own.
func (s *site) currentTemplates(ctx context.Context, asg *types.AutoScalingGroup, maxAge time.Duration) ([]template, error) {
	return s.templatesOf(ctx, awssdk.ToString(asg.AutoScalingGroupName), choicesOf(asg), maxAge)
}

func (s *site) templatesOf(ctx context.Context, group string, choices []types.LaunchTemplateOverrides, maxAge time.Duration) ([]template, error) {
	if maxAge > 0 {
		if err := s.renewTemplates(ctx, group, choices, maxAge); err != nil {
			return nil, err
		}
	}
	var templates []template
	resolved := map[string]template{}
	for _, choice := range choices {
		in, key := lookUpOf(choice.LaunchTemplateSpecification)
		t, ok := resolved[key]
		if !ok {
			var err error
			if t, err = s.templates.Load(key, maxAge, func() (template, error) { return s.resolve(ctx, key, in) }); err != nil {
				return nil, err
			}
			resolved[key] = t
		}
		t.instanceType = awssdk.ToString(choice.InstanceType)
		if image := awssdk.ToString(choice.ImageId); isAlias(image) {
			t.image = "" // EC2 resolves an alias only inside a template.
		} else if image != "" {
			t.image = image
		}
		templates = append(templates, t)
	}
	return templates, nil
}

// lookUpOf returns the call that looks a template up, and its key in the cache.
func lookUpOf(spec *types.LaunchTemplateSpecification) (in ec2.DescribeLaunchTemplateVersionsInput, key string) {
	in.Versions = []string{cmp.Or(awssdk.ToString(spec.Version), "$Default")}
	if in.LaunchTemplateId = spec.LaunchTemplateId; in.LaunchTemplateId == nil {
		in.LaunchTemplateName = spec.LaunchTemplateName
	}
	return in, awssdk.ToString(cmp.Or(in.LaunchTemplateId, in.LaunchTemplateName)) + " " + in.Versions[0]
}

func isAlias(image string) bool { return strings.HasPrefix(image, "resolve:ssm:") }

// resolve looks a template up. Only one with an alias needs the permission to read SSM
// parameters, and one that had an alias last time needs only that call.
func (s *site) resolve(ctx context.Context, key string, in ec2.DescribeLaunchTemplateVersionsInput) (template, error) {
	resolving := in
	resolving.ResolveAlias = awssdk.Bool(true)
	if last, _, ok := s.templates.Get(key); ok && last.image != "" {
		if t, err := s.describeTemplate(ctx, resolving); err == nil && t.version == last.version || providers.KindOf(err) == providers.Throttled {
			return t, err
		}
	}
	t, err := s.describeTemplate(ctx, in)
	aliased := isAlias(t.image)
	if t.image = ""; err != nil || !aliased {
		return t, err
	}
	resolved, err := s.describeTemplate(ctx, resolving)
	if err == nil || providers.KindOf(err) == providers.Throttled || ctx.Err() != nil {
		return resolved, err
	}
	t.unresolved = err.Error() // AWS does not document the codes for a denied or deleted parameter.
	return t, nil
}

func (s *site) describeTemplate(ctx context.Context, in ec2.DescribeLaunchTemplateVersionsInput) (template, error) {
	out, err := invoke(ctx, s.ec2.DescribeLaunchTemplateVersions, &in)
	if err != nil {
		return template{}, err
	}
	if len(out.LaunchTemplateVersions) == 0 {
		return template{}, &refusal{"InvalidLaunchTemplateId.VersionNotFound", "there is no version " + in.Versions[0]}
	}
	v := out.LaunchTemplateVersions[0]
	t := template{
		id: awssdk.ToString(v.LaunchTemplateId), name: awssdk.ToString(v.LaunchTemplateName),
		version: strconv.FormatInt(awssdk.ToInt64(v.VersionNumber), 10),
	}
	if v.LaunchTemplateData != nil {
		t.image = awssdk.ToString(v.LaunchTemplateData.ImageId)
	}
	return t, nil
}

// instanceImages returns the members' images. It asks EC2 about each member once.
func (s *site) instanceImages(ctx context.Context, key string, members map[string]providers.Member) (map[string]string, error) {
	known, _, _ := s.images.Get(key)
	images := make(map[string]string, len(members))
	var unknown []string
	for id := range members {
		if images[id] = known[id]; images[id] == "" {
			unknown = append(unknown, id)
		}
	}
	for ids := range slices.Chunk(unknown, maxFilterValues) {
		instances, err := s.findInstances(ctx, "instance-id", ids...)
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			images[awssdk.ToString(instance.InstanceId)] = awssdk.ToString(instance.ImageId)
		}
	}
	s.images.Put(key, images)
	return images, nil
}

// findInstances uses a filter, because one unknown ID fails a whole request by ID.
func (s *site) findInstances(ctx context.Context, filter string, values ...string) ([]ec2types.Instance, error) {
	in := &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{{Name: &filter, Values: values}}}
	var instances []ec2types.Instance
	for {
		out, err := invoke(ctx, s.ec2.DescribeInstances, in)
		if err != nil {
			return nil, err
		}
		for _, reservation := range out.Reservations {
			instances = append(instances, reservation.Instances...)
		}
		if in.NextToken = out.NextToken; awssdk.ToString(in.NextToken) == "" {
			return instances, nil
		}
	}
}
