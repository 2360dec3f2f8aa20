package sim

import (
	"slices"
	"strings"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
)

// requestRecord is what the judge remembers of a request, even one that has been deleted.
type requestRecord struct {
	name     string
	settings Settings
	// generated is set if the NodeGroup made it, and gated if it has a query.
	repair, generated, gated, byZone bool
	stages                           int
	// firstRetired runs from the end of its first machine.
	firstRetired stopwatch
	// missing are the workloads that its finished nodes have left short. Unsure is set once a
	// node has ended otherwise, whose pods may be the ones that are missing.
	missing []shortage
	unsure  bool
	// open is set until it ends or goes, and hasChosen once it has stored its choice.
	open, started, hasChosen, halted bool
	// awaitsCanary is set until its canary has passed.
	awaitsCanary bool
	// began is when it took its lock. Cancelled and paused are forever unless it is.
	made, began, cancelled, paused instant
	ending                         Ending

	chosen []*machine
	// leftovers are the old machines of journals that have given up.
	leftovers []*machine
	canaries  map[string]*journalRecord
}

func (r *requestRecord) choose(j *judge, m *machine) {
	// A Node may be labelled for its last machine just after a new one has taken it over.
	if slices.Contains(r.chosen, m) || j.setup.Cloud == InPlace && m.incarnation > 1 && m.record.launched > r.began {
		return
	}
	r.chosen, m.record.chosenForRepair = append(r.chosen, m), m.record.chosenForRepair || r.repair
	if m.incarnation > 1 && m.record.launched >= r.began-j.setup.Lag-readAge {
		j.excuse("a member is rebuilt just before it is chosen", ReadsLag, m, TrueEnding)
	}
}

func (j *judge) requestChanged(was, now *v1.CycleNodeRequest, deleted bool) {
	if was == nil {
		was = &v1.CycleNodeRequest{}
		r := &requestRecord{
			name: now.Name, settings: j.template, repair: now.Spec.Purpose == v1.PurposeRepair,
			made: j.now, cancelled: forever, paused: forever, canaries: map[string]*journalRecord{},
			gated: len(now.Spec.Gates) > 0, byZone: now.Spec.CycleSettings.ZoneOrder != "", stages: len(now.Spec.CycleSettings.Stages),
		}
		j.requests[string(now.UID)], j.made = r, append(j.made, r)
		j.approveLater(now)
		if r.generated = now.Labels[v1.LabelNodeGroup] != ""; r.generated {
			j.generated(r, now)
		}
	}
	r, status := j.requests[string(now.UID)], &now.Status
	if !r.started {
		r.began = j.now
	}
	r.open, r.started, r.ending = !deleted && !status.Phase.Ended(), status.StartedAt != nil, Ending{status.Phase, status.Reason}
	if now.Spec.Cancel || now.DeletionTimestamp != nil {
		r.cancelled = min(r.cancelled, j.now)
	}
	if r.paused = min(r.paused, j.now); !now.Spec.Paused {
		r.paused = forever
	}
	r.awaitsCanary = now.Spec.CycleSettings.Canary != nil && len(status.PassedCanaries) == 0
	r.halted = status.Reason != "" || r.cancelled != forever
	if status.Phase != was.Status.Phase {
		j.note("request %s is %s", r.name, r.ending)
	}
	if status.ChosenAt != nil && !r.hasChosen {
		j.chose(r, now)
	}
	for _, name := range status.PassedCanaries[min(len(was.Status.PassedCanaries), len(status.PassedCanaries)):] {
		if canary := r.canaries[name]; canary != nil && canary.cordoned.seen(j) < soak {
			j.violate(Deadlines, canary.old, "canary %s passed after %s", name, canary.cordoned.seen(j))
		}
	}
	for journal := range j.api.journals.All {
		if record := j.journals[journal.Name]; !r.open && journal.Spec.RequestUID == now.UID && journal.Status.Step != v1.StepFinished && record.called.started {
			j.violate(TrueEnding, nil, "request %s is over while node %s is %s", r.name, journal.Spec.Node.Name, journal.Status.Step)
		}
	}
	if status.Phase.Ended() && !was.Status.Phase.Ended() {
		j.ended(r, now)
	}
}

// generated checks a request that the NodeGroup has made.
func (j *judge) generated(r *requestRecord, request *v1.CycleNodeRequest) {
	down := 0
	for _, m := range j.group.members {
		if u := m.record.unready; m.record.ready.until != longAgo && u.until == forever && j.nodeOf(m) != nil && m.alive() && !j.inJournal(m) && u.since < j.now-time.Minute {
			down++
		}
	}
	if r.repair && down > maxUnhealthy && max(j.until[BrokenWatch], j.until[Late], j.until[Freeze], j.until[CloudOutage], j.until[APIOutage]) < j.now-time.Minute {
		j.violate(Width, nil, "request %s repairs nodes while %d are down", r.name, down)
	}
	for _, name := range request.Spec.NodeNames {
		sick := func(m *machine) bool {
			return m.nodeName == name && m.record.firstUnready <= j.now-unhealthyFor+time.Second
		}
		// A rollout names the outdated nodes that are not Ready, which it can replace at no cost.
		useless := func(m *machine) bool {
			return m.nodeName == name && m.record.firstUnready <= j.now && j.describe(m).Drift != ""
		}
		if !slices.ContainsFunc(j.group.all, sick) && (r.repair || !slices.ContainsFunc(j.group.all, useless)) {
			j.violate(Deadlines, nil, "request %s repairs node %s, which has not been unhealthy for %s", r.name, name, unhealthyFor)
		}
	}
}

// nodeBegan checks a node that a process has taken up.
func (j *judge) nodeBegan(from origin, ahead *fact.Journal) {
	// One that it has read from a journal was started earlier, even if that has been deleted since.
	if from.journal != nil || from.request == nil || ahead.ResourceVersion != "" {
		return
	}
	if max(from.request.paused, j.leader.thaws) < j.now-time.Minute {
		j.violate(Halts, nil, "request %s has started a node while it is paused", from.request.name)
	}
	j.startedBehindGates(from.request, j.machine(&ahead.Spec.Node))
}

func (j *judge) chose(r *requestRecord, request *v1.CycleNodeRequest) {
	r.hasChosen = true
	for _, other := range j.made {
		if other != r && other.open && other.hasChosen && other.repair == r.repair {
			j.violate(OneOwner, nil, "requests %s and %s both work on the group", other.name, r.name)
		}
	}
	// A label that has gone with its Node tells a later process nothing.
	for _, m := range r.chosen {
		if n := j.nodeOf(m); m.record.labelled < j.leader.started && (n == nil || len(marks.Choosers(n)) == 0) && len(request.Status.Warnings) > 0 {
			j.excuse("a Node is away when a restarted controller chooses", NoNode, m, TrueEnding)
		}
	}
	// A request for every node has chosen those that were there all along, whatever it has labelled.
	for _, m := range j.group.members {
		if spec := &request.Spec; spec.NodeNames == nil && !spec.OnlyOutdated && m.alive() && m.record.joined < r.made-maxLag && m.record.reopened == longAgo && j.nodeOf(m) != nil {
			r.choose(j, m)
		}
	}
}

func (j *judge) ended(r *requestRecord, request *v1.CycleNodeRequest) {
	status := &request.Status
	if status.Phase == v1.PhaseFailed && status.Message == "" {
		j.violate(TrueEnding, nil, "request %s has failed with no message", r.name)
	}
	for _, m := range r.chosen {
		if status.Phase == v1.PhaseSuccessful && !m.gone {
			j.violate(TrueEnding, m, "request %s is Successful, but %s is still there", r.name, m.name)
		}
	}
	if status.Phase == v1.PhaseSuccessful && len(r.missing) > 0 && !r.unsure && len(j.made) == 1 {
		j.violate(TrueEnding, nil, "request %s is Successful, but %s has not recovered", r.name, r.missing[0].Name)
	}
	for _, m := range r.leftovers {
		names := func(leftover v1.Message) bool {
			return slices.Contains(strings.FieldsFunc(string(leftover), func(c rune) bool { return c == ' ' || c == ':' }), m.id)
		}
		if status.Reason != v1.ReasonCleanupIncomplete || !slices.ContainsFunc(status.Leftovers, names) {
			j.violate(TrueEnding, nil, "request %s does not say that it has left %s", r.name, m.name)
		}
	}
	// A request that cannot even read its group in time is refused, which has changed nothing.
	refused := status.Reason == v1.ReasonCloudRefused && !r.hasChosen && max(j.until[CloudOutage], j.until[Throttle]) >= r.made+scaleUpTimeout
	// Stages have to start over for a new image.
	overtaken := status.Reason == v1.ReasonTemplateChanged && r.stages > 0 && j.published > r.began
	if !j.harmed && !refused && !overtaken && status.Phase != v1.PhaseSuccessful {
		j.violate(Outcome, nil, "nothing stood in its way, but request %s is %s: %s", r.name, r.ending, status.Message)
	}
	j.harmed = j.harmed || refused
}

func (j *judge) requestTidied(request *v1.CycleNodeRequest) {
	if !request.Status.Phase.Ended() || len(request.Status.Leftovers) > 0 {
		j.violate(TrueEnding, nil, "request %s was deleted while it is the record of some machines", request.Name)
	}
}

// atEnd checks a world that has come to rest.
func (j *judge) atEnd() {
	for _, r := range j.made {
		if j.Endings = append(j.Endings, r.ending); r.open {
			j.violate(Ends, nil, "request %s is %s, and nothing will wake it", r.name, r.ending)
		}
	}
	for journal := range j.api.journals.All {
		j.violate(NoResidue, nil, "the journal of %s is left", journal.Spec.Node.Name)
	}
	for request := range j.api.requests.All {
		if len(request.Finalizers) > 0 {
			j.violate(NoResidue, nil, "request %s keeps its finalizer", request.Name)
		}
	}
	if extra := j.group.places() - j.group.expected; extra < 0 || !j.excuseExtra(Size, extra) {
		j.violate(Size, nil, "the group has %d machines, and would have had %d", j.group.places(), j.group.expected)
	}
	halted := slices.ContainsFunc(j.made, func(r *requestRecord) bool { return r.halted })
	for n := range j.api.nodes.All {
		switch m := j.behind(n.Name); {
		case m == nil:
		case m.gone && !m.dropped && j.setup.Cloud != ByCount && (halted || j.setup.Cloud == InPlace):
			// Until the member has its next machine, nobody can tell whether that takes the Node over.
		case m.gone && m.record.ended:
			j.violate(NoResidue, m, "node %s has outlived its machine", n.Name)
		case !m.gone && (marks.Any(n) || n.Spec.Unschedulable || len(n.Annotations) > 0 || len(n.Labels) != 2):
			j.violate(NoResidue, j.firstLeftOn(m), "node %s keeps a mark: %v %v %+v", n.Name, n.Labels, n.Annotations, n.Spec)
		}
	}
	for _, m := range j.group.members {
		if !j.harmed && j.api.nodeGroups.Len() > 0 && j.describe(m).Drift != "" {
			j.violate(Outcome, m, "nothing stood in the NodeGroup's way, but %s is outdated", m.name)
		}
	}
	if want := j.history.Expect; want.Phase != "" && (len(j.Endings) == 0 || j.Endings[0].Phase != want.Phase || want.Reason != "" && j.Endings[0].Reason != want.Reason) {
		j.violate(Outcome, nil, "the first request should have ended %s: %v", want, j.Endings)
	}
}

// firstLeftOn returns the machine that was left for a person with the Node that m has now,
// or else m. Its cordon stays with that Node.
func (j *judge) firstLeftOn(m *machine) *machine {
	for _, r := range j.made {
		if i := slices.IndexFunc(r.leftovers, func(left *machine) bool { return left.nodeName == m.nodeName }); i >= 0 {
			return r.leftovers[i]
		}
	}
	return m
}
