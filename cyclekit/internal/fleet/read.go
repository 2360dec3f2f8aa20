package fleet

import (
	"context"
	"hash/crc32"
	"time"

	"github.com/cyclekit/kit/cyclekit/internal/cloud"
	"github.com/cyclekit/kit/cyclekit/internal/loop"
	"github.com/cyclekit/kit/providers"
)

const (
	// Clouds tell nobody of a new template, so each group is read every minPeriod, or
	// less often if that keeps all of them together to one read in periodEach.
	minPeriod, periodEach = time.Minute, time.Second
	// The bucket for first reads, which all come together at a start.
	readsASecond, readBurst = 5, 10
	// unpaced is the limiter's answer while the bucket has tokens.
	unpaced = time.Nanosecond
)

// period is the time from one scheduled read to the next. The controller's lock must
// be held.
func (c *Controller) period() time.Duration {
	reads := 0
	for _, g := range c.groups {
		reads += len(g.policy.names)
	}
	return max(minPeriod, time.Duration(reads)*periodEach)
}

// nextSlot returns the first time after now that is name's in each period.
func nextSlot(name string, period time.Duration, now time.Time) time.Time {
	share := float64(crc32.ChecksumIEEE([]byte(name))) / (1 << 32)
	slot := now.Truncate(period).Add(time.Duration(share * float64(period)))
	if !slot.After(now) {
		slot = slot.Add(period)
	}
	return slot
}

// read returns the cloud groups, from the engine's own reads if those are new enough.
// With neither reads nor an error, it has arranged another pass.
func (p *pass) read(ctx context.Context, fresh bool) ([]*cloud.Read, error) {
	g, now := p.group, time.Now()
	if p.unanswered && g.turn.IsZero() {
		for range p.policy.names {
			g.turn = now.Add(p.pace.When(g.name) - unpaced)
		}
		p.pace.Forget(g.name)
	}
	if g.turn.After(now) {
		p.runAt(g.turn)
		return nil, nil
	}
	need := cloud.Need{After: p.asked, Fresh: fresh || g.failing}
	if !now.Before(g.pollAt) {
		need.MaxAge = p.period / 2
	}
	reads, wait, err := p.Groups.Read(ctx, p.policy.names, need)
	if err == nil && wait > 0 {
		p.next = loop.Sooner(p.next, wait)
		return nil, nil
	}
	if g.failing = err != nil; g.failing && !providers.KindOf(err).Permanent() {
		p.next = loop.Sooner(p.next, max(wait, time.Second))
	}
	if need.MaxAge > 0 {
		g.pollAt = nextSlot(g.name, p.period, now)
	}
	p.runAt(g.pollAt)
	if p.unreadable.Record(g.uid, err).Allowed {
		return reads, nil
	}
	return nil, err
}
