package gcpsim

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
)

// pace is the time between the steps of an operation of GKE.
const pace = time.Minute

var gkePattern = regexp.MustCompile(`^/v1/projects/([^/]+)/locations/([^/]+)/(?:operations|clusters/([^/]+(?:/nodePools/[^/]+)?))$`)

type object = map[string]any

// gkeOperation is an upgrade of a pool, or a repair of one of its nodes.
type gkeOperation struct {
	cluster, pool, node string
	started             time.Time
	done                bool
}

func (c *Cloud) upgrading(cluster, pool string) bool {
	return slices.ContainsFunc(c.gkeOperations, func(op *gkeOperation) bool {
		return op.cluster == cluster && op.pool == pool && op.node == "" && !op.done
	})
}

// pool returns the groups of a node pool.
func (c *Cloud) pool(cluster, pool string) (groups []*managedGroup) {
	for _, g := range c.fleet.Groups() {
		if g := c.groups[g.ID]; g.GKECluster == cluster && g.GKEPool == pool {
			groups = append(groups, g)
		}
	}
	return groups
}

// UpgradeNodePool has GKE move the node pool that a group is part of to image. It
// reports false if the group has no [Settings.GKECluster] or is being upgraded.
//
// All of the pool's groups get the new template at once. Then, a step a minute
// and a group at a time, GKE adds one VM and deletes an old one.
func (c *Cloud) UpgradeNodePool(group, image string) (started bool) {
	c.fleet.Edit(group, func(g *fleet.Group) {
		s := c.groups[g.ID]
		if s.GKECluster == "" || c.upgrading(s.GKECluster, s.GKEPool) {
			return
		}
		op := &gkeOperation{cluster: s.GKECluster, pool: s.GKEPool, started: time.Now()}
		c.gkeOperations, started = append(c.gkeOperations, op), true
		left, versions, surged := c.pool(op.cluster, op.pool), map[string]int{}, false
		for _, g := range left {
			g.Publish(image)
			versions[g.ID] = len(g.Images)
		}
		g.Every(pace, func() bool {
			g := left[0]
			members := g.Members()
			switch old := slices.IndexFunc(members, func(m *fleet.Member) bool { return m.Version < versions[g.ID] }); {
			case !g.Steady():
			case surged:
				if old >= 0 {
					g.Retire(members[old], cloudsim.Update)
				} else if g.Bounds().Size > 0 {
					g.Shift(-1)
				}
				surged = false
			case old >= 0:
				g.Shift(1)
				surged = true
			default:
				left = left[1:]
			}
			op.done = len(left) == 0
			return !op.done
		})
	})
	return started
}

// RepairNode has GKE repair a node, and reports false for a machine that is in
// no node pool. A minute later the VM is recreated under its name. The repair
// shows as an operation, and not in the pool's status.
func (c *Cloud) RepairNode(machineID string) (started bool) {
	c.fleet.Do(func() {
		m := c.fleet.Member(machineID)
		if m == nil || c.groups[m.Group.ID].GKECluster == "" {
			return
		}
		g := c.groups[m.Group.ID]
		op := &gkeOperation{cluster: g.GKECluster, pool: g.GKEPool, node: m.Name, started: time.Now()}
		c.gkeOperations, started = append(c.gkeOperations, op), true
		g.Every(pace, func() bool {
			if c.fleet.Member(machineID) != nil {
				g.Fail(m, fleet.Event{Reason: cloudsim.Repair})
			} else {
				op.done = m.State == fleet.Serving || m.State == fleet.Gone
			}
			return !op.done
		})
	})
	return started
}

func routeGKE(r *http.Request) (request, method, bool) {
	match := gkePattern.FindStringSubmatch(r.URL.Path)
	if match == nil || r.Method != http.MethodGet {
		return request{}, method{}, false
	}
	req := request{project: match[1], location: "locations/" + match[2], name: match[3]}
	switch {
	case req.name == "":
		if match[2] == "-" {
			req.location = "locations/" + Region
		}
		return req, method{"operations.list", cloudsim.OtherRead, "container.operations.list", (*Cloud).listGKEOperations}, true
	case strings.Contains(req.name, "/"):
		return req, method{"nodePools.get", cloudsim.OtherRead, "container.clusters.get", (*Cloud).getNodePool}, true
	}
	return req, method{"clusters.get", cloudsim.OtherRead, "container.clusters.get", (*Cloud).getCluster}, true
}

// message wraps an answer of GKE, whose SDK the simulator does not link.
func message(answer object) (proto.Message, *apiError) {
	s, err := structpb.NewStruct(answer)
	if err != nil {
		return nil, &apiError{http.StatusInternalServerError, "internalError", err.Error()}
	}
	return s, nil
}

func clusterLink(cluster string) string {
	return "https://container.googleapis.com/v1/projects/" + ProjectNumber + "/locations/" + Region + "/clusters/" + cluster
}

func (c *Cloud) describePool(cluster, pool string) object {
	var urls, zones []any
	queued, status := false, "RUNNING"
	for _, g := range c.pool(cluster, pool) {
		urls, zones, queued = append(urls, linkPrefix+g.ID), append(zones, g.Zones[0]), queued || g.QueuedProvisioning
	}
	if c.upgrading(cluster, pool) {
		status = "RECONCILING"
	}
	return object{
		"name": pool, "selfLink": clusterLink(cluster) + "/nodePools/" + pool, "status": status,
		"instanceGroupUrls": urls, "locations": zones,
		"management":         object{"autoRepair": true, "autoUpgrade": true},
		"upgradeSettings":    object{"strategy": "SURGE", "maxSurge": 1},
		"queuedProvisioning": object{"enabled": queued},
	}
}

func (c *Cloud) getNodePool(req request) (proto.Message, *apiError) {
	cluster, pool, _ := strings.Cut(req.name, "/nodePools/")
	if len(c.pool(cluster, pool)) == 0 || req.location != "locations/"+Region {
		return nil, notFound("projects/" + Project + "/" + req.location + "/clusters/" + req.name)
	}
	return message(c.describePool(cluster, pool))
}

func (c *Cloud) getCluster(req request) (proto.Message, *apiError) {
	var pools []any
	seen, autopilot := map[string]bool{}, false
	for _, g := range c.fleet.Groups() {
		if s := c.groups[g.ID]; s.GKECluster == req.name {
			if !seen[s.GKEPool] {
				pools = append(pools, c.describePool(req.name, s.GKEPool))
			}
			seen[s.GKEPool], autopilot = true, autopilot || s.Autopilot
		}
	}
	if len(pools) == 0 || req.location != "locations/"+Region {
		return nil, notFound("projects/" + Project + "/" + req.location + "/clusters/" + req.name)
	}
	return message(object{
		"name": req.name, "selfLink": clusterLink(req.name), "location": Region, "status": "RUNNING",
		"nodePools": pools, "autopilot": object{"enabled": autopilot},
	})
}

func (c *Cloud) listGKEOperations(req request) (proto.Message, *apiError) {
	if req.location != "locations/"+Region {
		return message(object{})
	}
	var operations []any
	for i, op := range c.gkeOperations {
		kind, status, target := "UPGRADE_NODES", "RUNNING", clusterLink(op.cluster)+"/nodePools/"+op.pool
		if op.node != "" {
			kind, target = "AUTO_REPAIR_NODES", target+"/node/"+op.node
		}
		if op.done {
			status = "DONE"
		}
		operations = append(operations, object{
			"name": fmt.Sprintf("operation-%d", i+1), "operationType": kind, "status": status,
			"targetLink": target, "location": Region, "startTime": op.started.UTC().Format(time.RFC3339),
		})
	}
	return message(object{"operations": operations})
}
