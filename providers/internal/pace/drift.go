package pace

import "github.com/cyclekit/kit/providers"

// NewlyDrifted reports whether now shows drift in a machine that had none in
// before. A cached template can make a brand-new machine look outdated, which
// would halt a rollout, so such a finding is checked against a fresh look-up.
func NewlyDrifted(before, now map[string]providers.Member) bool {
	for id, m := range now {
		if m.Drift != "" && (before[id].Drift == "" || before[id].Incarnation != m.Incarnation) {
			return true
		}
	}
	return false
}
