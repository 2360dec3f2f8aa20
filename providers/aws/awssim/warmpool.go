package awssim

import (
	"slices"
	"strconv"

	"github.com/cyclekit/kit/providers/internal/fleet"
)

// maxWarm bounds a pool, since a group's limits start far apart.
const maxWarm = 100

type warmPoolXML struct {
	MinSize   int
	PoolState string
}

// fillWarmPool brings the pool to its size. Instances in it keep their template.
func (a *autoScalingGroup) fillWarmPool() {
	size := 0
	if a.VendorDefaults && a.WarmPool {
		size = min(max(a.Bounds().Max-a.Bounds().Size, 0), maxWarm)
	}
	a.warm = a.warm[:min(size, len(a.warm))]
	perZone := map[string]int{}
	for _, m := range a.warm {
		perZone[m.Zone]++
	}
	for len(a.warm) < size && a.LaunchError == "" && !a.suspends("Launch") {
		zone := slices.MinFunc(a.Zones, func(x, y string) int { return perZone[x] - perZone[y] })
		perZone[zone]++
		a.warm = append(a.warm, fleet.Member{Name: a.Reserve(), Zone: zone, Version: a.launchVersion()})
	}
}

// takeWarm removes a zone's oldest instance from the pool.
func (a *autoScalingGroup) takeWarm(zone string) (fleet.Member, bool) {
	i := slices.IndexFunc(a.warm, func(m fleet.Member) bool { return m.Zone == zone })
	if i < 0 {
		return fleet.Member{}, false
	}
	m := a.warm[i]
	a.warm = slices.Delete(a.warm, i, i+1)
	return m, true
}

func (c *Cloud) describeWarmPool(req request) (any, *apiError) {
	g, missing := c.group(req, req.Get("AutoScalingGroupName"))
	if missing != nil {
		return nil, missing
	}
	var page struct {
		WarmPoolConfiguration *warmPoolXML
		Instances             []instanceXML `xml:"Instances>member"`
		NextToken             string        `xml:",omitempty"`
	}
	a := c.groups[g.ID]
	if a.WarmPool {
		page.WarmPoolConfiguration = &warmPoolXML{PoolState: "Stopped"}
	}
	size := req.number("MaxRecords", 50)
	if size < 1 || size > 50 {
		return nil, invalid("MaxRecords must be from 1 to 50.")
	}
	start := min(req.number("NextToken", 0), len(a.warm))
	end := min(start+size, len(a.warm))
	for _, m := range a.warm[start:end] {
		instance := a.describeInstance(m)
		instance.LifecycleState = "Warmed:Stopped"
		page.Instances = append(page.Instances, instance)
	}
	if end < len(a.warm) {
		page.NextToken = strconv.Itoa(end)
	}
	return page, nil
}
