package core

import (
	"slices"
	"strings"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
	"github.com/cyclekit/kit/cyclekit/internal/core/request"
)

// sweepKey is no request's.
const sweepKey = "/"

func (s *State) decideRequest(name string) (all fact.Decision) {
	r := s.requests.Get(name)
	if r == nil {
		r = &request.State{Name: name}
		s.requests.Set(name, r)
	}
	for {
		var d request.Decision
		lock, f := r.Lock(), request.Facts{Facts: &s.facts, Locks: s.locks, Fleet: s.fleet}
		switch {
		case name == sweepKey || name == "": // only a damaged journal names no request
			d = request.Sweep(r, f)
		case strings.Contains(name, "/"):
			d = request.Refuse(r, f, s.foreign[name])
		default:
			d = request.Decide(r, f)
		}
		s.relock(name, lock, r.Lock())
		s.obey(name, d)
		d.Background, d.Reports, d.Needs = slices.Concat(all.Background, d.Background), slices.Concat(all.Reports, d.Reports), slices.Concat(all.Needs, d.Needs)
		if all = d.Decision; d.Start == nil && d.TakeOver == nil {
			return all
		}
	}
}

func (s *State) relock(name string, was, now *request.Lock) {
	if was == now {
		return
	}
	if s.locks = without(s.locks, was); now != nil {
		s.locks = append(s.locks, now)
	} else {
		s.wakeBehind(name)
	}
}

// obey carries out what a request has decided for its nodes.
func (s *State) obey(name string, d request.Decision) {
	if d.Start != nil {
		s.add(d.Start)
	}
	if j := d.TakeOver; j != nil {
		s.nodes.Get(j.Name).HandTo(s.facts.Requests.Get(name))
		s.wake(Node, j.Name, 0)
		s.wake(Request, j.Spec.RequestName, 0)
	}
	for _, journal := range d.Release {
		if s.nodes.Get(journal).Release() {
			s.wake(Node, journal, 0)
		}
	}
	if d.Instructed {
		s.wakeNodes(func(n *node.State) bool { return n.Spec.RequestName == name })
	}
	if d.Sweep {
		s.wake(Request, sweepKey, 0)
	}
	if d.Gone {
		s.requests.Delete(name)
	}
}

// wakeBehind wakes the requests that wait for one.
func (s *State) wakeBehind(name string) {
	for r := range s.requests.All {
		if r.Behind == name && name != "" {
			s.wake(Request, r.Name, 0)
		}
	}
}
