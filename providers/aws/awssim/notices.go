package awssim

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

const interruptionNotice = 2 * time.Minute

// Interrupt takes a Spot Instance back in two minutes, and reports false for
// any other machine. With [Settings.CapacityRebalance], the group launches a
// replacement now, even above MaxSize, and ends the old one once that is in service.
func (c *Cloud) Interrupt(machineID string) (warned bool) {
	c.fleet.Do(func() {
		m := c.fleet.Member(machineID)
		if warned = m != nil && m.Spot; !warned {
			return
		}
		a := c.groups[m.Group.ID]
		if a.CapacityRebalance && m.State == fleet.Serving && !slices.ContainsFunc(a.swaps, func(s swap) bool { return s.atRisk == m }) {
			if fresh := a.launch("an instance was launched in response to an EC2 instance rebalance recommendation"); fresh != nil {
				a.swaps = append(a.swaps, swap{fresh: fresh, atRisk: m})
			}
		}
		a.After(interruptionNotice, func() {
			if c.fleet.Member(machineID) != nil {
				a.Fail(m, fleet.Event{Reason: cloudsim.Interruption, Text: takenOut + "an EC2 Spot Instance interruption notice"})
			}
		})
	})
	return warned
}

// notice is a scheduled event.
type notice struct {
	Code        string `xml:"code"`
	Description string `xml:"description"`
	NotBefore   string `xml:"notBefore"`
}

// ScheduleEvent gives an instance a scheduled event, such as instance-retirement
// or system-reboot, in place of any that it has. The zero time cancels it. When
// the time comes, a retirement or an instance-stop ends the machine, and any
// other event is only marked as completed.
func (c *Cloud) ScheduleEvent(machineID, code string, at time.Time) {
	const description = "The instance is running on degraded hardware"
	c.fleet.Do(func() {
		m := c.fleet.Member(machineID)
		if m == nil {
			return
		}
		if at.IsZero() {
			if n := c.notices[machineID]; n != nil {
				c.notices[machineID] = &notice{n.Code, "[Canceled] " + description, n.NotBefore}
			}
			return
		}
		n := &notice{code, description, at.UTC().Format(time.RFC3339)}
		c.notices[machineID] = n
		m.Group.After(time.Until(at), func() {
			if c.notices[machineID] != n || c.fleet.Member(machineID) == nil {
				return
			}
			n.Description = "[Completed] " + description
			if code == "instance-retirement" || code == "instance-stop" {
				m.Group.Fail(m, fleet.Event{Reason: cloudsim.Maintenance})
			}
		})
	})
}

func (c *Cloud) describeInstanceStatus(req request) (any, *apiError) {
	type statusXML struct {
		ID     string   `xml:"instanceId"`
		Zone   string   `xml:"availabilityZone"`
		State  string   `xml:"instanceState>name"`
		Events []notice `xml:"eventsSet>item"`
	}
	var page struct {
		Statuses  []statusXML `xml:"instanceStatusSet>item"`
		NextToken string      `xml:"nextToken,omitempty"`
	}
	ids, codes := req.list("InstanceId."), req.list("Filter.1.Value.")
	switch {
	case req.Has("Filter.2.Name") || req.Has("Filter.1.Name") && req.Get("Filter.1.Name") != "event.code" || len(ids) > 100:
		return nil, &apiError{http.StatusBadRequest, "InvalidParameterValue", "The simulator takes up to 100 instance IDs, and the filter event.code."}
	case len(ids) > 0 && req.Has("MaxResults"):
		return nil, &apiError{http.StatusBadRequest, "InvalidParameterCombination", "Instance IDs cannot be used with MaxResults."}
	}
	for _, id := range ids {
		if _, visible := c.ec2Instance(id); !visible || req.region != Region {
			return nil, &apiError{http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID '" + id + "' does not exist"}
		}
	}
	for _, g := range c.fleet.Groups() {
		_, members := g.Read()
		for _, m := range members {
			status := statusXML{ID: m.Name, Zone: m.Zone, State: "running"}
			if n := c.notices[m.Name]; n != nil {
				status.Events = []notice{*n}
			}
			if req.region == Region && m.Machine.Phase == cloudsim.Running && (len(ids) == 0 || slices.Contains(ids, m.Name)) &&
				(len(codes) == 0 || len(status.Events) > 0 && slices.Contains(codes, status.Events[0].Code)) {
				page.Statuses = append(page.Statuses, status)
			}
		}
	}
	start := min(req.number("NextToken", 0), len(page.Statuses))
	end := min(start+max(req.number("MaxResults", 1000), 5), len(page.Statuses))
	if end < len(page.Statuses) {
		page.NextToken = strconv.Itoa(end)
	}
	page.Statuses = page.Statuses[start:end]
	return page, nil
}
