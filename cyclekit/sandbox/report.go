package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/cyclekit/kit/cyclekit/sandbox/internal/checker"
)

// Invariant names a promise that the sandbox checks.
type Invariant string

const (
	// Capacity means that under Surge, no Ready node is cordoned or terminated before a new
	// one is Ready and schedulable, and no running machine's Node is deleted.
	Capacity Invariant = checker.Capacity
	// Pods means that pods leave by eviction, and no machine is terminated with movable pods
	// on it, unless a setting or the repair of a node that is not Ready allows it. Nor does
	// a call make the cloud end a node's machine of its own choosing.
	// A pod that tolerates the cordon and has landed behind it may end with the machine.
	Pods Invariant = checker.Pods
	// Data means that no machine is terminated with a claimed volume on its own disk, unless
	// allowLocalVolumes or the repair of a node that is not Ready allows it.
	Data Invariant = checker.Data
	// Width means that cordoned nodes stay within concurrency, and extra machines within
	// maxSurge. A repair has its own, beside a rollout's.
	Width Invariant = checker.Width
	// NoResidue means that a group on which no request is at work has its own size and none
	// of the controller's marks or journals, and others' marks are never lifted.
	// Once a request has ended with CleanupIncomplete, its groups' sizes and extra
	// machines are no longer checked, and a machine that it names may be parked.
	NoResidue Invariant = checker.NoResidue
	// OneOwner means that one rollout holds a group at a time, and only holders cordon.
	OneOwner Invariant = checker.OneOwner
	// TrueEnding means that Successful has every chosen machine gone and no pod of a moved
	// workload crashing since it was made, Failed has a message, and an end phase never changes.
	TrueEnding Invariant = checker.TrueEnding
)

// Violation is one breach of an invariant.
type Violation struct {
	// Invariant is the promise that was broken.
	Invariant Invariant
	// Message says how, and names the objects.
	Message string
}

// Report is what the sandbox has seen since it started, in all groups together.
type Report struct {
	// Violations are the breaches so far, followed by the residue that there is now.
	Violations []Violation

	// MostCordoned is the most chosen nodes that were cordoned at once, and whose
	// machines were not yet terminating.
	MostCordoned int
	// MostExtraMachines is the most machines at once beyond the groups' own sizes.
	MostExtraMachines int
	// LowestSchedulable is the fewest Ready, schedulable nodes since the first
	// request started, whoever caused it.
	LowestSchedulable int
	// LowestReady is the fewest Ready pods that each deployed workload has had, by
	// "namespace/name".
	LowestReady map[string]int
	// Evictions is the number of pods evicted, by anyone.
	Evictions int
	// MovesPerPod is Evictions over the replicas of the deployed Deployments.
	MovesPerPod float64

	// Writes is the number of write requests that the controller has sent, refused
	// ones included.
	Writes int
	// EvictionWrites is how many of those asked for an eviction.
	EvictionWrites int
	// WritesByKind breaks Writes down by keys such as "patch nodes" and
	// "create pods/eviction".
	WritesByKind map[string]int
}

// Err returns an error that lists the violations, or nil if there are none.
func (r Report) Err() error {
	var errs []error
	for _, v := range r.Violations {
		errs = append(errs, fmt.Errorf("%s: %s", v.Invariant, v.Message))
	}
	return errors.Join(errs...)
}

// Report judges all that has happened up to now. It can be called at any time
// before Stop.
func (s *Sandbox) Report(ctx context.Context) (Report, error) {
	ctx, release := s.bound(ctx)
	defer release()
	f, err := s.checker.Findings(ctx)
	if err != nil {
		return Report{}, fmt.Errorf("checking the invariants: %w", err)
	}
	r := Report{
		MostCordoned: f.MostCordoned, MostExtraMachines: f.MostExtra, LowestSchedulable: f.LowestServing, LowestReady: f.LowestReady,
		Evictions: f.Evictions, EvictionWrites: f.Writes["create pods/eviction"], WritesByKind: f.Writes,
	}
	for _, v := range f.Violations {
		r.Violations = append(r.Violations, Violation{Invariant(v.Invariant), v.Message})
	}
	for _, n := range f.Writes {
		r.Writes += n
	}
	if f.WorkloadPods > 0 {
		r.MovesPerPod = float64(f.Evictions) / float64(f.WorkloadPods)
	}
	return r, nil
}
