package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
)

// judge checks a history that has ended. Whatever it lets pass is a limit that the
// manual has to state.
func (s *simulation) judge(requests []v1.CycleNodeRequest) {
	harmless := !slices.ContainsFunc(s.events, func(e event) bool { return !mishaps[e.kind].harmless })
	requests = append(requests, s.deleted(requests)...)
	for _, request := range requests {
		status := request.Status
		s.note("request %s ended %s (%s): %s", request.Name, status.Phase, status.Reason, status.Message)
		if harmless && !s.outgrown(request) {
			s.Expect(status.Phase == v1.PhaseSuccessful, "nothing stood in its way, but request %s ended %s: %s", request.Name, status.Phase, status.Message)
		}
		// This reason turns some of the sandbox's checks off, so it must not come lightly.
		s.Expect(!incomplete(request) || s.mayKeepBoth(status) || s.mayBeUnclear(status), "request %s gave up: %s", request.Name, status.Message)
	}
	if harmless && !slices.ContainsFunc(requests, s.outgrown) {
		s.Expect(len(s.Originals()) == 0, "%d of the first machines are left", len(s.Originals()))
	}
	if aws, ok := s.Cloud.(*awssim.Cloud); ok && s.full && !s.had("autoscaler grows") && !slices.ContainsFunc(requests, incomplete) {
		_, maxSize := aws.Limits(s.Group)
		s.Expect(maxSize == s.maxSize, "MaxSize is %d, and was %d", maxSize, s.maxSize)
	}
	s.checkNodes(slices.DeleteFunc(s.Nodes(), s.mayBeUnseen))
	report, err := s.Box.Report(s.Ctx)
	s.Must(err)
	for _, v := range report.Violations {
		s.Expect(s.excused(v) || s.rebuiltUnseen(v, requests), "%s: %s", v.Invariant, v.Message)
	}
}

var loggedFailure = regexp.MustCompile(`"object"={"name"="([^"]*)"}.*"phase"="Failed" "reason"="(\w*)" "message"="(.*)"`)

// deleted returns what the log says of the failed requests that no longer exist.
func (s *simulation) deleted(existing []v1.CycleNodeRequest) (gone []v1.CycleNodeRequest) {
	for _, line := range s.Logged() {
		m := loggedFailure.FindStringSubmatch(line)
		if m != nil && !slices.ContainsFunc(existing, func(r v1.CycleNodeRequest) bool { return r.Name == m[1] }) {
			status := v1.CycleNodeRequestStatus{Phase: v1.PhaseFailed, Reason: v1.Reason(m[2]), Message: v1.Message(m[3]), Leftovers: []v1.Message{v1.Message(m[3])}}
			gone = append(gone, v1.CycleNodeRequest{ObjectMeta: metav1.ObjectMeta{Name: m[1]}, Status: status})
		}
	}
	return gone
}

// outgrown reports whether r was refused because the autoscaler took the last room under MaxSize.
func (s *simulation) outgrown(r v1.CycleNodeRequest) bool {
	return s.On == rig.AWSLaunch && s.full && s.had("autoscaler grows") &&
		r.Status.Reason == v1.ReasonCloudRefused && strings.Contains(string(r.Status.Message), "at its MaxSize")
}

func incomplete(r v1.CycleNodeRequest) bool { return r.Status.Reason == v1.ReasonCleanupIncomplete }

// mayKeepBoth allows the design's one exception to leaving no residue: a replacement
// that cannot be drained, or whose old node is no longer fit to go back to.
func (s *simulation) mayKeepBoth(status v1.CycleNodeRequestStatus) bool {
	return s.had("pods crash", "kubelet stops", "repair", "machine dies", "autoscaler shrinks") &&
		!slices.ContainsFunc(status.Leftovers, func(m v1.Message) bool { return !strings.Contains(string(m), "both are left in service") })
}

// mayBeUnclear allows AWS to keep every machine in a rollback, if the autoscaler removed
// a replacement before a read had shown it.
func (s *simulation) mayBeUnclear(status v1.CycleNodeRequestStatus) bool {
	return len(status.Leftovers) <= s.surgesUndone &&
		!slices.ContainsFunc(status.Leftovers, func(m v1.Message) bool { return !strings.Contains(string(m), "cannot tell which instance") })
}

// mayBeUnseen allows for a Node that the controller never knew of. The fake cloud gives
// a rebuilt machine another, and a slow call can end that machine before any read shows it.
func (s *simulation) mayBeUnseen(node corev1.Node) bool {
	return s.On == rig.Fake && s.had("machine dies") && s.had("crash in a slow call", "leader is deposed in a slow call") && !node.Spec.Unschedulable
}

func (s *simulation) had(kinds ...string) bool {
	return slices.ContainsFunc(s.events, func(e event) bool { return slices.Contains(kinds, e.kind) })
}

// raced reports whether the autoscaler acted, or the group filled a place that was being
// withdrawn, between what a read showed and a write that rested on it. AWS has no compare-and-set.
func (s *simulation) raced() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.overwrites, func(w overwrite) bool {
		unseen := func(at time.Time) bool { return !at.Before(w.sent.Add(-s.timing.ReadLag)) && !at.After(w.landed) }
		return slices.ContainsFunc(s.resizes, unseen) || w.name == "SetDesiredCapacity" && s.booted(func(b boot) bool { return unseen(b.at) })
	})
}

// rebuiltUnseen reports whether v is about a machine that the group rebuilt so shortly
// before a request chose it that reads, which are up to 11 s apart, still showed the last one.
func (s *simulation) rebuiltUnseen(v sandbox.Violation, requests []v1.CycleNodeRequest) bool {
	return v.Invariant == sandbox.TrueEnding && s.had("machine dies") && slices.ContainsFunc(requests, func(r v1.CycleNodeRequest) bool {
		return r.Status.ChosenAt != nil && s.booted(func(b boot) bool {
			age := r.Status.ChosenAt.Sub(b.at)
			return 0 <= age && age <= s.timing.ReadLag+11*time.Second &&
				strings.HasPrefix(v.Message, fmt.Sprintf("request %s is Successful, but the machine of its node %s is", r.Name, b.node))
		})
	})
}

func (s *simulation) excused(v sandbox.Violation) bool {
	if s.raced() && (v.Invariant == sandbox.Pods || v.Invariant == sandbox.Capacity || v.Invariant == sandbox.Width || strings.Contains(v.Message, "has size")) {
		return true
	}
	// An autoscaler that removes either machine of a surge is taken to have undone that
	// surge, so the group can stay one machine larger for each.
	switch v.Invariant {
	case sandbox.NoResidue:
		actual, undisturbed := s.Cloud.Size(s.Group)
		return strings.Contains(v.Message, "has size") && undisturbed < actual && actual <= undisturbed+s.surgesUndone
	case sandbox.Width:
		_, counts, _ := strings.Cut(v.Message, " made ")
		var extra, limit int
		_, err := fmt.Sscanf(counts, "%d extra machines; the limit is %d", &extra, &limit)
		return err == nil && extra <= limit+s.surgesUndone
	}
	return false
}
