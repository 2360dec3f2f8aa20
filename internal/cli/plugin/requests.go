package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const resourcePrefix = "cyclenoderequest.cyclekit.dev/"

func resourceName(r *v1.CycleNodeRequest) string { return resourcePrefix + r.Name }

// requests returns the named ones, or with no names all of them, oldest first.
func (p *plugin) requests(ctx context.Context, names []string) ([]*v1.CycleNodeRequest, error) {
	var requests []*v1.CycleNodeRequest
	for _, name := range distinct(names) {
		r := &v1.CycleNodeRequest{}
		name = strings.TrimPrefix(strings.TrimPrefix(name, resourcePrefix), "cnr/")
		if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.namespace(), Name: name}, r); err != nil {
			return nil, fmt.Errorf("in namespace %s: %w", p.namespace(), err)
		}
		requests = append(requests, r)
	}
	if len(names) > 0 {
		return requests, nil
	}
	var list v1.CycleNodeRequestList
	if err := p.client.List(ctx, &list, client.InNamespace(p.namespace())); err != nil {
		return nil, err
	}
	for i := range list.Items {
		requests = append(requests, &list.Items[i])
	}
	slices.SortStableFunc(requests, func(a, b *v1.CycleNodeRequest) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return requests, nil
}

func refused(r *v1.CycleNodeRequest) bool {
	return meta.IsStatusConditionFalse(r.Status.Conditions, v1.ConditionAccepted)
}

// settled reports whether nothing more will happen to r.
func settled(r *v1.CycleNodeRequest) bool { return r.Status.Phase.Ended() || refused(r) }

// succeeded judges a request that has settled or is gone.
func succeeded(r *v1.CycleNodeRequest) error {
	if r.Status.Phase == v1.PhaseSuccessful || r.Status.Phase == v1.PhasePlanned {
		return nil
	}
	return badOutcome(r)
}

func badOutcome(r *v1.CycleNodeRequest) error {
	switch {
	case r.Status.Phase.Ended():
		return outcomeError(fmt.Sprintf("request %s ended %s", r.Name, r.Status.Phase))
	case refused(r):
		return outcomeError(fmt.Sprintf("request %s was not accepted in namespace %s", r.Name, r.Namespace))
	}
	return outcomeError(fmt.Sprintf("request %s was deleted before it ended", r.Name))
}
