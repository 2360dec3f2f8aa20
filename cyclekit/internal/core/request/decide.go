// Package request takes a request from its admission to its end, and decides which of its
// nodes goes next. Package node does the rest.
//
// What is kept of a request in memory is rebuilt after a restart from its status, its
// nodes' labels and its journals.
package request

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/text"
	"github.com/cyclekit/kit/providers"
)

// The clocks of a request.
const (
	clockCloud   = "CloudFailing"
	clockRefused = "ClusterRefusing"
	clockInitial = "InitialChecks"
	clockBlocked = "Blocked"
	clockSoak    = "StageSoak"
	clockSoakBad = "StageSoakBad"
	clockPresent = "MachinesPresent"
)

// State is what is remembered under one name.
type State struct {
	Name string
	// Behind names the request whose next change this one waits for.
	Behind string

	memory fact.Memory
	// run is nil unless a request of this name has yet to end.
	run *run
	// orphans are earlier requests of this name, whose journals outlived them.
	orphans []types.UID
	// stale is set if the cached request may be behind, as after a failed write.
	stale bool
	pass  passState
}

// run is what is remembered of one request.
type run struct {
	uid types.UID
	// status is to be stored. It was made from stored, which the request had at version.
	status, stored *v1.CycleNodeRequestStatus
	version        string
	// reportAt is when progress may next be written, and paced when it could be at the steady pace.
	reportAt, paced time.Time
	// replaced are the nodes that have yet to be announced.
	replaced []*fact.Journal

	// lock has the groups from the moment that it begins to take them.
	lock   *Lock
	orders *node.Orders
	// why is the halt that its nodes have been told of. They act on it at once, so it has to
	// outlast a failed save, or the request could go on to succeed with them cut short.
	why *v1.Failure
	// since is what a read for the current stage must be later than.
	since fact.Moment
	// cloudDue is when the cloud had been failing for too long.
	cloudDue fact.Moment

	selected *selection
	initial  fact.Check
	chosen   *chosen
	queue    *queue
	lifted   bool
	// evidenced is set once evidence has been sent. An old CRD drops it, and it is not sent again.
	evidenced bool
	queries   queryState
	embedded  embeddedState
	soak      soakState
	template  templateState
}

// passState lasts to the end of a pass.
type passState struct {
	looks     int
	firstLook time.Time
	// current is set once the request has been read live, and reported once its progress
	// has been written.
	current, reported bool
	// queried is set once the gates' answers have been found fresh. The pass keeps to that, or a
	// slow API client would find them too old by the time that a node can start.
	queried bool
}

// Facts are what a request's decision may know.
type Facts struct {
	*fact.Facts
	// Locks are those that requests in this process hold or are taking.
	Locks []*Lock
	Fleet Fleet
}

// Fleet is what a generated request has to know of its NodeGroup, which it names by UID.
type Fleet interface {
	// MayRollOut is the gate of the cut-offs and of earlier priorities.
	MayRollOut(f *fact.Facts, nodeGroup types.UID) gates.Decision
	// Broken names the nodes that are due for repair.
	Broken(nodeGroup types.UID) []string
}

// Decision is what the caller has to do next for a request.
type Decision struct {
	fact.Decision
	// Start is a node to put in flight, and TakeOver one to hand to this request. Either
	// is followed by another decision at once.
	Start    *node.State
	TakeOver *fact.Journal
	// Release names the journals whose outcomes are stored.
	Release []string
	// Instructed says that its nodes have new orders, and Sweep that marks may be left over.
	Instructed, Sweep bool
	// Gone says that the state can be dropped.
	Gone bool
}

// pass is one decision in the making.
type pass struct {
	*State
	*run
	fact.Pass
	locks    []*Lock
	fleet    Fleet
	request  *v1.CycleNodeRequest
	settings settings.Settings
	label    string
	inFlight []*fact.Journal
	// failure is what has cut this pass short.
	failure error
	// detail is what the gate that has just denied has to add to its answer.
	detail gateDetail
	out    Decision
}

var (
	// errWait ends a pass that can do no more for now.
	errWait = errors.New("waiting")
	// errStarted ends a decision that has a node for the caller to start or hand over.
	errStarted = errors.New("a node has started")
)

// Orders returns what the request with a UID asks of its nodes, or nil if that is not known yet.
func (s *State) Orders(uid types.UID) *node.Orders {
	switch {
	case s.run != nil && s.run.uid == uid:
		return s.run.orders
	case slices.Contains(s.orphans, uid):
		return &node.Orders{Settings: settings.Of(&v1.CycleNodeRequestSpec{}), Concurrency: 1, Halt: true}
	}
	return nil
}

// Runs reports whether the request with a UID is under way.
func (s *State) Runs(uid types.UID) bool { return s.run != nil && s.run.uid == uid }

// Decide moves the request of s's name on as far as the facts allow, and says what to do next.
func Decide(s *State, f Facts) Decision {
	p := &pass{State: s, run: s.run, Pass: fact.Pass{Facts: f.Facts, Memory: &s.memory}, locks: f.Locks, fleet: f.Fleet}
	if p.Stalled() {
		p.pass.current, p.pass.queried = false, false
	}
	err := p.prepare()
	switch {
	case err == nil && p.run != nil:
		err = p.advance()
	case err == nil && p.request != nil:
		err = p.setFinalizer(false)
	case !errors.Is(err, fact.ErrAsked):
		p.Clocks.Stop()
	}
	if !errors.Is(err, fact.ErrAsked) && !errors.Is(err, errStarted) {
		failed := err != nil && !errors.Is(err, errWait) && !errors.Is(err, fact.ErrReading)
		if failed {
			p.Tell(fact.Log{Message: "Will try again", Err: err, Values: []string{"request", s.Name}})
		}
		if p.run != nil && p.lock != nil && (p.status == nil || p.status.StartedAt == nil) {
			p.lock = nil
		}
		s.pass = passState{}
		p.Rest(s.Name, failed, errors.Is(err, fact.ErrReading))
		p.out.Gone = p.run == nil && len(s.orphans) == 0 && p.Wake == 0
	}
	p.out.Decision = p.Decision
	return p.out
}

// prepare takes in the last write's answer, and brings the state in line with the request.
func (p *pass) prepare() error {
	if e, ok := p.Answered().(*fact.PatchRequest); ok {
		if err := p.patched(e); err != nil {
			return err
		}
	}
	if p.stale {
		if _, err := p.readRequest(); err != nil {
			return err
		}
		p.stale = false
	}
	p.request = p.Requests.Get(p.Name)
	var uid types.UID
	if p.request != nil && !p.request.Status.Phase.Ended() {
		uid = p.request.UID
	}
	if p.run != nil && p.uid != uid {
		p.dropRun()
	}
	if err := p.healOrphans(uid); err != nil || uid == "" {
		return err
	}
	r := p.request
	if p.run == nil {
		p.run = &run{uid: uid, since: p.Now}
		p.State.run, p.Clocks = p.run, fact.ClocksOf(r.Status.Clocks)
		p.Tell(fact.Began{Request: p.Name, TraceParent: r.Status.TraceParent})
		// The last controller may have written since the cache was filled.
		if p.stale = r.Status.StartedAt != nil; p.stale {
			return p.prepare()
		}
	}
	if p.status == nil || r.ResourceVersion != p.version && !equality.Semantic.DeepEqual(p.stored, &r.Status) {
		p.status = r.Status.DeepCopy()
	}
	p.stored, p.version = &r.Status, r.ResourceVersion
	p.settings, p.label = settings.Of(&r.Spec), marks.Label(r.Spec.Purpose)
	if p.status.Message = cause(p.status.Message); p.why != nil {
		p.halt(p.why.Reason, "%s", p.why.Message)
	}
	return p.Tick()
}

func (p *pass) readRequest() (*v1.CycleNodeRequest, error) {
	e := &fact.ReadRequest{Name: p.Name}
	if cached := p.Requests.Get(p.Name); cached != nil {
		e.Cached = cached.UID
	}
	e, err := fact.Ask(&p.Pass, "", e)
	return e.Request, err
}

// dropRun forgets a request that has ended or gone.
func (p *pass) dropRun() {
	var ended fact.Ended
	r := p.request
	same := r != nil && r.UID == p.uid
	if same && r.Status.Phase == v1.PhaseFailed {
		ended.Problem = string(r.Status.Message)
	}
	p.Tell(ended)
	// Its finalizer may have been removed by force, or a label that seemed to fail may
	// have landed since the last lift.
	p.out.Sweep = !same || r.Status.StartedAt != nil && r.Status.ChosenAt == nil
	// A node that was given up has left the provider's marks where they were.
	p.out.Sweep = p.out.Sweep || p.Provider.Sweeps && r.Status.Reason == v1.ReasonCleanupIncomplete
	p.run, p.State.run, p.Behind, p.Clocks = nil, nil, "", fact.Clocks{}
}

// advance runs each stage that is due, and then stores the status.
func (p *pass) advance() error {
	switch {
	case p.request.DeletionTimestamp != nil:
		p.halt(v1.ReasonCancelled, "The request was deleted")
	case p.request.Spec.Cancel:
		p.halt(v1.ReasonCancelled, "The request was cancelled")
	}
	p.Behind = ""
	var err error
	if p.status.StartedAt == nil && !p.halted() {
		err = p.admit()
	}
	if err == nil && p.status.StartedAt != nil && p.status.ChosenAt == nil && !p.halted() {
		err = p.choose()
	}
	if err == nil && p.status.ChosenAt != nil {
		err = p.cycle()
	}
	if (err == nil || errors.Is(err, errWait)) && p.halted() {
		err = p.heal()
	}
	if errors.Is(err, fact.ErrAsked) || errors.Is(err, errStarted) {
		return err
	}
	if err != nil && !errors.Is(err, errWait) && !errors.Is(err, fact.ErrReading) {
		p.noteError(err)
	}
	if !refusal(err) {
		p.Clocks.Reset(clockRefused)
	}
	return cmp.Or(p.report(), err)
}

func refusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// noteError shows an error in status, and halts on a refusal that has outlasted the time
// that a new permission or policy takes to spread.
func (p *pass) noteError(err error) {
	const spread = 30 * time.Second
	p.failure = err
	_ = p.waitFor("the API server: %v", err) // the pass has ended already
	if refusal(err) && p.Clocks.RunTransient(clockRefused, spread) {
		p.halt(v1.ReasonClusterRefused, "%v", err)
	}
}

// waitFor says in status what holds the request up, unless that has a reason to keep.
func (p *pass) waitFor(format string, args ...any) error {
	if !p.halted() {
		p.status.Phase = cmp.Or(p.status.Phase, v1.PhasePending)
		p.status.Message = text.Long("Waiting for " + fmt.Sprintf(format, args...))
	}
	return errWait
}

// halt stops the request, for the first reason that is given.
func (p *pass) halt(reason v1.Reason, format string, args ...any) {
	if !p.halted() {
		p.status.Phase, p.status.Reason, p.status.Message = v1.PhaseHealing, reason, text.Long(fmt.Sprintf(format, args...))
		if p.orders != nil {
			p.why = &v1.Failure{Reason: reason, Message: p.status.Message}
			p.instruct()
		}
	}
}

// stop is halt, for a stage that cannot go on.
func (p *pass) stop(reason v1.Reason, format string, args ...any) error {
	p.halt(reason, format, args...)
	return errWait
}

func (p *pass) halted() bool { return p.status.Reason != "" }

// read reads cloud groups. Once nodes are chosen, an outage is waited out however long it is.
func (p *pass) read(names []string, need fact.Need) ([]*fact.Read, error) {
	reads, err := p.ReadAll(names, need)
	switch kind, chosen := providers.KindOf(err), p.status.ChosenAt != nil; {
	case err == nil:
		p.Clocks.Reset(clockCloud)
		p.cloudDue = fact.Moment{}
		return reads, nil
	case errors.Is(err, fact.ErrReading):
		return nil, err
	case kind == providers.NotFound && !chosen:
		return nil, p.stop(v1.ReasonInvalidRequest, "%v", err)
	case kind.Permanent():
		return nil, p.stop(v1.ReasonCloudRefused, "%v", err)
	case !chosen && p.Clocks.RunTransient(clockCloud, p.settings.ScaleUp) && p.stillFailing(err):
		return nil, p.stop(v1.ReasonCloudRefused, "The cloud has been failing for %s: %v", p.settings.ScaleUp, err)
	}
	return nil, p.waitFor("the cloud: %v", err)
}

// stillFailing reports whether a read has failed since the limit for that fell due. During
// a back-off, the last error stands for a cloud that may be up again.
func (p *pass) stillFailing(err error) bool {
	if p.cloudDue.IsZero() {
		p.cloudDue = p.Now
	}
	unread, _ := fact.Unread(err)
	return p.Groups.Get(unread.Group).TriedSince(p.cloudDue)
}

// generator returns the UID of the NodeGroup that made the request, or "".
func (p *pass) generator() types.UID { return types.UID(p.request.Labels[v1.LabelNodeGroup]) }

// nodeGroup returns that NodeGroup, or nil.
func (p *pass) nodeGroup() *v1.NodeGroup {
	for g := range p.NodeGroups.All {
		if g.UID == p.generator() {
			return g
		}
	}
	return nil
}

// notAfter returns the time from which the request may start no more nodes, or zero. It halts
// one that gives a time which cannot be read.
func (p *pass) notAfter() time.Time {
	value, limited := p.request.Annotations[v1.AnnotationNotAfter]
	if !limited {
		return time.Time{}
	}
	notAfter, err := time.Parse(time.RFC3339, value)
	if err != nil {
		p.halt(v1.ReasonInvalidRequest, "The annotation %s is not an RFC 3339 time: %v", v1.AnnotationNotAfter, err)
		return p.Now.Time
	}
	return notAfter
}

func (p *pass) windowClosed() bool {
	notAfter := p.notAfter()
	if p.Now.Time.Before(notAfter) {
		p.WakeAt(notAfter)
		return false
	}
	return !notAfter.IsZero()
}
