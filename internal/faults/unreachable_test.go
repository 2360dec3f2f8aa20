package faults

import (
	"slices"
	"testing"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

// A node whose readiness is Unknown may only be cut off from the API server, with its
// pods still at work. A rollout has no reason to end it.

// twoZones has two nodes in each zone.
var twoZones = rig.Config{Nodes: 4, Zones: 2}

// partition gives each node a pod, cuts off the first node's zone, and returns its nodes
// and the others.
func (s *stage) partition() (unreachable, reachable []string) {
	s.Deploy(sandbox.Workload{Name: "web", Replicas: 4})
	machines := s.Originals()
	for _, m := range machines {
		if m.Zone == machines[0].Zone {
			s.Must(s.Box.StopKubelet(s.Ctx, m.NodeName))
			unreachable = append(unreachable, m.NodeName)
		} else {
			reachable = append(reachable, m.NodeName)
		}
	}
	slices.Sort(unreachable)
	time.Sleep(2 * time.Minute)
	return unreachable, reachable
}

// replacesFirst waits until the reachable nodes are gone, and checks that the others are not.
func (s *stage) replacesFirst(reachable, unreachable []string) {
	s.Helper()
	s.until("the reachable nodes to be replaced", func() bool {
		for _, node := range unreachable {
			if !s.runs(node) {
				s.Fatalf("node %s is cut off, and was terminated before the reachable ones", node)
			}
		}
		return !slices.ContainsFunc(reachable, s.runs)
	})
}

func (s *stage) endsBlockedBy(nodes []string) {
	s.Helper()
	s.ends(ending{v1.PhaseFailed, v1.ReasonNodesBlocked, len(nodes)})
	var blocked []string
	for _, b := range s.Request(subject).Status.BlockedNodes {
		blocked = append(blocked, b.Name)
	}
	slices.Sort(blocked)
	s.Expect(slices.Equal(blocked, nodes), "the blocked nodes are %v, want %v", blocked, nodes)
}

func TestARolloutLeavesUnreachableNodesRunning(t *testing.T) {
	for _, strategy := range []v1.Strategy{v1.StrategySurge, v1.StrategyTerminateFirst} {
		t.Run(string(strategy), func(t *testing.T) {
			perform(t, twoZones, func(s *stage) {
				unreachable, reachable := s.partition()
				s.start()
				s.Apply(subject, mechanism{Strategy: strategy}.spec)
				s.replacesFirst(reachable, unreachable)
				s.endsBlockedBy(unreachable)
			})
		})
	}
}

func TestANodeThatIsCutOffMidDrainIsLeftRunning(t *testing.T) {
	perform(t, rig.Config{Nodes: 2}, func(s *stage) {
		h := s.holdDrain()
		s.Must(s.Box.StopKubelet(s.Ctx, h.node))
		h.release()
		// Its replacement has to stay too, as nothing else would serve in its place.
		s.ends(ending{v1.PhaseFailed, v1.ReasonCleanupIncomplete, 2})
		s.Expect(s.runs(h.node) && s.runs(h.replacement), "a machine was terminated")
		s.Expect(s.Request(subject).Status.Progress.Blocked == 1, "the node does not count as blocked")
	})
}

func TestUnreachableNodesAreReplacedOnceTheyAreBack(t *testing.T) {
	perform(t, twoZones, func(s *stage) {
		unreachable, reachable := s.partition()
		s.start()
		s.Apply(subject)
		s.replacesFirst(reachable, unreachable)
		s.pass(10 * time.Minute)
		for _, node := range unreachable {
			s.Must(s.Box.StartKubelet(s.Ctx, node))
		}
		s.ends(succeeded)
	})
}

func TestForceEndsUnreachableNodesLast(t *testing.T) {
	perform(t, twoZones, func(s *stage) {
		unreachable, reachable := s.partition()
		s.start()
		s.Apply(subject, forceAfter("10m"))
		s.replacesFirst(reachable, unreachable)
		s.ends(succeeded)
	})
}

func TestARepairEndsUnreachableNodes(t *testing.T) {
	perform(t, twoZones, func(s *stage) {
		unreachable, reachable := s.partition()
		s.start()
		s.Apply(subject, asRepair, rig.Named(unreachable...))
		s.ends(ending{Phase: v1.PhaseSuccessful, Kept: len(reachable)})
	})
}
