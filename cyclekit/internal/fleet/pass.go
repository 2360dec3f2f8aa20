package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/providers"
)

// pass is one reconcile of a NodeGroup.
type pass struct {
	*Controller
	object *v1.NodeGroup
	group  *group
	// These are as they were when the pass began.
	policy      *policy
	cutOffs     gates.Gate
	asked       cloud.Moment
	unanswered  bool
	period, lag time.Duration

	finding
	next time.Duration
}

// finding is the result of one look at a NodeGroup.
type finding struct {
	all               []request
	rollouts, repairs history
	ids               []string
	// survey is nil unless the group is valid.
	survey                 *survey
	valid, rollout, repair verdict
}

// begin returns a pass, or how long to wait for one.
func (c *Controller) begin(object *v1.NodeGroup) (*pass, time.Duration) {
	g, now := c.track(object), time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.held.IsZero() {
		g.held = now
	}
	wait := gather - now.Sub(g.tracked)
	if len(g.sick) > 0 {
		wait = max(wait, min(quiet-now.Sub(c.stirred), longestHold-now.Sub(g.held)))
	}
	if wait > 0 {
		return nil, wait
	}
	g.held, g.waits = time.Time{}, false
	p := &pass{Controller: c, object: object, group: g, policy: g.policy, asked: g.asked, unanswered: g.asked != g.answered, period: c.period(), lag: g.lag()}
	p.cutOffs = gates.All(g.cutOff, gates.Func(p.noOutage))
	return p, 0
}

func (p *pass) runAt(t time.Time) { p.next = loop.Sooner(p.next, loop.Until(t)) }

func (p *pass) run(ctx context.Context) (time.Duration, error) {
	ok, err := p.look(ctx, false)
	if ok && (p.rollout.generate || p.repair.generate) {
		ok, err = p.confirm(ctx)
	}
	if !ok {
		return p.next, err
	}
	p.group.turn = time.Time{}
	err = errors.Join(p.generate(ctx), p.limit(ctx))
	p.publish()
	p.next = loop.Sooner(p.next, loop.Sooner(p.rollout.retryAfter, p.repair.retryAfter))
	if s := p.survey; s != nil && !s.nextChange.IsZero() {
		p.next = loop.Sooner(p.next, max(time.Until(s.nextChange), p.lag))
	}
	err = errors.Join(err, p.report(ctx))
	return p.next, err
}

// confirm looks again with nothing from a cache but the Nodes, which the request
// will read live itself.
func (p *pass) confirm(ctx context.Context) (ok bool, err error) {
	live := &v1.NodeGroup{}
	if err := p.Cluster.Live.Get(ctx, client.ObjectKeyFromObject(p.object), live); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	if live.UID != p.object.UID || live.Generation != p.object.Generation || live.DeletionTimestamp != nil {
		return false, nil // the cache will bring another pass
	}
	p.object = live
	return p.look(ctx, true)
}

// look fills in the finding. If it cannot yet, it has arranged another pass.
func (p *pass) look(ctx context.Context, live bool) (ok bool, err error) {
	from, reuse := client.Reader(p.Cluster.Cache), minPeriod
	if live {
		from, reuse = p.Cluster.Live, time.Second
	}
	p.finding = finding{}
	reads, ok := p.resolve(ctx, live)
	if !ok {
		return false, nil
	}
	if p.all, err = p.requests(ctx, from); err != nil {
		return false, err
	}
	t := targetOf(&p.object.Spec.CycleSpec, p.ids, p.Groups.Canonical)
	p.rollouts, p.repairs = historyOf(p.all, t, v1.PurposeRollout), historyOf(p.all, t, v1.PurposeRepair)
	if reads == nil {
		p.standStill()
		return true, nil
	}
	p.survey = p.inspect(ctx, reads, reuse)
	p.rollout = decideRollout(ctx, p.policy, p.survey, p.rollouts, gates.Func(p.inTurn))
	p.repair = decideRepair(ctx, p.policy, p.survey, p.repairs, p.cutOffs, gates.Func(p.allKnown))
	return true, nil
}

// resolve reads and claims the cloud groups. With ok and no reads, the NodeGroup is
// not valid.
func (p *pass) resolve(ctx context.Context, fresh bool) (reads []*cloud.Read, ok bool) {
	if p.policy.invalid != nil {
		p.valid = verdict{reason: reasonInvalidSpec, message: p.policy.invalid.Error()}
		return nil, true
	}
	reads, err := p.read(ctx, fresh)
	switch {
	case providers.KindOf(err) == providers.NotFound:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.release(p.group)
		p.valid = verdict{reason: reasonGroupNotFound, message: err.Error()}
		return nil, true
	case err != nil:
		p.valid = verdict{reason: reasonCloudUnreadable, message: err.Error()}
		return nil, true
	case reads == nil:
		return nil, false
	}
	p.ids = cloud.IDs(reads)
	rival, undecided := p.claim()
	if rival != nil {
		p.valid = verdict{reason: reasonOverlaps, message: fmt.Sprintf("NodeGroup %s already has one of its cloud groups", rival.name)}
		return nil, true
	}
	p.valid = verdict{reason: reasonValid}
	return reads, !undecided
}

// standStill gives the verdicts of a NodeGroup that is not valid.
func (p *pass) standStill() {
	if p.valid.reason == reasonOverlaps {
		p.rollouts, p.repairs = history{}, history{} // they are the other's
	}
	p.rollout = verdict{reason: p.valid.reason, message: "See the condition Valid"}
	p.repair = p.rollout
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.policy.repairs && len(p.group.sick) > 0 {
		p.repair.withheld, p.repair.retryAfter = true, reviewAfter
	}
	if r := p.rollouts.active; r != nil {
		p.rollout = inProgress(r)
	}
	if r := p.repairs.active; r != nil {
		p.repair = inProgress(r)
	}
}
