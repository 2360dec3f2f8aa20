package replace

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/providers"
)

// errOldGone stops a surge for a machine that has gone by itself.
var errOldGone = errors.New("the old machine is gone")

// askSurge asks about the replacement. If it finds the old machine gone, it moves
// the flight on and says so.
func (f *flight) askSurge(ctx context.Context, fresh bool) (w *wait, movedOn bool, err error) {
	w, err = f.ask(ctx, question{fresh: fresh, guard: func(_ context.Context, read *cloud.Read) (*wait, error) {
		if !Alive(read, &f.j.Spec.Node) {
			return nil, errOldGone
		}
		return nil, nil
	}})
	if errors.Is(err, errOldGone) || err == nil && f.poll.read != nil && !Alive(f.poll.read, &f.j.Spec.Node) {
		f.oldGone()
		return nil, true, nil
	}
	return w, false, err
}

// oldGone finishes forward if there is a replacement worth keeping, and otherwise
// undoes the surge. Neither is a failure: the machine was to go.
func (f *flight) oldGone() {
	if f.surges() && cluster.Ready(f.cachedReplacement()) {
		f.j.Status.RecoverLast = true
		f.enter(v1.StepTerminating)
		return
	}
	f.enter(v1.StepRollingBack)
}

func (f *flight) surging(ctx context.Context) (*wait, error) {
	if err := f.saveSpent(ctx); err != nil {
		return nil, err
	}
	w, movedOn, err := f.askSurge(ctx, false)
	if movedOn || err != nil {
		return nil, err
	}
	if !journal.Stored(f.j) && w != nil {
		return w, nil
	}
	if err := errors.Join(f.shield(ctx, f.cachedOld()), f.shield(ctx, f.cachedReplacement())); err != nil {
		return nil, err
	}
	if w == nil {
		if w, err = f.vet(ctx, false); f.j.Status.Step != v1.StepSurging {
			return nil, err
		}
	}
	if w != nil || err != nil {
		if f.cachedReplacement() == nil {
			f.group.Booting(f.since(), false)
		}
		return w, err
	}
	f.group.Booting(f.since(), true)
	f.enter(v1.StepQueued)
	return nil, nil
}

// shield keeps the autoscaler from removing a node that it would see as waste.
func (f *flight) shield(ctx context.Context, node *corev1.Node) error {
	if node == nil || node.Annotations[string(marks.Shield)] != "" || f.drain.shielded.Has(node.UID) {
		return nil
	}
	if !journal.Stored(f.j) {
		if err := f.save(ctx); err != nil {
			return err
		}
	}
	if err := f.edit(ctx, node, func(n *corev1.Node) { marks.Add(n, marks.Shield) }); err != nil {
		return err
	}
	f.drain.shielded = f.drain.shielded.Clone().Insert(node.UID)
	return nil
}

// joining waits for a replacement that comes after the termination.
func (f *flight) joining(ctx context.Context) (*wait, error) {
	if w, err := f.ask(ctx, question{}); w != nil || err != nil {
		if f.cachedReplacement() == nil {
			f.group.Booting(f.since(), false)
		}
		return w, err
	}
	if old := &f.j.Spec.Node; !reborn(f.poll.read, old) {
		if err := f.forget(ctx, f.poll.read, old); err != nil {
			return nil, err
		}
	}
	if f.poll.result.Next == providers.Done && f.j.Status.Replacement == nil {
		f.enter(v1.StepRecovering) // a scale-in has taken the place away
		return nil, nil
	}
	if node := f.cachedReplacement(); node != nil && node.UID == f.j.Spec.Node.UID {
		if w, err := f.renew(ctx, node); w != nil || err != nil {
			return w, err
		}
	}
	if err := f.shield(ctx, f.cachedReplacement()); err != nil {
		return nil, err
	}
	if w, err := f.vet(ctx, false); w != nil || err != nil || f.j.Status.Step != v1.StepJoining {
		return w, err
	}
	f.group.Booting(f.since(), true)
	f.enter(v1.StepRecovering)
	return nil, nil
}

// replacementHolds checks, on fresh reads alone, that the replacement which was
// vetted is still there to take the old node's place. If it has moved the flight on,
// it says so.
func (f *flight) replacementHolds(ctx context.Context) (w *wait, movedOn bool, err error) {
	var vetted string
	if r := f.j.Status.Replacement; r != nil {
		vetted = r.MachineID
	}
	w, movedOn, err = f.askSurge(ctx, true)
	if movedOn || err != nil || w != nil && w.patient {
		return w, movedOn, err
	}
	node, err := f.live(ctx, f.cachedReplacement())
	if err != nil {
		return nil, false, err
	}
	if f.poll.result.Next == providers.Done && f.poll.result.Replacement == vetted && cluster.Serving(node) {
		return nil, false, nil
	}
	if f.j.Status.Step == v1.StepQueued && f.j.Status.Failure == nil {
		f.enter(v1.StepSurging) // nothing has been drained, so it gets its time again
		f.runAgain(time.Second)
		return waitFor("the replacement, which is no longer Ready"), true, nil
	}
	f.replacementLost(vetted)
	return nil, true, nil
}

func (f *flight) replacementLost(machine string) {
	f.note(v1.ReasonReplacementFailed, "replacement "+machine+" is no longer Ready and schedulable")
	f.enter(v1.StepRollingBack)
}
