package karpenter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cyclekit/kit/providers"
)

func blockers(pool *nodePool) (surge, replace []string) {
	about := "NodePool " + pool.Name + " "
	var both []string
	if pool.DeletionTimestamp != nil {
		both = append(both, about+"is being deleted")
	} else if c := meta.FindStatusCondition(pool.Status.Conditions, "Ready"); c != nil && c.Status == metav1.ConditionFalse {
		both = append(both, about+"is not Ready: "+cmp.Or(c.Message, c.Reason))
	}
	if pool.Spec.Replicas != nil {
		return append(slices.Clone(both), about+"has spec.replicas, so Karpenter would remove a node of its choice; use TerminateFirst"), both
	}
	return both, append(slices.Clone(both), about+"has no spec.replicas and refills no place; use Surge")
}

func warnings(pool *nodePool, group *providers.Group, v view) (all []string) {
	about := "NodePool " + pool.Name + " "
	if !slices.ContainsFunc(pool.Spec.Disruption.Budgets, budget.stopsDrift) {
		all = append(all, about+`replaces drifted nodes itself; add a budget of "0" for the reason Drifted`)
	}
	if pool.Spec.Template.Spec.ExpireAfter != "Never" {
		all = append(all, about+"expires nodes with no replacement; set expireAfter to Never and use maxNodeAge")
	}
	if len(v.Limits) > 0 && len(group.Members) > 0 && pool.Spec.Replicas == nil {
		like := slices.Min(slices.Collect(maps.Keys(group.Members)))
		if limit := exceeded(group, v, like, 1); limit != "" {
			all = append(all, fmt.Sprintf("%shas no room for a node like %s under its limit on %s; raise spec.limits", about, like, limit))
		}
	}
	return all
}

// stopsDrift reports whether the budget keeps Karpenter from ever replacing a drifted node.
func (b budget) stopsDrift() bool {
	return (b.Nodes == "0" || b.Nodes == "0%") && b.Schedule == "" && (len(b.Reasons) == 0 || slices.Contains(b.Reasons, "Drifted"))
}
