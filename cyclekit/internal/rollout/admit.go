package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// admit resolves the request's groups, and locks them once it is its turn.
func (p *pass) admit(ctx context.Context) error {
	// The CRD refuses this, but an older one did not.
	if nodes := p.request.Spec.NodeNames; nodes != nil && len(nodes) == 0 {
		p.halt(v1.ReasonInvalidRequest, "nodeNames is empty; name a node, or leave it out for every node")
		return nil
	}
	if len(p.status.Groups) == 0 {
		names := settings.GroupNames(&p.request.Spec.CycleSpec)
		if len(names) == 0 {
			p.halt(v1.ReasonInvalidRequest, "Name a cloud group in nodeGroupName or nodeGroupsList")
			return nil
		}
		reads, ok := p.read(ctx, names, cloud.Need{After: p.since})
		if !ok {
			return nil
		}
		p.status.Groups = cloud.IDs(reads)
	}
	switch {
	case p.request.Spec.DryRun:
		return p.plan(ctx)
	case p.request.Spec.Paused:
		p.status.Phase, p.status.Message = v1.PhasePaused, "Paused before its start"
		return nil
	case p.windowClosed():
		p.halt(v1.ReasonWindowClosed, "The window closed before the request started")
		return nil
	}
	p.status.Phase = v1.PhasePending
	return p.lock(ctx)
}

// lock takes all of the groups or none. The lock is status.groups with
// status.startedAt, and is held until the request ends.
func (p *pass) lock(ctx context.Context) error {
	p.locking.Lock()
	defer p.locking.Unlock()
	p.mu.Lock()
	p.queued.Insert(p.request.Name)
	p.mu.Unlock()

	// The cache is enough for a no, as the change that makes it a yes will wake us.
	for _, reader := range []client.Reader{p.Cluster.Cache, p.Cluster.Live} {
		var all v1.CycleNodeRequestList
		if err := reader.List(ctx, &all, client.InNamespace(p.Cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("listing requests: %w", err)
		}
		if ahead := p.ahead(all.Items); ahead != "" {
			p.waitFor("%s", ahead)
			return nil
		}
	}
	if err := p.setFinalizer(ctx, p.request, true); err != nil {
		return err
	}
	p.status.StartedAt, p.status.Message = new(metav1.Now()), "Choosing nodes"
	if err := p.save(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queued.Delete(p.request.Name)
	if !p.settings.Repair {
		p.holds = p.status.Groups
	}
	return nil
}

// contested reports whether another request has the lock too and goes first. A write of
// the lock that was given up on can land after another request's.
func (p *pass) contested(ctx context.Context) (bool, error) {
	var all v1.CycleNodeRequestList
	if err := p.Cluster.Live.List(ctx, &all, client.InNamespace(p.Cluster.Namespace)); err != nil {
		return false, fmt.Errorf("listing requests: %w", err)
	}
	for i := range all.Items {
		other := &all.Items[i]
		holds := p.competes(other) && other.Status.StartedAt != nil && cloud.Overlap(other.Status.Groups, p.status.Groups)
		if holds && (other.Status.ChosenAt != nil || p.younger(other)) {
			p.waitFor("request %s, which holds the group", other.Name)
			p.runAgain(5 * time.Second)
			return true, nil
		}
	}
	return false, nil
}

func (p *pass) competes(other *v1.CycleNodeRequest) bool {
	return other.UID != p.uid && !other.Status.Phase.Ended() && !other.Spec.DryRun && (other.Spec.Purpose == v1.PurposeRepair) == p.settings.Repair
}

func (p *pass) younger(other *v1.CycleNodeRequest) bool {
	return cmp.Or(other.CreationTimestamp.Compare(p.request.CreationTimestamp.Time), cmp.Compare(other.Name, p.request.Name)) < 0
}

// ahead describes what has to end before this request can start, or returns "".
func (p *pass) ahead(all []v1.CycleNodeRequest) string {
	names := append(settings.GroupNames(&p.request.Spec.CycleSpec), p.status.Groups...)
	var older string
	for i := range all {
		other := &all[i]
		if !p.competes(other) {
			continue
		}
		shares := cloud.Overlap(names, other.Status.Groups) || cloud.Overlap(names, settings.GroupNames(&other.Spec.CycleSpec))
		if other.Status.StartedAt != nil && shares {
			return fmt.Sprintf("request %s, which holds the group", other.Name)
		}
		// Until a request has been looked at, any of its spellings could be our group.
		unread := other.Status.Phase == ""
		inLine := other.Status.StartedAt == nil && !other.Spec.Paused && !other.Spec.Cancel && other.DeletionTimestamp == nil
		if inLine && (shares || unread) && p.younger(other) {
			older = fmt.Sprintf("request %s, which is ahead in line", other.Name)
		}
	}
	for _, v := range p.Views() {
		owned := slices.ContainsFunc(all, func(r v1.CycleNodeRequest) bool { return r.UID == v.Owner && !r.Status.Phase.Ended() })
		if !owned && slices.Contains(p.status.Groups, v.Spec.Group) {
			if v.Unreadable != nil {
				return fmt.Sprintf("a person: %v", v.Unreadable)
			}
			return fmt.Sprintf("the rollback of node %s, whose request %s is gone", v.Spec.Node.Name, v.Spec.RequestName)
		}
	}
	return older
}
