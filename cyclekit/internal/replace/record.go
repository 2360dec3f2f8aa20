package replace

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
)

const (
	// linger is how long a step may go unsaved. Most steps are over sooner, and can
	// be worked out again, so they cost no write.
	linger = 3 * time.Second
	// statusDelay gathers the changes that only a request's status cares about.
	statusDelay = time.Second
)

// prepare brings the flight up to date, and reports whether it can run.
func (f *flight) prepare(ctx context.Context) (bool, error) {
	if f.needsReload() {
		if err := f.reload(ctx); err != nil || f.gone {
			return false, err
		}
	}
	f.e.mu.Lock()
	heir, unreadable := f.heir, f.view.Unreadable != nil
	f.e.mu.Unlock()
	if unreadable {
		f.e.Requests.Wake(f.j.Spec.RequestName)
		return false, nil //nolint:nilerr // Its request reports that, and no retry would help.
	}
	if heir != nil {
		if err := f.passTo(ctx, heir); err != nil {
			return false, err
		}
	}

	f.e.mu.Lock()
	orders, instructed := f.e.orders[f.j.Spec.RequestUID]
	f.e.mu.Unlock()
	if !instructed {
		f.e.Requests.Wake(f.j.Spec.RequestName)
		return false, nil
	}
	f.orders = orders
	f.traceNode(ctx)
	return true, nil
}

func transferable(j *v1.CycleNodeStatus) bool { return reversible(j) && j.Status.Failure == nil }

func (f *flight) passTo(ctx context.Context, repair *v1.CycleNodeRequest) (err error) {
	rollout := f.j.Spec.RequestName
	if transferable(f.j) {
		f.j.Spec.RequestName, f.j.Spec.RequestUID, f.j.Spec.Canary = repair.Name, repair.UID, false
		if journal.Stored(f.j) {
			err = f.save(ctx)
		}
	}
	if err != nil {
		return err
	}
	f.e.mu.Lock()
	f.heir, f.view.Owner = nil, f.j.Spec.RequestUID
	f.e.mu.Unlock()
	f.publish()
	f.e.Requests.Wake(rollout)
	f.e.Requests.Wake(repair.Name)
	f.e.wakeQueued()
	return nil
}

func (f *flight) needsReload() bool {
	f.e.mu.Lock()
	defer f.e.mu.Unlock()
	return f.stale
}

func (f *flight) setStale(stale bool) {
	f.e.mu.Lock()
	defer f.e.mu.Unlock()
	f.stale = stale
}

// reload goes back to what is stored, just as a restart would.
func (f *flight) reload(ctx context.Context) error {
	f.setStale(false)
	j, err := f.e.store.Get(ctx, f.name)
	if err == nil && f.unsure {
		j, err = f.fence(ctx, j)
	}
	if err != nil {
		f.setStale(true)
		return err
	}
	unreadable := cmp.Or(journal.Check(f.stored), f.shelved)
	switch {
	case j != nil:
		if !journal.Stored(f.stored) && j.Spec.RequestUID != f.stored.Spec.RequestUID {
			journal.Unsent(j)
		}
		// An answer is not worth a write of its own, but is worth keeping: it spares a rollback the wait.
		if seen, stored := f.j.Status.Intent, j.Status.Intent; seen != nil && stored != nil && seen.Expires.UnixMicro() == stored.Expires.UnixMicro() {
			stored.Answered = seen.Answered
		}
		if j.Status.ProviderState != f.stored.Status.ProviderState || j.Spec.Node != f.stored.Spec.Node {
			f.shelved, f.vouched = nil, false
		}
		f.j, f.stored, f.lost = j, j.DeepCopy(), false
		unreadable = cmp.Or(journal.Check(j), f.shelved)
	case unreadable != nil || f.j.Status.Step == v1.StepFinished && journal.Stored(f.j) && len(f.j.Finalizers) == 0:
		f.depart()
		return nil //nolint:nilerr // The unreadable journal has been removed.
	case !journal.Stored(f.stored):
		f.j = f.stored.DeepCopy()
	default:
		f.lost = true
		if f.j.Status.Step != v1.StepFinished {
			f.giveUp("its journal was removed by force")
		}
	}
	f.poll = poll{after: f.e.Groups.Now()}
	f.e.mu.Lock()
	f.view.Unreadable = unreadable
	if f.heir == nil {
		f.view.Owner = f.j.Spec.RequestUID
	}
	f.e.mu.Unlock()
	f.publish()
	return nil
}

// fence makes sure that a save which seemed to fail cannot land later, by writing over
// the version that it was based on. Until then the flight keeps the slot that it took.
func (f *flight) fence(ctx context.Context, found *v1.CycleNodeStatus) (*v1.CycleNodeStatus, error) {
	var version string
	if found != nil {
		version = found.ResourceVersion
	}
	if version == f.stored.ResourceVersion {
		found = cmp.Or(found, f.stored.DeepCopy())
		// Where the server refuses outright, it has refused the earlier write too.
		if err := f.e.store.Save(ctx, found); cluster.Passing(err) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return nil, err
		}
		if !journal.Stored(found) {
			found = nil
		}
	}
	f.unsure = false
	return found, nil
}

// save stores the journal. After an error its outcome is unknown, so the pass has
// to end and the next one reloads.
func (f *flight) save(ctx context.Context) error {
	f.publish()
	if f.lost {
		return nil
	}
	if err := f.e.store.Save(ctx, f.j); err != nil {
		f.unsure = cluster.Passing(err)
		f.setStale(true)
		return err
	}
	f.stored = f.j.DeepCopy()
	return nil
}

// saveTurns stores a failure or a change of direction before it is acted on.
func (f *flight) saveTurns(ctx context.Context) error {
	now, was := &f.j.Status, &f.stored.Status
	turned := now.Step != was.Step && (now.Step == v1.StepRollingBack || now.Step == v1.StepKeepingBoth)
	if journal.Stored(f.j) && !f.lost && (turned || !equality.Semantic.DeepEqual(now.Failure, was.Failure) || now.Leftover != was.Leftover) {
		return f.save(ctx)
	}
	return nil
}

// saveIfLingering stores a step that lasts, so that its deadline survives a restart.
func (f *flight) saveIfLingering(ctx context.Context) error {
	if !journal.Stored(f.j) || f.lost || f.j.Status.Step == f.stored.Status.Step {
		return nil
	}
	if left := linger - f.since(); left > 0 {
		f.e.Nodes.WakeAfter(f.name, left)
		return nil
	}
	return f.save(ctx)
}

// publish shows the journal in memory to the other flights and to the request.
func (f *flight) publish() {
	now := f.j.DeepCopy()
	f.e.mu.Lock()
	was := f.view.CycleNodeStatus
	f.view.CycleNodeStatus = now
	claim, saved := now.Status.Replacement, f.stored.Status.Replacement
	f.claimUnsaved = claim != nil && (saved == nil || saved.MachineID != claim.MachineID)
	f.e.mu.Unlock()

	switch {
	case (was.Status.Failure == nil) != (now.Status.Failure == nil) || was.Status.Leftover != now.Status.Leftover:
		f.e.Requests.Wake(now.Spec.RequestName)
	case was.Status.Step != now.Status.Step:
		f.e.Requests.WakeAfter(now.Spec.RequestName, statusDelay)
	}
	if was.Status.CordonedAt != nil && now.Status.CordonedAt == nil {
		f.e.wakeQueued()
	}
}

func (f *flight) waiting() string {
	f.e.mu.Lock()
	defer f.e.mu.Unlock()
	return f.view.Waiting
}

func (f *flight) setWaiting(reason string) {
	f.e.mu.Lock()
	changed := f.view.Waiting != reason
	f.view.Waiting = reason
	f.e.mu.Unlock()
	if changed {
		f.e.Requests.WakeAfter(f.j.Spec.RequestName, statusDelay)
	}
}

// depart takes the flight out of the engine, which frees its slot.
func (f *flight) depart() {
	f.gone = true
	for _, w := range f.watches {
		w.Stop()
	}
	f.recovery.stopWatch()
	f.endSpans()
	f.e.backoff.Forget(f.name)
	f.e.backoff.Forget(f.cloudKey())
	f.e.mu.Lock()
	delete(f.e.flights, f.name)
	heir := f.heir
	if r := f.j.Status.Replacement; r != nil && f.j.Status.Retired {
		for _, peer := range f.e.flights {
			if peer.spent = append(peer.spent, r.MachineID); overdue(peer.view.CycleNodeStatus) {
				peer.wakeUp()
			}
		}
	}
	f.e.mu.Unlock()
	f.e.Requests.Wake(f.j.Spec.RequestName)
	if heir != nil {
		f.e.Requests.Wake(heir.Name)
	}
	f.e.wakeQueued()
}

func (e *Engine) wakeQueued() {
	e.wake(func(f *flight) bool { return f.view.Status.Step == v1.StepQueued })
}
