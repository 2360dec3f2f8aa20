// Package gcp replaces the VMs of Compute Engine managed instance groups, zonal
// or regional, those of GKE node pools included.
//
// It surges with createInstances under a name that it has recorded first,
// removes with deleteInstances, and replaces in place with recreateInstances.
// All three are relative to the group's size, so they commute with an
// autoscaler's changes.
//
// It is tested against a simulator, and has not yet run against a real Google
// Cloud project.
package gcp

import (
	"context"
	"errors"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/option"
	httptransport "google.golang.org/api/transport/http"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// Provider is the [providers.CloudProvider] for Compute Engine. A group is
// named by its URL or its path, and its canonical ID is the path:
//
//	projects/PROJECT/zones/ZONE/instanceGroupManagers/NAME
//	projects/PROJECT/regions/REGION/instanceGroupManagers/NAME
//
// With [WithGKE], the name of a node pool stands for its groups:
//
//	projects/PROJECT/locations/LOCATION/clusters/CLUSTER/nodePools/POOL
type Provider struct {
	clients  Clients
	settings settings

	reads    pace.Reads
	managers pace.Cache[*computepb.InstanceGroupManager]
	last     pace.Cache[map[string]providers.Member]
	surveys  pace.Surveys
	notices  pace.Notices
	// pools holds the groups of each node pool, and owners the node pool of each group.
	pools  pace.Cache[[]string]
	owners pace.Cache[poolRef]
	// modes holds that of each group's autoscaler.
	modes pace.Cache[string]
}

var _ providers.CloudProvider = (*Provider)(nil)

// Clients are the SDK clients that a [Provider] uses. One that serves only zonal
// or only regional groups needs only that pair.
type Clients struct {
	// ZonalGroups and ZoneOperations serve zonal groups.
	ZonalGroups    *compute.InstanceGroupManagersClient
	ZoneOperations *compute.ZoneOperationsClient
	// RegionalGroups and RegionOperations serve regional groups.
	RegionalGroups   *compute.RegionInstanceGroupManagersClient
	RegionOperations *compute.RegionOperationsClient

	// The rest are optional. A group with an autoscaler can surge only if its mode can be read.
	ZonalAutoscalers    *compute.AutoscalersClient
	RegionalAutoscalers *compute.RegionAutoscalersClient
	// Instances serves [WithMaintenance], and together with GKE serves [WithGKE].
	Instances *compute.InstancesClient
	GKE       *container.Service
}

// Option changes how a [Provider] works.
type Option interface{ apply(*settings) }

type settings struct {
	gke, maintenance bool
	projects         []string
}

type optionFunc func(*settings)

func (f optionFunc) apply(s *settings) { f(s) }

// WithGKE allows groups that belong to a GKE node pool. Without it they are
// refused, as Google does not say how GKE reacts to outside changes.
func WithGKE() Option { return optionFunc(func(s *settings) { s.gke = true }) }

// WithMaintenance reports upcoming host maintenance in [providers.Member.Maintenance], for
// the VMs that it will stop rather than migrate. It needs compute.instances.list, and
// lists each zone's VMs once in five minutes.
func WithMaintenance() Option { return optionFunc(func(s *settings) { s.maintenance = true }) }

// WithProjects refuses groups outside the projects with these IDs. Without it, any
// project that the credentials reach is allowed.
func WithProjects(ids ...string) Option {
	return optionFunc(func(s *settings) { s.projects = append(s.projects, ids...) })
}

// New returns a provider whose clients are built from the SDK's options. With
// none, it uses Application Default Credentials. ctx must outlive the provider,
// as the SDK may refresh credentials with it. An endpoint among them is used for GKE too.
func New(ctx context.Context, clientOptions []option.ClientOption, opts ...Option) (*Provider, error) {
	defaults := []option.ClientOption{option.WithScopes(compute.DefaultAuthScopes()...)}
	client, endpoint, err := httptransport.NewClient(ctx, append(defaults, clientOptions...)...)
	if err != nil {
		return nil, providers.Errorf(providers.Denied, "setting up the Google Cloud client: %w", err)
	}
	// The SDK lists a group's members without a context, so only this ends a hung call.
	bounded := *client
	if bounded.Timeout == 0 {
		bounded.Timeout = turn.CallTimeout
	}
	shared := []option.ClientOption{option.WithHTTPClient(&bounded)}
	if endpoint != "" {
		shared = append(shared, option.WithEndpoint(endpoint))
	}

	var c Clients
	var errs [8]error
	c.ZonalGroups, errs[0] = compute.NewInstanceGroupManagersRESTClient(ctx, shared...)
	c.ZoneOperations, errs[1] = compute.NewZoneOperationsRESTClient(ctx, shared...)
	c.RegionalGroups, errs[2] = compute.NewRegionInstanceGroupManagersRESTClient(ctx, shared...)
	c.RegionOperations, errs[3] = compute.NewRegionOperationsRESTClient(ctx, shared...)
	c.ZonalAutoscalers, errs[4] = compute.NewAutoscalersRESTClient(ctx, shared...)
	c.RegionalAutoscalers, errs[5] = compute.NewRegionAutoscalersRESTClient(ctx, shared...)
	c.Instances, errs[6] = compute.NewInstancesRESTClient(ctx, shared...)
	c.GKE, errs[7] = container.NewService(ctx, shared...)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return NewFromClients(c, opts...), nil
}

// NewFromClients returns a provider that uses the caller's own clients. Give
// their HTTP client a timeout: the SDK lists a group's members without a
// context, so a hung call would otherwise linger after its caller has given up.
func NewFromClients(clients Clients, opts ...Option) *Provider {
	p := &Provider{clients: clients}
	for _, opt := range opts {
		opt.apply(&p.settings)
	}
	return p
}
