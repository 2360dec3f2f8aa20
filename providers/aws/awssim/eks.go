package awssim

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

var nodegroupPath = regexp.MustCompile(`^/clusters/([^/]+)/node-groups/([^/]+)$`)

func (a *autoScalingGroup) nodegroupName() string { return strings.TrimPrefix(a.Name, "eks-") }

// UpdateNodegroup has EKS move a managed node group to image. It reports false
// if the group has no [Settings.EKSCluster] or is being updated.
//
// EKS points the group at the new template, and raises MaxSize and the desired
// capacity by twice the number of zones. Then, a step a minute, it terminates
// each old instance and lowers both sizes again.
func (c *Cloud) UpdateNodegroup(group, image string) (started bool) {
	c.fleet.Edit(group, func(g *fleet.Group) {
		a := c.groups[g.ID]
		if a.EKSCluster == "" || a.updating {
			return
		}
		a.updating, started = true, true
		g.Publish(image)
		version, extra := len(g.Images), 2*len(g.Zones)
		shift := func(delta int) {
			b := g.Bounds()
			g.SetLimits(b.Min, max(b.Max+delta, b.Min))
			g.Shift(max(delta, b.Min-b.Size))
		}
		shift(extra)
		g.Every(pace, func() bool {
			members := g.Members()
			switch old := slices.IndexFunc(members, func(m *fleet.Member) bool { return m.Version < version }); {
			case !g.Steady():
			case old >= 0:
				g.Evict(members[old], fleet.Event{Reason: cloudsim.Update})
			case extra > 0:
				extra--
				shift(-1)
			default:
				a.updating = false
			}
			return a.updating
		})
	})
	return started
}

func (c *Cloud) describeNodegroup(req request) (any, *apiError) {
	type object = map[string]any
	cluster, name := req.Get("Cluster"), req.Get("Nodegroup")
	for _, g := range c.fleet.Groups() {
		a := c.groups[g.ID]
		if a.EKSCluster != cluster || a.nodegroupName() != name || req.region != Region {
			continue
		}
		status, issues, capacityType := "ACTIVE", []object{}, "ON_DEMAND"
		if a.EKSIssue != "" {
			status, issues = "DEGRADED", []object{{"code": a.EKSIssue, "message": "The node group has the issue " + a.EKSIssue + ".", "resourceIds": []string{g.Name}}}
		}
		if a.updating {
			status = "UPDATING"
		}
		if a.Deleting {
			status = "DELETING"
		}
		if a.SpotPercent > 0 {
			capacityType = "SPOT"
		}
		bounds, _ := g.Read()
		return object{"nodegroup": object{
			"clusterName": cluster, "nodegroupName": name, "status": status, "capacityType": capacityType,
			"nodegroupArn":  fmt.Sprintf("arn:aws:eks:%s:%s:nodegroup/%s/%s/0", Region, c.account, cluster, name),
			"health":        object{"issues": issues},
			"resources":     object{"autoScalingGroups": []object{{"name": g.Name}}},
			"scalingConfig": object{"minSize": bounds.Min, "maxSize": bounds.Max, "desiredSize": bounds.Size},
			"updateConfig":  object{"maxUnavailable": 1},
		}}, nil
	}
	return nil, &apiError{http.StatusNotFound, "ResourceNotFoundException", "No node group found for name: " + name + "."}
}
