package replace

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/providers"
)

// flight is one node on its way.
type flight struct {
	e     *Engine
	name  string
	group *cloud.Group
	// takenUp is when this process began to run it.
	takenUp time.Time

	// The engine's lock guards these.
	view     View
	awaits   awaits
	nudge    *cloud.Moment
	heir     *v1.CycleNodeRequest
	released bool
	spent    []string // machines that have replaced other nodes since it began
	stale    bool     // the stored journal may not be the one in memory
	// claimUnsaved is set while view has a replacement that a failed save would lose.
	claimUnsaved bool

	// The rest belongs to the running pass.
	j, stored   *v1.CycleNodeStatus
	lost        bool // someone has removed the stored journal
	unsure      bool // a save has failed, and may still land
	gone        bool
	shelved     error // why a journal that looked sound cannot be used
	vouched     bool  // its node has been compared with the cloud's and the cluster's
	orders      Orders
	next        time.Duration
	calm        time.Time // when the flight was last waiting patiently
	patient     bool
	poll        poll
	stranger    stranger
	watches     map[string]*cluster.PodWatch
	probes      map[string]*checks.Poll
	drain       drainMemory
	recovery    recoveryMemory
	span        trace.Span
	stepSpan    trace.Span
	traceParent string
}

// awaits says which events beside its own nodes' should wake a flight.
type awaits struct{ cloud, budget bool }

// wait is a step's answer when it cannot go on. A step that returns neither a wait
// nor an error has moved the flight on.
type wait struct {
	reason string
	// patient waits never run into the step's deadline: they are for room, for the
	// pace of reads, or for a time that was asked for.
	patient bool
}

func waitFor(format string, args ...any) *wait {
	return &wait{reason: "waiting for " + fmt.Sprintf(format, args...)}
}

func (w *wait) patiently() *wait { w.patient = true; return w }

// runAgain has the flight run again after d at the latest.
func (f *flight) runAgain(d time.Duration) { f.next = loop.Sooner(f.next, max(d, time.Millisecond)) }

func (f *flight) wakeUp() { f.e.Nodes.Wake(f.name) }

// expect changes what wakes the flight. A step calls it before it looks, so that a
// change in between is not missed.
func (f *flight) expect(change func(*awaits)) {
	f.e.mu.Lock()
	defer f.e.mu.Unlock()
	change(&f.awaits)
}

func (f *flight) run(ctx context.Context) (time.Duration, error) {
	if ready, err := f.prepare(ctx); !ready {
		return 0, err
	}
	f.next = 0
	for {
		w, err := f.advance(trace.ContextWithSpan(ctx, f.stepSpan))
		if f.gone {
			return 0, nil
		}
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if w == nil && err == nil {
			continue
		}
		if err != nil {
			w = &wait{reason: err.Error()}
		}
		if f.needsReload() {
			f.setWaiting(w.reason)
			return 0, err
		}
		if f.shelve(err) {
			return 0, nil
		}
		if providers.KindOf(err).Permanent() && f.refused(err) {
			continue
		}
		if f.patient {
			f.calm = time.Now()
		}
		f.patient = w.patient
		if deadline, limited := f.deadline(); limited && !w.patient {
			if !time.Now().Before(deadline) {
				f.expire(w.reason)
				continue
			}
			f.runAgain(time.Until(deadline))
		}
		return f.rest(ctx, w, err)
	}
}

// advance runs the current step once.
func (f *flight) advance(ctx context.Context) (*wait, error) {
	f.obeyHalt()
	if err := f.saveTurns(ctx); err != nil {
		return nil, err
	}
	switch f.j.Status.Step {
	case v1.StepSurging:
		return f.surging(ctx)
	case v1.StepQueued:
		return f.queued(ctx)
	case v1.StepDraining:
		return f.draining(ctx)
	case v1.StepDetaching:
		return f.detaching(ctx)
	case v1.StepRecovering:
		return f.recovering(ctx)
	case v1.StepSoaking:
		return f.soaking(ctx)
	case v1.StepConfirming:
		return f.confirming(ctx)
	case v1.StepTerminating:
		return f.terminating(ctx)
	case v1.StepJoining:
		return f.joining(ctx)
	case v1.StepRollingBack:
		return f.rollingBack(ctx)
	case v1.StepKeepingBoth:
		return f.keepingBoth(ctx)
	default:
		return f.finishing(ctx)
	}
}

// rest ends a pass that has to wait.
func (f *flight) rest(ctx context.Context, w *wait, err error) (time.Duration, error) {
	if err == nil {
		f.e.backoff.Forget(f.name)
	} else {
		f.runAgain(f.e.backoff.When(f.name))
		if f.waiting() != w.reason {
			log.FromContext(ctx).Error(err, "Will try again", "node", f.j.Spec.Node.Name, "step", f.j.Status.Step)
		}
	}
	f.publish()
	f.setWaiting(w.reason)
	return f.next, f.saveIfLingering(ctx)
}

// enter moves to a step, in memory.
func (f *flight) enter(step v1.Step) {
	f.e.Telemetry.StepTook(context.Background(), f.j.Status.Step, time.Since(f.j.Status.Since.Time))
	f.j.Status.Step, f.j.Status.Since = step, metav1.NowMicro()
	f.probes = nil
	if step == v1.StepQueued || step == v1.StepDraining || step == v1.StepRecovering {
		f.poll.read = nil // a large group's is megabytes, and these steps can last
	}
	f.recovery.stopWatch()
	f.expect(func(a *awaits) { *a = awaits{} })
	f.traceStep()
	f.publish()
	f.setWaiting("")
}

func (f *flight) since() time.Duration { return time.Since(f.j.Status.Since.Time) }

func (f *flight) surges() bool { return f.j.Spec.Strategy == v1.StrategySurge }

// podWatch follows a node's pods until the flight ends.
func (f *flight) podWatch(node string) *cluster.PodWatch {
	if f.watches[node] == nil {
		if f.watches == nil {
			f.watches = map[string]*cluster.PodWatch{}
		}
		f.watches[node] = f.e.Cluster.WatchPods(node, f.wakeUp)
	}
	return f.watches[node]
}

// probe returns the latest result of a check that runs in the background.
func (f *flight) probe(key string, again bool, try func(context.Context) error) error {
	if f.probes[key] == nil {
		if f.probes == nil {
			f.probes = map[string]*checks.Poll{}
		}
		f.probes[key] = &checks.Poll{}
	}
	err := f.probes[key].Result(checks.Runner{Go: f.e.Cluster.Go, Done: f.wakeUp}, again, try)
	if err != nil || again {
		f.runAgain(checks.Interval)
	}
	return err
}
