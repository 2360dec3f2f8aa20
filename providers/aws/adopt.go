package aws

import (
	"context"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers"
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
	if len(m.Candidates) == 0 || !m.isOwed(m.Old.ID, m.Record) {
		return
	}
	owed, taken := 1, map[string]bool{m.Old.ID: true, m.Record.New: true}
	for peer, j := range m.peers() {
		if launchInDoubt(j) {
			return // Any candidate could be the instance that it launched.
		}
		if m.isOwed(peer.Old, j.Record) {
			owed++
		}
		taken[peer.Old], taken[j.Record.New], taken[j.Record.Surplus] = true, true, true
	}
	candidates := slices.DeleteFunc(slices.Clone(m.Candidates), func(id string) bool {
		return taken[id] || !counts(m.Group.Members[id])
	})
	filled := min(owed-shortfall(m.Group), owed, len(candidates))
	if filled <= 0 {
		return
	}
	sameZone := slices.IndexFunc(candidates[:filled], func(id string) bool { return m.Group.Members[id].Zone == m.Old.Zone })
	*id = candidates[max(sameZone, 0)]
	m.Record.Vacant = false
	delete(m.Record.Since, "launch")
	if id == &m.Record.New {
		m.Record.Seen, m.Replacement = true, *id
	}
}

// placeTaken reports whether a scale-in has removed our place before we saw an instance
// in it: the group has long been full, and has none to spare.
func (m move) placeTaken() bool {
	if m.Goal != providers.Surge || !m.isOwed(m.Old.ID, m.Record) || len(m.Candidates) > 0 || shortfall(m.Group) > 0 {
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
		reason, err := m.provider.launchErrors.Load(m.Group.ID, launchErrorMaxAge, func() (string, error) {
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
