package replace

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const (
	// statusLag is how long an owner's status may take to show an eviction.
	statusLag = 3 * time.Second
	soakPoll  = 5 * time.Second
	// A canary fails when it is bad for this long, or for this many spells.
	soakTolerance, soakSpells = 10 * time.Second, 3
)

type recoveryMemory struct {
	// versions are the owners' when their baselines were read.
	versions map[workloadKey]string
	unwatch  func()
	badSince time.Time
	spells   int
	// unanswered is set if a health check has no result yet, as after a restart.
	unanswered bool
}

func (m *recoveryMemory) stopWatch() {
	if m.unwatch != nil {
		m.unwatch()
		m.unwatch = nil
	}
}

// lacking returns a wait for the first workload that is not whole, and watches it.
// Those that were whole once are looked at again only if again is set.
func (f *flight) lacking(ctx context.Context, again bool, among func(*v1.MovedWorkload) bool) (*wait, error) {
	f.recovery.stopWatch()
	for i := range f.j.Status.Workloads {
		moved := &f.j.Status.Workloads[i]
		if moved.Recovered && !again || among != nil && !among(moved) {
			continue
		}
		key := keyOf(moved)
		w, err := f.readWorkload(ctx, key)
		if err != nil {
			return nil, err
		}
		need, age := needed(moved, w.replicas, f.sharedWorkloads(key)), time.Since(lastEviction(moved))
		unchanged := age < statusLag && w.object.GetResourceVersion() == f.recovery.versions[key]
		if w.ready >= need && !unchanged {
			moved.Recovered = true
			continue
		}
		f.recovery.unwatch = f.e.Cluster.OnChange(w.list, w.object, f.wakeUp)
		if w.ready >= need {
			f.runAgain(statusLag - age)
			return waitFor("the status of %s to catch up", key).patiently(), nil
		}
		f.runAgain(soakPoll)
		return waitFor("%s to have %d Ready pods, not %d", key, need, w.ready), nil
	}
	return nil, nil
}

// unlessCrashing passes on a drain's wait, unless the budget is refusing because
// pods moved earlier have not come back. That is a bad replacement, not a blocked node.
func (f *flight) unlessCrashing(ctx context.Context, w *wait, err error) (*wait, error) {
	if err != nil || !f.surges() || f.orders.Repair || f.halted() {
		return w, err
	}
	if stalled, err := f.stalledRestart(ctx); stalled != nil {
		f.fail(v1.ReasonWorkloadsNotRecovered, "the restart of %s has no Ready new pod after %s", stalled, f.orders.Recovery)
		return nil, nil
	} else if err != nil || !f.drain.refused {
		return w, err
	}
	lack, err := f.lacking(ctx, false, func(m *v1.MovedWorkload) bool {
		return len(m.Evictions) > 0 && time.Since(lastEviction(m)) >= f.orders.Recovery
	})
	if lack == nil || lack.patient {
		return w, err
	}
	f.fail(v1.ReasonWorkloadsNotRecovered, "not recovered after %s: %s", f.orders.Recovery, lack.reason)
	return nil, nil
}

// stalledRestart returns a Deployment whose new pod has not become Ready in time. Its
// old pod still serves, so no count of Ready pods shows that.
func (f *flight) stalledRestart(ctx context.Context) (*workloadKey, error) {
	if time.Since(f.cordonedAt()) < f.orders.Recovery {
		return nil, nil
	}
	for i := range f.j.Status.Workloads {
		key := keyOf(&f.j.Status.Workloads[i])
		if key.kind != "Deployment" {
			continue
		}
		w, err := f.readWorkload(ctx, key)
		if err != nil {
			return nil, err
		}
		d := w.object.(*appsv1.Deployment)
		began, _ := time.Parse(time.RFC3339, d.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]) // zero if there is none
		ours := began.After(f.cordonedAt().Add(-time.Second))
		if ours && time.Since(began) >= f.orders.Recovery && d.Status.Replicas > w.replicas && w.ready < d.Status.Replicas {
			return &key, nil
		}
	}
	return nil, nil
}

func (f *flight) recovering(ctx context.Context) (*wait, error) {
	if !f.j.Status.Retired {
		if w, movedOn, err := f.checkBothNodes(ctx); w != nil || movedOn || err != nil {
			return w, err
		}
	}
	if w, err := f.lacking(ctx, false, nil); w != nil || err != nil {
		return w, err
	}
	if f.j.Spec.Canary {
		f.enter(v1.StepSoaking)
	} else {
		f.proven()
	}
	return nil, nil
}

func (f *flight) soaking(ctx context.Context) (*wait, error) {
	f.recovery.unanswered = false
	bad, err := f.vet(ctx, true)
	if bad == nil && err == nil {
		bad, err = f.lacking(ctx, true, nil)
	}
	if err != nil {
		return nil, err
	}
	m := &f.recovery
	f.runAgain(soakPoll)
	if bad != nil {
		if m.badSince.IsZero() {
			m.badSince = time.Now()
			m.spells++
		}
		if m.spells >= soakSpells || time.Since(m.badSince) >= soakTolerance {
			f.fail(v1.ReasonCanaryFailed, "went bad in its soak: %s", bad.reason)
			return nil, nil
		}
		return bad.patiently(), nil
	}
	m.badSince = time.Time{}
	if left := f.orders.Soak - f.since(); left > 0 {
		f.runAgain(left)
		return waitFor("the canary's soak of %s", f.orders.Soak).patiently(), nil
	}
	if m.unanswered {
		return waitFor("the canary's health checks"), nil
	}
	f.proven()
	return nil, nil
}

// proven moves on from a replacement that has shown that it works.
func (f *flight) proven() {
	if f.j.Status.Retired {
		f.enter(v1.StepFinished)
	} else {
		f.enter(v1.StepConfirming)
	}
}
