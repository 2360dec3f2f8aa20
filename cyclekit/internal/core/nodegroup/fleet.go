// Package nodegroup looks after NodeGroups: it reports their outdated and broken nodes,
// decides when to generate a request for them, and tidies finished requests away.
//
// Whatever must outlast a restart, such as a count of failures or the time of a retry, is
// worked out from the stored requests on each pass.
package nodegroup

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// Config is what holds for all NodeGroups.
type Config struct {
	// MaxUnhealthy is the cut-off for outages that cross NodeGroups.
	MaxUnhealthy intstr.IntOrString
	// Retention is how long a generated request is kept once it has ended.
	Retention time.Duration
}

// Check says why c cannot be used, or returns nil.
func (c Config) Check() error {
	if c.Retention <= 0 {
		return fmt.Errorf("the time to keep finished requests is not above zero: %s", c.Retention)
	}
	if err := checkLimit(c.MaxUnhealthy); err != nil {
		return fmt.Errorf("the cluster's cut-off: %w", err)
	}
	return nil
}

// Fleet is what is remembered of all NodeGroups, which have to know of each other.
type Fleet struct {
	config Config
	groups fact.Sorted[*group]
	// outage is the cluster-wide cut-off.
	outage cutOff
	// stirred is when any node last fell sick or got well.
	stirred time.Time
	// paced is when the last read that is not on the schedule may be made.
	paced      time.Time
	daemonSets daemonSets
	tidying    fact.Memory
	// deleted are the requests that have been, and that the cache still has.
	deleted []types.UID

	wake func(name string, after time.Duration)
}

// New returns a fleet with no NodeGroups. It calls wake to ask for a decision on a name.
func New(config Config, wake func(name string, after time.Duration)) *Fleet {
	return &Fleet{config: config, wake: wake}
}

// Stats are what a NodeGroup's last pass found, for metrics.
type Stats struct {
	Outdated, Unhealthy int32
	// Oldest is when the oldest node joined, or zero.
	Oldest time.Time
	// ClosedGate is the reason for which a request is withheld, or "".
	ClosedGate string
}

// Each calls fn for every NodeGroup that has been looked at.
func (f *Fleet) Each(fn func(name string, stats Stats)) {
	for g := range f.groups.All {
		if g.known() {
			fn(g.name, g.stats)
		}
	}
}

func (f *Fleet) byUID(uid types.UID) *group {
	for g := range f.groups.All {
		if g.uid == uid {
			return g
		}
	}
	return nil
}

// Broken names the nodes that a NodeGroup's next repair would take.
func (f *Fleet) Broken(nodeGroup types.UID) []string {
	if g := f.byUID(nodeGroup); g != nil {
		return g.broken
	}
	return nil
}

// MayRollOut is the gate of a NodeGroup's running rollout: the cut-offs and earlier priorities.
func (f *Fleet) MayRollOut(facts *fact.Facts, nodeGroup types.UID) gates.Decision {
	g := f.byUID(nodeGroup)
	switch {
	case g == nil:
		return gates.Decision{Allowed: true}
	case g.policy.invalid != nil:
		return gates.Decision{Reason: reasonInvalidSpec, Message: "NodeGroup " + g.name + " is not valid: " + g.policy.invalid.Error(), RetryAfter: reviewAfter}
	case !g.known() || g.claims != nil && g.members == nil:
		return gates.Decision{Reason: reasonCounting, Message: "the nodes of NodeGroup " + g.name + " are still being counted", RetryAfter: time.Second}
	}
	if d := f.othersKnown(g); !d.Allowed {
		return d
	}
	if d := f.ownCutOff(facts, g); !d.Allowed {
		return d
	}
	if d := f.clusterCutOff(facts); !d.Allowed {
		return d
	}
	return f.earlierHold(g, facts.Now.Time)
}

// described is a stored NodeGroup, which must not be changed.
type described struct {
	*v1.NodeGroup
	target target
}

func canonical(f *fact.Facts) func(string) string {
	return func(name string) string { return f.Groups.Get(name).Name }
}

func nodeGroups(f *fact.Facts) (groups []described) {
	for g := range f.NodeGroups.All {
		groups = append(groups, described{g, targetOf(&g.Spec.CycleSpec, g.Status.Groups, canonical(f))})
	}
	return groups
}

func requests(f *fact.Facts, from func(func(*v1.CycleNodeRequest) bool)) (all []request) {
	for r := range from {
		all = append(all, request{r, targetOf(&r.Spec.CycleSpec, r.Status.Groups, canonical(f))})
	}
	return all
}

// Classify calls each with every request and its NodeGroup.
func Classify(f *fact.Facts, each func(r *v1.CycleNodeRequest, nodeGroup string)) {
	groups := nodeGroups(f)
	for _, r := range requests(f, f.Requests.All) {
		each(r.CycleNodeRequest, groupOf(r, groups))
	}
}

// groupOf names the NodeGroup that generated r, or else one that has all of its cloud
// groups, or returns "".
func groupOf(r request, groups []described) (name string) {
	for _, g := range groups {
		if g.UID == r.generator() {
			return g.Name
		}
		valid := meta.FindStatusCondition(g.Status.Conditions, v1.ConditionValid)
		if (valid == nil || valid.Reason != reasonOverlaps) && r.target.within(g.target) && name == "" {
			name = g.Name
		}
	}
	return name
}
