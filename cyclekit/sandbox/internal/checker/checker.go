// Package checker watches a cluster and a cloud, and records where a controller
// breaks an invariant.
//
// Changes to different kinds arrive in no common order from a real API server.
// So the checker notes facts as they arrive, stamped with resource versions,
// which all kinds share, and judges them only after the other kinds that matter
// have caught up. Where doubt remains it goes to the controller.
package checker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/store"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// The invariants' names.
const (
	Capacity   = "Capacity"
	Pods       = "Pods"
	Data       = "Data"
	Width      = "Width"
	NoResidue  = "NoResidue"
	OneOwner   = "OneOwner"
	TrueEnding = "TrueEnding"
)

// Violation is one breach of an invariant.
type Violation struct{ Invariant, Message string }

// CatchUp returns once the store is up to date for some kinds.
type CatchUp func(context.Context, ...store.Kind) error

// Checker is safe for concurrent use.
type Checker struct {
	cloud   cloudsim.Observer
	catchUp CatchUp // nil if the store is the truth
	wake    chan struct{}

	// mu is taken under the cloud's and the store's locks, so neither is called with it held.
	mu         sync.Mutex
	backlog    []func(context.Context)
	version    uint64 // the highest seen
	violations []Violation
	machines   map[string]*machine
	groups     map[string]*group
	nodes      map[string]*node
	cordoned   map[string]*node // by the controller
	pods       map[string]map[types.UID]*corev1.Pod
	requests   map[types.UID]*request
	journals   map[types.UID]journal
	choices    map[types.UID]*choice
	workloads  workloads
	measures   measures
}

// New returns a checker that follows s, and waits for Run.
func New(s *store.Store, cloud cloudsim.Observer, catchUp CatchUp) *Checker {
	c := &Checker{
		cloud: cloud, catchUp: catchUp, wake: make(chan struct{}, 1),
		machines: map[string]*machine{}, groups: map[string]*group{},
		nodes: map[string]*node{}, cordoned: map[string]*node{}, pods: map[string]map[types.UID]*corev1.Pod{},
		requests: map[types.UID]*request{}, journals: map[types.UID]journal{}, choices: map[types.UID]*choice{},
		workloads: newWorkloads(),
		measures:  measures{workloads: map[string]*workload{}, writes: map[string]int{}},
	}
	s.Subscribe(c.observe)
	return c
}

func (c *Checker) observe(_ store.View, e store.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version = max(c.version, e.Version)
	switch e.Kind {
	case store.Node:
		c.observeNode(e)
	case store.Pod:
		c.observePod(e)
	case store.Volume, store.Claim:
		c.workloads.observeStorage(e)
	case store.Request:
		c.observeRequest(e)
	case store.Journal:
		c.observeJournal(e)
	}
}

// Run passes the judgements that had to wait, until ctx ends.
func (c *Checker) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		}
		c.mu.Lock()
		backlog := c.backlog
		c.backlog = nil
		c.mu.Unlock()
		for _, work := range backlog {
			work(ctx)
		}
	}
}

// later queues work to run with no lock held.
func (c *Checker) later(work func(context.Context)) {
	c.backlog = append(c.backlog, work)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// judge calls verdict, with the lock held, once the store is up to date for some
// kinds. In memory that is at once.
func (c *Checker) judge(verdict func(), kinds ...store.Kind) {
	if c.catchUp == nil {
		verdict()
		return
	}
	c.later(func(ctx context.Context) {
		if c.refresh(ctx, kinds...) == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			verdict()
		}
	})
}

// refresh catches up, and outlasts a restart of the API server.
func (c *Checker) refresh(ctx context.Context, kinds ...store.Kind) error {
	for c.catchUp != nil {
		err := c.catchUp(ctx, kinds...)
		if err == nil {
			break
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

// flush waits for the judgements that are queued.
func (c *Checker) flush(ctx context.Context) error {
	done := make(chan struct{})
	c.mu.Lock()
	c.later(func(context.Context) { close(done) })
	c.mu.Unlock()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Checker) violate(invariant, format string, args ...any) {
	if v := (Violation{invariant, fmt.Sprintf(format, args...)}); !slices.Contains(c.violations, v) {
		c.violations = append(c.violations, v)
	}
}
