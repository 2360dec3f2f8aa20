package request

import (
	"slices"
	"time"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// The gates' queries are asked every queryPoll, once for all nodes. A node starts, and a request
// succeeds, only on answers that are younger than queryFresh.
const queryPoll, queryFresh = 15 * time.Second, 5 * time.Second

type queryState struct{ last, running *fact.Query }

// pollQueries keeps the answers coming, and halts on a series of a gate that says Fail.
func (p *pass) pollQueries() {
	q := &p.queries
	if len(p.settings.Spec.Gates) == 0 || p.status.Progress.Total == 0 || p.halted() || p.request.Spec.Paused && len(p.inFlight) == 0 && p.queue != nil && p.queue.left() > 0 {
		return
	}
	if q.running != nil && q.running.Done {
		q.last, q.running = q.running, nil
	}
	if q.last == nil || p.Since(q.last.At) >= queryPoll {
		p.query()
	} else {
		p.WakeAt(q.last.At.Add(queryPoll))
	}
	if q.last == nil {
		return
	}
	for i, answer := range q.last.Answers {
		if g := q.last.Gates[i]; answer.Series != "" && g.OnFailure == v1.OnFailureFail {
			p.halt(v1.ReasonGateFailed, "The query of gate %s returned %s", g.Name, answer.Series)
		}
	}
}

func (p *pass) query() {
	if q := &p.queries; q.running == nil {
		q.running = &fact.Query{Gates: p.settings.Spec.Gates, Began: p.Now.Time}
		p.Background = append(p.Background, q.running)
	}
}

// queriesQuiet goes by the last answers.
func (p *pass) queriesQuiet() (gates.Decision, error) {
	return p.quiet(func(v1.Gate) bool { return true })
}

func (p *pass) quiet(counts func(v1.Gate) bool) (gates.Decision, error) {
	last := p.queries.last
	if last == nil {
		return open() // freshAnswers waits for the first
	}
	for i, answer := range last.Answers {
		g, d := last.Gates[i], gates.Decision{RetryAfter: queryPoll}
		switch {
		case !counts(g) || answer.Err == nil && answer.Series == "":
			continue
		case answer.Err != nil:
			d.Reason, d.Message = reasonUnanswered, "the query of gate "+g.Name+" cannot be asked: "+answer.Err.Error()
		default:
			d.Reason, d.Message = reasonFiring, "the query of gate "+g.Name+" returns "+answer.Series
		}
		p.detail.name = g.Name
		return d, nil
	}
	return open()
}

// freshAnswers returns errClosed until the last answers are new enough to act on. A slow server
// and a slow cloud get more time, or each answer would age while the other is awaited.
func (p *pass) freshAnswers(read *fact.Read) error {
	last := p.queries.last
	if len(p.settings.Spec.Gates) == 0 || p.pass.queried {
		return nil
	}
	if last == nil || p.Since(last.At) > queryFresh+last.At.Sub(last.Began)+read.Ended.Sub(read.Began.Time) {
		p.query()
		return errClosed
	}
	p.pass.queried = true
	return nil
}

// nothingFails is the last word of the gates that say Fail: the last node may be what sets one off.
func (p *pass) nothingFails(read *fact.Read) error {
	fails := func(g v1.Gate) bool { return g.OnFailure == v1.OnFailureFail }
	if !slices.ContainsFunc(p.settings.Spec.Gates, fails) || p.status.Progress.Total == 0 {
		return nil
	}
	if err := p.ask(func() (gates.Decision, error) { return p.quiet(fails) }); err != nil {
		return err
	}
	return p.freshAnswers(read)
}
