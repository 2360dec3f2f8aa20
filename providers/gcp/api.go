package gcp

import (
	"context"
	"iter"
	"path"
	"slices"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/googleapis/gax-go/v2"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// api hides the SDK's split into zonal and regional calls.
type api struct {
	Clients
	groupRef
}

func (p *Provider) api(name string) (api, error) {
	ref, err := parseGroup(name)
	if err != nil {
		return api{}, err
	}
	if err := p.allows(ref.project); err != nil {
		return api{}, err
	}
	c := p.clients
	if ref.regional && (c.RegionalGroups == nil || c.RegionOperations == nil) ||
		!ref.regional && (c.ZonalGroups == nil || c.ZoneOperations == nil) {
		return api{}, providers.Errorf(providers.Blocked, "the provider was not given the group and operation clients that %s needs", ref)
	}
	return api{c, ref}, nil
}

func (p *Provider) allows(project string) error {
	if len(p.settings.projects) > 0 && !slices.Contains(p.settings.projects, project) {
		return providers.Errorf(providers.NotFound,
			"project %s is not among the allowed projects: name it by its ID, and add that to --gcp-projects, or gcp.WithProjects", project)
	}
	return nil
}

// read makes one SDK call under a time limit, and leaves retries to the caller.
func read[In, Out any](ctx context.Context, op func(context.Context, In, ...gax.CallOption) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, turn.CallTimeout)
	defer cancel()
	out, err := op(ctx, in, noRetry())
	return out, classify(err)
}

func noRetry() gax.CallOption { return gax.WithRetry(func() gax.Retryer { return nil }) }

func mutate[In any](ctx context.Context, op func(context.Context, In, ...gax.CallOption) (*compute.Operation, error), in In) (*computepb.Operation, error) {
	operation, err := read(ctx, op, in)
	if err == nil {
		return operation.Proto(), nil
	}
	if providers.KindOf(err) == "" {
		err = providers.Errorf(providers.OutcomeUnknown, "%w", err)
	}
	return nil, err
}

func (a api) get(ctx context.Context) (*computepb.InstanceGroupManager, error) {
	if a.regional {
		return read(ctx, a.RegionalGroups.Get, &computepb.GetRegionInstanceGroupManagerRequest{
			Project: a.project, Region: a.location, InstanceGroupManager: a.name,
		})
	}
	return read(ctx, a.ZonalGroups.Get, &computepb.GetInstanceGroupManagerRequest{
		Project: a.project, Zone: a.location, InstanceGroupManager: a.name,
	})
}

func (a api) list(ctx context.Context) ([]*computepb.ManagedInstance, error) {
	var it *compute.ManagedInstanceIterator
	if a.regional {
		it = a.RegionalGroups.ListManagedInstances(ctx, &computepb.ListManagedInstancesRegionInstanceGroupManagersRequest{
			Project: a.project, Region: a.location, InstanceGroupManager: a.name,
		})
	} else {
		it = a.ZonalGroups.ListManagedInstances(ctx, &computepb.ListManagedInstancesInstanceGroupManagersRequest{
			Project: a.project, Zone: a.location, InstanceGroupManager: a.name,
		})
	}
	return collect(ctx, it.All())
}

// collect reads a list. The SDK does not attach ctx to its requests, so it waits for them
// from outside.
func collect[T any](ctx context.Context, all iter.Seq2[T, error]) ([]T, error) {
	var instances []T
	done := make(chan error, 1)
	go func() {
		for instance, err := range all {
			if err != nil || ctx.Err() != nil {
				done <- err
				return
			}
			instances = append(instances, instance)
		}
		done <- nil
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return instances, classify(err)
		}
	case <-ctx.Done():
	}
	return nil, ctx.Err()
}

// autoscaler reads the one at a URL.
func (a api) autoscaler(ctx context.Context, url string) (*computepb.Autoscaler, error) {
	switch name := path.Base(url); {
	case a.regional && a.RegionalAutoscalers != nil:
		return read(ctx, a.RegionalAutoscalers.Get, &computepb.GetRegionAutoscalerRequest{Project: a.project, Region: a.location, Autoscaler: name})
	case !a.regional && a.ZonalAutoscalers != nil:
		return read(ctx, a.ZonalAutoscalers.Get, &computepb.GetAutoscalerRequest{Project: a.project, Zone: a.location, Autoscaler: name})
	}
	return nil, errNoClient("autoscalers")
}

func errNoClient(of string) error {
	return providers.Errorf(providers.Denied, "the provider was not given a client for %s", of)
}

func (a api) operation(ctx context.Context, name string) (*computepb.Operation, error) {
	if a.regional {
		return read(ctx, a.RegionOperations.Get, &computepb.GetRegionOperationRequest{Project: a.project, Region: a.location, Operation: name})
	}
	return read(ctx, a.ZoneOperations.Get, &computepb.GetZoneOperationRequest{Project: a.project, Zone: a.location, Operation: name})
}

func (a api) create(ctx context.Context, requestID, instance string) (*computepb.Operation, error) {
	configs := []*computepb.PerInstanceConfig{{Name: &instance}}
	if a.regional {
		return mutate(ctx, a.RegionalGroups.CreateInstances, &computepb.CreateInstancesRegionInstanceGroupManagerRequest{
			Project: a.project, Region: a.location, InstanceGroupManager: a.name, RequestId: &requestID,
			RegionInstanceGroupManagersCreateInstancesRequestResource: &computepb.RegionInstanceGroupManagersCreateInstancesRequest{Instances: configs},
		})
	}
	return mutate(ctx, a.ZonalGroups.CreateInstances, &computepb.CreateInstancesInstanceGroupManagerRequest{
		Project: a.project, Zone: a.location, InstanceGroupManager: a.name, RequestId: &requestID,
		InstanceGroupManagersCreateInstancesRequestResource: &computepb.InstanceGroupManagersCreateInstancesRequest{Instances: configs},
	})
}

// delete skips an instance that is gone or going, so a repeat does no harm.
func (a api) delete(ctx context.Context, requestID, instance string) (*computepb.Operation, error) {
	if a.regional {
		return mutate(ctx, a.RegionalGroups.DeleteInstances, &computepb.DeleteInstancesRegionInstanceGroupManagerRequest{
			Project: a.project, Region: a.location, InstanceGroupManager: a.name, RequestId: &requestID,
			RegionInstanceGroupManagersDeleteInstancesRequestResource: &computepb.RegionInstanceGroupManagersDeleteInstancesRequest{
				Instances: []string{instance}, SkipInstancesOnValidationError: ptr.To(true),
			},
		})
	}
	return mutate(ctx, a.ZonalGroups.DeleteInstances, &computepb.DeleteInstancesInstanceGroupManagerRequest{
		Project: a.project, Zone: a.location, InstanceGroupManager: a.name, RequestId: &requestID,
		InstanceGroupManagersDeleteInstancesRequestResource: &computepb.InstanceGroupManagersDeleteInstancesRequest{
			Instances: []string{instance}, SkipInstancesOnValidationError: ptr.To(true),
		},
	})
}

func (a api) recreate(ctx context.Context, requestID, instance string) (*computepb.Operation, error) {
	if a.regional {
		return mutate(ctx, a.RegionalGroups.RecreateInstances, &computepb.RecreateInstancesRegionInstanceGroupManagerRequest{
			Project: a.project, Region: a.location, InstanceGroupManager: a.name, RequestId: &requestID,
			RegionInstanceGroupManagersRecreateRequestResource: &computepb.RegionInstanceGroupManagersRecreateRequest{Instances: []string{instance}},
		})
	}
	return mutate(ctx, a.ZonalGroups.RecreateInstances, &computepb.RecreateInstancesInstanceGroupManagerRequest{
		Project: a.project, Zone: a.location, InstanceGroupManager: a.name, RequestId: &requestID,
		InstanceGroupManagersRecreateInstancesRequestResource: &computepb.InstanceGroupManagersRecreateInstancesRequest{Instances: []string{instance}},
	})
}
