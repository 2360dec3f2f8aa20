package fleet

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/telemetry"
)

// countRequests counts afresh at each collection, so a series goes with its objects.
func (c *Controller) countRequests(ctx context.Context) (map[telemetry.RequestClass]int, error) {
	all, groups, err := c.stored(ctx)
	counts := map[telemetry.RequestClass]int{}
	for _, r := range all {
		counts[telemetry.RequestClass{Phase: cmp.Or(r.Status.Phase, v1.PhasePending), NodeGroup: groupOf(r, groups)}]++
	}
	return counts, err
}

// groupOf names the NodeGroup that generated r, or else one that has all of its cloud
// groups, or returns "".
func groupOf(r request, groups []described) (name string) {
	for _, g := range groups {
		if g.UID == r.generator() {
			return g.Name
		}
		valid := meta.FindStatusCondition(g.Status.Conditions, v1.ConditionValid)
		if (valid == nil || valid.Reason != reasonOverlaps) && r.target.within(g.target) && (name == "" || g.Name < name) {
			name = g.Name
		}
	}
	return name
}
