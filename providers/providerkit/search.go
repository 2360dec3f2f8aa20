package providerkit

import "slices"

// maxBefore keeps a State small while an autoscaler adds machines by the hundred.
const maxBefore = 50

// Search finds the replacement in a cloud that does not say which machine it launched.
// Keep one in the record. The zero value goes by the group's count alone.
type Search struct {
	// Begun is set if Before has every candidate that is older than the launch.
	Begun  bool     `json:"begun,omitempty"`
	Before []string `json:"before,omitempty"`
}

// NewSearch starts a search. Call it with the step's candidates when announcing the
// mutation that makes the group launch.
func NewSearch(candidates []string) Search {
	if len(candidates) > maxBefore {
		return Search{}
	}
	return Search{Begun: true, Before: slices.Clone(candidates)}
}

// Pick returns the candidate to adopt, or "". One from before the launch may have
// replaced another machine, so it is taken only once the group is full.
func (s Search) Pick(candidates []string, full bool) string {
	if i := slices.IndexFunc(candidates, func(id string) bool { return !slices.Contains(s.Before, id) }); s.Begun && i >= 0 {
		return candidates[i]
	}
	if full && len(candidates) > 0 {
		return candidates[0]
	}
	return ""
}
