package core

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
)

// statusDelay gathers the changes that only a request's status cares about.
const statusDelay = time.Second

func (s *State) add(n *node.State) {
	s.nodes.Set(n.Name, n)
	delete(s.strays, n.Name)
	i, _ := slices.BinarySearchFunc(s.facts.Journals, n.Name, func(j *fact.Journal, name string) int { return strings.Compare(j.Name, name) })
	s.facts.Journals = slices.Insert(s.facts.Journals, i, &n.Journal)
	s.wake(Node, n.Name, 0)
}

func (s *State) wakeNodes(match func(*node.State) bool) {
	for n := range s.nodes.All {
		if match(n) {
			s.wake(Node, n.Name, 0)
		}
	}
}

// standing is what others have to know of a node at once.
type standing struct {
	owner                                             types.UID
	request                                           string
	failed, leftover, unreadable, settled, takesPlace bool
}

func standingOf(n *node.State) standing {
	return standing{
		owner: n.Owner, request: n.Spec.RequestName,
		failed: n.Status.Failure != nil, leftover: n.Status.Leftover != "", unreadable: n.Unreadable != nil,
		settled: n.Status.Step == v1.StepFinished && n.HasOutcome(), takesPlace: n.TakesPlace(),
	}
}

func (s *State) decideNode(name string) fact.Decision {
	n := s.nodes.Get(name)
	if n == nil {
		return s.decideStray(name)
	}
	group := n.Spec.Group
	f := node.Facts{Facts: &s.facts, Turn: s.lane(group).open(name), Unstored: s.fleet.Lacks(n.CycleNodeStatus, n.Told())}
	if r := s.requests.Get(n.Spec.RequestName); r != nil {
		f.Orders = r.Orders(n.Spec.RequestUID)
	}
	was, step, waiting, cordoned := standingOf(n), n.Status.Step, n.Waiting, n.Status.CordonedAt != nil
	d := node.Decide(n, f)

	s.passTurn(group, name, d)
	if d.Booting > 0 || d.Booted {
		s.facts.Groups.Track(group).Booting(d.Booting, d.Booted)
	}
	for _, report := range d.Reports {
		if replaced, ok := report.(fact.Replaced); ok {
			s.fleet.Replaced(replaced)
		}
	}
	now := standingOf(n)
	switch {
	case d.Gone:
		s.remove(n)
	case now != was || d.Effect == nil && (f.Orders == nil || now.unreadable):
		s.wake(Request, was.request, 0)
		s.wake(Request, now.request, 0)
	case n.Status.Step != step || n.Waiting != waiting:
		s.wake(Request, now.request, statusDelay)
	}
	if d.Gone || now.request != was.request || now.takesPlace != was.takesPlace || cordoned && n.Status.CordonedAt == nil {
		s.wakeNodes(func(n *node.State) bool { return n.Status.Step == v1.StepQueued })
	}
	if step == v1.StepTerminating && (n.Status.Step != step || d.Gone) {
		s.wakeNodes(func(n *node.State) bool { return n.Status.Step == v1.StepConfirming })
	}
	return d.Decision
}

func (s *State) remove(n *node.State) {
	s.nodes.Delete(n.Name)
	s.facts.Journals = without(s.facts.Journals, &n.Journal)
	if r := n.Status.Replacement; r != nil && n.Status.Retired {
		s.wakeNodes(func(peer *node.State) bool { return peer.PeerReplaced(r.MachineID, s.facts.Now.Time) })
	}
	s.wake(Request, n.Spec.RequestName, 0)
	s.wakeBehind(n.Spec.RequestName)
}

// decideStray takes up a journal that a watch has shown and this process did not write.
func (s *State) decideStray(name string) fact.Decision {
	read, noticed := s.strays[name]
	switch {
	case !noticed:
	case read == nil:
		s.strays[name] = &fact.ReadJournal{Name: name}
		return fact.Decision{Effect: s.strays[name]}
	case read.Err != nil || read.Journal != nil && s.facts.Holder(read.Journal.Spec.Node.ProviderID) != nil:
		s.strays[name] = nil
		return fact.Decision{Wake: fact.Heartbeat}
	case read.Journal != nil:
		s.add(node.Stray(read.Journal))
	}
	delete(s.strays, name)
	return fact.Decision{}
}
