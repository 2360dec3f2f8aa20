package replace

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// forcedPatience is how long past its grace period a forced pod is waited for.
const forcedPatience = 30 * time.Second

// drainMemory spares writes that a lagging cache would otherwise repeat.
type drainMemory struct {
	shielded sets.Set[types.UID]
	cordoned bool
	refused  bool
	// confirmed is when the node was last seen empty, and sent is set once a call may have landed.
	confirmed time.Time
	sent      bool
	// moved has the version of each pod when it was evicted.
	moved   map[types.UID]string
	movedAt time.Time
}

func (f *flight) cordonedAt() time.Time {
	if at := f.j.Status.CordonedAt; at != nil {
		return at.Time
	}
	return f.j.Status.Since.Time
}

// drainLimit is how long after the cordon the node counts as blocked.
func (f *flight) drainLimit() time.Duration {
	limit := f.orders.Cycling
	if f.orders.Spec.CycleSettings.ForceAfterTimeout {
		limit += max(limit, cloudPatience)
	}
	if !cluster.Ready(f.cachedOld()) {
		limit = max(limit, 2*f.orders.RepairDrain+time.Minute)
	}
	return limit
}

func (f *flight) draining(ctx context.Context) (*wait, error) {
	if w, movedOn, err := f.checkBothNodes(ctx); w != nil || movedOn || err != nil {
		return w, err
	}
	old := f.cachedOld()
	if old != nil && (!f.drain.cordoned || !old.Spec.Unschedulable) {
		// Time may have passed since the replacement was vetted, as across a restart.
		if f.surges() && f.since() > time.Second && !old.Spec.Unschedulable {
			if w, movedOn, err := f.replacementHolds(ctx); w != nil || movedOn || err != nil {
				return w, err
			}
		}
		if err := f.edit(ctx, old, cordon); err != nil {
			return nil, err
		}
		f.drain.cordoned = true
	}
	if cluster.Ready(old) && !f.halted() {
		if w, err := f.preTermination(ctx, old); w != nil || err != nil || f.j.Status.Step != v1.StepDraining {
			return w, err
		}
	}
	pods, err := f.podWatch(f.j.Spec.Node.Name).Pods(ctx)
	if err != nil {
		return nil, err
	}
	if w, err := f.empty(ctx, old, pods); w != nil || err != nil {
		return f.unlessCrashing(ctx, w, err)
	}
	f.enter(v1.StepDetaching)
	return nil, nil
}

func cordon(node *corev1.Node) { marks.Add(node, marks.Cordon, marks.Exclude, marks.Shield) }

// checkBothNodes follows up on a change in the cache to either node, between the
// cordon and the termination.
func (f *flight) checkBothNodes(ctx context.Context) (w *wait, movedOn bool, err error) {
	old := f.cachedOld()
	if known := recognises(&f.j.Spec.Node, old); !known || !cluster.Ready(old) {
		if w, movedOn, err := f.checkOldMachine(ctx, old, cloud.Need{MaxAge: maxPoll, Fresh: old != nil && !known}); w != nil || movedOn || err != nil {
			return w, movedOn, err
		}
		f.runAgain(maxPoll)
	}
	if cached := f.cachedReplacement(); f.surges() && !cluster.Serving(cached) {
		node, err := f.live(ctx, cached)
		if err != nil || cluster.Serving(node) {
			return nil, false, err
		}
		var machine string
		if r := f.j.Status.Replacement; r != nil {
			machine = r.MachineID
		}
		f.replacementLost(machine)
		return nil, true, nil
	}
	return nil, false, nil
}

// checkOldMachine moves on if the old machine is gone, and otherwise makes sure that
// old is that machine's Node.
func (f *flight) checkOldMachine(ctx context.Context, old *corev1.Node, need cloud.Need) (w *wait, movedOn bool, err error) {
	read, w, err := f.read(ctx, need)
	if read == nil {
		return w, false, err
	}
	if !Alive(read, &f.j.Spec.Node) {
		f.oldGone()
		return nil, true, nil
	}
	w, err = f.followOld(ctx, read, old)
	return w, false, err
}

// empty moves the old node's pods, and returns a wait while any is in the way. A
// node that has been deleted is nil.
func (f *flight) empty(ctx context.Context, old *corev1.Node, pods []corev1.Pod) (*wait, error) {
	if other := f.e.Cluster.Node(f.j.Spec.Node.Name); old == nil && other != nil && f.ifOld(other) == nil {
		return nil, nil // the name, and so the pods, are another machine's
	}
	opts, elapsed := f.orders.Drain(), time.Since(f.cordonedAt())
	if !cluster.Ready(old) {
		if f.orders.Repair {
			if elapsed >= f.orders.RepairDrain {
				return nil, nil
			}
			f.runAgain(f.orders.RepairDrain - elapsed)
		}
		opts = append(opts, drain.WithStuckPodsGoneAfter(f.orders.RepairDrain))
	}
	if f.orders.Spec.CycleSettings.ForceAfterTimeout {
		if elapsed >= f.orders.Cycling {
			opts = append(opts, drain.WithForce(), drain.WithStuckPodsGoneAfter(forcedPatience))
		} else {
			f.runAgain(f.orders.Cycling - elapsed)
		}
	}
	if added, err := f.noteWorkloads(ctx, pods); err != nil {
		return nil, err
	} else if added {
		if err := f.save(ctx); err != nil {
			return nil, err
		}
	}
	progress, err := f.evict(ctx, pods, opts)
	f.noteEvictions(progress.Moved)
	if progress.Done || err != nil {
		return nil, err
	}
	return &wait{reason: progress.Waiting}, nil
}

func (f *flight) evict(ctx context.Context, pods []corev1.Pod, opts []drain.Option) (drain.Progress, error) {
	m := &f.drain
	if m.moved == nil || time.Since(m.movedAt) > 2*time.Second {
		m.moved = map[types.UID]string{}
	}
	for i := range pods {
		if m.moved[pods[i].UID] == pods[i].ResourceVersion {
			pods[i].DeletionTimestamp = &metav1.Time{Time: time.Now().Add(time.Minute)}
		}
	}
	f.expect(func(a *awaits) { a.budget = true })
	progress, err := f.e.Cluster.Drainer(opts...).Evict(ctx, pods)
	f.expect(func(a *awaits) { a.budget = progress.Refused })
	m.refused = progress.Refused
	for _, pod := range progress.Moved {
		m.moved[pod.UID], m.movedAt = pod.ResourceVersion, time.Now()
	}
	f.e.Telemetry.Evicted(ctx, len(progress.Moved))
	if progress.RetryAfter > 0 {
		f.runAgain(progress.RetryAfter)
	}
	return progress, err
}

func (f *flight) detaching(ctx context.Context) (*wait, error) {
	// A dead kubelet unmounts nothing: its volumes come free with the machine's end.
	if old := f.cachedOld(); cluster.Ready(old) {
		pods, err := f.podWatch(old.Name).Pods(ctx)
		if err != nil {
			return nil, err
		}
		volumes, err := f.e.Cluster.Drainer().AttachedVolumes(ctx, old.Name, pods)
		if err != nil {
			return nil, err
		}
		if len(volumes) > 0 {
			return waitFor("volume %s to detach", volumes[0]), nil
		}
	}
	f.drained()
	return nil, nil
}

// drained picks what follows the drain. Pods of a dead node may be unable to come
// back until it is gone, and under TerminateFirst they may have nowhere to go.
func (f *flight) drained() {
	f.j.Status.RecoverLast = !f.surges() || f.orders.Repair || !cluster.Ready(f.cachedOld())
	if f.j.Status.RecoverLast {
		f.enter(v1.StepConfirming)
	} else {
		f.enter(v1.StepRecovering)
	}
}
