package request

import (
	"fmt"
	"slices"
	"testing"
)

func fleetOf(n int) []machine {
	machines := make([]machine, n)
	for i := range machines {
		machines[i] = machine{"workers", fmt.Sprintf("i-%017x", i), ""}
	}
	return machines
}

func TestTheRecordOfAWholeFleetIsSmallAndExact(t *testing.T) {
	all := fleetOf(10000)
	stored := chosenOf("uid", all[:5000]).String()
	c, err := parseChosen("uid", stored)
	if err != nil || len(stored) > 27<<10 {
		t.Fatalf("5,000 machines take %d bytes, and parse with %v", len(stored), err)
	}
	for i, m := range all {
		if c.has(m) != (i < 5000) {
			t.Errorf("has(%v) is %t", m, c.has(m))
		}
	}
}

// A request that is under way at an upgrade has to find its machines again.
func TestTheStoredFormatStays(t *testing.T) {
	const stored = "1:kqPxhN8F4e/D+ww"
	if got := chosenOf("uid", []machine{{"workers", "web-1", "17"}, {"workers", "web-2", ""}}).String(); got != stored {
		t.Errorf("the record is stored as %q, and was %q", got, stored)
	}
}

func TestTheRecordTellsMachinesApart(t *testing.T) {
	one := machine{"workers", "web-1", "17"}
	c := chosenOf("uid", []machine{one})
	for why, other := range map[string]machine{
		"rebuilt under its name": {"workers", "web-1", "18"},
		"in another group":       {"spares", "web-1", "17"},
		"split elsewhere":        {"workers", "web-11", "7"},
	} {
		if c.has(other) {
			t.Errorf("a machine that is %s passes for the chosen one", why)
		}
	}
	if c.without(one).has(one) || !c.has(one) {
		t.Error("a skip must leave the old record as it was, for a save that fails")
	}
	if twins := chosenOf("uid", []machine{one, one}); !twins.without(one).has(one) {
		t.Error("the skip of one machine removed another with the same digest")
	}
}

func FuzzParseChosen(f *testing.F) {
	for _, stored := range []string{"", "1:", "2:AA", "1:!", "1:gA", "1://///////////w", chosenOf("uid", fleetOf(3)).String()} {
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		c, err := parseChosen("uid", stored)
		if err != nil {
			return
		}
		again, err := parseChosen("uid", c.String())
		if err != nil || !slices.IsSorted(c.digests) || !slices.Equal(again.digests, c.digests) {
			t.Errorf("%q parses as %v, and then as %v with %v", stored, c.digests, again, err)
		}
	})
}
