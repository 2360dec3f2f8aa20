package sim

import (
	"fmt"
	"math/rand/v2"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

type generator struct {
	*rand.Rand
	machines int
}

func oneOf[T any](g generator, all ...T) T { return all[g.IntN(len(all))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// Generate returns the history of a seed.
func Generate(seed int) History {
	g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	if g.machines = oneOf(g, 1, 1, 2, 2, 3, 3, 4, 6); g.oneIn(40) {
		g.machines = 12
	}
	h := History{Setup: Setup{
		Cloud: oneOf(g, ByCount, ByCount, ByName, InPlace), Machines: g.machines,
		Replicas: g.IntN(g.machines + 3), Stateful: oneOf(g, 0, 0, 1, 3), Budget: oneOf(g, 0, 1, 1, 2), Agent: g.oneIn(4),
		Lag:      oneOf(g, 0, time.Second, 5*time.Second, maxLag),
		WatchLag: oneOf(g, 0, 0, 100*time.Millisecond, 3*time.Second),
		Latency:  oneOf(g, 0, 0, 0, 100*time.Millisecond, time.Second),
		QPS:      oneOf(g, 0, 0, 0, 5, 2),
		Tenant:   oneOf(g, "", "", "", "", Database, Tolerant, Spread, GPU),
		Seed:     1 + g.IntN(1_000_000),
	}}
	switch g.IntN(8) {
	case 0:
		h.Events = []Event{{Kind: NodeGroup, Settings: g.settings()}, {Kind: Image}}
	case 1:
		h.Events = append([]Event{{Kind: NodeGroup, Settings: g.settings()}}, g.breakNode(Trigger{After: 10 * time.Second})[0])
	case 2:
		h.Events = g.breakNode(Trigger{})
	default:
		h.Events = []Event{{Kind: Rollout, Settings: g.settings()}}
	}
	// A third have only harmless faults, since those histories have to end well.
	harmless, at := g.oneIn(3), g.trigger()
	if !harmless && g.oneIn(2) {
		var trouble Event
		trouble, at = g.trouble()
		h.Events = append(h.Events, trouble)
	}
	for range g.IntN(8) {
		switch g.IntN(5) { // faults that come together find the most
		case 0, 1:
			at = g.trigger()
		case 2, 3:
			at.After += g.upTo(oneOf(g, 3*time.Second, 40*time.Second, 4*time.Minute))
		}
		switch {
		case harmless || g.oneIn(2):
			h.Events = append(h.Events, g.harmless(at)...)
		case g.oneIn(3): // behind the controller's back
			h.Events = append(h.Events, Event{At: at, Kind: oneOf(g, Crash, Freeze, APIOutage, CloudOutage, BrokenWatch), For: g.span()})
			at.After += g.upTo(10 * time.Second)
			fallthrough
		default:
			h.Events = append(h.Events, g.harmful(at)...)
		}
	}
	return h
}

// trouble returns an event that keeps a node waiting or turns it back, and when that begins.
// Faults that strike at random would seldom meet either.
func (g generator) trouble() (Event, Trigger) {
	draining, long := Trigger{Point: Point(v1.StepDraining), Nth: 1}, 5*time.Minute+g.upTo(20*time.Minute)
	switch g.IntN(7) {
	case 0:
		return Event{Kind: BudgetRefuses, For: long}, draining
	case 1:
		return Event{Kind: Image, Flaw: oneOf(g, NeverJoins, NeverReady, CrashesPods, FailsChecks), For: long}, Trigger{Point: Send, Nth: 1}
	case 2:
		return Event{At: draining, Kind: oneOf(g, Blink, CutOff), Target: oneOf(g, "old", "new"), For: g.span()}, draining
	case 3:
		return Event{Kind: NoCapacity, For: g.span()}, Trigger{Point: Send, Nth: 1}
	case 4:
		return Event{Kind: oneOf(g, Hook, SlowShutdown), For: long}, Trigger{Point: Point(oneOf(g, v1.StepTerminating, v1.StepConfirming)), Nth: oneOf(g, 1, 2)}
	}
	return Event{At: g.trigger(), Kind: Cancel}, Trigger{Point: Point(v1.StepRollingBack), Nth: 1}
}

func (g generator) settings() Settings {
	s := Settings{
		TerminateFirst: g.oneIn(4), Force: g.oneIn(5), Canary: g.oneIn(6), Health: g.oneIn(5), Grace: g.oneIn(6), Alias: g.oneIn(5),
		Concurrency: oneOf(g, 0, 0, 2, 3, g.machines),
	}
	s.Stages, s.Zones, s.AllowLocal = oneOf(g, 0, 0, 0, 0, 1, 2), g.oneIn(6), g.oneIn(6)
	s.Gate = oneOf(g, "", "", "", "", v1.OnFailurePause, v1.OnFailureFail)
	if g.oneIn(4) {
		s.MaxSurge = s.concurrency() + 1 + g.IntN(3)
	}
	if g.oneIn(6) {
		s.PreTermination = oneOf(g, time.Second, 20*time.Second, 80*time.Second, 80*time.Second, time.Hour)
	}
	return s
}

func (g generator) upTo(d time.Duration) time.Duration {
	return time.Duration(g.Int64N(int64(d))).Truncate(100 * time.Millisecond)
}

// span is mostly short, sometimes longer than a limit, and now and then hours.
func (g generator) span() time.Duration {
	if g.oneIn(12) {
		return time.Hour + g.upTo(2*time.Hour).Truncate(time.Minute)
	}
	return time.Second + g.upTo(oneOf(g, 10*time.Second, time.Minute, time.Minute, 5*time.Minute, 20*time.Minute)).Truncate(time.Second)
}

func (g generator) trigger() Trigger {
	switch g.IntN(8) {
	case 0:
		return Trigger{After: g.upTo(time.Duration(g.machines) * time.Minute)}
	case 1, 2:
		return Trigger{Point: AnyWrite, Nth: 1 + g.IntN(5+15*g.machines)}
	case 3:
		return Trigger{Point: oneOf(g, Send, Send, "SaveJournal", "Mark"), Nth: 1 + g.IntN(2*g.machines)}
	}
	step := oneOf(g, v1.StepQueued, v1.StepDraining, v1.StepDraining, v1.StepDetaching, v1.StepRecovering, v1.StepSoaking,
		v1.StepConfirming, v1.StepConfirming, v1.StepTerminating, v1.StepTerminating, v1.StepJoining, v1.StepRollingBack, v1.StepRollingBack, v1.StepFinished)
	return Trigger{Point: Point(step), Nth: oneOf(g, 1, 1+g.IntN(g.machines)), After: oneOf(g, 0, 0, g.upTo(5*time.Second), g.upTo(time.Minute))}
}

func (g generator) target() string {
	return oneOf(g, "old", "old", "new", "new", fmt.Sprint("n", 1+g.IntN(g.machines+2)))
}

func (g generator) harmless(at Trigger) []Event {
	e := Event{At: at, Kind: oneOf(g, Crash, Crash, Crash, CrashLoop, Freeze, Depose, LoseRequest, LoseAnswer, LoseAnswer, Late, Late,
		SlowAPI, APIOutage, APIOutage, BrokenWatch, BrokenWatch, CloudOutage, CloudOutage, Throttle, Hook, SlowShutdown, StuckVolume, Pause, Rollout,
		ChangeFreeze, Alert, QueryOutage, Busy)}
	switch e.Kind {
	case Depose, LoseRequest, LoseAnswer:
	case BrokenWatch:
		e.Target, e.For = oneOf(g, "", "nodes", "requests", "pods"), g.span()
	case Rollout:
		e.Settings = g.settings()
	case Late:
		if e.For = oneOf(g, 2*time.Second, 12*time.Second, 25*time.Second, g.upTo(5*time.Minute)); g.oneIn(2) {
			return []Event{e, {At: at, Kind: oneOf(g, Crash, Depose)}}
		}
	case Freeze:
		if e.For = g.span(); g.oneIn(3) {
			return []Event{e, {At: at, Kind: Depose}}
		}
	default:
		e.For = g.span()
	}
	return []Event{e}
}

func (g generator) harmful(at Trigger) []Event {
	e := Event{At: at, Kind: oneOf(g, Cancel, Cancel, Cancel, Delete, Image, Image, Repair, NoCapacity, Deny, Die, Die, Reclaim,
		Blink, Blink, Blink, CutOff, CutOff, Unhealthy, Strip, Reregister, Uncordon, BudgetRefuses, BudgetRefuses, PodsCrash, LocalData)}
	if g.oneIn(80) {
		e.Kind = oneOf(g, ScaleIn, Block)
	}
	switch e.Kind {
	case Cancel, Delete:
	case Repair:
		return g.breakNode(at)
	case Image:
		e.Flaw, e.For = oneOf(g, "", NeverJoins, NeverReady, CrashesPods, FailsChecks), g.span()
	case Die, Reclaim, ScaleIn, Strip, Uncordon, LocalData:
		e.Target = g.target()
	case Reregister:
		e.Target, e.For = g.target(), oneOf(g, 0, time.Second, 20*time.Second)
	case CutOff:
		e.Target, e.For = oneOf(g, g.target(), g.target(), "zone"), g.span()
	case Blink, Unhealthy:
		e.Target, e.For = g.target(), g.span()
	default:
		e.For = g.span()
	}
	return []Event{e}
}

// breakNode returns a fault, and a repair for it.
func (g generator) breakNode(at Trigger) []Event {
	target, settings := fmt.Sprint("n", 1+g.IntN(g.machines)), g.settings()
	settings.Canary = false
	return []Event{
		{At: at, Kind: oneOf(g, Blink, CutOff), Target: target, For: oneOf(g, g.span(), 30*time.Minute)},
		{At: at, Kind: Repair, Target: target, Settings: settings},
	}
}
