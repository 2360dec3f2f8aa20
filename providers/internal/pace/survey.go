package pace

import (
	"cmp"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/cyclekit/kit/providers"
)

const (
	// surveyMaxAge is how long a finding stands while a group is being worked on.
	surveyMaxAge = 15 * time.Second
	// Reads at least routineGap apart, and evenly so to within routineJitter, are a schedule's.
	routineGap, routineJitter = 30 * time.Second, 2 * time.Second
	// readLag is how long a group's members may trail the end of an update.
	readLag = 20 * time.Second
	// A look gets maxTries, or doubtTime if it is throttled or the group was busy. The group then goes on
	// with what its other calls have found. It is tried every retryGap, as it can take a call's whole timeout.
	maxTries, doubtTime, retryGap = 3, 2 * time.Minute, 2 * time.Minute
)

// Finding is what calls beside the group's own say about it.
type Finding struct {
	// Busy says what else is at work on the group.
	Busy string
	// Updating is set if the group's drift is that of someone else's rollout, and so is hidden.
	Updating bool
	// Blind says why there is no telling whether the group's owner is updating it. Drift
	// then counts as such an update, until no outdated machine has gone for Patience.
	Blind    string
	Patience time.Duration

	SurgeBlockers, ReplaceBlockers, Warnings []string
}

// Block rules out both strategies.
func (f *Finding) Block(reason string) {
	f.SurgeBlockers, f.ReplaceBlockers = append(f.SurgeBlockers, reason), append(f.ReplaceBlockers, reason)
}

// Surveys paces the calls behind each group's [Finding], so that an idle group costs
// none. The zero value is ready for use.
type Surveys struct {
	mu     sync.Mutex
	groups Cache[survey]
}

type survey struct {
	Finding
	// settings, members and err are those of the last look.
	settings string
	members  map[string]providers.Member
	err      error
	looked   time.Time
	// failing is when the looks began to fail, and renewed when Renew last began one.
	failing, renewed time.Time
	failures         int

	read time.Time
	gap  time.Duration
	// ended is when an update was first seen to be over.
	ended time.Time
	// outdated machines have been there since progress. Once stalled, they are ours to replace.
	outdated int
	progress time.Time
	stalled  bool
}

// Apply adds a finding to a group that has just been read, and calls look if the last one
// will not do. A change of settings always makes it look. A finding is valid beside an error.
// It reports whether the finding will not do to start a replacement on: it is too old, as it
// is only for a scheduled read, or a part of it has just failed.
func (s *Surveys) Apply(group *providers.Group, settings string, look func() (Finding, error)) (stale bool) {
	now := time.Now()
	s.mu.Lock()
	v, _, known := s.groups.Get(group.ID)
	gap := now.Sub(v.read)
	routine := v.onSchedule(now)
	drifted := NewlyDrifted(v.members, group.Members)
	maxAge := surveyMaxAge
	switch {
	case v.err == nil || v.Busy != "" || v.Updating:
	case !v.inDoubt():
		maxAge = retryGap
	case providers.KindOf(v.err) != providers.Throttled:
		maxAge = 0
	}
	stale = now.Sub(v.looked) >= maxAge
	due := !known || settings != v.settings || drifted && !v.Updating ||
		stale && (!routine || v.Busy != "" || v.Updating || !maps.Equal(v.members, group.Members))
	if v.read, v.gap = now, gap; known {
		s.groups.Put(group.ID, v)
	}
	s.mu.Unlock()

	var found Finding
	var err error
	if due {
		found, err = look()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if latest, _, ok := s.groups.Get(group.ID); ok {
		v = latest
	}
	if due && !now.Before(v.looked) {
		v.take(found, err, now)
		// Drift that no look has explained stays new.
		if v.settings = settings; !v.inDoubt() || !drifted {
			v.members = maps.Clone(group.Members)
		}
	}
	v.apply(group, due && v.inDoubt() && drifted)
	s.groups.Put(group.ID, v)
	return stale && !due || v.inDoubt()
}

// Scheduled reports whether a read of a group now would be one of a schedule's.
func (s *Surveys) Scheduled(group string) bool {
	v, _, known := s.groups.Get(group)
	return known && v.onSchedule(time.Now())
}

func (v *survey) onSchedule(now time.Time) bool {
	gap := now.Sub(v.read)
	return gap >= routineGap && (gap-v.gap).Abs() <= routineJitter
}

// Renew calls look if a group that is being read often will soon need another finding. Doing
// that beside a read, and not in Apply after it, halves the wait.
func (s *Surveys) Renew(group string, look func() (Finding, error)) {
	const soon = surveyMaxAge - 2*time.Second
	now := time.Now()
	s.mu.Lock()
	v, _, known := s.groups.Get(group)
	due := known && v.err == nil && now.Sub(v.read) < routineGap-routineJitter && now.Sub(v.looked) >= soon && now.Sub(v.renewed) >= soon
	if v.renewed = now; due {
		s.groups.Put(group, v)
	}
	s.mu.Unlock()
	if !due {
		return
	}
	found, err := look()
	s.mu.Lock()
	defer s.mu.Unlock()
	if v, _, known = s.groups.Get(group); known && !now.Before(v.looked) {
		v.take(found, err, now)
		s.groups.Put(group, v)
	}
}

func (v *survey) inDoubt() bool {
	patient := providers.KindOf(v.err) == providers.Throttled || v.Busy != "" || v.Updating
	return v.err != nil && (v.failures < maxTries || patient && v.looked.Sub(v.failing) < doubtTime)
}

func (v *survey) take(found Finding, err error, now time.Time) {
	if v.err == nil || now.Sub(v.looked) > 5*retryGap {
		v.failing, v.failures = now, 0
	}
	v.failures++
	if v.looked, v.err = now, err; v.inDoubt() {
		// The call that failed may be the one that would have borne out the last finding.
		v.Busy, v.Updating = cmp.Or(found.Busy, v.Busy), found.Updating || v.Updating
		if len(found.SurgeBlockers) > 0 {
			v.SurgeBlockers = found.SurgeBlockers
		}
		if len(found.ReplaceBlockers) > 0 {
			v.ReplaceBlockers = found.ReplaceBlockers
		}
		return
	}
	if v.Updating && !found.Updating {
		v.ended = now
	}
	v.Finding = found
}

func (v *survey) apply(group *providers.Group, unexplained bool) {
	outdated := 0
	for _, m := range group.Members {
		if m.Drift != "" {
			outdated++
		}
	}
	if outdated != v.outdated {
		v.stalled = v.stalled && outdated < v.outdated // More drift is a new update.
		v.outdated, v.progress = outdated, time.Now()
	}
	v.stalled = v.Blind != "" && outdated > 0 && (v.stalled || time.Since(v.progress) >= v.Patience)

	busy, hide := v.Busy, v.Updating
	switch {
	case outdated == 0 || hide:
	case time.Since(v.ended) < readLag:
		busy, hide = cmp.Or(busy, "an update of the group has only just ended"), true
	case unexplained:
		busy, hide = fmt.Sprintf("cannot tell whether the group is being updated: %v", v.err), true
	case v.Blind != "" && !v.stalled:
		busy, hide = v.Blind, true
	}
	group.Busy = busy
	group.SurgeBlockers = append(group.SurgeBlockers, v.SurgeBlockers...)
	group.ReplaceBlockers = append(group.ReplaceBlockers, v.ReplaceBlockers...)
	group.Warnings = append(group.Warnings, v.Warnings...)
	if v.Blind != "" {
		group.Warnings = append(group.Warnings, v.Blind)
	}
	if v.err != nil {
		group.Warnings = append(group.Warnings, fmt.Sprintf("cannot tell whether the group is being updated: %v", v.err))
	}
	if hide && outdated > 0 {
		group.DriftHidden = cmp.Or(busy, "an update of the group has not ended")
		group.Members = maps.Clone(group.Members)
		for id, m := range group.Members {
			m.Drift = ""
			group.Members[id] = m
		}
	}
}
