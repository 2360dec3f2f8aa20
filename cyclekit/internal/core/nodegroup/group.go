package nodegroup

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// gather is how long a new NodeGroup waits for the others of its manifest, which may
// have to go first.
const gather = time.Second

// group is what is remembered of a NodeGroup between passes.
type group struct {
	name    string
	uid     types.UID
	created time.Time
	tracked fact.Moment

	generation int64
	policy     *policy
	cutOff     cutOff
	// claims are the cloud groups that it has to itself.
	claims  []string
	members map[string]fact.Member
	nodes   int
	sick    map[types.UID][]episode
	// A pass must use a read that began after asked. Answered is the last that one did.
	asked, answered fact.Moment
	// busy is set while a request works on it, and waits while it has to know of changes
	// to other groups.
	busy, waits bool
	// hold is why later priorities have to wait for it.
	hold hold
	// broken are the nodes that its next repair would take.
	broken []string
	stats  Stats
	checks checkState
	// replaced are the records that its history has yet to store.
	replaced []v1.Replacement
	// sent is the status last written, which made sentVersion. An old CRD stores less than that.
	sent        *v1.NodeGroupStatus
	sentVersion string

	memory fact.Memory
	// finding is that of the pass under way, or nil.
	finding            *finding
	held, turn, pollAt time.Time
	failing            bool
	// wanted is since when it has needed a rollout, or zero.
	wanted fact.Moment
}

// track takes note of a NodeGroup's spec.
func (f *Fleet) track(object *v1.NodeGroup, now fact.Moment) *group {
	g := f.groups.Get(object.Name)
	if g != nil && g.uid == object.UID && g.generation >= object.Generation {
		return g
	}
	policy := policyOf(&object.Spec)
	if g == nil || g.uid != object.UID {
		g = &group{name: object.Name, uid: object.UID, created: object.CreationTimestamp.Time, tracked: now, policy: policy}
		f.groups.Set(g.name, g)
		// Who had a cloud group before a restart keeps it.
		valid := meta.FindStatusCondition(object.Status.Conditions, v1.ConditionValid)
		if valid != nil && valid.Reason != reasonOverlaps && f.rival(g, object.Status.Groups) == nil {
			g.claims = object.Status.Groups
		}
	}
	if policy.invalid != nil || !slices.Equal(policy.names, g.policy.names) {
		f.release(g)
	}
	if !slices.Equal(policy.symptoms, g.policy.symptoms) {
		g.sick = nil
	}
	g.generation, g.policy, g.asked, g.cutOff = object.Generation, policy, now, cutOff{}
	return g
}

func (f *Fleet) forget(name string) {
	if g := f.groups.Get(name); g != nil {
		f.groups.Delete(name)
		f.release(g)
		f.wakeWaiting()
	}
}

// examine brings a node's episodes up to date, and reports whether that changed
// them.
func (g *group) examine(node *corev1.Node, excused bool, now time.Time) (changed bool) {
	past := g.sick[node.UID]
	var next []episode
	if !excused {
		next = follow(past, node, g.policy.symptoms, now)
	}
	switch {
	case len(next) == 0:
		delete(g.sick, node.UID)
	case g.sick == nil:
		g.sick = map[types.UID][]episode{node.UID: next}
	default:
		g.sick[node.UID] = next
	}
	return !slices.Equal(past, next)
}

// booting reports whether node still has time to be Ready for the first time.
func (g *group) booting(node *corev1.Node, now time.Time) bool {
	return neverReady(node) && g.sick[node.UID] == nil && now.Sub(node.CreationTimestamp.Time) < g.policy.bootTime
}

// lag is how long news that only changes counts may wait. A pass costs as much as
// the group is large, so larger groups get fewer.
func (g *group) lag() time.Duration {
	if g.busy {
		return max(30*time.Second, time.Duration(g.nodes)*20*time.Millisecond)
	}
	return quiet + time.Duration(g.nodes)*2*time.Millisecond
}
