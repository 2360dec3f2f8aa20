package nodegroup

import (
	"errors"
	"hash/crc32"
	"time"

	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/providers"
)

const (
	// Clouds tell nobody of a new template, so each group is read every minPeriod, or
	// less often if that keeps all of them together to one read in periodEach.
	minPeriod, periodEach = time.Minute, time.Second
	// First reads, which all come together at a start, are spaced after a burst.
	readGap, readBurst = 200 * time.Millisecond, 10
	// Fewer failures in a row than this are kept out of status.
	maxFailures = 3
)

// period is the time from one scheduled read to the next.
func (f *Fleet) period() time.Duration {
	reads := 0
	for g := range f.groups.All {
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
func (p *pass) read(fresh bool) ([]*fact.Read, error) {
	g, now, period := p.group, p.Now.Time, p.period()
	if p.asked != g.answered && g.turn.IsZero() {
		if full := now.Add(-readBurst * readGap); p.paced.Before(full) {
			p.paced = full
		}
		p.paced = p.paced.Add(time.Duration(len(p.policy.names)) * readGap)
		g.turn = p.paced
	}
	if g.turn.After(now) {
		p.WakeAt(g.turn)
		return nil, errWait
	}
	need := fact.Need{After: p.asked, Fresh: fresh || g.failing}
	if !now.Before(g.pollAt) {
		need.MaxAge = period / 2
	}
	reads, err := p.ReadAll(p.policy.names, need)
	if errors.Is(err, fact.ErrReading) {
		return nil, err
	}
	if g.failing = err != nil; need.MaxAge > 0 {
		g.pollAt = nextSlot(g.name, period, now)
	}
	p.WakeAt(g.pollAt)
	if providers.KindOf(err).Permanent() {
		p.Needs = nil // the schedule is soon enough
	} else if unread, ok := fact.Unread(err); ok && p.Groups.Get(unread.Group).Failures() < maxFailures {
		return nil, errWait
	}
	return reads, err
}

// daemonSets is the last look for pods of old revisions, which all NodeGroups share.
type daemonSets struct {
	behind  fact.Behind
	found   time.Time
	stale   bool
	looking *fact.FindBehind
}

// findBehind looks again if the last look is older than reuse. After an error the last good
// answer stands, as that is no reason to hold up repairs.
func (p *pass) findBehind(reuse time.Duration) error {
	d := &p.daemonSets
	switch e := d.looking; {
	case e == nil && (d.stale || p.Since(d.found) >= reuse):
		d.stale, d.looking = false, &fact.FindBehind{}
		return p.Do(d.looking)
	case e == nil:
	case !e.Done:
		p.WakeIn(readGap)
		return errWait
	case e.Err != nil:
		p.Tell(fact.Log{Message: "Cannot tell which nodes run an old DaemonSet", Err: e.Err})
		d.found, d.looking = e.At, nil
	default:
		d.behind, d.found, d.looking = e.Behind, e.At, nil
	}
	return nil
}
