package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// The limits of docs/safety.md that an excuse can rest on.
const (
	noFencing       = "Clouds have no fencing"
	autoscalerUndid = "An autoscaler that removes either machine of a surge"
	lostResize      = "A rollback on AWS can overwrite a resize"
	ownRebalance    = "AWS also rebalances by itself"
	readsLag        = "Reads of a cloud are taken to lag"
)

func TestEachExcuseRestsOnAStatedLimit(t *testing.T) {
	manual, err := os.ReadFile("../../docs/safety.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, limit := range []string{noFencing, autoscalerUndid, lostResize, ownRebalance, readsLag} {
		if !strings.Contains(string(manual), "- **"+limit) {
			t.Errorf("docs/safety.md has no limit %q", limit)
		}
	}
}

// excuse waives one violation of one invariant.
type excuse struct {
	fault, limit string
	invariant    sandbox.Invariant
	// node is that of the machine which the fault touched. It is empty where the violation
	// is a count of the whole group, which may then be off by so many.
	node  string
	by    int
	taken bool
}

// readGap is the longest from one read of a group to the next.
const readGap = 11 * time.Second

// races returns the writes of an AWS group's numbers that undid what the autoscaler
// had done since the read that they rested on.
func (s *simulation) races() (raced []overwrite) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.overwrites {
		from := w.sent.Add(-s.timing.ReadLag)
		resized := slices.ContainsFunc(s.resizes, func(at time.Time) bool { return !at.Before(from) && !at.After(w.landed) })
		if resized {
			raced = append(raced, w)
		}
	}
	return raced
}

func (s *simulation) issueExcuses(requests []v1.CycleNodeRequest) {
	issue := func(fault, limit, node string, by int, invariants ...sandbox.Invariant) {
		for _, invariant := range invariants {
			s.excuses = append(s.excuses, excuse{fault: fault, limit: limit, invariant: invariant, node: node, by: by})
		}
	}
	for _, w := range s.races() {
		issue(w.name+" raced", lostResize, "", 2, sandbox.NoResidue, sandbox.Width) // the autoscaler adds at most two
	}
	// A rebalance launches before it terminates.
	for range s.between(&s.rebalances, time.Time{}, time.Now()) {
		issue("autoscaler shrinks", ownRebalance, "", 1, sandbox.Width)
	}
	// The group stays one machine larger for each surge that is undone. Every later launch shows
	// that, and the checker reports it anew under each limit.
	if s.surgesUndone > 0 {
		issue("autoscaler shrinks", autoscalerUndid, "", s.surgesUndone, sandbox.NoResidue)
		limits := 1
		for _, e := range s.events {
			if e.kind == "width changes" {
				limits++
			}
		}
		for range s.surgesUndone * limits {
			issue("autoscaler shrinks", autoscalerUndid, "", s.surgesUndone, sandbox.Width)
		}
	}
	for _, death := range s.killed {
		for _, r := range requests {
			if r.Status.ChosenAt == nil {
				continue
			}
			for _, rebuilt := range s.between(&s.boots, r.Status.ChosenAt.Add(-s.timing.ReadLag-readGap), r.Status.ChosenAt.Time) {
				if rebuilt.node == death.node {
					issue("machine dies", readsLag, rebuilt.node, 0, sandbox.TrueEnding)
				}
			}
		}
		// The fake cloud gives a rebuilt machine another Node, and a slow call can end that
		// machine before any read has shown it.
		if s.On == rig.Fake && s.had("crash in a slow call", "leader is deposed in a slow call") {
			for _, rebuilt := range s.between(&s.boots, death.at, death.at.Add(2*s.timing.Transition+time.Second)) {
				issue("machine dies", noFencing, rebuilt.node, 0, sandbox.NoResidue)
			}
		}
	}
}

func (s *simulation) isStale(node corev1.Node) bool {
	return !node.Spec.Unschedulable && !slices.ContainsFunc(s.Cloud.Machines(), func(m cloudsim.Machine) bool { return m.NodeName == node.Name })
}

// excused takes an excuse for v, if one fits.
func (s *simulation) excused(v sandbox.Violation) bool {
	for i := range s.excuses {
		if e := &s.excuses[i]; !e.taken && e.invariant == v.Invariant && e.covers(v.Message) {
			s.Logf("excused by %q (%s): %s", e.fault, e.limit, v.Message)
			e.taken = true
			return true
		}
	}
	return false
}

func (e *excuse) covers(message string) bool {
	if e.node != "" {
		return strings.Contains(message, "node "+e.node+" ")
	}
	for marker, format := range map[string]string{" has size ": "%d, and would have had %d", " made ": "%d extra machines; the limit is %d"} {
		var got, want int
		if _, counts, found := strings.Cut(message, marker); found {
			_, err := fmt.Sscanf(counts, format, &got, &want)
			return err == nil && got-want <= e.by && (want <= got || e.limit == lostResize && want-got <= e.by)
		}
	}
	return e.invariant == sandbox.Capacity && strings.Contains(message, "Ready nodes out of group")
}
