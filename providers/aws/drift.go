package aws

import (
	"cmp"
	"context"
	"fmt"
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
	templateMaxAge = 5 * time.Second
	// maxFilterValues is EC2's limit on the values in a request's filters.
	maxFilterValues = 200
)

// template is what a group would launch now.
type template struct {
	id, name, version string
	// image is set only where it can change without a new version.
	image string
	// instanceType is empty if the template serves any type.
	instanceType string
}

// markDrift sets the Drift of the group's members.
func (p *Provider) markDrift(ctx context.Context, asg *types.AutoScalingGroup, group *providers.Group) error {
	err := p.compare(ctx, asg, group, templateMaxAge)
	if before, _, ok := p.members.Get(group.ID); err == nil && ok && pace.NewlyDrifted(before, group.Members) {
		err = p.compare(ctx, asg, group, 0)
	}
	if strings.HasPrefix(refusalCode(err), "InvalidLaunchTemplate") {
		// The group must stay readable, or what is under way could not be rolled back.
		block(group, fmt.Sprintf("the group's launch template is unusable (%v): give it another", err))
		return nil
	}
	if err != nil {
		return fmt.Errorf("checking Auto Scaling group %q for drift: %w", group.ID, err)
	}
	p.members.Put(group.ID, group.Members)
	p.sources.Put(group.ID, &types.AutoScalingGroup{LaunchTemplate: asg.LaunchTemplate, MixedInstancesPolicy: asg.MixedInstancesPolicy})
	return nil
}

// refreshTemplates looks up the templates that a group had at its last read. Doing that
// beside the next read, and not after it, halves the wait.
func (p *Provider) refreshTemplates(ctx context.Context, group string) {
	if asg, _, ok := p.sources.Get(group); ok {
		_, _ = p.currentTemplates(ctx, asg, templateMaxAge-time.Second) // markDrift meets any error again
	}
}

func (p *Provider) compare(ctx context.Context, asg *types.AutoScalingGroup, group *providers.Group, maxAge time.Duration) error {
	templates, err := p.currentTemplates(ctx, asg, maxAge)
	if err != nil {
		return err
	}
	var images map[string]string
	if slices.ContainsFunc(templates, func(t template) bool { return t.image != "" }) {
		if images, err = p.instanceImages(ctx, group); err != nil {
			return err
		}
	}
	for _, instance := range asg.Instances {
		if m, ok := group.Members[awssdk.ToString(instance.InstanceId)]; ok {
			image := cmp.Or(awssdk.ToString(instance.ImageId), images[m.ID])
			m.Drift = drift(instance, image, awssdk.ToString(asg.LaunchConfigurationName), templates)
			group.Members[m.ID] = m
		}
	}
	return nil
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

// currentTemplates returns one template for each override of a mixed policy, or
// else the group's own.
func (p *Provider) currentTemplates(ctx context.Context, asg *types.AutoScalingGroup, maxAge time.Duration) ([]template, error) {
	base := asg.LaunchTemplate
	if policy := asg.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		base = policy.LaunchTemplate.LaunchTemplateSpecification
	}
	choices := overrides(asg)
	if len(choices) == 0 {
		choices = []types.LaunchTemplateOverrides{{}}
	}
	var templates []template
	resolved := map[string]template{}
	for _, choice := range choices {
		spec := cmp.Or(choice.LaunchTemplateSpecification, base)
		if spec == nil {
			continue
		}
		in := ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{cmp.Or(awssdk.ToString(spec.Version), "$Default")}}
		if in.LaunchTemplateId = spec.LaunchTemplateId; in.LaunchTemplateId == nil {
			in.LaunchTemplateName = spec.LaunchTemplateName
		}
		key := awssdk.ToString(cmp.Or(in.LaunchTemplateId, in.LaunchTemplateName)) + " " + in.Versions[0]
		t, ok := resolved[key]
		if !ok {
			var err error
			if t, err = p.templates.Load(key, maxAge, func() (template, error) { return p.resolve(ctx, in) }); err != nil {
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

func isAlias(image string) bool { return strings.HasPrefix(image, "resolve:ssm:") }

func (p *Provider) resolve(ctx context.Context, in ec2.DescribeLaunchTemplateVersionsInput) (template, error) {
	t, err := p.describeTemplate(ctx, in)
	if err != nil || !isAlias(t.image) {
		t.image = ""
		return t, err
	}
	// Only now is the permission to read SSM parameters needed.
	in.ResolveAlias = awssdk.Bool(true)
	return p.describeTemplate(ctx, in)
}

func (p *Provider) describeTemplate(ctx context.Context, in ec2.DescribeLaunchTemplateVersionsInput) (template, error) {
	out, err := invoke(ctx, p.ec2.DescribeLaunchTemplateVersions, &in)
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
func (p *Provider) instanceImages(ctx context.Context, group *providers.Group) (map[string]string, error) {
	known, _, _ := p.images.Get(group.ID)
	images := make(map[string]string, len(group.Members))
	var unknown []string
	for id := range group.Members {
		if images[id] = known[id]; images[id] == "" {
			unknown = append(unknown, id)
		}
	}
	for ids := range slices.Chunk(unknown, maxFilterValues) {
		instances, err := p.findInstances(ctx, "instance-id", ids...)
		if err != nil {
			return nil, err
		}
		for _, instance := range instances {
			images[awssdk.ToString(instance.InstanceId)] = awssdk.ToString(instance.ImageId)
		}
	}
	p.images.Put(group.ID, images)
	return images, nil
}

// findInstances uses a filter, because one unknown ID fails a whole request by ID.
func (p *Provider) findInstances(ctx context.Context, filter string, values ...string) ([]ec2types.Instance, error) {
	in := &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{{Name: &filter, Values: values}}}
	var instances []ec2types.Instance
	for {
		out, err := invoke(ctx, p.ec2.DescribeInstances, in)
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
