package aws

import (
	"context"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

const (
	// lateLaunch is when a missing instance makes it worth reading activities.
	lateLaunch = 3 * time.Second
	// launchErrorMaxAge paces that read for a whole group.
	launchErrorMaxAge = 10 * time.Second
)

// adopt sets id to the instance that the group launched into our vacant place,
// if it has launched one.
//
// AWS does not say which place an instance fills, and a candidate may be the
// finished replacement of another node. So go by the count: of the places that
// replacements are waiting for, all but the group's shortfall have been filled,
// by that many of the likeliest candidates.
func (m move) adopt(id *string) {
	// Above its size, the group has launched an instance to end another, as in a rebalance.
	if len(m.Candidates) == 0 || !m.isOwed(m.Old.ID, m.Record) || m.facts.Shortfall < 0 && m.waited("surplus") < settlingTime {
		return
	}
	owed, awaited := 1, map[string]int{}
	for peer, j := range m.peers() {
		if launchInDoubt(j) {
			return // Any candidate could be the instance that it launched.
		}
		if m.isOwed(peer.Old, j.Record) {
			owed++
			awaited[m.Group.Members[peer.Old].Zone]++
		}
	}
	candidates := m.unclaimed()
	candidates = candidates[:max(min(owed-m.facts.Shortfall, owed, len(candidates)), 0)]
	if len(candidates) == 0 {
		return
	}
	// A pair in one zone can always be undone with the zones even, so peers get theirs first.
	i := slices.IndexFunc(candidates, func(id string) bool { return m.Group.Members[id].Zone == m.Old.Zone })
	if i < 0 {
		i = slices.IndexFunc(candidates, func(id string) bool {
			awaited[m.Group.Members[id].Zone]--
			return awaited[m.Group.Members[id].Zone] < 0
		})
	}
	if i < 0 && m.Goal == providers.Surge && m.waited("peers' claims") < turn.Lag {
		return
	}
	*id = candidates[max(i, 0)]
	m.Record.Vacant = false
	for _, wait := range []string{"launch", "surplus", "peers' claims"} {
		delete(m.Record.Since, wait)
	}
	if id == &m.Record.New {
		m.Record.Seen, m.Replacement = true, *id
		m.Record.Displaced = m.Goal == providers.Surge && m.Record.Mechanism == byStandby && m.displaces(m.Group.Members[*id])
	}
}

// unclaimed returns the candidates that count, and that no replacement has a use for.
func (m move) unclaimed() []string {
	taken := map[string]bool{m.Old.ID: true, m.Record.New: true}
	for peer, j := range m.peers() {
		taken[peer.Old], taken[j.Record.New], taken[j.Record.Surplus] = true, true, true
	}
	return slices.DeleteFunc(slices.Clone(m.Candidates), func(id string) bool { return taken[id] || !counts(m.Group.Members[id]) })
}

// placeTaken reports whether a scale-in has removed our place before we saw an instance
// in it: the group has long been full, and has none to spare.
func (m move) placeTaken() bool {
	if m.Goal != providers.Surge || !m.isOwed(m.Old.ID, m.Record) || len(m.Candidates) > 0 || m.facts.Shortfall > 0 {
		delete(m.Record.Since, "full group")
		return false
	}
	return m.waited("full group") > launchPatience
}

// isOwed reports whether this read shows the place that a replacement waits for.
func (m move) isOwed(old string, r record) bool {
	return r.Vacant && r.Lowering == nil && (r.Parked || r.Mechanism == byLaunch || !counts(m.Group.Members[old]))
}

// awaitLaunch waits for the group to fill our place, and passes on its reason
// if it cannot.
func (m move) awaitLaunch(ctx context.Context) (providers.Result, error) {
	if m.waited("launch") >= lateLaunch {
		reason, err := m.site.launchErrors.Load(m.Group.ID, launchErrorMaxAge, func() (string, error) {
			return m.launchError(ctx, time.Now().Add(-time.Hour))
		})
		if err != nil {
			return m.Fail(err)
		}
		if reason != "" {
			return m.Wait("the group cannot launch an instance: %s", reason)
		}
	}
	return m.Wait("waiting for the group to launch an instance")
}
