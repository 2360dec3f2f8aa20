package aws

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// AWS has no compare-and-set, so a write of a size can land just after the group has grown:
//
//  1. We read a desired capacity of 6 with 5 instances, and write 5.
//  2. Before that lands, the launch that was failing succeeds, or an autoscaler adds two.
//  3. The group has more instances than places, and terminates the oldest.
//
// So every instance is first protected from scale-in. AWS can then take only one that it
// has launched since, and the protection is lifted once the group is not above its size.
// One that is Pending cannot be protected and may have pods already, so it is waited for.

const (
	// exposure is how long after a write its effect may be still to show.
	exposure = turn.Lag + 10*time.Second
	// deniedFor is how long a denial of the guard lets writes go ahead without it.
	deniedFor = time.Minute
	// maxProtect is AWS's limit on the instances in one call.
	maxProtect = 50
	// maxGuarded keeps a State within the 64 KiB that a journal has for it.
	maxGuarded = 6000

	unguardedWarning = "a rollback has written the group's size with no scale-in protection: grant autoscaling:SetInstanceProtection"
)

// guard records scale-in protection that is ours to lift.
type guard struct {
	// Instances holds the end of each one's ID, with spaces between.
	Instances string `json:"instances,omitempty"`
	// Surplus is how far the group was above its size already.
	Surplus int `json:"surplus,omitempty"`
	// Needed is when a call last added to it or relied on it, and Denied when one was refused.
	Needed time.Time `json:"needed,omitzero"`
	Denied time.Time `json:"denied,omitzero"`
	// Lifting is set from the first call that lifts it.
	Lifting bool `json:"lifting,omitempty"`
}

func shortID(id string) string { return id[max(len(id)-8, 0):] }

func (g *guard) set() map[string]bool {
	set := map[string]bool{}
	for short := range strings.FieldsSeq(g.Instances) {
		set[short] = true
	}
	return set
}

// guarded calls write once a read shows every instance protected.
func (m move) guarded(ctx context.Context, write func() (providers.Result, error)) (providers.Result, error) {
	r := &m.Record
	switch {
	case m.Group.Busy != "":
		return m.Wait("%s", m.Group.Busy) // It may be writing the sizes too.
	case r.Guard != nil && r.Guard.Lifting:
		return m.Wait("lifting scale-in protection")
	case m.anyPeer(func(peer providers.Peer, j journal) bool {
		// An instance on its way back from standby has pods, and is protected only once in service.
		return j.Record.Guard != nil && j.Record.Guard.Lifting || m.Group.Members[peer.Old].State == providers.Pending && j.Record.Parked
	}):
		return m.awaitPeer()
	case m.othersBoot():
		return m.Wait("waiting for the group's Pending instances, which cannot be protected from scale-in")
	case r.Guard == nil:
		r.Guard = &guard{Surplus: max(-m.facts.Shortfall, 0)}
	}
	g := r.Guard
	g.Needed = time.Now().UTC()
	exposed := m.protectable(func(id string) bool { return !m.facts.Protected[id] })
	if len(exposed) == 0 || time.Since(g.Denied) < deniedFor {
		return write()
	}
	ours := g.set()
	if len(ours)+len(exposed) > maxGuarded {
		return m.Fail(providers.Errorf(providers.Blocked, "the group is too large to protect from scale-in: lower its desired capacity by one by hand"))
	}
	exposed = exposed[:min(len(exposed), maxProtect)]
	for _, id := range exposed {
		ours[shortID(id)] = true
	}
	g.Instances = strings.Join(slices.Sorted(maps.Keys(ours)), " ")
	result, err := m.setProtection(ctx, exposed, true)
	if lacksPermission(err) {
		// The permission is optional.
		g.Denied = time.Now().UTC()
		m.site.unguarded.Put(m.Group.ID, true)
		return m.Wait("%s", unguardedWarning)
	}
	if m.Sent && err == nil {
		m.site.unguarded.Put(m.Group.ID, false)
	}
	return result, err
}

// othersBoot reports whether an instance other than our extra one is Pending, and still worth waiting for.
func (m move) othersBoot() bool {
	for id, member := range m.Group.Members {
		if member.State == providers.Pending && id != m.Record.New && id != m.Record.Surplus {
			return m.waited("others' boots") < pendingPatience
		}
	}
	delete(m.Record.Since, "others' boots")
	return false
}

// protectable returns the members, of those that pass a test, whose protection can be set.
func (m move) protectable(test func(id string) bool) (ids []string) {
	for id, member := range m.Group.Members {
		if (member.State == providers.InService || member.State == providers.Parked) && test(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (m move) setProtection(ctx context.Context, ids []string, protect bool) (providers.Result, error) {
	const subject = "scale-in protection of "
	intent := fmt.Sprintf("set the %s%d instances from %s to %t", subject, len(ids), ids[0], protect)
	maps.DeleteFunc(m.Calls, func(other string, _ turn.Call) bool { return other != intent && strings.Contains(other, subject) })
	return m.attempt(intent, func() error {
		_, err := invoke(ctx, m.site.autoscaling.SetInstanceProtection, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: &m.name, InstanceIds: ids, ProtectedFromScaleIn: &protect,
		})
		return err
	})
}

// liftGuard is Done once none of our protection is left.
func (m move) liftGuard(ctx context.Context) (providers.Result, error) {
	g := m.Record.Guard
	if g == nil {
		return m.Done()
	}
	needed := func(_ providers.Peer, j journal) bool {
		return j.Record.Guard != nil && time.Since(j.Record.Guard.Needed) < exposure
	}
	if needed(providers.Peer{}, m.Journal) || m.anyPeer(needed) {
		return m.Wait("waiting for the group to show its new size, before scale-in protection is lifted")
	}
	if surplus := -m.facts.Shortfall; surplus > g.Surplus && !g.Lifting {
		return m.match(ctx, m.Group.Size+surplus-g.Surplus)
	}
	ours := g.set()
	isOurs := func(id string) bool { return m.facts.Protected[id] && ours[shortID(id)] }
	if ids := m.protectable(isOurs); len(ids) > 0 {
		g.Lifting = true
		return m.setProtection(ctx, ids[:min(len(ids), maxProtect)], false)
	}
	for id, member := range m.Group.Members {
		if member.State == providers.Pending && isOurs(id) {
			return m.awaitState(member)
		}
	}
	m.Record.Guard = nil
	return m.Done()
}

// match raises the desired capacity to the instances that the guard has saved.
func (m move) match(ctx context.Context, size int) (providers.Result, error) {
	if m.waited(fmt.Sprint("surplus at ", size)) < turn.Lag {
		return m.Wait("the group is above its size: waiting to see whether it stays so")
	}
	m.Record.Matched = true
	if size > m.facts.Max {
		return m.setMax(ctx, raiseTo(size), size)
	}
	return m.setDesired(ctx, fmt.Sprintf("raise the desired capacity to %d", size), size, 0)
}
