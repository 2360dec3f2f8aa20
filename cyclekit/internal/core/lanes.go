package core

import (
	"slices"
	"time"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/core/node"
)

// lane is who waits for one cloud group. Nobody holds a worker meanwhile, so a slow group
// delays no other.
type lane struct {
	// turn is the node that may call the provider, and line those that are next.
	turn string
	line []waiter
	// unused is set until a node that was handed the turn takes it.
	unused bool
	// readers are woken when a read ends.
	readers []Key
}

type waiter struct {
	name    string
	hurries bool
}

func (s *State) lane(group string) *lane {
	if s.lanes[group] == nil {
		s.lanes[group] = &lane{}
	}
	return s.lanes[group]
}

func (l *lane) open(name string) bool { return l.turn == "" || l.turn == name }

// join puts one that hurries behind the others that do, and any other at the end.
func (l *lane) join(w waiter) {
	at := slices.IndexFunc(l.line, func(other waiter) bool { return !other.hurries })
	if at < 0 || !w.hurries {
		at = len(l.line)
	}
	l.line = slices.Insert(l.line, at, w)
}

// passTurn follows a node's decision. A turn spans the question to the provider, the save
// of its intent and the call.
func (s *State) passTurn(group, name string, d node.Decision) {
	l := s.lane(group)
	named := func(w waiter) bool { return w.name == name }
	switch {
	case d.HoldsTurn:
		l.turn, l.unused = name, false
	case l.turn == name && l.unused && d.Effect != nil:
		// It has reads to make first. If they cost it the turn, it would queue and make them again.
	case l.turn == name:
		if l.turn, l.unused = "", len(l.line) > 0; l.unused {
			l.turn, l.line = l.line[0].name, l.line[1:]
			s.wake(Node, l.turn, 0)
		}
	case d.AwaitsTurn && !slices.ContainsFunc(l.line, named):
		l.join(waiter{name, d.Hurries})
	case !d.AwaitsTurn && d.Effect == nil:
		l.line = slices.DeleteFunc(l.line, named)
	}
}

// arrangeReads has key woken once its needs may be met, and returns the reads to start.
func (s *State) arrangeReads(key Key, d fact.Decision) (reads []fact.Effect) {
	for _, need := range d.Needs {
		group := s.facts.Groups.Track(need.Group)
		met := group.Meets(group.Latest, need, s.facts.Now.Time)
		var read *fact.ReadGroup
		var wait time.Duration
		if !met && !need.Passive {
			if read, wait = group.Begin(need, s.tick(s.facts.Now.Time)); read != nil {
				reads = append(reads, read)
			}
		}
		if need.Ahead {
			continue
		}
		if met || wait > 0 {
			s.wake(key.Kind, key.Name, wait)
		}
		if l := s.lane(group.Name); !met && !slices.Contains(l.readers, key) {
			l.readers = append(l.readers, key)
		}
	}
	return reads
}

func (s *State) groupRead(e *fact.ReadGroup) {
	group := s.facts.Groups.End(e, s.facts.Nodes, s.facts.Now.Time)
	for _, name := range []string{e.Name, group.Name} {
		l := s.lane(name)
		for _, key := range l.readers {
			s.wake(key.Kind, key.Name, 0)
		}
		l.readers = nil
	}
}
