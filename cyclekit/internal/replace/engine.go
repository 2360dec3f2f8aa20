// Package replace takes one node through its steps, forward or back. Which node
// goes when is not its concern.
//
// Each node in flight is one key of a work queue, with a journal that is saved
// before anything that could not be worked out again after a crash. The journals
// in memory are the authority: the fence makes this process their only writer.
package replace

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/checks"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/cluster"
	"github.com/cyclekit/kit/cyclekit/internal/journal"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
	"github.com/cyclekit/kit/ratelimiters"
)

// Parts are what the engine works with.
type Parts struct {
	Cluster   *cluster.Cluster
	Groups    *cloud.Groups
	Prober    *checks.Prober
	Telemetry *telemetry.Telemetry
	Events    events.EventRecorder
	// Nodes is keyed by journal name, and Requests by request name.
	Nodes, Requests *loop.Loop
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
}

// View is a node in flight as others see it. It must not be changed.
type View struct {
	*v1.CycleNodeStatus
	// Owner is the request that it counts for, which changes with a takeover.
	Owner types.UID
	// Waiting says what its step waits for.
	Waiting string
	// Unreadable says why its journal is left alone, if it is.
	Unreadable error
}

// Engine runs the nodes in flight.
type Engine struct {
	Parts
	store   journal.Store
	backoff workqueue.TypedRateLimiter[string]
	ages    ageCache
	// starting keeps a rollout and a repair from starting one node together.
	starting sync.Mutex

	mu      sync.Mutex
	flights map[string]*flight
	orders  map[types.UID]Orders
}

// New returns an engine that is woken by the cluster's changes. It must be called
// before the cache starts.
func New(ctx context.Context, parts Parts) (*Engine, error) {
	backoff, err := ratelimiters.BuildFor[string](ratelimiters.Exponential(200*time.Millisecond, 20*time.Second).WithJitter(0.2))
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Parts:   parts,
		store:   journal.Store{Client: parts.Cluster.Live, Namespace: parts.Cluster.Namespace, Writer: parts.Cluster.Fence.ID()},
		backoff: backoff,
		flights: map[string]*flight{},
		orders:  map[types.UID]Orders{},
	}
	return e, e.observe(ctx)
}

// Resume takes up the stored journals.
func (e *Engine) Resume(ctx context.Context) error {
	stored, err := e.store.Open(ctx)
	if err != nil {
		return err
	}
	for i := range stored {
		e.add(&stored[i])
	}
	e.observeJournals()
	return nil
}

// Close waits for the work in the background and ends the spans of the nodes still
// in flight, once the loop has stopped.
func (e *Engine) Close() {
	e.Cluster.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, f := range e.flights {
		f.endSpans()
	}
}

func (e *Engine) add(j *v1.CycleNodeStatus) {
	f := &flight{e: e, name: j.Name, j: j, stored: j.DeepCopy(), group: e.Groups.Group(j.Spec.Group), takenUp: time.Now(), vouched: !journal.Stored(j)}
	f.view = View{CycleNodeStatus: f.stored, Owner: j.Spec.RequestUID, Unreadable: journal.Check(j)}
	e.mu.Lock()
	e.flights[j.Name] = f
	e.mu.Unlock()
	e.Nodes.Wake(j.Name)
}

// Instruct sets a request's orders. Its nodes do nothing without them.
func (e *Engine) Instruct(request types.UID, orders Orders) {
	e.mu.Lock()
	before, known := e.orders[request]
	e.orders[request] = orders
	e.mu.Unlock()
	if !known || before.Halt != orders.Halt || before.Concurrency != orders.Concurrency {
		e.wake(func(f *flight) bool { return f.view.Owner == request })
	}
}

// Dismiss forgets the orders of a request that has no nodes in flight.
func (e *Engine) Dismiss(request types.UID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.orders, request)
}

// Views returns the nodes in flight, the longest in its step first.
func (e *Engine) Views() []View {
	views := e.views(func(*flight) bool { return true })
	slices.SortFunc(views, func(a, b View) int {
		return cmp.Or(a.Status.Since.Compare(b.Status.Since.Time), cmp.Compare(a.Spec.Node.Name, b.Spec.Node.Name))
	})
	return views
}

// CountByStep counts the nodes in flight.
func (e *Engine) CountByStep() map[v1.Step]int {
	counts := map[v1.Step]int{}
	for _, v := range e.views(func(*flight) bool { return true }) {
		counts[v.Status.Step]++
	}
	return counts
}

func (e *Engine) views(keep func(*flight) bool) []View {
	e.mu.Lock()
	defer e.mu.Unlock()
	var views []View
	for _, f := range e.flights {
		if keep(f) {
			views = slices.Grow(views, len(e.flights)-len(views))
			views = append(views, f.view)
		}
	}
	return views
}

// Involves reports whether v is about the machine with a canonical providerID.
func (v View) Involves(providerID string) bool {
	is := func(id *v1.NodeIdentity) bool { return id != nil && id.ProviderID == providerID }
	return providerID != "" && (is(&v.Spec.Node) || is(v.Status.Replacement) || is(v.Status.Surplus))
}

// Holder returns the flight that is about a machine, if there is one.
func (e *Engine) Holder(providerID string) (View, bool) {
	if views := e.views(func(f *flight) bool { return f.view.Involves(providerID) }); len(views) > 0 {
		return views[0], true
	}
	return View{}, false
}

// Candidate is a node that is about to start.
type Candidate struct {
	Node *corev1.Node
	Pods []corev1.Pod
	// Read is a recent one, in which Member is the node's.
	Read   *cloud.Read
	Member string
	Canary bool
}

// Start puts a node in flight. It reports false if it is, or may be, another request's.
// Nothing is stored until there is something to remember.
func (e *Engine) Start(request *v1.CycleNodeRequest, s settings.Settings, c Candidate) bool {
	member := c.Read.Members[c.Member]
	j := &v1.CycleNodeStatus{
		ObjectMeta: metav1.ObjectMeta{Name: journal.Name(c.Node.UID)},
		Spec: v1.CycleNodeStatusSpec{
			Version: journal.Version, RequestName: request.Name, RequestUID: request.UID,
			Group: c.Read.ID, Strategy: s.Strategy, Canary: c.Canary,
			Node:   Identify(member, c.Node),
			Agents: agents(c.Node, c.Pods),
			Taints: lastingTaints(c.Node),
		},
		Status: v1.CycleNodeStatusStatus{Step: v1.StepSurging, Since: metav1.NowMicro()},
	}
	if s.Strategy == v1.StrategyTerminateFirst {
		j.Status.Step = v1.StepQueued
	}
	ages := e.ages.of(e.Cluster, c.Read)
	j.Spec.NewSince, j.Spec.NotNew = existing(ages)
	j.Spec.Unclaimed = e.unclaimed(c.Read, ages)

	e.starting.Lock()
	defer e.starting.Unlock()
	if _, taken := e.Holder(member.ProviderID); taken || e.mayBeClaimed(request.UID, c) {
		return false
	}
	e.add(j)
	return true
}

// TakeOver hands a rollout's node, with its journal and replacement, to a repair.
// It reports false if the node is too far along, either way.
func (e *Engine) TakeOver(name string, repair *v1.CycleNodeRequest) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	f := e.flights[name]
	if f == nil || f.view.Unreadable != nil || !transferable(f.view.CycleNodeStatus) {
		return false
	}
	f.heir, f.view.Owner = repair, repair.UID
	e.Nodes.Wake(name)
	return true
}

// Release lets a finished node's journal go, once its request has stored what it
// needs of it.
func (e *Engine) Release(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if f := e.flights[name]; f != nil && !f.released {
		f.released = true
		e.Nodes.Wake(name)
	}
}

// Reconcile runs one node as far as it can go now.
func (e *Engine) Reconcile(ctx context.Context, name string) (time.Duration, error) {
	e.mu.Lock()
	f := e.flights[name]
	e.mu.Unlock()
	if f == nil {
		return 0, e.adoptStray(ctx, name)
	}
	return f.run(ctx)
}

// adoptStray takes up a journal that appeared without this process knowing, as when
// its creation was given up on and landed later. It is rolled back, since nobody
// has counted it against a request's width.
func (e *Engine) adoptStray(ctx context.Context, name string) error {
	j, err := e.store.Get(ctx, name)
	if err != nil || j == nil {
		return err
	}
	journal.Unsent(j)
	if journal.Check(j) == nil && reversible(j) {
		j.Status.Step, j.Status.Since = v1.StepRollingBack, metav1.NowMicro()
	}
	e.starting.Lock()
	defer e.starting.Unlock()
	if _, taken := e.Holder(j.Spec.Node.ProviderID); !taken {
		e.add(j)
	}
	return nil
}
