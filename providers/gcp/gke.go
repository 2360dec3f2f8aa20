package gcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/container/v1"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
	"github.com/cyclekit/kit/providers/internal/turn"
)

const (
	// poolMaxAge is how long a node pool's name is taken to lead to the same groups, unless a
	// look at the pool shows others sooner.
	poolMaxAge = time.Hour
	// gkePatience outlasts one node of an upgrade, which GKE drains for up to an hour.
	gkePatience = 75 * time.Minute

	autopilot  = "GKE Autopilot manages these nodes"
	gkeIsOptIn = "the group belongs to GKE, which may not expect outside changes: allow it with --gcp-allow-gke, or gcp.WithGKE"
)

func (p *Provider) isNodePool(a api) bool {
	_, _, named := p.owners.Get(a.String())
	return p.settings.gke && (named || strings.HasPrefix(a.name, "gke-"))
}

// readPool returns the groups that a node pool's name stands for.
func (p *Provider) readPool(ctx context.Context, ref poolRef) (*providers.Group, error) {
	if err := p.allows(ref.project); err != nil {
		return nil, err
	}
	if !p.settings.gke {
		return nil, providers.Errorf(providers.Blocked, "%s", gkeIsOptIn)
	}
	parts, err := p.pools.Load(ref.String(), poolMaxAge, func() ([]string, error) {
		_, pool, err := p.getPool(ctx, ref)
		if err == nil && len(pool.InstanceGroupUrls) == 0 {
			err = fmt.Errorf("it is %s, and has no instance group", pool.Status)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		return p.noteGroups(ref, pool), nil
	})
	if err != nil {
		return nil, err
	}
	return &providers.Group{ID: ref.String(), Parts: parts}, nil
}

// noteGroups returns the IDs of a pool's groups, and remembers whose they are.
func (p *Provider) noteGroups(ref poolRef, pool *container.NodePool) (ids []string) {
	for _, url := range pool.InstanceGroupUrls {
		if group, err := parseGroup(url); err == nil {
			ids = append(ids, group.String())
			p.owners.Put(group.String(), ref)
		}
	}
	return ids
}

func (p *Provider) getPool(ctx context.Context, ref poolRef) (*container.Cluster, *container.NodePool, error) {
	if p.clients.GKE == nil {
		return nil, nil, errNoClient("GKE")
	}
	ctx, cancel := context.WithTimeout(ctx, turn.CallTimeout)
	defer cancel()
	cluster, err := p.clients.GKE.Projects.Locations.Clusters.Get(ref.clusterPath()).Context(ctx).Do()
	if err = classify(err); providers.KindOf(err) == providers.Blocked {
		err = providers.Errorf(providers.NotFound, "%w", err) // This is the answer for an unknown location.
	}
	if err != nil {
		return nil, nil, err
	}
	for _, pool := range cluster.NodePools {
		if pool.Name == ref.name {
			return cluster, pool, nil
		}
	}
	return nil, nil, providers.Errorf(providers.NotFound, "cluster %s has no node pool %s", ref.cluster, ref.name)
}

// poolOf finds a group's node pool by the labels that GKE gives its VMs. It returns the
// zero value if no VM tells.
func (p *Provider) poolOf(ctx context.Context, a api, group *providers.Group) (poolRef, error) {
	if ref, _, ok := p.owners.Get(group.ID); ok {
		return ref, nil
	}
	if a.Instances == nil {
		return poolRef{}, errNoClient("instances")
	}
	for _, id := range slices.Sorted(maps.Keys(group.Members)) {
		if m := group.Members[id]; m.State == providers.InService {
			vm, err := read(ctx, a.Instances.Get, &computepb.GetInstanceRequest{Project: a.project, Zone: m.Zone, Instance: id})
			if providers.KindOf(err) == providers.NotFound {
				continue
			}
			labels := vm.GetLabels()
			ref, _ := parsePool(poolRef{a.project, labels["goog-k8s-cluster-location"], labels["goog-k8s-cluster-name"], labels["goog-k8s-node-pool-name"]}.String())
			return ref, err
		}
	}
	return poolRef{}, nil
}

func (p *Provider) lookAtPool(ctx context.Context, a api, group *providers.Group, found *pace.Finding) error {
	// GKE owns the template, so drift means an upgrade that is running or has failed.
	blind := func(permission string) error {
		found.Blind, found.Patience = "the group belongs to GKE, which may be upgrading it: grant "+permission, gkePatience
		return nil
	}
	ref, err := p.poolOf(ctx, a, group)
	if providers.KindOf(err) == providers.Denied {
		return blind("compute.instances.get, container.clusters.get and container.operations.list")
	}
	if err != nil {
		return err
	}
	var cluster *container.Cluster
	var pool *container.NodePool
	if ref != (poolRef{}) {
		cluster, pool, err = p.getPool(ctx, ref)
	}
	switch kind := providers.KindOf(err); {
	case kind == providers.Denied:
		return blind("container.clusters.get")
	case kind == providers.NotFound, err == nil && pool == nil:
		found.Warnings = append(found.Warnings, "the group's GKE node pool was not found, so an upgrade or repair would go unnoticed: name the pool instead")
		return nil
	case err != nil:
		return err
	}
	if ids := p.noteGroups(ref, pool); len(ids) > 0 {
		p.pools.Put(ref.String(), ids)
	}
	vetPool(cluster, pool, found)
	if found.Updating {
		return nil
	}
	return p.lookAtOperations(ctx, ref, found)
}

func vetPool(cluster *container.Cluster, pool *container.NodePool, found *pace.Finding) {
	if cluster.Autopilot != nil && cluster.Autopilot.Enabled {
		found.Block(autopilot)
	}
	if pool.QueuedProvisioning != nil && pool.QueuedProvisioning.Enabled {
		found.Block("node pool " + pool.Name + " has queued provisioning, so it cannot add a node on demand")
	}
	status := fmt.Sprintf("GKE reports node pool %s as %s", pool.Name, pool.Status)
	for _, condition := range pool.Conditions {
		status += ": " + condition.Message
	}
	switch pool.Status {
	case "RECONCILING", "PROVISIONING":
		found.Busy, found.Updating = "GKE is upgrading or changing node pool "+pool.Name, true
	case "STOPPING", "ERROR":
		found.Block(status)
	case "RUNNING_WITH_ERROR":
		found.Warnings = append(found.Warnings, status)
	}
}

// lookAtOperations finds a repair, or an upgrade that the pool's status does not show.
func (p *Provider) lookAtOperations(ctx context.Context, ref poolRef, found *pace.Finding) error {
	ctx, cancel := context.WithTimeout(ctx, turn.CallTimeout)
	defer cancel()
	list, err := p.clients.GKE.Projects.Locations.Operations.List(ref.locationPath()).Context(ctx).Do()
	if err = classify(err); providers.KindOf(err) == providers.Denied {
		found.Warnings = append(found.Warnings, "a repair by GKE would go unnoticed: grant container.operations.list")
		return nil
	}
	if err != nil {
		return err
	}
	for _, op := range list.Operations {
		// A target that names no pool is taken to mean them all.
		if op.Status == "DONE" || segmentAfter(op.TargetLink, "clusters") != ref.cluster || cmp.Or(segmentAfter(op.TargetLink, "nodePools"), ref.name) != ref.name {
			continue
		}
		switch op.OperationType {
		case "UPGRADE_NODES":
			found.Busy, found.Updating = "GKE is upgrading node pool "+ref.name, true
		case "AUTO_REPAIR_NODES":
			found.Busy = cmp.Or(found.Busy, "GKE is repairing node pool "+ref.name)
		}
	}
	return nil
}
