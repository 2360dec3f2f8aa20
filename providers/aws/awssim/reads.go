package awssim

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cyclekit/kit/providers/internal/fleet"
)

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
	ProtectedFromScaleIn    bool
	WeightedCapacity        int `xml:",omitempty"`
}

type overrideXML struct {
	InstanceType     string
	WeightedCapacity int          `xml:",omitempty"`
	Template         *templateRef `xml:"LaunchTemplateSpecification"`
}

type distributionXML struct{ OnDemandBaseCapacity, OnDemandPercentageAboveBaseCapacity int }

type mixedPolicyXML struct {
	Template              templateRef   `xml:"LaunchTemplate>LaunchTemplateSpecification"`
	Overrides             []overrideXML `xml:"LaunchTemplate>Overrides>member"`
	InstancesDistribution *distributionXML
}

type (
	processXML struct{ ProcessName string }
	tagXML     struct{ Key, Value string }
)

type groupXML struct {
	AutoScalingGroupName, AutoScalingGroupARN string
	MinSize, MaxSize, DesiredCapacity         int

	LaunchConfigurationName          string `xml:",omitempty"`
	DesiredCapacityType              string `xml:",omitempty"`
	Status                           string `xml:",omitempty"`
	LaunchTemplate                   *templateRef
	MixedInstancesPolicy             *mixedPolicyXML
	WarmPoolConfiguration            *warmPoolXML
	WarmPoolSize                     int  `xml:",omitempty"`
	CapacityRebalance                bool `xml:",omitempty"`
	MaxInstanceLifetime              int  `xml:",omitempty"`
	NewInstancesProtectedFromScaleIn bool
	TerminationPolicies              []string      `xml:"TerminationPolicies>member"`
	Zones                            []string      `xml:"AvailabilityZones>member"`
	TargetGroups                     []string      `xml:"TargetGroupARNs>member"`
	Suspended                        []processXML  `xml:"SuspendedProcesses>member"`
	Tags                             []tagXML      `xml:"Tags>member"`
	Instances                        []instanceXML `xml:"Instances>member"`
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
		if c.groups[name].EmptyFirstPage && !req.Has("NextToken") {
			page.Groups, page.NextToken = nil, "more"
			break
		}
		page.Groups = append(page.Groups, c.describeGroup(g))
	}
	return page, nil
}

func (c *Cloud) describeGroup(g *fleet.Group) groupXML {
	s := c.groups[g.ID]
	bounds, members := g.Read()
	x := groupXML{
		AutoScalingGroupName: g.Name,
		AutoScalingGroupARN:  fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:0:autoScalingGroupName/%s", Region, c.account, g.Name),
		MinSize:              bounds.Min, MaxSize: bounds.Max, DesiredCapacity: bounds.Size,
		Zones: g.Zones,
	}
	switch {
	case s.Source == LaunchConfiguration:
		x.LaunchConfigurationName = configurationName(g, s.version())
	case s.Source == SSMParameter:
		x.LaunchTemplate = templateOf(g, "$Latest")
	case s.Source == NumberedVersion || s.EKSCluster != "" || s.version() != len(g.Images):
		x.LaunchTemplate = templateOf(g, strconv.Itoa(s.version()))
	case s.Source == DefaultVersion:
		x.LaunchTemplate = templateOf(g, "")
	default:
		x.LaunchTemplate = templateOf(g, "$Latest")
	}
	if x.LaunchTemplate != nil && (s.Source == MixedPolicy || s.VendorDefaults && (len(s.Weights) > 0 || s.SpotPercent > 0)) {
		x.MixedInstancesPolicy, x.LaunchTemplate = s.mixedPolicy(*x.LaunchTemplate), nil
	}
	if s.VendorDefaults {
		x.TerminationPolicies = []string{cmp.Or(s.TerminationPolicy, "Default")}
		x.NewInstancesProtectedFromScaleIn, x.CapacityRebalance = s.ProtectNewInstances, s.CapacityRebalance
		x.MaxInstanceLifetime = int(s.MaxInstanceLifetime.Seconds())
	}
	if s.LoadBalancer {
		x.TargetGroups = []string{fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:targetgroup/%s/0", Region, c.account, g.Name)}
	}
	if s.WarmPool {
		x.WarmPoolConfiguration, x.WarmPoolSize = &warmPoolXML{PoolState: "Stopped"}, len(s.warm)
	}
	if s.Weighted {
		x.DesiredCapacityType = "vcpu"
	}
	if s.Deleting {
		x.Status = "Delete in progress"
	}
	if s.Autoscaled || s.EKSCluster != "" {
		x.Tags = []tagXML{{"k8s.io/cluster-autoscaler/enabled", "true"}}
	}
	if s.EKSCluster != "" {
		x.Tags = append(x.Tags, tagXML{"eks:cluster-name", s.EKSCluster}, tagXML{"eks:nodegroup-name", s.nodegroupName()},
			tagXML{"k8s.io/cluster-autoscaler/" + s.EKSCluster, "owned"}, tagXML{"kubernetes.io/cluster/" + s.EKSCluster, "owned"})
	}
	for _, process := range s.readSuspended() {
		x.Suspended = append(x.Suspended, processXML{process})
	}
	for _, m := range members {
		x.Instances = append(x.Instances, s.describeInstance(m))
	}
	return x
}

func (a *autoScalingGroup) mixedPolicy(template templateRef) *mixedPolicyXML {
	policy := &mixedPolicyXML{Template: template, Overrides: []overrideXML{{InstanceType: instanceType(0, false)}}}
	if !a.VendorDefaults {
		return policy
	}
	policy.InstancesDistribution = &distributionXML{OnDemandPercentageAboveBaseCapacity: 100 - a.SpotPercent}
	policy.Overrides = nil
	weights := slices.Compact(slices.Sorted(slices.Values(a.Weights)))
	if len(weights) == 0 {
		weights = []int{0}
	}
	for _, weight := range weights {
		policy.Overrides = append(policy.Overrides, overrideXML{instanceType(weight, false), weight, nil})
		if a.SpotPercent > 0 {
			policy.Overrides = append(policy.Overrides, overrideXML{instanceType(weight, true), weight, nil})
		}
	}
	if a.Source == MixedPolicy {
		// The group never launches these types.
		for _, family := range []string{"m6g", "g5"} {
			own := templateRef{template.ID + "/" + family, template.Name + "/" + family, template.Version}
			policy.Overrides = append(policy.Overrides, overrideXML{family + ".large", weights[0], &own})
		}
	}
	return policy
}

// instanceType gives each weight and market a type of its own.
func instanceType(weight int, spot bool) string {
	family := "m5"
	if spot {
		family = "m5a"
	}
	if weight == 0 {
		return family + ".large"
	}
	return fmt.Sprintf("%s.%dxlarge", family, 2*weight)
}

func (a *autoScalingGroup) describeInstance(m fleet.Member) instanceXML {
	hooked := a.Hooks || a.VendorDefaults && (m.State == fleet.Booting && a.StuckLaunchHook || m.State == fleet.Deleting && a.TerminationHook > 0)
	instance := instanceXML{
		ID: m.Name, InstanceType: instanceType(m.Weight, m.Spot), AvailabilityZone: m.Zone,
		LifecycleState: lifecycleState(m.State, hooked), HealthStatus: "Healthy",
		ProtectedFromScaleIn: m.Protected, WeightedCapacity: m.Weight,
	}
	if m.Dead && m.Counts() && !a.suspends("HealthCheck") {
		instance.HealthStatus = "Unhealthy"
	}
	switch a.Source {
	case LaunchConfiguration:
		instance.LaunchConfigurationName = configurationName(a.Group, m.Version)
	case SSMParameter:
		instance.LaunchTemplate = templateOf(a.Group, "1")
	default:
		instance.LaunchTemplate = templateOf(a.Group, strconv.Itoa(m.Version))
	}
	return instance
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
	case fleet.Cancelled:
		a.Description, a.Cause = "Launching a new EC2 instance: "+e.Member+".  Status Reason: "+e.LaunchError, started
		if e.Member == "" {
			a.Description = e.LaunchError
		}
		a.StatusCode, a.StatusMessage = "Cancelled", e.LaunchError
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
	if e.Text != "" {
		a.Cause = strings.ReplaceAll(e.Text, ". ", ".  At "+a.StartTime+" ")
	} else if e.Shrunk {
		a.Cause += ", shrinking the capacity"
	}
	a.Cause = "At " + a.StartTime + " " + a.Cause + "."
	return a
}

// template returns the group that a launch template belongs to, and the number of its default version.
func (c *Cloud) template(req request, name string) (g *fleet.Group, byDefault int, failure *apiError) {
	if g, failure = c.group(req, name); failure != nil {
		g, failure = c.group(req, path.Dir(name)) // an override's
	}
	switch {
	case failure != nil:
		return nil, 0, &apiError{http.StatusBadRequest, "InvalidLaunchTemplateId.NotFound", "The specified launch template does not exist."}
	case c.groups[g.ID].Source == DefaultVersion:
		return g, len(g.Images), nil
	}
	return g, 1, nil
}

func (c *Cloud) describeTemplates(req request) (any, *apiError) {
	type templateXML struct {
		ID      string `xml:"launchTemplateId"`
		Latest  int    `xml:"latestVersionNumber"`
		Default int    `xml:"defaultVersionNumber"`
	}
	var page struct {
		Templates []templateXML `xml:"launchTemplates>item"`
	}
	for _, id := range req.list("LaunchTemplateId.") {
		g, byDefault, missing := c.template(req, strings.TrimPrefix(id, "lt-"))
		if missing != nil {
			return nil, missing
		}
		t := templateXML{id, len(g.Images), byDefault}
		if c.groups[g.ID].Source == SSMParameter {
			t.Latest = 1
		}
		page.Templates = append(page.Templates, t)
	}
	return page, nil
}

func (c *Cloud) describeTemplateVersions(req request) (any, *apiError) {
	template := strings.TrimPrefix(req.Get("LaunchTemplateId"), "lt-") + req.Get("LaunchTemplateName")
	g, byDefault, missing := c.template(req, template)
	if missing != nil {
		return nil, missing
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
	source := c.groups[g.ID].Source
	for _, name := range req.list("LaunchTemplateVersion.") {
		number, _ := strconv.Atoi(name)
		switch name {
		case "$Latest":
			number = len(g.Images)
		case "$Default":
			number = byDefault
		}
		if number < 1 || number > len(g.Images) {
			return nil, &apiError{http.StatusBadRequest, "InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version " + name}
		}
		v := versionXML{"lt-" + template, template, number, "ami-" + g.Images[number-1]}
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

type ec2InstanceXML struct {
	ID        string `xml:"instancesSet>item>instanceId"`
	Image     string `xml:"instancesSet>item>imageId"`
	Type      string `xml:"instancesSet>item>instanceType"`
	Lifecycle string `xml:"instancesSet>item>instanceLifecycle,omitempty"`
	State     string `xml:"instancesSet>item>instanceState>name"`
}

// ec2Instance returns an instance as a lagging read of EC2 shows it.
func (c *Cloud) ec2Instance(id string) (ec2InstanceXML, bool) {
	for _, a := range c.groups {
		m, visible := a.ReadMember(id)
		state := "running"
		switch ended, warm := a.launched[id], slices.IndexFunc(a.warm, func(w fleet.Member) bool { return w.Name == id }); {
		case !a.VendorDefaults:
			visible = visible && a.Member(id) != nil
		case warm >= 0:
			m, visible, state = a.warm[warm], true, "stopped"
		case !visible && ended != nil && ended.State == fleet.Gone:
			m, visible, state = *ended, time.Since(ended.Since) < time.Hour, "terminated"
		case m.Dead:
			state = "terminated"
		case m.State == fleet.Booting:
			state = "pending"
		case m.State == fleet.Deleting:
			state = "shutting-down"
		}
		if visible {
			x := ec2InstanceXML{ID: id, Image: "ami-" + a.Images[m.Version-1], Type: instanceType(m.Weight, m.Spot), State: state}
			if m.Spot {
				x.Lifecycle = "spot"
			}
			return x, true
		}
	}
	return ec2InstanceXML{}, false
}

func (c *Cloud) describeInstances(req request) (any, *apiError) {
	const pageSize, maxValues = 100, 200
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
		if instance, visible := c.ec2Instance(id); visible && req.region == Region {
			page.Reservations = append(page.Reservations, instance)
		}
	}
	if end < len(values) {
		page.NextToken = strconv.Itoa(end)
	}
	return page, nil
}
