package aws

import (
	"context"
	"maps"
	"slices"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/turn"
)

// Standby has no health checks, so a group goes on listing an instance that dies there.
// Only EC2 knows. Returned to service, such an instance makes the group launch another.

const (
	// standbyLook is how often reads ask EC2 about instances on standby.
	standbyLook = time.Minute
	// listingPatience is how long a dead instance gets to leave the list. AWS does not
	// document that a termination clears it.
	listingPatience = 2 * time.Minute
)

// standbys is what is known of a group's instances on standby.
type standbys struct {
	looked time.Time
	// An instance that has stopped may be started again, so it is not among the dead.
	dead, stopped []string
}

func parked(group *providers.Group) (ids []string) {
	for id, m := range group.Members {
		if m.State == providers.Parked {
			ids = append(ids, id)
		}
	}
	return ids
}

// dropDead takes the terminated instances on standby out of a group's members.
func (s *site) dropDead(ctx context.Context, group *providers.Group, f *facts) {
	known, _, _ := s.standbys.Get(group.ID)
	switch ids := parked(group); {
	case len(ids) == 0:
		s.standbys.Put(group.ID, standbys{})
		return
	case known.looked.IsZero():
		s.standbys.Put(group.ID, standbys{looked: time.Now()})
	case time.Since(known.looked) >= standbyLook:
		// The group must stay readable. A rollback asks again before it relies on this.
		known, _ = s.findDead(ctx, group)
	}
	for _, id := range known.dead {
		if group.Members[id].State == providers.Parked {
			f.Dead = append(f.Dead, id)
			delete(group.Members, id)
		}
	}
}

func (s *site) findDead(ctx context.Context, group *providers.Group) (standbys, error) {
	known, _, _ := s.standbys.Get(group.ID)
	known = standbys{looked: time.Now(), dead: slices.Clone(known.dead)}
	defer func() { s.standbys.Put(group.ID, known) }()
	// EC2 forgets an instance an hour after its end. But an answer that lacks one says so only
	// if it has another member: credentials that see none would make every instance look dead.
	var witness []string
	for _, id := range slices.Sorted(maps.Keys(group.Members)) {
		if group.Members[id].State == providers.InService && witness == nil {
			witness = []string{id}
		}
	}
	for ids := range slices.Chunk(parked(group), maxFilterValues-1) {
		instances, err := s.findInstances(ctx, "instance-id", slices.Concat(ids, witness)...)
		if err != nil {
			return known, err
		}
		for _, id := range ids {
			i := slices.IndexFunc(instances, func(i ec2types.Instance) bool { return awssdk.ToString(i.InstanceId) == id })
			if dead := i < 0 && len(instances) > 0 || i >= 0 && ended(instances[i]); dead && !slices.Contains(known.dead, id) {
				known.dead = append(known.dead, id)
			}
			if i >= 0 && stopped(instances[i]) {
				known.stopped = append(known.stopped, id)
			}
		}
	}
	return known, nil
}

func ended(instance ec2types.Instance) bool {
	return !alive(instance) || instance.State != nil && instance.State.Name == ec2types.InstanceStateNameShuttingDown
}

func stopped(instance ec2types.Instance) bool {
	return instance.State != nil && (instance.State.Name == ec2types.InstanceStateNameStopping || instance.State.Name == ec2types.InstanceStateNameStopped)
}

// oldHasDied asks EC2 about the old instance, which is on standby. The next read shows the answer.
// It fails for one that is stopped, which the group would replace on its return.
func (m move) oldHasDied(ctx context.Context) (bool, error) {
	known, _, _ := m.site.standbys.Get(m.Group.ID)
	var err error
	if m.Intent == "" && turn.Due(&m.Record.Checked, lookInterval) {
		if known, err = m.site.findDead(ctx, m.Group); err != nil {
			m.Record.Checked = time.Time{}
		}
	}
	if err == nil && slices.Contains(known.stopped, m.Old.ID) {
		err = providers.Errorf(providers.Blocked, "%s is stopped on standby, so its replacement stays: terminate it, or start it and return it to service", m.Old.ID)
	}
	return slices.Contains(known.dead, m.Old.ID), err
}

// clearDead is Done once the group no longer lists our instances that died on standby.
func (m move) clearDead(ctx context.Context) (providers.Result, error) {
	for _, id := range m.facts.Dead {
		if ours := m.Calls[park(id)].MayHaveLanded() || m.Calls[release(id)].MayHaveLanded() || id == m.Old.ID; ours && m.waited("listing of "+id) < listingPatience {
			return m.terminate(ctx, terminate(id), id, false)
		}
	}
	return m.Done()
}
