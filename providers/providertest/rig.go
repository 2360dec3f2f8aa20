package providertest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

const (
	groupSize = 4
	// realPatience is how long anything may take in real time.
	realPatience = 10 * time.Minute
)

// trouble is what goes wrong all through a scenario.
type trouble struct {
	name   string
	timing cloudsim.Timing
	// fault chooses the fate of a call, given how many of its kind came before.
	fault          func(kind cloudsim.CallKind, earlier int) cloudsim.Fault
	repeat, forget bool
}

func troubles() []trouble {
	slow := cloudsim.Timing{Boot: 5 * time.Second, Transition: 1500 * time.Millisecond}
	lagging := slow
	lagging.ReadLag = 4500 * time.Millisecond
	mutations := func(fault cloudsim.Fault, every int) func(cloudsim.CallKind, int) cloudsim.Fault {
		return func(kind cloudsim.CallKind, earlier int) cloudsim.Fault {
			if kind == cloudsim.Mutation && earlier%every == 0 {
				return fault
			}
			return cloudsim.NoFault
		}
	}
	return []trouble{
		{name: "Calm", timing: slow},
		{name: "Instant"},
		{name: "LaggingReads", timing: lagging},
		{name: "RepeatedSteps", timing: lagging, repeat: true},
		{name: "DoubledCalls", timing: lagging, fault: mutations(cloudsim.Double, 1)},
		{name: "LostReplies", timing: lagging, fault: loseReplies},
		{name: "LostRequests", timing: lagging, fault: mutations(cloudsim.LoseRequest, 2)},
		{name: "Crashes", timing: lagging, forget: true},
		{name: "Throttling", timing: slow, fault: func(_ cloudsim.CallKind, earlier int) cloudsim.Fault {
			if earlier%3 == 0 {
				return cloudsim.Throttle
			}
			return cloudsim.NoFault
		}},
	}
}

// rig is one group in one cloud, and a driver for it.
type rig struct {
	*drive.Driver
	ctx      context.Context
	backend  Backend
	trouble  trouble
	provider providers.CloudProvider
	cloud    cloudsim.Cloud
	group    string
	// call describes the latest one that a scenario has made without the driver.
	call string

	mu   sync.Mutex
	seen map[cloudsim.CallKind]int
	// deny refuses every mutation.
	deny bool
}

// reset starts over with a new cloud, whose machines are all outdated.
func (r *rig) reset() (err error) {
	r.close()
	if r.provider, r.cloud, err = r.backend.New(r.trouble.timing); err != nil {
		return err
	}
	r.group = r.cloud.AddGroup(cloudsim.GroupSpec{Name: "workers", Size: groupSize, Zones: r.backend.Zones})
	r.cloud.Publish(r.group, "v2")
	if r.Driver, err = drive.New(r.ctx, r.provider, r.cloud, r.group); err != nil {
		return err
	}
	if r.backend.Settle > 0 {
		r.Patience = realPatience
	}
	r.seen = map[cloudsim.CallKind]int{}
	r.cloud.Intercept(r.intercept)
	r.Repeat, r.Mutations = r.trouble.repeat, r.mutations
	if r.trouble.forget {
		r.Forget = func() bool { return !spared(r.mutations() - 1) }
	}
	return nil
}

func (r *rig) close() {
	if r.Driver != nil {
		r.Close()
	}
	if r.cloud != nil {
		r.cloud.Close()
	}
	r.Driver, r.cloud = nil, nil
}

func (r *rig) lastCalls() string {
	if r.Driver == nil {
		return "Backend.New, then ReadGroup"
	}
	return r.LastCalls()
}

func (r *rig) intercept(call cloudsim.Call) cloudsim.Fault {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := r.seen[call.Kind]
	r.seen[call.Kind]++
	switch {
	case r.deny && call.Kind == cloudsim.Mutation:
		return cloudsim.Deny
	case r.trouble.fault != nil:
		return r.trouble.fault(call.Kind, earlier)
	}
	return cloudsim.NoFault
}

// spared lets one answer in five through, since some clouds name a new machine
// only in their answer.
func spared(earlier int) bool { return earlier%5 == 4 }

func loseReplies(kind cloudsim.CallKind, earlier int) cloudsim.Fault {
	if kind == cloudsim.Mutation && !spared(earlier) {
		return cloudsim.LoseReply
	}
	return cloudsim.NoFault
}

func (r *rig) mutations() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen[cloudsim.Mutation]
}

// begin starts to replace the first n members.
func (r *rig) begin(n int, goal providers.Goal) []*drive.Replacement {
	var started []*drive.Replacement
	for _, id := range r.Members()[:n] {
		started = append(started, r.Begin(id, goal))
	}
	return started
}

// surged returns one replacement whose surge is done.
func (r *rig) surged() ([]*drive.Replacement, error) {
	started := r.begin(1, providers.Surge)
	return started, r.Finish(r.ctx, started...)
}

// surgeAsMany runs until the surges are done, or for a while. A provider may hold some back
// until others have ended.
func (r *rig) surgeAsMany(started []*drive.Replacement) error {
	end := time.Now().Add(3 * time.Minute)
	return r.Until(r.ctx, func() bool {
		return time.Now().After(end) || !slices.ContainsFunc(started, func(x *drive.Replacement) bool { return !x.Done() })
	})
}

// reach takes replacements to a new goal.
func (r *rig) reach(goal providers.Goal, replacements ...*drive.Replacement) error {
	for _, replacement := range replacements {
		r.Aim(replacement, goal)
	}
	return r.Finish(r.ctx, replacements...)
}

// idle runs rounds for a while.
func (r *rig) idle(d time.Duration) error {
	end := time.Now().Add(d)
	return r.Until(r.ctx, func() bool { return !time.Now().Before(end) })
}

// expect lets the cloud come to rest, and checks that the group is extra above
// its own size, all in service, and has that many outdated machines left.
func (r *rig) expect(extra, outdated int) error {
	for end := time.Now().Add(realPatience); r.backend.Settle > 0 && time.Now().Before(end) && r.compare(extra, outdated) != nil; {
		time.Sleep(time.Second)
	}
	time.Sleep(cmp.Or(r.backend.Settle, time.Minute))
	if err := r.idle(0); err != nil {
		return err
	}
	return r.compare(extra, outdated)
}

func (r *rig) compare(extra, outdated int) error {
	actual, undisturbed := r.cloud.Size(r.group)
	machines := r.cloud.Machines()
	if want := undisturbed + extra; actual != want || len(machines) != want {
		return fmt.Errorf("the group has size %d and %d machines, want %d", actual, len(machines), want)
	}
	old := 0
	for _, m := range machines {
		if m.Parked || m.Phase != cloudsim.Running {
			return fmt.Errorf("machine %+v is not in service, want it running and not parked", m)
		}
		if m.Image == "v1" {
			old++
		}
	}
	if old != outdated {
		return fmt.Errorf("%d outdated machines are left, want %d", old, outdated)
	}
	return nil
}
