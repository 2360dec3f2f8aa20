package node

import (
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

const (
	// statusLag is how long an owner's status may take to show an eviction.
	statusLag = 3 * time.Second
	// wholeLife is how long workloads that were seen whole are taken to stay so.
	wholeLife = 30 * time.Second
	soakPoll  = 5 * time.Second
	// A canary fails when it is bad for this long, or for this many spells.
	soakTolerance, soakSpells = 10 * time.Second, 3
)

type soakState struct {
	bad    bool
	spells int
}

// whole waits for the first workload that lacks pods, and watches it. Those that were
// whole once are looked at again only if again is set.
func (p *pass) whole(again bool, among func(*v1.MovedWorkload) bool) error {
	for i := range p.Status.Workloads {
		moved := &p.Status.Workloads[i]
		if moved.Recovered && !again || among != nil && !among(moved) {
			continue
		}
		key := keyOf(moved)
		w, err := p.readWorkload(key)
		if err != nil {
			return err
		}
		need, age := needed(moved, p.wanted(moved, w), p.sharedWorkloads(key)), w.At.Sub(lastEviction(moved))
		unchanged := age < statusLag && w.Version == p.drain.baselines[key].version
		if w.Ready >= need && !unchanged {
			moved.Recovered, p.lacking = true, fact.Workload{}
			continue
		}
		p.pass.watch = fact.Watch{Workload: key, Version: w.Version}
		if w.Ready >= need {
			p.WakeIn(statusLag - age)
			return holdFor("the status of %s to catch up", key)
		}
		p.lacking, p.besideEviction = key, p.evictingPeer(key) != nil
		p.WakeIn(soakPoll)
		return waitFor("%s to have %d Ready pods, not %d", key, need, w.Ready)
	}
	return nil
}

// wanted returns how many pods an owner is taken to want. Where it does not say, a pod that
// has long been absent was scaled away. One that is still stopping may yet be made again.
func (p *pass) wanted(moved *v1.MovedWorkload, w *fact.ReadWorkload) int32 {
	if !w.Uncounted || p.Status.Step == v1.StepSoaking {
		return w.Replicas
	}
	switch pods := w.Replicas + w.Stopping; {
	case pods < moved.Baseline && p.Clocks.Run(clockPodAbsent, p.orders.Recovery/2):
		moved.Baseline = pods
	case pods >= moved.Baseline && w.Ready < moved.Baseline:
		p.Clocks.Reset(clockPodAbsent)
	}
	return moved.Baseline
}

// unlessCrashing passes on a drain's wait, unless it is because pods that were moved
// earlier have not come back. That is a bad replacement, not a blocked node.
func (p *pass) unlessCrashing(waiting error) error {
	if _, waits := waitIn(waiting); !waits || !p.surges() || p.orders.Repair || p.halted() ||
		!p.Clocks.RunTransient(clockStalled, p.orders.Recovery) {
		return waiting
	}
	if err := p.restartsGoOn(); err != nil {
		return err
	}
	if !p.drain.refused {
		return waiting
	}
	err := p.whole(false, func(m *v1.MovedWorkload) bool { return len(m.Evictions) > 0 })
	switch lack, waits := waitIn(err); {
	case err == nil || lack.hold:
		return waiting
	case waits:
		return p.notRecovered(p.orders.Recovery, lack.reason)
	}
	return err
}

// restartsGoOn fails the node if the new pod of a Deployment that it has restarted is not
// Ready. The old pod still serves, so no count of Ready pods shows that.
func (p *pass) restartsGoOn() error {
	for i := range p.Status.Workloads {
		key := keyOf(&p.Status.Workloads[i])
		if key.Kind != "Deployment" || p.Status.CordonedAt == nil {
			continue
		}
		w, err := p.readWorkload(key)
		if err != nil {
			return err
		}
		if ours := w.RestartedAt.After(p.Status.CordonedAt.Add(-time.Second)); ours && w.Pods > w.Replicas && w.Ready < w.Pods {
			p.lacking = key
			return p.fail(v1.ReasonWorkloadsNotRecovered, "the restart of %s has no Ready new pod after %s", key, p.orders.Recovery)
		}
	}
	return nil
}

// recovering waits for the moved workloads to be whole.
func (p *pass) recovering() error {
	if !p.Status.Retired {
		if err := p.watchBoth(false); err != nil {
			return err
		}
	}
	// Those that are marked as recovered are not read again here, so the oldest look is what counts.
	if !slices.ContainsFunc(p.Status.Workloads, func(w v1.MovedWorkload) bool { return w.Recovered }) {
		p.wholeAt = p.Now.Time
	}
	if err := p.whole(false, nil); err != nil {
		return err
	}
	return p.leave(recovered)
}

// stillWhole looks at the workloads again if the termination has been held up, as by a hook or by downtime.
// Their pods may have crashed since, and the old machine can still take them back.
func (p *pass) stillWhole() error {
	if p.Status.RecoverLast || p.halted() || p.pass.turn || p.Since(p.wholeAt) < wholeLife {
		return nil
	}
	err := p.whole(true, nil)
	if w, waits := waitIn(err); waits && !w.hold {
		findWorkload(p.CycleNodeStatus, p.lacking).Recovered = false
		return p.leave(relapsed)
	}
	if err == nil {
		p.wholeAt = p.Now.Time
	}
	return err
}

// soaking watches a canary. Only time in which all is seen to be well counts.
func (p *pass) soaking() error {
	// The request may have stored the pass before the journal did, and moved on to drain other nodes.
	if r := p.orders.Request; r != nil && p.Status.Retired && slices.Contains(r.Status.PassedCanaries, p.Spec.Node.Name) {
		return p.leave(soaked)
	}
	err := p.vet(true)
	if err == nil {
		err = p.whole(true, nil)
	}
	bad, waits := waitIn(err)
	if err != nil && (!waits || bad == errUnanswered || bad.hold) {
		return err
	}
	p.WakeIn(soakPoll)
	if waits && !p.soak.bad {
		p.soak.spells++
	}
	if p.soak.bad = waits; waits {
		if p.Clocks.RunTransient(clockSoakBad, soakTolerance) || p.soak.spells >= soakSpells {
			if !p.pass.live {
				return p.beginLastLook()
			}
			return p.fail(v1.ReasonCanaryFailed, "went bad in its soak: %s", bad.reason)
		}
		return wait{reason: bad.reason, hold: true}
	}
	p.Clocks.Reset(clockSoakBad)
	switch {
	case !p.Clocks.Run(clockSoak, p.orders.Soak):
		return holdFor("the canary's soak of %s", p.orders.Soak)
	case !p.pass.live:
		return p.beginLastLook()
	}
	p.wholeAt = p.Now.Time
	return p.leave(soaked)
}
