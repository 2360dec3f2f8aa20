package awssim

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

const (
	// pace is the time between the steps of a refresh or of an update by EKS.
	pace            = time.Minute
	refreshPatience = time.Hour
)

// refresh is one instance refresh.
type refresh struct {
	status, reason string
	started        time.Time
	blockedSince   time.Time
	old            []*fleet.Member
	// The group's template goes from one version to the other at success.
	from, to int
}

func (r *refresh) running() bool { return r.status == "Pending" || r.status == "InProgress" }

// StartRefresh starts an instance refresh with the default preferences, and
// reports false if one is running. It replaces a tenth of the group at a time,
// a minute apart, and fails after an hour's wait for instances that are on
// standby or protected.
//
// An image other than "" is the refresh's desired configuration: new instances
// run it at once, but the group's template shows it only after success.
func (c *Cloud) StartRefresh(group, image string) (started bool) {
	c.fleet.Edit(group, func(g *fleet.Group) {
		a := c.groups[g.ID]
		if slices.ContainsFunc(a.refreshes, (*refresh).running) {
			return
		}
		r := &refresh{status: "Pending", started: time.Now(), old: g.Members(), from: a.version(), to: a.version()}
		if image != "" {
			g.Publish(image)
			r.to = len(g.Images)
		}
		a.refreshes, started = append(a.refreshes, r), true
		g.Every(pace, func() bool {
			a.advance(r)
			return r.running()
		})
	})
	return started
}

// version returns the version that the group's template shows.
func (a *autoScalingGroup) version() int {
	for _, r := range slices.Backward(a.refreshes) {
		if r.from != r.to && r.to == len(a.Images) && r.status != "Successful" {
			return r.from
		}
	}
	return len(a.Images)
}

// launchVersion returns the version that new instances run.
func (a *autoScalingGroup) launchVersion() int {
	if i := slices.IndexFunc(a.refreshes, (*refresh).running); i >= 0 && a.refreshes[i].from != a.refreshes[i].to {
		return a.refreshes[i].to
	}
	return a.version()
}

func (a *autoScalingGroup) advance(r *refresh) {
	r.status = "InProgress"
	if !a.Steady() || a.suspends("InstanceRefresh", "Launch", "Terminate") {
		return
	}
	r.old = slices.DeleteFunc(r.old, func(m *fleet.Member) bool { return m.State == fleet.Gone })
	ready := slices.DeleteFunc(slices.Clone(r.old), func(m *fleet.Member) bool { return m.State != fleet.Serving || m.Protected })
	switch {
	case len(r.old) == 0:
		r.status, r.reason = "Successful", ""
		a.warm = nil
		a.fillWarmPool()
	case len(ready) > 0:
		r.blockedSince, r.reason = time.Time{}, ""
		// A refresh replaces the pool too, so it draws no outdated instance from it.
		a.warm = slices.DeleteFunc(a.warm, func(m fleet.Member) bool { return m.Version != a.launchVersion() })
		for _, m := range ready[:min(a.batch(), len(ready))] {
			a.Evict(m, fleet.Event{Reason: cloudsim.Update, Text: takenOut + "an instance refresh. instance " + m.Name + " was selected for termination"})
		}
	case r.blockedSince.IsZero():
		r.blockedSince, r.reason = time.Now(), "Waiting for instances that are on standby or protected from scale in."
	case time.Since(r.blockedSince) >= refreshPatience:
		r.status, r.reason = "Failed", "Instances stayed on standby or protected from scale in for an hour."
	}
}

func (c *Cloud) describeRefreshes(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	type refreshXML struct {
		ID                                      string `xml:"InstanceRefreshId"`
		AutoScalingGroupName, Status, StartTime string
		StatusReason                            string `xml:",omitempty"`
		InstancesToUpdate                       int
		Desired                                 *templateRef `xml:"DesiredConfiguration>LaunchTemplate"`
	}
	var page struct {
		Refreshes []refreshXML `xml:"InstanceRefreshes>member"`
		NextToken string       `xml:",omitempty"`
	}
	all := c.groups[g.ID].refreshes
	end := min(req.number("NextToken", len(all)), len(all))
	start := max(end-min(req.number("MaxRecords", 50), 100), 0)
	for i := end - 1; i >= start; i-- {
		r := all[i]
		x := refreshXML{
			ID: fmt.Sprintf("refresh-%d", i+1), AutoScalingGroupName: g.Name, StartTime: r.started.UTC().Format(time.RFC3339),
			Status: r.status, StatusReason: r.reason, InstancesToUpdate: len(r.old),
		}
		if r.from != r.to {
			x.Desired = templateOf(g, strconv.Itoa(r.to))
		}
		page.Refreshes = append(page.Refreshes, x)
	}
	if start > 0 {
		page.NextToken = strconv.Itoa(start)
	}
	return page, nil
}
