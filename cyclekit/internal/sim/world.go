package sim

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// world is one run.
type world struct {
	agenda
	history History
	setup   Setup

	api       apiServer
	group     group
	workloads []*workload
	pods      []*pod
	// primary leads the database, and electing is set while its operator is at work.
	primary  *pod
	electing bool
	// leader holds the Lease, or did until it crashed. Processes includes those deposed.
	leader    *process
	processes []*process

	// until is when each fault that lasts is over, and faultsOver when all that have begun are.
	until map[Kind]instant
	// since is when its present spell began.
	since      map[Kind]instant
	faultsOver instant
	// mended is when each watch works again.
	mended [watchKinds]instant
	// armed are faults that strike the next write.
	armed  []Event
	passed map[Point]int
	// changed is when a machine, a Node, a request or a journal last did.
	changed instant

	judge      judge
	transcript *transcript
	// atMove, if it is set, is called at each Move, before any event that this sets off.
	atMove func(nth int, what Point)
}

// Result is what came of a run.
type Result struct {
	// Violation is the first, which has ended the run, or nil.
	Violation *Violation
	// Excused are the excuses that were needed.
	Excused []Excuse
	// Endings are those of the requests, in the order that they were made.
	Endings []Ending
	// Transitions are those that nodes took.
	Transitions []Transition
}

// Transition is a node's move from one step to another.
type Transition struct {
	From, To v1.Step
	Exit     string
}

const (
	// patience is how long requests may take to end once the last fault is over.
	patience = 6 * time.Hour
	// maxTasks stops a controller that spins without time passing.
	maxTasks = 2_000_000
)

// Run plays a history.
func Run(h History) Result { return newWorld(h).run() }

func newWorld(h History) *world {
	w := &world{history: h, setup: h.Setup, until: map[Kind]instant{}, since: map[Kind]instant{}, passed: map[Point]int{}}
	if h.Setup.Seed != 0 {
		w.random = rand.New(rand.NewPCG(uint64(h.Setup.Seed), 1))
	}
	w.judge = judge{world: w, requests: map[string]*requestRecord{}, journals: map[string]*journalRecord{}}
	return w
}

func (w *world) run() (result Result) {
	defer func() {
		if problem := recover(); problem != nil {
			w.judge.violate(Ends, nil, "panic: %v\n%s", problem, debug.Stack())
		}
		result = w.judge.Result
	}()
	w.populate()
	w.startProcess()
	for _, e := range w.history.Events {
		if e.At.Point == "" {
			w.schedule(e, "")
		}
	}
	for done := 0; w.judge.Violation == nil; done++ {
		if len(w.tasks) == 0 || w.idle() && w.tasks[0].at > max(w.faultsOver, w.changed)+w.settling() {
			w.judge.atEnd()
			break
		}
		if w.now > w.faultsOver+patience || done > maxTasks {
			w.judge.violate(Ends, nil, "still at work %s after the last fault, and after %d tasks", w.now-w.faultsOver, done)
			break
		}
		t := w.next()
		w.judge.observe(t.at - w.now)
		w.now = t.at
		t.do()
	}
	return result
}

func (w *world) idle() bool {
	return w.api.journals.Len() == 0 && !slices.ContainsFunc(w.judge.made, func(r *requestRecord) bool { return r.open })
}

// settling is how long nothing has to change for a run to be over.
func (w *world) settling() time.Duration {
	if w.api.nodeGroups.Len() > 0 {
		return unhealthyFor + 3*time.Minute
	}
	return 2 * time.Minute
}

// populate makes a world that has been at rest for a day.
func (w *world) populate() {
	w.now = -24 * time.Hour
	w.group.size, w.group.expected, w.group.flaws = w.setup.Machines, w.setup.Machines, []Flaw{""}
	w.addWorkloads()
	w.addOutsider()
	for range w.setup.Machines {
		m := w.addMachine(w.newMemberID())
		w.launch(m)
		w.boot(m)
	}
	w.runOut()
	w.startWorkloads()
	w.runOut()
	w.now = 0
}

// pass sets off the events that wait for a point. Journal names the node that has passed it.
func (w *world) pass(journal string, points ...Point) {
	for _, point := range points {
		w.passed[point]++
		if point == Move && w.atMove != nil {
			w.atMove(w.passed[Move], points[0])
		}
		for _, e := range w.history.Events {
			if e.At.Point != point || e.At.Nth != w.passed[point] {
				continue
			}
			if e.At.After == 0 {
				w.strike(e, journal)
			} else {
				w.schedule(e, journal)
			}
		}
	}
}

func (w *world) schedule(e Event, journal string) {
	w.faultsOver = max(w.faultsOver, w.now+e.At.After)
	w.after(e.At.After, func() { w.strike(e, journal) })
}

// during reports whether a fault that lasts is not over yet.
func (w *world) during(kind Kind) bool {
	until, struck := w.until[kind]
	return struck && w.now < until
}

func (w *world) uid(prefix string) string {
	w.api.uids++
	return fmt.Sprint(prefix, "-", w.api.uids)
}
