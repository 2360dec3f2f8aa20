package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// target is what a name on the command line stands for: one request, or a NodeGroup.
type target struct {
	group *v1.NodeGroup
	// requests of a NodeGroup are those under way, or else the latest.
	requests []*v1.CycleNodeRequest
}

// target prefers a request, unless the name has a NodeGroup's prefix.
func (p *plugin) target(ctx context.Context, name string) (target, error) {
	kind, bare, prefixed := strings.Cut(name, "/")
	if prefixed && slices.Contains([]string{"ng", "nodegroup", "nodegroup.cyclekit.dev"}, kind) {
		return p.nodeGroupTarget(ctx, bare)
	}
	requests, err := p.requests(ctx, []string{name})
	if prefixed || !apierrors.IsNotFound(err) {
		return target{requests: requests}, err
	}
	t, groupErr := p.nodeGroupTarget(ctx, name)
	switch {
	case apierrors.IsNotFound(groupErr):
		return t, fmt.Errorf("%w, and no NodeGroup has that name", err)
	case groupErr != nil:
		return t, errors.Join(err, groupErr)
	}
	return t, nil
}

func (p *plugin) nodeGroupTarget(ctx context.Context, name string) (target, error) {
	t := target{group: &v1.NodeGroup{}}
	if err := p.client.Get(ctx, client.ObjectKey{Name: name}, t.group); err != nil {
		return t, err
	}
	all, err := p.requests(ctx, nil)
	all = slices.DeleteFunc(all, func(r *v1.CycleNodeRequest) bool { return !worksOn(r, t.group) })
	if t.requests = all[max(0, len(all)-1):]; slices.ContainsFunc(all, underWay) {
		t.requests = slices.DeleteFunc(all, settled)
	}
	return t, err
}

// worksOn reports whether g has generated r, or someone has made r for one of g's cloud groups.
func worksOn(r *v1.CycleNodeRequest, g *v1.NodeGroup) bool {
	if generator := r.Labels[v1.LabelNodeGroup]; generator != "" || r.Spec.DryRun {
		return generator == string(g.UID) && !r.Spec.DryRun
	}
	// The ids in status are the same however a group is spelt, but come only with the controller.
	ours := slices.Concat(g.Status.Groups, g.Spec.NodeGroupsList, []string{g.Spec.NodeGroupName})
	theirs := slices.Concat(r.Status.Groups, r.Spec.NodeGroupsList, []string{r.Spec.NodeGroupName})
	return slices.ContainsFunc(theirs, func(name string) bool { return name != "" && slices.Contains(ours, name) })
}

// targets returns what names stand for, and their requests once each.
func (p *plugin) targets(ctx context.Context, names []string) (groups []*v1.NodeGroup, requests []*v1.CycleNodeRequest, err error) {
	if len(names) == 0 {
		requests, err = p.requests(ctx, nil)
	}
	for _, name := range distinct(names) {
		t, err := p.target(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		if t.group != nil {
			groups = append(groups, t.group)
		}
		for _, r := range t.requests {
			requests = withRequest(requests, r)
		}
	}
	return groups, requests, err
}

func withRequest(all []*v1.CycleNodeRequest, r *v1.CycleNodeRequest) []*v1.CycleNodeRequest {
	if slices.ContainsFunc(all, func(other *v1.CycleNodeRequest) bool { return other.UID == r.UID }) {
		return all
	}
	return append(all, r)
}
