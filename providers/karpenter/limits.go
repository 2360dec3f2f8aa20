package karpenter

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cyclekit/kit/providers"
)

// exceeded returns a limit that the pool would pass with more nodes like one of its
// own, or "". Karpenter holds only its own NodeClaims to the limits, and counts only
// those that have been launched.
func exceeded(group *providers.Group, v view, like string, more int) string {
	for _, name := range slices.Sorted(maps.Keys(v.Limits)) {
		each := v.Claims[like].Capacity[name]
		if name == "nodes" {
			each = *resource.NewQuantity(1, resource.DecimalSI)
		}
		var total resource.Quantity
		for range more {
			total.Add(each)
		}
		for id, m := range group.Members {
			switch {
			case m.State == providers.Leaving:
			case m.ProviderID == "" || name == "nodes":
				total.Add(each)
			default:
				total.Add(v.Claims[id].Capacity[name])
			}
		}
		if limit := v.Limits[name]; !each.IsZero() && total.Cmp(limit) > 0 {
			return string(name) + " of " + limit.String()
		}
	}
	return ""
}
