package rollout

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/replace"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// sweepKey is no request's.
const sweepKey = "/"

// healOrphans rolls back the nodes of earlier requests of a name, which went
// without cleaning up because their finalizer was removed by force.
func (r *Reconciler) healOrphans(name string, current types.UID) {
	orphaned := sets.New[types.UID]()
	for _, v := range r.Views() {
		if uid := v.Spec.RequestUID; v.Spec.RequestName == name && uid != current {
			orphaned.Insert(uid)
			r.Instruct(uid, replace.Orders{Settings: settings.Of(&v1.CycleNodeRequestSpec{}), Concurrency: 1, Halt: true})
			r.Release(v.Name)
		}
	}
	r.mu.Lock()
	healed := r.orphans[name].Difference(orphaned)
	if r.orphans[name] = orphaned; len(orphaned) == 0 {
		delete(r.orphans, name)
	}
	r.mu.Unlock()
	for uid := range healed {
		r.Dismiss(uid)
		r.Requests.Wake(sweepKey)
		r.wakeQueued()
	}
}

// nodeMarked notices a write that was given up on, and landed after the end of its
// request or flight.
func (r *Reconciler) nodeMarked(before, after *corev1.Node) {
	if before != nil && after != nil && (r.chosenLate(before, after) || r.sharedLate(before, after)) {
		r.Requests.WakeAfter(sweepKey, time.Second)
	}
}

func (r *Reconciler) chosenLate(before, after *corev1.Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	late := slices.DeleteFunc(marks.Choosers(after), func(uid types.UID) bool { return slices.Contains(marks.Choosers(before), uid) })
	for _, run := range r.runs {
		late = slices.DeleteFunc(late, func(uid types.UID) bool { return uid == run.uid })
	}
	return len(late) > 0
}

func (r *Reconciler) sharedLate(before, after *corev1.Node) bool {
	if len(marks.Added(after)) <= len(marks.Added(before)) {
		return false
	}
	v, held := r.Holder(r.Cluster.ProviderID(after))
	return !held || v.Status.Step == v1.StepFinished // that one may have lifted its marks already
}

// sweep lifts the marks that no request or journal accounts for.
func (r *Reconciler) sweep(ctx context.Context) error {
	// The Nodes are read first: a request exists before its marks do.
	nodes, err := r.Cluster.LiveNodes(ctx)
	if err != nil {
		return err
	}
	nodes = slices.DeleteFunc(nodes, func(n *corev1.Node) bool { return len(marks.Choosers(n)) == 0 && len(marks.Added(n)) == 0 })
	if len(nodes) == 0 {
		return nil
	}
	live, shared := sets.New[types.UID](), false
	err = cluster.Each(ctx, r.Cluster.Live, func(page *v1.CycleNodeRequestList) error {
		for i := range page.Items {
			if request := &page.Items[i]; request.Status.StartedAt != nil && !request.Status.Phase.Ended() {
				live.Insert(request.UID)
				// The journals of a controller in another namespace are not ours to see.
				shared = shared || request.Namespace != r.Cluster.Namespace
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	dead := sets.New[types.UID]()
	for _, node := range nodes {
		dead.Insert(slices.DeleteFunc(marks.Choosers(node), live.Has)...)
	}
	return r.editNodes(ctx, nodes, func(n *corev1.Node) {
		if _, held := r.Holder(r.Cluster.ProviderID(n)); !held && !shared {
			marks.LiftShared(n)
		}
		for uid := range dead {
			marks.Release(n, uid)
		}
	})
}
