package sim

import (
	"os"
	"strings"
	"testing"
)

func TestLimitsAreInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/safety.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, limit := range []Limit{NoFencing, KeptBoth, Autoscaler, ReadsLag, Reopened, NoWayBack, NoNode, NeedsAPerson} {
		if !strings.Contains(string(manual), "- **"+string(limit)) {
			t.Errorf("docs/safety.md has no limit %q", limit)
		}
	}
}

func TestAnExcuseWaivesOneInvariantForOneMachine(t *testing.T) {
	excused, other := &machine{name: "n1"}, &machine{name: "n2"}
	for name, c := range map[string]struct {
		invariant Invariant
		machine   *machine
		waived    bool
	}{
		"Itself":           {Pods, excused, true},
		"AnotherInvariant": {Capacity, excused, false},
		"AnotherMachine":   {Pods, other, false},
		"NoMachine":        {Pods, nil, false},
	} {
		j := &newWorld(History{}).judge
		j.excuse("a test", NoFencing, excused, Pods)
		j.violate(c.invariant, c.machine, "broken")
		if waived, counted := j.Violation == nil, len(j.Excused) == 1; waived != c.waived || counted != c.waived {
			t.Errorf("%s: waived is %t and counted is %t, want %t", name, waived, counted, c.waived)
		}
	}
}
