package request

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// healOrphans rolls back the nodes of earlier requests of this name, which went without
// cleaning up because their finalizer was removed by force.
func (p *pass) healOrphans(current types.UID) error {
	var orphans []types.UID
	for _, j := range p.Journals {
		uid := j.Spec.RequestUID
		if j.Spec.RequestName != p.Name || uid == current || slices.Contains(orphans, uid) {
			continue
		}
		if !slices.Contains(p.orphans, uid) {
			live, err := p.readRequest()
			if err != nil {
				return err
			}
			if live != nil && live.UID == uid && !live.Status.Phase.Ended() {
				continue // the cache will bring it
			}
			p.out.Instructed = true
		}
		orphans = append(orphans, uid)
	}
	p.out.Sweep = p.out.Sweep || slices.ContainsFunc(p.orphans, func(uid types.UID) bool { return !slices.Contains(orphans, uid) })
	p.orphans = orphans
	return nil
}

// Sweep lifts the marks that no request or journal accounts for.
func Sweep(s *State, f Facts) Decision {
	return s.once(f, func(p *fact.Pass) error {
		if err := sweep(p); err != nil || !p.Provider.Sweeps {
			return err
		}
		return sweepCloud(p)
	})
}

func sweepCloud(p *fact.Pass) error {
	all, err := fact.Ask(p, "sweep", &fact.ListRequests{AllNamespaces: true})
	// The journals of a controller in another namespace are not ours to see.
	elsewhere := func(r *v1.CycleNodeRequest) bool {
		return r.Namespace != p.Namespace && r.Status.StartedAt != nil && !r.Status.Phase.Ended()
	}
	if err != nil || slices.ContainsFunc(all.Requests, elsewhere) {
		return err
	}
	_, err = fact.Ask(p, "", &fact.SweepCloud{})
	return err
}

// Refuse answers a request outside the namespace, unless a controller there has. It may be nil.
func Refuse(s *State, f Facts, r *v1.CycleNodeRequest) Decision {
	return s.once(f, func(p *fact.Pass) error {
		if r == nil || meta.FindStatusCondition(r.Status.Conditions, v1.ConditionAccepted) != nil {
			return nil
		}
		after := r.DeepCopy()
		meta.SetStatusCondition(&after.Status.Conditions, metav1.Condition{
			Type: v1.ConditionAccepted, Status: metav1.ConditionFalse, Reason: "WrongNamespace", LastTransitionTime: metav1.NewTime(p.Now.Time),
			Message: "Requests are obeyed only in the namespace " + p.Namespace,
		})
		_, err := fact.Ask(p, "", &fact.PatchRequest{Before: r, After: after, Status: true})
		return err
	})
}

func (s *State) once(f Facts, job func(*fact.Pass) error) Decision {
	p := &fact.Pass{Facts: f.Facts, Memory: &s.memory}
	err := job(p)
	if !errors.Is(err, fact.ErrAsked) {
		p.Rest(s.Name, err != nil, false)
		if err != nil {
			p.Tell(fact.Log{Message: "Will try again", Err: err})
		}
	}
	return Decision{Decision: p.Decision, Gone: err == nil}
}

func sweep(p *fact.Pass) error {
	// The Nodes are read first: a request exists before its marks do.
	all, err := fact.Ask(p, "sweep", &fact.ListNodes{})
	if err != nil {
		return err
	}
	nodes := slices.DeleteFunc(slices.Clone(all.Nodes), func(n *corev1.Node) bool { return !marks.Any(n) })
	if len(nodes) == 0 {
		return nil
	}
	requests, err := fact.Ask(p, "sweep", &fact.ListRequests{AllNamespaces: true})
	if err != nil {
		return err
	}
	live, dead, shared := sets.New[types.UID](), sets.New[types.UID](), false
	for _, r := range requests.Requests {
		if r.Status.StartedAt != nil && !r.Status.Phase.Ended() {
			live.Insert(r.UID)
			// The journals of a controller in another namespace are not ours to see.
			shared = shared || r.Namespace != p.Namespace
		}
	}
	var unheld, released []*corev1.Node
	for _, n := range nodes {
		choosers := marks.Choosers(n)
		gone := slices.DeleteFunc(slices.Clone(choosers), live.Has)
		dead.Insert(gone...)
		switch added := len(marks.Added(n)) > 0; {
		case added && !shared && p.Holder(p.Nodes.ProviderID(n)) == nil:
			unheld = append(unheld, n)
		case len(gone) > 0 || len(choosers) == 0 && !added:
			released = append(released, n)
		}
	}
	// A journal may begin meanwhile, so shared marks are lifted only from the versions seen.
	for _, e := range []*fact.Mark{
		{Nodes: unheld, Edit: marks.Edit{Release: sets.List(dead), LiftShared: true}, Exact: true},
		{Nodes: released, Edit: marks.Edit{Release: sets.List(dead)}},
	} {
		if len(e.Nodes) > 0 {
			if _, err := fact.Ask(p, "sweep "+e.Nodes[0].Name, e); err != nil {
				return err
			}
		}
	}
	return nil
}
