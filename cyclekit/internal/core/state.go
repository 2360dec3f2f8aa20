// Package core is the engine without its I/O. It holds the facts, routes each change to the
// decisions that it concerns, and hands out each cloud group's reads and turns.
//
// Nothing in it or below it has a client, a clock, a lock or a goroutine, or depends on the
// order of a map. So the same calls in the same order always give the same answers.
//
// Its caller, the shell or the simulator, does this for each key that is woken:
//
//  1. Decide. Start the background effects, and pass on the reports.
//  2. If there is an effect, perform it, Record it, and go back to 1.
//  3. Otherwise, wake the key again after the decision's Wake.
//
// A background effect is Recorded whenever it ends. Every call can add to Wakes.
package core

import (
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/core/nodegroup"
	"github.com/cyclekit/kit/cyclekit/internal/core/request"
)

// Kind is a kind of decision.
type Kind int

// Each kind has a work queue.
const (
	// Node keys are the names of journals.
	Node Kind = iota
	// Request keys are names, with the namespace in front for those that are not obeyed.
	Request
	NodeGroup
)

// Key names what is decided on.
type Key struct {
	Kind Kind
	Name string
}

// Wake asks for a decision after a delay at the latest. An earlier one makes it needless.
type Wake struct {
	Key
	After time.Duration
}

// Config is what does not change while the controller runs.
type Config struct {
	Namespace string
	// CanonicalProviderID is the provider's.
	CanonicalProviderID func(string) (string, error)
	Fleet               nodegroup.Config
	Embedder            fact.Embedder
	Provider            fact.Provider
}

// State is all that the controller knows. It is not safe for concurrent use.
type State struct {
	facts    fact.Facts
	nodes    fact.Sorted[*node.State]
	requests fact.Sorted[*request.State]
	fleet    *nodegroup.Fleet
	locks    []*request.Lock
	// foreign are the requests of other namespaces, by their keys.
	foreign map[string]*v1.CycleNodeRequest
	// strays are journals that a watch has shown and this process did not write, with
	// their reads once those are asked for.
	strays map[string]*fact.ReadJournal
	lanes  map[string]*lane
	// busy has the keys with an effect outstanding, and missed those that were woken meanwhile.
	busy, missed map[Key]bool
	wakes        []Wake
}

// New returns a state that knows nothing. Before the first decision, it must be given
// every cached object, and then Resume.
func New(config Config) *State {
	s := &State{
		facts: fact.Facts{
			Namespace: config.Namespace, Nodes: fact.NewNodes(config.CanonicalProviderID), Groups: &fact.Groups{}, Embedder: config.Embedder,
			Requests: &fact.Cache[*v1.CycleNodeRequest]{}, NodeGroups: &fact.Cache[*v1.NodeGroup]{}, Provider: config.Provider,
		},
		foreign: map[string]*v1.CycleNodeRequest{}, strays: map[string]*fact.ReadJournal{}, lanes: map[string]*lane{},
		busy: map[Key]bool{}, missed: map[Key]bool{},
	}
	s.fleet = nodegroup.New(config.Fleet, func(name string, after time.Duration) { s.wake(NodeGroup, name, after) })
	return s
}

// Resume takes up the stored journals, which the caller has fenced.
func (s *State) Resume(stored []v1.CycleNodeStatus) {
	for i := range stored {
		s.add(node.Resume(&stored[i]))
	}
	s.wake(Request, sweepKey, 0)
}

// Facts returns what is known, which must not be changed or kept.
func (s *State) Facts() *fact.Facts { return &s.facts }

// Fleet returns what is known of the NodeGroups, on the same terms.
func (s *State) Fleet() *nodegroup.Fleet { return s.fleet }

// Wakes returns those asked for since the last call.
func (s *State) Wakes() []Wake {
	wakes := s.wakes
	s.wakes = nil
	return wakes
}

func (s *State) wake(kind Kind, name string, after time.Duration) {
	if w := (Wake{Key{kind, name}, after}); len(s.wakes) == 0 || s.wakes[len(s.wakes)-1] != w {
		s.wakes = append(s.wakes, w)
	}
}

func (s *State) tick(now time.Time) fact.Moment {
	s.facts.Now = fact.Moment{Tick: s.facts.Now.Tick + 1, Time: now}
	return s.facts.Now
}

// Decide says what to do next for a key. While that has an effect outstanding, it decides
// nothing, and another pass follows the present one.
func (s *State) Decide(key Key, now time.Time) (d fact.Decision) {
	if s.busy[key] {
		s.missed[key] = true
		return d
	}
	s.tick(now)
	switch key.Kind {
	case Node:
		d = s.decideNode(key.Name)
	case Request:
		d = s.decideRequest(key.Name)
	case NodeGroup:
		d = nodegroup.Decide(s.fleet, key.Name, &s.facts)
		s.wakeNodes(func(n *node.State) bool { return n.Over && !s.fleet.Lacks(n.CycleNodeStatus, true) })
	}
	d.Background = append(d.Background, s.arrangeReads(key, d)...)
	if d.Effect != nil {
		s.busy[key] = true
	} else if s.missed[key] {
		delete(s.missed, key)
		s.wake(key.Kind, key.Name, 0)
	}
	return d
}

// Record takes back an effect that key's decision asked for, with its answer filled in.
func (s *State) Record(key Key, effect fact.Effect, err error, now time.Time) {
	s.tick(now)
	*effect.Result() = fact.Outcome{Done: true, Err: err, At: now}
	switch e := effect.(type) {
	case *fact.ReadGroup:
		s.groupRead(e)
		return
	case *fact.Probe, *fact.Query, *fact.AskGate, *fact.RunHook:
		s.wake(key.Kind, key.Name, 0)
		return
	case *fact.Step:
		if e.Step.Intent != "" && !e.Unsent {
			s.facts.Groups.Track(e.Step.Group.ID).Mutated(err, s.facts.Now)
		}
	default:
		s.noteContact(effect, err)
		s.learn(effect)
	}
	delete(s.busy, key)
}

// noteContact keeps track of whether the API server is up. Only effects that always call
// it can show that.
func (s *State) noteContact(effect fact.Effect, err error) {
	switch effect.(type) {
	case *fact.Ping, *fact.SaveJournal, *fact.ReadNode, *fact.ListNodes, *fact.ReadWorkload, *fact.ReadRequest, *fact.PatchRequest:
		if err == nil {
			s.facts.Contact = s.facts.Now.Time
		}
	}
	if fact.Unavailable(err) {
		s.facts.Contact = time.Time{}
	}
}

func without[T comparable](all []T, one T) []T {
	return slices.DeleteFunc(all, func(other T) bool { return other == one })
}
