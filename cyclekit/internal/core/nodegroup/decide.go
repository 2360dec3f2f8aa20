package nodegroup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

// pass is one decision in the making.
type pass struct {
	*Fleet
	*finding
	fact.Pass
	group *group
}

// finding is what one pass has found out about a NodeGroup. A look costs as much as the
// group is large, so it is kept from one decision to the next.
type finding struct {
	// These are as they were when the pass began.
	object *v1.NodeGroup
	policy *policy
	asked  fact.Moment

	looked, confirmed, published bool
	failure                      error

	lookedAt          time.Time
	all               []request
	rollouts, repairs history
	ids               []string
	// survey is nil unless the group is valid.
	survey                 *survey
	valid, rollout, repair verdict
	// next is the status to store, which has the first records of the group's replaced.
	next    *v1.NodeGroupStatus
	records []v1.Replacement
}

// errWait ends a pass that has arranged another.
var errWait = errors.New("waiting")

// Decide looks after the NodeGroup of a name, and says what to do next.
func Decide(fleet *Fleet, name string, f *fact.Facts) fact.Decision {
	g := fleet.groups.Get(name)
	p := &pass{Fleet: fleet, Pass: fact.Pass{Facts: f}, group: g}
	var err error
	switch {
	case name == Tidy:
		p.Memory = &fleet.tidying
		err = p.tidy()
	case g == nil:
		return fact.Decision{}
	default:
		p.Memory = &g.memory
		if err = p.run(); !errors.Is(err, fact.ErrAsked) {
			g.finding = nil
		}
	}
	if !errors.Is(err, fact.ErrAsked) {
		failed := err != nil && !errors.Is(err, errWait) && !errors.Is(err, fact.ErrReading)
		if failed {
			p.Tell(fact.Log{Message: "Will try again", Err: err})
		}
		p.Rest(name, failed, false)
	}
	return p.Decision
}

// begin starts a pass, unless it is too early for one.
func (p *pass) begin() error {
	g := p.group
	if g.held.IsZero() {
		g.held = p.Now.Time
	}
	wait := gather - p.Since(g.tracked.Time)
	if len(g.sick) > 0 {
		wait = max(wait, min(quiet-p.Since(p.stirred), longestHold-p.Since(g.held)))
	}
	if wait > 0 {
		p.WakeIn(wait)
		return errWait
	}
	g.waits = false
	g.finding = &finding{object: p.NodeGroups.Get(g.name), policy: g.policy, asked: g.asked}
	return nil
}

func (p *pass) run() error {
	g := p.group
	if g.finding == nil {
		if err := p.begin(); err != nil {
			return err
		}
	}
	if p.finding = g.finding; p.policy != g.policy {
		return errWait // edited meanwhile, so another pass is on its way
	}
	if !p.looked {
		if err := p.look(false); err != nil {
			return err
		}
		p.looked = true
	}
	if !p.confirmed && (p.rollout.generate || p.repair.generate) {
		if err := p.confirm(); err != nil {
			return err
		}
		p.confirmed = true
	}
	g.held, g.turn = time.Time{}, time.Time{}
	if err := p.generate(); err != nil {
		return err
	}
	if err := p.limit(); err != nil {
		return err
	}
	if !p.published {
		p.published = true
		p.publish()
		p.schedule()
	}
	return cmp.Or(p.report(), p.failure)
}

// schedule counts the denials, and arranges the next pass.
func (p *pass) schedule() {
	for i, v := range []verdict{p.rollout, p.repair} {
		if v.withheld {
			p.Tell(fact.Denied{NodeGroup: p.object.Name, Purpose: []v1.Purpose{v1.PurposeRollout, v1.PurposeRepair}[i], Reason: v.reason})
		}
		if v.retryAfter > 0 {
			p.WakeIn(v.retryAfter)
		}
	}
	if s := p.survey; s != nil && !s.nextChange.IsZero() {
		p.WakeIn(max(s.nextChange.Sub(p.Now.Time), p.group.lag()))
	}
}

// confirm looks again with nothing from a cache but the Nodes that a rollout will read live itself.
func (p *pass) confirm() error {
	e, err := fact.Ask(&p.Pass, "", &fact.ReadNodeGroup{Name: p.object.Name})
	if err != nil {
		return err
	}
	live := e.NodeGroup
	if live == nil || live.UID != p.object.UID || live.Generation != p.object.Generation || live.DeletionTimestamp != nil {
		return errWait // the cache will bring another pass
	}
	p.object = live
	if err := p.readBroken(); err != nil {
		return err
	}
	if err := p.look(true); err != nil {
		return err
	}
	return p.readBroken() // another may have fallen due meanwhile
}

// readBroken brings the cache up to date about the nodes that a repair would name. A repair
// replaces them however well they are, and a watch can break while a node is not Ready.
func (p *pass) readBroken() error {
	if !p.repair.generate {
		return nil
	}
	for _, name := range p.repair.nodes {
		if _, err := p.LiveNode(name); err != nil {
			return err
		}
	}
	return nil
}

// look fills in the finding.
func (p *pass) look(live bool) error {
	reads, err := p.resolve(live)
	if err != nil {
		return err
	}
	from, reuse := p.Requests.All, minPeriod
	if live {
		list, err := fact.Ask(&p.Pass, "", &fact.ListRequests{})
		if err != nil {
			return err
		}
		from, reuse = slices.Values(list.Requests), time.Second
	}
	var refused refusals
	var criteria fact.Criteria
	if reads != nil {
		if refused, criteria, err = p.prepare(reads, reuse, live); err != nil {
			return err
		}
	}
	p.all, p.survey, p.lookedAt = requests(p.Facts, from), nil, p.Now.Time
	t := targetOf(&p.object.Spec.CycleSpec, p.ids, canonical(p.Facts))
	p.rollouts, p.repairs = historyOf(p.all, t, v1.PurposeRollout), historyOf(p.all, t, v1.PurposeRepair)
	if reads == nil {
		p.standStill()
		return nil
	}
	p.survey = p.inspect(reads, criteria)
	missing, idle := p.findMissing(reads, criteria), answered(p.survey.busy)
	outside := gates.All(answered(p.Thaw(false)), idle, answered(notRefused(refused.rollout)), answered(missing.gate()), p.cutOffs())
	if p.rollout = decideRollout(p.policy, p.survey, p.rollouts, outside, gates.Func(p.inTurn), p.Now.Time); p.rollout.generate {
		p.rollout.nodes = missing.again
	}
	outside = gates.All(answered(p.Thaw(true)), idle, answered(notRefused(refused.repair)), gates.Func(p.allKnown))
	p.repair = decideRepair(p.policy, p.survey, p.repairs, p.cutOffs(), outside, p.Now.Time)
	return nil
}

// prepare asks what a look needs to know beside the groups and the requests.
func (p *pass) prepare(reads []*fact.Read, reuse time.Duration, live bool) (refused refusals, criteria fact.Criteria, err error) {
	auto, freezes := &p.object.Spec.Automation, p.RefreshFreezes
	if live {
		freezes = p.ReadFreezes
	}
	if err = freezes(); err != nil {
		return refused, criteria, err
	}
	if criteria, err = p.Criteria(auto.MaxNodeAge, auto.MaxKubeletSkew); err != nil {
		return refused, criteria, err
	}
	if refused, err = p.foresee(reads); err != nil {
		return refused, criteria, err
	}
	err = p.findBehind(reuse)
	criteria.Behind = p.daemonSets.behind
	return refused, criteria, err
}

// resolve reads and claims the cloud groups. With no reads and no error, the NodeGroup is
// not valid.
func (p *pass) resolve(fresh bool) ([]*fact.Read, error) {
	if p.ids = nil; p.policy.invalid != nil {
		p.valid = verdict{reason: reasonInvalidSpec, message: p.policy.invalid.Error()}
		return nil, nil //nolint:nilerr // The status reports it, and a retry would not help.
	}
	reads, err := p.read(fresh)
	_, unread := fact.Unread(err)
	switch {
	case providers.KindOf(err) == providers.NotFound:
		p.release(p.group)
		p.valid = verdict{reason: reasonGroupNotFound, message: err.Error()}
		return nil, nil
	case unread:
		p.valid = verdict{reason: reasonCloudUnreadable, message: err.Error()}
		return nil, nil
	case err != nil:
		return nil, err
	}
	p.ids = fact.IDs(reads)
	switch rival, undecided := p.claim(); {
	case rival != nil:
		p.valid = verdict{reason: reasonOverlaps, message: fmt.Sprintf("NodeGroup %s already has one of its cloud groups", rival.name)}
		return nil, nil
	case undecided:
		return nil, errWait
	}
	p.valid = verdict{reason: reasonValid}
	return reads, nil
}

// standStill gives the verdicts of a NodeGroup that is not valid.
func (p *pass) standStill() {
	if p.valid.reason == reasonOverlaps {
		p.rollouts, p.repairs = history{}, history{} // they are the other's
	}
	p.rollout = verdict{reason: p.valid.reason, message: "See the condition Valid"}
	p.repair = p.rollout
	if p.policy.repairs && len(p.group.sick) > 0 {
		p.repair.withheld, p.repair.retryAfter, p.repair.denial.Message = true, reviewAfter, p.repair.message
	}
	if r := p.rollouts.active; r != nil {
		p.rollout = inProgress(r)
	}
	if r := p.repairs.active; r != nil {
		p.repair = inProgress(r)
	}
}
