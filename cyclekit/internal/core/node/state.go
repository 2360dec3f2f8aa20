// Package node takes one node through its steps, forward or back. Which node goes when
// is not its concern. The table in steps.go is the map to the rest.
//
// The journal is saved before anything that could not be worked out again after a crash.
// The one in memory is the authority: the fence makes this process its only writer.
package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// State is one node in flight. All but the journal may be lost in a crash.
type State struct {
	fact.Journal
	memory fact.Memory
	store  storeState
	cloud  cloudState
	drain  drainState
	soak   soakState
	fit    fitState
	pass   passState

	// newOwner is the repair that is to take it over.
	newOwner *v1.CycleNodeRequest
	// released is set once its request has stored its outcome.
	released bool
	// haltSeen is set if a live read showed its request halted before the orders did.
	haltSeen bool
	// stray is set if its journal has appeared without this process knowing.
	stray bool
	// startedUnready is set until an old node that was not Ready at the start is.
	startedUnready bool
	// lastLook is when a limit fell due, until live reads have been made since.
	lastLook fact.Moment
	// lostMachine is the last replacement that status.lost has counted.
	lostMachine string
	// uncached are Nodes that a live read has shown, and the cache may never have had.
	uncached []types.UID
	// joined is when the replacement's kubelet last began to report that it is Ready.
	joined   time.Time
	stranger stranger
	checks   map[string]*fact.Check

	// lacking is the workload that was last waited for, and wholeAt when none was.
	lacking fact.Workload
	wholeAt time.Time
	// besideEviction is set if another node was evicting that workload's pods then.
	besideEviction bool

	// recorded is when it was told of as replaced.
	recorded time.Time

	began, warned, watching, examined bool
}

// Orders are what a request asks of its nodes in flight.
type Orders struct {
	settings.Settings
	// Request is nil if it no longer exists.
	Request *v1.CycleNodeRequest
	// Concurrency is how many may be cordoned.
	Concurrency int
	// Halt rolls back those that can be.
	Halt bool
	// NotAfter is when a rollout may cordon no more nodes, or zero.
	NotAfter time.Time
	// Yield says that other broken nodes wait for this repair.
	Yield bool
}

// Facts are what a node's decision may know.
type Facts struct {
	*fact.Facts
	// Orders are nil until its request has given some.
	Orders *Orders
	// Turn is set if it may call the provider. One group's steps go one at a time.
	Turn bool
	// Unstored is set while a NodeGroup's history has yet to store its record.
	Unstored bool
}

// Decision is what the caller has to do next for a node.
type Decision struct {
	fact.Decision
	// HoldsTurn keeps the group's turn through the effect, and AwaitsTurn asks for it.
	HoldsTurn, AwaitsTurn bool
	// Hurries is set if that turn would free a place, or launch into one that is idle.
	Hurries bool
	// Booting is for how long its replacement has been, and Booted says that it is usable.
	Booting time.Duration
	Booted  bool
	// Gone says that all is accounted for, and the state can be dropped.
	Gone bool
}

// Candidate is a node that is about to start.
type Candidate struct {
	Node *corev1.Node
	Pods []corev1.Pod
	// Read is a recent one, in which Member is the node's.
	Read   *fact.Read
	Member string
	// Why says what is wrong with it.
	Why string
	// Staged is set if a stage will soak after it.
	Canary, Staged bool
}

// Start puts a node in flight, or returns nil if it is, or may be, another request's.
// Nothing is stored until there is something to remember.
func Start(f *fact.Facts, request *v1.CycleNodeRequest, s settings.Settings, c Candidate) *State {
	member := c.Read.Members[c.Member]
	if f.Holder(member.ProviderID) != nil || mayBeClaimed(f.Journals, request.UID, c) {
		return nil
	}
	j := &v1.CycleNodeStatus{
		ObjectMeta: metav1.ObjectMeta{Name: journal.Name(c.Node.UID)},
		Spec: v1.CycleNodeStatusSpec{
			Version: journal.Version, RequestName: request.Name, RequestUID: request.UID,
			Group: c.Read.ID, Strategy: s.Strategy, Canary: c.Canary, Staged: c.Staged, Why: text.Short(c.Why),
			Node:      Identify(member, c.Node),
			Agents:    agents(c.Node, c.Pods),
			Taints:    lastingTaints(c.Node),
			Unclaimed: pool(f.Journals, c.Read),
		},
		Status: v1.CycleNodeStatusStatus{Step: firstStep(s.Strategy), Since: metav1.NewMicroTime(f.Now.Time)},
	}
	j.Spec.NewSince, j.Spec.NotNew = existing(c.Read)
	state := Resume(j)
	state.memory.Clocks, state.store.crossChecked, state.startedUnready = fact.Clocks{}, true, !fact.Ready(c.Node)
	return state
}

// Resume takes up a stored journal.
func Resume(j *v1.CycleNodeStatus) *State {
	return &State{
		Journal: fact.Journal{CycleNodeStatus: j, Owner: j.Spec.RequestUID, Unreadable: journal.Check(j)},
		memory:  fact.Memory{Clocks: fact.ClocksOf(j.Status.Clocks)},
		store:   storeState{stored: j.DeepCopy()},
	}
}

// Stray takes up a journal that appeared without this process knowing, as when its
// creation was given up on and landed later. It is rolled back, since nobody has counted
// it against a request's width.
func Stray(j *v1.CycleNodeStatus) *State {
	journal.Unsent(j)
	s := Resume(j)
	s.haltSeen, s.stray = true, true
	return s
}

// Transferable reports whether a repair can take a rollout's node over, with its journal
// and its replacement. It cannot once the node is too far along, either way.
func Transferable(j *fact.Journal) bool {
	return j.Unreadable == nil && reversible(j.CycleNodeStatus) && j.Status.Failure == nil
}

// HandTo gives a Transferable node to a repair.
func (s *State) HandTo(repair *v1.CycleNodeRequest) {
	s.newOwner, s.FormerOwner, s.Owner = repair, s.Owner, repair.UID
}

// Release lets a finished journal go, once its request has stored what it needs of it.
// It reports whether that is news.
func (s *State) Release() bool {
	news := !s.released
	s.released = true
	return news
}

// AwaitsBudget reports whether a change to a disruption budget could let it go on.
func (s *State) AwaitsBudget() bool { return s.drain.refused || s.Evicting }

// AwaitsEviction reports whether the pods that it misses may be among those that another node has
// just moved. Their workload can show that before the eviction is answered, and then not change again.
func (s *State) AwaitsEviction(moved []*corev1.Pod) bool {
	return s.besideEviction && s.Status.Step == v1.StepRecovering && slices.ContainsFunc(moved, func(pod *corev1.Pod) bool {
		owner, _ := fact.OwnerOf(pod)
		return owner == s.lacking
	})
}
