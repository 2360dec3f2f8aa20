package faults

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
)

// judge checks a history that has ended. Whatever it lets pass takes an excuse.
func (s *simulation) judge(requests []v1.CycleNodeRequest) {
	harmless := !slices.ContainsFunc(s.events, func(e event) bool { return !mishaps[e.kind].harmless })
	requests = append(requests, s.deleted(requests)...)
	for _, request := range requests {
		status := request.Status
		s.note("request %s ended %s (%s): %s", request.Name, status.Phase, status.Reason, status.Message)
		if harmless {
			s.Expect(status.Phase == v1.PhaseSuccessful, "nothing stood in its way, but request %s ended %s: %s", request.Name, status.Phase, status.Message)
		}
		// This reason turns some of the sandbox's checks off, so it must not come lightly.
		s.Expect(!incomplete(request) || s.mayKeepBoth(status) || s.mayBeUnclear(status) || s.mayBeUneven(status), "request %s gave up: %s", request.Name, status.Message)
	}
	if harmless {
		s.Expect(len(s.Originals()) == 0, "%d of the first machines are left", len(s.Originals()))
	}
	if aws, ok := s.Cloud.(*awssim.Cloud); ok && s.full && !s.had("autoscaler grows") && !slices.ContainsFunc(requests, incomplete) {
		_, maxSize := aws.Limits(s.Group)
		s.Expect(maxSize == s.maxSize, "MaxSize is %d, and was %d", maxSize, s.maxSize)
	}
	if aws, ok := s.Cloud.(*awssim.Cloud); ok && s.On != rig.AWSWeighted {
		var suspended []string
		aws.Configure(s.Group, func(settings *awssim.Settings) { suspended = settings.Suspended })
		named := slices.ContainsFunc(requests, func(r v1.CycleNodeRequest) bool {
			return slices.ContainsFunc(r.Status.Leftovers, func(m v1.Message) bool { return strings.Contains(string(m), "AZRebalance stays suspended") })
		})
		s.Expect(len(suspended) == 0 || named, "%v is left suspended, and no request says so", suspended)
	}
	s.checkLeftovers(requests)
	s.issueExcuses(requests)
	s.checkNodes(slices.DeleteFunc(s.Nodes(), func(n corev1.Node) bool {
		return s.isStale(n) && s.excused(sandbox.Violation{Invariant: sandbox.NoResidue, Message: "node " + n.Name + " has outlived its machine"})
	}))
	report, err := s.Box.Report(s.Ctx)
	s.Must(err)
	for _, v := range report.Violations {
		s.Expect(s.excused(v), "%s: %s", v.Invariant, v.Message)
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

// checkLeftovers stands in for the sandbox, which does not check the size of a group that has
// leftovers. Each accounts for one machine.
func (s *simulation) checkLeftovers(requests []v1.CycleNodeRequest) {
	named, parked := 0, 0
	for _, r := range requests {
		for _, leftover := range r.Status.Leftovers {
			named += max(strings.Count(string(leftover), "both are left in service"), 1) // a deleted request's are in one message
			parked += strings.Count(string(leftover), "runs on standby")
		}
	}
	actual, undisturbed := s.Cloud.Size(s.Group)
	s.Expect(named == 0 || len(s.races()) > 0 || undisturbed-parked <= actual && actual <= undisturbed+named+s.surgesUndone,
		"the group has size %d, and would have had %d; only %d leftovers are named", actual, undisturbed, named)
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

// mayBeUneven allows AWS to keep a machine, if the autoscaler has changed the zones so that
// undoing the surge would make it rebalance.
func (s *simulation) mayBeUneven(status v1.CycleNodeRequestStatus) bool {
	return s.zones > 1 && len(s.resizes) > 0 &&
		!slices.ContainsFunc(status.Leftovers, func(m v1.Message) bool { return !strings.Contains(string(m), "would make AWS rebalance") })
}

func (s *simulation) had(kinds ...string) bool {
	return slices.ContainsFunc(s.events, func(e event) bool { return slices.Contains(kinds, e.kind) })
}
