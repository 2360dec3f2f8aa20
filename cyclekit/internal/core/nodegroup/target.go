package nodegroup

import (
	"slices"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
)

// target is the cloud groups of a request or a NodeGroup, as typed and as canonical
// ids. Both are kept, since one that failed early was never resolved.
type target struct{ names, ids []string }

// targetOf guesses the ids with canonical if resolved is empty.
func targetOf(spec *v1.CycleSpec, resolved []string, canonical func(string) string) target {
	t := target{names: settings.GroupNames(spec), ids: slices.Clone(resolved)}
	if len(resolved) == 0 {
		for _, name := range t.names {
			t.ids = append(t.ids, canonical(name))
		}
	}
	slices.Sort(t.names)
	slices.Sort(t.ids)
	return target{slices.Compact(t.names), slices.Compact(t.ids)}
}

func (t target) same(other target) bool {
	return slices.Equal(t.ids, other.ids) || slices.Equal(t.names, other.names)
}

func (t target) overlaps(other target) bool {
	return fact.Overlap(t.ids, other.ids) || fact.Overlap(t.names, other.names)
}

func (t target) within(other target) bool {
	return t.same(other) || len(t.ids) > 0 && !slices.ContainsFunc(t.ids, func(id string) bool { return !slices.Contains(other.ids, id) })
}
