package awssim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers/internal/fleet"
)

const instanceType = "m5.large"

type templateRef struct {
	ID      string `xml:"LaunchTemplateId"`
	Name    string `xml:"LaunchTemplateName"`
	Version string `xml:",omitempty"`
}

type instanceXML struct {
	ID                      string `xml:"InstanceId"`
	InstanceType            string
	AvailabilityZone        string
	LifecycleState          string
	HealthStatus            string
	LaunchConfigurationName string `xml:",omitempty"`
	LaunchTemplate          *templateRef
}

type mixedPolicyXML struct {
	Template     templateRef `xml:"LaunchTemplate>LaunchTemplateSpecification"`
	InstanceType string      `xml:"LaunchTemplate>Overrides>member>InstanceType"`
}

type (
	processXML struct{ ProcessName string }
	tagXML     struct{ Key, Value string }
)

type groupXML struct {
	AutoScalingGroupName, AutoScalingGroupARN string
	MinSize, MaxSize, DesiredCapacity         int

	LaunchConfigurationName string `xml:",omitempty"`
	DesiredCapacityType     string `xml:",omitempty"`
	Status                  string `xml:",omitempty"`
	LaunchTemplate          *templateRef
	MixedInstancesPolicy    *mixedPolicyXML
	WarmPoolConfiguration   *struct{ MinSize int }
	Zones                   []string      `xml:"AvailabilityZones>member"`
	TargetGroups            []string      `xml:"TargetGroupARNs>member"`
	Suspended               []processXML  `xml:"SuspendedProcesses>member"`
	Tags                    []tagXML      `xml:"Tags>member"`
	Instances               []instanceXML `xml:"Instances>member"`
}

func (c *Cloud) describeGroups(req request) (any, *apiError) {
	var page struct {
		Groups    []groupXML `xml:"AutoScalingGroups>member"`
		NextToken string     `xml:",omitempty"`
	}
	for _, name := range req.list("AutoScalingGroupNames.member.") {
		g, missing := c.group(req, name)
		if missing != nil {
			continue
		}
		if c.settings[name].EmptyFirstPage && !req.Has("NextToken") {
			page.Groups, page.NextToken = nil, "more"
			break
		}
		page.Groups = append(page.Groups, describeGroup(g, c.settings[name]))
	}
	return page, nil
}

func describeGroup(g *fleet.Group, s *Settings) groupXML {
	bounds, members := g.Read()
	x := groupXML{
		AutoScalingGroupName: g.Name,
		AutoScalingGroupARN:  fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:0:autoScalingGroupName/%s", Region, account, g.Name),
		MinSize:              bounds.Min, MaxSize: bounds.Max, DesiredCapacity: bounds.Size,
		Zones: g.Zones,
	}
	switch s.Source {
	case LaunchConfiguration:
		x.LaunchConfigurationName = configurationName(g, len(g.Images))
	case MixedPolicy:
		x.MixedInstancesPolicy = &mixedPolicyXML{*templateOf(g, "$Latest"), instanceType}
	case DefaultVersion:
		x.LaunchTemplate = templateOf(g, "")
	case NumberedVersion:
		x.LaunchTemplate = templateOf(g, strconv.Itoa(len(g.Images)))
	default:
		x.LaunchTemplate = templateOf(g, "$Latest")
	}
	if s.LoadBalancer {
		x.TargetGroups = []string{fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:targetgroup/%s/0", Region, account, g.Name)}
	}
	if s.WarmPool {
		x.WarmPoolConfiguration = &struct{ MinSize int }{}
	}
	if s.Weighted {
		x.DesiredCapacityType = "vcpu"
	}
	if s.Deleting {
		x.Status = "Delete in progress"
	}
	if s.Autoscaled {
		x.Tags = []tagXML{{"k8s.io/cluster-autoscaler/enabled", "true"}}
	}
	for _, process := range s.Suspended {
		x.Suspended = append(x.Suspended, processXML{process})
	}
	for _, m := range members {
		instance := instanceXML{
			ID: m.Name, InstanceType: instanceType, AvailabilityZone: m.Zone,
			LifecycleState: lifecycleState(m.State, s.Hooks), HealthStatus: "Healthy",
		}
		switch s.Source {
		case LaunchConfiguration:
			instance.LaunchConfigurationName = configurationName(g, m.Version)
		case SSMParameter:
			instance.LaunchTemplate = templateOf(g, "1")
		default:
			instance.LaunchTemplate = templateOf(g, strconv.Itoa(m.Version))
		}
		x.Instances = append(x.Instances, instance)
	}
	return x
}

func templateOf(g *fleet.Group, version string) *templateRef {
	return &templateRef{ID: "lt-" + g.Name, Name: g.Name, Version: version}
}

func configurationName(g *fleet.Group, version int) string {
	return fmt.Sprintf("%s-%d", g.Name, version)
}

func lifecycleState(state fleet.State, hooks bool) string {
	wait := ""
	if hooks {
		wait = ":Wait"
	}
	switch state {
	case fleet.Serving:
		return "InService"
	case fleet.Parking:
		return "EnteringStandby"
	case fleet.Parked:
		return "Standby"
	case fleet.Deleting:
		return "Terminating" + wait
	default:
		return "Pending" + wait
	}
}

type activityXML struct {
	Description, Cause, StatusCode string
	StatusMessage                  string `xml:",omitempty"`
	StartTime                      string
}

func (c *Cloud) describeActivities(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	var page struct {
		Activities []activityXML `xml:"Activities>member"`
		NextToken  string        `xml:",omitempty"`
	}
	events := g.ReadEvents()
	end := min(req.number("NextToken", len(events)), len(events))
	start := max(end-min(req.number("MaxRecords", 100), 100), 0)
	for i := end - 1; i >= start; i-- {
		page.Activities = append(page.Activities, describeEvent(events[i]))
	}
	if start > 0 {
		page.NextToken = strconv.Itoa(start)
	}
	return page, nil
}

func describeEvent(e fleet.Event) activityXML {
	a := activityXML{StatusCode: "Successful", StartTime: e.At.UTC().Format(time.RFC3339)}
	const byUser, started = " in response to a user request", "an instance was started in response to a difference between desired and actual capacity"
	switch e.Kind {
	case fleet.Launched:
		a.Description, a.Cause = "Launching a new EC2 instance: "+e.Member, started
	case fleet.LaunchFailed:
		a.Description, a.Cause = "Launching a new EC2 instance.  Status Reason: "+e.LaunchError, started
		a.StatusCode, a.StatusMessage = "Failed", e.LaunchError
	case fleet.WasParked:
		a.Description, a.Cause = "Moving EC2 instance to Standby: "+e.Member, "instance "+e.Member+" was moved to standby"+byUser
	case fleet.WasUnparked:
		a.Description = "Moving EC2 instance out of Standby: " + e.Member
		a.Cause = "instance " + e.Member + " was moved out of standby" + byUser + ", increasing the capacity"
	case fleet.Ended:
		a.Description, a.Cause = "Terminating EC2 instance: "+e.Member, "instance "+e.Member+" was taken out of service"+byUser
		if e.Cause == fleet.Failure {
			a.Cause = "an instance was taken out of service in response to an EC2 health check"
		}
	}
	if e.Shrunk {
		a.Cause += ", shrinking the capacity"
	}
	a.Cause = "At " + a.StartTime + " " + a.Cause + "."
	return a
}

func (c *Cloud) describeTemplateVersions(req request) (any, *apiError) {
	g, missing := c.group(req, strings.TrimPrefix(req.Get("LaunchTemplateId"), "lt-")+req.Get("LaunchTemplateName"))
	if missing != nil {
		return nil, &apiError{http.StatusBadRequest, "InvalidLaunchTemplateId.NotFound", "The specified launch template does not exist."}
	}
	type versionXML struct {
		ID     string `xml:"launchTemplateId"`
		Name   string `xml:"launchTemplateName"`
		Number int    `xml:"versionNumber"`
		Image  string `xml:"launchTemplateData>imageId"`
	}
	var page struct {
		Versions []versionXML `xml:"launchTemplateVersionSet>item"`
	}
	source := c.settings[g.ID].Source
	for _, name := range req.list("LaunchTemplateVersion.") {
		number, _ := strconv.Atoi(name)
		if name == "$Latest" || name == "$Default" && source == DefaultVersion {
			number = len(g.Images)
		} else if name == "$Default" {
			number = 1
		}
		if number < 1 || number > len(g.Images) {
			return nil, &apiError{http.StatusBadRequest, "InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version " + name}
		}
		v := versionXML{"lt-" + g.Name, g.Name, number, "ami-" + g.Images[number-1]}
		if source == SSMParameter {
			v.Number = 1
			if req.Get("ResolveAlias") != "true" {
				v.Image = "resolve:ssm:/images/" + g.Name
			}
		}
		page.Versions = append(page.Versions, v)
	}
	return page, nil
}

func (c *Cloud) describeInstances(req request) (any, *apiError) {
	const pageSize, maxValues = 100, 200
	type ec2InstanceXML struct {
		ID    string `xml:"instancesSet>item>instanceId"`
		Image string `xml:"instancesSet>item>imageId"`
		State string `xml:"instancesSet>item>instanceState>name"`
	}
	var page struct {
		Reservations []ec2InstanceXML `xml:"reservationSet>item"`
		NextToken    string           `xml:"nextToken,omitempty"`
	}
	filter, values := req.Get("Filter.1.Name"), req.list("Filter.1.Value.")
	if filter != "instance-id" && filter != "client-token" || len(values) > maxValues {
		return nil, &apiError{http.StatusBadRequest, "InvalidParameterValue", "The simulator needs a filter of up to 200 instance IDs or client tokens."}
	}
	start := min(req.number("NextToken", 0), len(values))
	end := min(start+pageSize, len(values))
	for _, id := range values[start:end] {
		if filter == "client-token" {
			id = c.launches[id].instance
		}
		if truth := c.fleet.Member(id); truth != nil && req.region == Region {
			if m, visible := truth.Group.ReadMember(id); visible {
				page.Reservations = append(page.Reservations, ec2InstanceXML{id, "ami-" + m.Machine.Image, "running"})
			}
		}
	}
	if end < len(values) {
		page.NextToken = strconv.Itoa(end)
	}
	return page, nil
}
