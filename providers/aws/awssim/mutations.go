package awssim

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers/internal/fleet"
)

const tokenLife = 8 * time.Hour

// launch is the stored answer to a LaunchInstances call.
type launch struct {
	at                time.Time
	group, zone       string
	instance, failure string
}

// target returns the one instance that a standby call names, if it is in the given state.
func (c *Cloud) target(req request, state fleet.State) (*fleet.Member, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	ids := req.list("InstanceIds.member.")
	if len(ids) != 1 {
		return nil, invalid("The simulator moves one instance at a time.")
	}
	m := g.Member(ids[0])
	if m == nil {
		return nil, invalid("The instance %s is not part of Auto Scaling group %s.", ids[0], g.Name)
	}
	if m.State != state {
		return nil, invalid("The instance %s is not in %s.", m.Name, lifecycleState(state, false))
	}
	return m, nil
}

func checkSize(g *fleet.Group, delta int) *apiError {
	switch b := g.Bounds(); {
	case delta > 0 && b.Size+delta > b.Max:
		return invalid("New SetDesiredCapacity value %d is above max value %d for the AutoScalingGroup.", b.Size+delta, b.Max)
	case delta < 0 && b.Size+delta < b.Min:
		return invalid("New SetDesiredCapacity value %d is below min value %d for the AutoScalingGroup.", b.Size+delta, b.Min)
	}
	return nil
}

func decrement(req request, m *fleet.Member) int {
	if req.Get("ShouldDecrementDesiredCapacity") == "true" {
		return -m.Units()
	}
	return 0
}

func (c *Cloud) enterStandby(req request) (any, *apiError) {
	m, failure := c.target(req, fleet.Serving)
	if failure != nil {
		return nil, failure
	}
	if failure := checkSize(m.Group, decrement(req, m)); failure != nil {
		return nil, failure
	}
	m.Group.Park(m, decrement(req, m))
	return struct{}{}, nil
}

func (c *Cloud) exitStandby(req request) (any, *apiError) {
	m, failure := c.target(req, fleet.Parked)
	if failure != nil {
		return nil, failure
	}
	if failure := c.groups[m.Group.ID].checkProcess("Launch"); failure != nil {
		return nil, failure
	}
	if failure := checkSize(m.Group, m.Units()); failure != nil {
		return nil, failure
	}
	m.Group.Unpark(m)
	return struct{}{}, nil
}

func (c *Cloud) terminate(req request) (any, *apiError) {
	m := c.member(req.Get("InstanceId"))
	if m == nil || req.region != Region {
		return nil, invalid("Instance Id not found - No managed instance found for instance ID: %s", req.Get("InstanceId"))
	}
	if failure := c.groups[m.Group.ID].checkProcess("Terminate"); failure != nil && m.State == fleet.Serving {
		return nil, failure
	}
	if failure := checkSize(m.Group, decrement(req, m)); failure != nil {
		return nil, failure
	}
	if decrement(req, m) < 0 {
		m.Group.Delete(m, fleet.API)
	} else {
		m.Group.Terminate(m, fleet.API)
	}
	return struct{}{}, nil
}

func (c *Cloud) setDesiredCapacity(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	delta := req.number("DesiredCapacity", g.Bounds().Size) - g.Bounds().Size
	if failure := checkSize(g, delta); failure != nil {
		return nil, failure
	}
	g.Resize(delta, fleet.API)
	return struct{}{}, nil
}

func (c *Cloud) updateGroup(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	b := g.Bounds()
	minSize, maxSize := req.number("MinSize", b.Min), req.number("MaxSize", b.Max)
	if minSize > maxSize {
		return nil, invalid("Max bound, %d, must be greater than or equal to min bound, %d", maxSize, minSize)
	}
	g.SetLimits(minSize, maxSize)
	g.Resize(min(max(b.Size, minSize), maxSize)-b.Size, fleet.API)
	return struct{}{}, nil
}

func (c *Cloud) launchInstances(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	token, zone := req.Get("ClientToken"), req.Get("AvailabilityZones.member.1")
	l, known := c.launches[token]
	if !known || time.Since(l.at) > tokenLife {
		if failure := c.checkLaunch(g, req, zone); failure != nil {
			return nil, failure
		}
		l = launch{at: time.Now(), group: g.ID, zone: zone, failure: g.LaunchError}
		if l.failure == "" && !c.groups[g.ID].hasCapacity(cmp.Or(zone, g.Zones[0])) {
			l.failure = noCapacity
		}
		if l.failure == "" {
			l.instance = g.Create("", zone).Name
		}
		c.launches[token] = l
	}
	if l.group != g.ID || l.zone != zone {
		return nil, &apiError{http.StatusBadRequest, "IdempotentParameterMismatch", "The token was used with other parameters."}
	}
	if l.failure != "" {
		return struct {
			Code    string `xml:"Errors>member>ErrorCode"`
			Message string `xml:"Errors>member>ErrorMessage"`
		}{"InsufficientInstanceCapacity", l.failure}, nil
	}
	return struct {
		ID string `xml:"Instances>member>InstanceIds>member"`
	}{l.instance}, nil
}

func (c *Cloud) checkLaunch(g *fleet.Group, req request, zone string) *apiError {
	switch s := c.groups[g.ID]; {
	case s.suspends("Launch"):
		return s.checkProcess("Launch")
	case s.WarmPool || s.Source == LaunchConfiguration || s.VendorDefaults && s.SpotPercent%100 != 0:
		return &apiError{http.StatusBadRequest, "UnsupportedOperation", "The group does not support LaunchInstances."}
	case req.Get("RequestedCapacity") != "1" || req.Get("RetryStrategy") != "none":
		return invalid("The simulator launches one instance at a time, with the retry strategy none.")
	case !slices.Contains(g.Zones, zone) && (zone != "" || len(g.Zones) > 1):
		return invalid("The Availability Zone %q is not one of the group's.", zone)
	}
	return checkSize(g, 1)
}

func (c *Cloud) setProtection(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	ids := req.list("InstanceIds.member.")
	if len(ids) == 0 || len(ids) > 50 {
		return nil, invalid("The call takes from 1 to 50 instance IDs.")
	}
	for _, id := range ids {
		switch m := g.Member(id); {
		case m == nil:
			return nil, invalid("The instance %s is not part of Auto Scaling group %s.", id, g.Name)
		case m.State != fleet.Serving && m.State != fleet.Parking && m.State != fleet.Parked:
			return nil, invalid("The instance %s is not in InService or EnteringStandby or Standby.", id)
		}
	}
	for _, id := range ids {
		g.Protect(g.Member(id), req.Get("ProtectedFromScaleIn") == "true")
	}
	return struct{}{}, nil
}

func (c *Cloud) suspendProcesses(req request) (any, *apiError) { return c.setProcesses(req, true) }

func (c *Cloud) resumeProcesses(req request) (any, *apiError) { return c.setProcesses(req, false) }

func (c *Cloud) setProcesses(req request, suspend bool) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	all := []string{
		"Launch", "Terminate", "AddToLoadBalancer", "AlarmNotification", "AZRebalance",
		"HealthCheck", "InstanceRefresh", "ReplaceUnhealthy", "ScheduledActions",
	}
	named := req.list("ScalingProcesses.member.")
	for _, process := range named {
		if !slices.Contains(all, process) {
			return nil, invalid("The scaling process %q is not valid.", process)
		}
	}
	if len(named) == 0 {
		named = all
	}
	a := c.groups[g.ID]
	if !suspend && a.suspends("AZRebalance") && slices.Contains(named, "AZRebalance") {
		g.AnswerForGap()
	}
	if a.VendorDefaults {
		a.switches = append(a.switches, processSwitch{time.Now(), a.Suspended})
	}
	a.Suspended = slices.DeleteFunc(slices.Clone(a.Suspended), func(p string) bool { return slices.Contains(named, p) })
	if suspend {
		a.Suspended = append(a.Suspended, named...)
	}
	g.Review()
	return struct{}{}, nil
}
