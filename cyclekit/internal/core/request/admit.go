package request

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/cyclekit/internal/text"
)

// Lock is a request's hold on its groups in this process. The stored lock is status.groups
// with status.startedAt. This one covers the time from looking for a holder to becoming it.
type Lock struct {
	Request string
	Groups  []string
	Repair  bool
}

// Lock returns the one that the request holds or is taking, or nil.
func (s *State) Lock() *Lock {
	if s.run == nil {
		return nil
	}
	return s.run.lock
}

// admit resolves the request's groups, and locks them once it is its turn.
func (p *pass) admit() error {
	// The CRD refuses this, but an older one did not.
	if nodes := p.request.Spec.NodeNames; nodes != nil && len(nodes) == 0 {
		return p.stop(v1.ReasonInvalidRequest, "nodeNames is empty; name a node, or leave it out for every node")
	}
	if len(p.status.Groups) == 0 {
		names := settings.GroupNames(&p.request.Spec.CycleSpec)
		if len(names) == 0 {
			return p.stop(v1.ReasonInvalidRequest, "Name a cloud group in nodeGroupName or nodeGroupsList")
		}
		reads, err := p.read(names, fact.Need{After: p.since})
		if err != nil {
			return err
		}
		p.status.Groups = fact.IDs(reads)
	}
	switch {
	case p.request.Spec.DryRun:
		return p.plan()
	case p.request.Spec.Paused:
		p.status.Phase, p.status.Message = v1.PhasePaused, "Paused before its start"
		return errWait
	case p.windowClosed():
		return p.stop(v1.ReasonWindowClosed, "The window closed before the request started")
	}
	p.status.Phase = v1.PhasePending
	return p.takeLock()
}

// takeLock takes all of the groups or none, until the request ends.
func (p *pass) takeLock() error {
	// The cache is enough for a no, as the change that makes it a yes will wake us.
	if err := p.inLine(slices.Collect(p.Requests.All)); err != nil {
		return err
	}
	// Chosen nodes repel pods, which they should not for the days that a freeze can last.
	if err := p.ReadFreezes(); err != nil {
		return err
	}
	if err := p.awaitGate(p.thawed); err != nil {
		return err
	}
	if err := p.hold(); err != nil {
		return err
	}
	live, err := fact.Ask(&p.Pass, "", &fact.ListRequests{})
	if err != nil {
		return err
	}
	if err := p.inLine(live.Requests); err != nil {
		p.WakeIn(5 * time.Second) // the cache may never show what the list has
		return err
	}
	if err := p.setFinalizer(true); err != nil {
		return err
	}
	if i := slices.IndexFunc(live.Requests, func(r *v1.CycleNodeRequest) bool { return r.UID == p.uid }); i >= 0 {
		p.status.RequestedBy = text.Short(requester(live.Requests[i], p.nodeGroup()))
	}
	p.status.StartedAt, p.status.Message = ptr.To(metav1.NewTime(p.Now.Time)), "Choosing nodes"
	return p.save()
}

// requester says who has asked for r. Only the API server's audit log can prove that.
func requester(r *v1.CycleNodeRequest, generator *v1.NodeGroup) string {
	if generator != nil {
		return "NodeGroup " + generator.Name
	}
	if who := r.Annotations[v1.AnnotationRequestedBy]; who != "" {
		return who
	}
	for _, m := range r.ManagedFields {
		if m.FieldsV1 != nil && strings.Contains(string(m.FieldsV1.Raw), `"f:nodeGroup`) {
			return "a user of " + m.Manager
		}
	}
	return ""
}

func (p *pass) hold() error {
	if p.lock != nil {
		return nil
	}
	for _, other := range p.locks {
		if other.Repair == p.settings.Repair && fact.Overlap(other.Groups, p.status.Groups) {
			return p.waitBehind(other.Request, "holds the group")
		}
	}
	p.lock = &Lock{Request: p.Name, Groups: p.status.Groups, Repair: p.settings.Repair}
	return nil
}

func (p *pass) waitBehind(other, why string) error {
	p.Behind = other
	return p.waitFor("request %s, which %s", other, why)
}

// confirmLock waits if a lock that was found stored is another request's too:
//
//  1. A's write of the lock times out.
//  2. B sees no holder, and takes the lock.
//  3. A's write lands.
//
// The one that has chosen its nodes goes first, or else the older.
func (p *pass) confirmLock() error {
	if p.lock != nil {
		return nil
	}
	live, err := fact.Ask(&p.Pass, "", &fact.ListRequests{})
	if err != nil {
		return err
	}
	for _, other := range live.Requests {
		holds := p.competes(other) && other.Status.StartedAt != nil && fact.Overlap(other.Status.Groups, p.status.Groups)
		if holds && (other.Status.ChosenAt != nil || byAge(other, p.request) < 0) {
			p.WakeIn(5 * time.Second)
			return p.waitBehind(other.Name, "holds the group")
		}
	}
	return p.hold()
}

func (p *pass) competes(other *v1.CycleNodeRequest) bool {
	return other.UID != p.uid && !other.Status.Phase.Ended() && !other.Spec.DryRun && (other.Spec.Purpose == v1.PurposeRepair) == p.settings.Repair
}

func byAge(a, b *v1.CycleNodeRequest) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// inLine waits for whatever has to end before this request can start. It names only the
// request just ahead, so that an ending changes two statuses and not the whole line's.
func (p *pass) inLine(all []*v1.CycleNodeRequest) error {
	names := append(settings.GroupNames(&p.request.Spec.CycleSpec), p.status.Groups...)
	var holder, ahead *v1.CycleNodeRequest
	for _, other := range all {
		if !p.competes(other) {
			continue
		}
		shares := fact.Overlap(names, other.Status.Groups) || fact.Overlap(names, settings.GroupNames(&other.Spec.CycleSpec))
		// Until a request has been looked at, any of its spellings could be our group.
		unread := other.Status.Phase == ""
		waits := other.Status.StartedAt == nil && !other.Spec.Paused && !other.Spec.Cancel && other.DeletionTimestamp == nil
		switch {
		case other.Status.StartedAt != nil && shares:
			holder = other
		case waits && (shares || unread) && byAge(other, p.request) < 0 && (ahead == nil || byAge(ahead, other) < 0):
			ahead = other
		}
	}
	switch {
	case ahead != nil:
		return p.waitBehind(ahead.Name, "is ahead in line")
	case holder != nil:
		return p.waitBehind(holder.Name, "holds the group")
	}
	for _, j := range p.Journals {
		owns := func(r *v1.CycleNodeRequest) bool { return r.UID == j.Owner && !r.Status.Phase.Ended() }
		if !slices.Contains(p.status.Groups, j.Spec.Group) || slices.ContainsFunc(all, owns) {
			continue
		}
		p.WakeIn(time.Minute) // a damaged journal may name no request
		if p.Behind = j.Spec.RequestName; j.Unreadable != nil {
			return p.waitFor("a person: %v", j.Unreadable)
		}
		return p.waitFor("the rollback of node %s, whose request %s is gone", j.Spec.Node.Name, j.Spec.RequestName)
	}
	return nil
}
