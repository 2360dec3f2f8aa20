package aws

import (
	"maps"
	"math"
	"slices"
)

// While AZRebalance is active, two zones that differ by two instances make AWS launch in
// one and terminate in the other, with no drain. AWS promises no delay, so no such gap may
// be there even for a moment, nor when we resume the process. Standby and termination without a
// decrement are always safe, as AWS refills the emptiest zone. The rest are worked out here.

// census is how many instances count in each zone.
type census map[string]int

// move returns the census with one more instance in a zone and one fewer in another. A
// zone that it does not have, such as "", is left out.
func (c census) move(more, fewer string) census {
	next := maps.Clone(c)
	if _, has := c[more]; has {
		next[more]++
	}
	if _, has := c[fewer]; has {
		next[fewer]--
	}
	return next
}

// refill returns the census once AWS has filled n empty places.
func (c census) refill(n int) census {
	next, zones := maps.Clone(c), slices.Sorted(maps.Keys(c))
	for ; n > 0 && len(zones) > 0; n-- {
		next[slices.MinFunc(zones, func(a, b string) int { return next[a] - next[b] })]++
	}
	return next
}

func (c census) bounds() (least, most int) {
	least = math.MaxInt32
	for _, n := range c {
		least, most = min(least, n), max(most, n)
	}
	return least, most
}

func (c census) even() bool {
	least, most := c.bounds()
	return most-least < 2
}

// starved returns the zones that are two behind already.
func (c census) starved() (zones []string) {
	_, most := c.bounds()
	for zone, n := range c {
		if most-n >= 2 {
			zones = append(zones, zone)
		}
	}
	return zones
}

// skew returns the emptiest zone and those that are two ahead of it, with some left out.
func (c census) skew(except []string) (ahead []string, behind string) {
	zones := slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(zone string) bool { return slices.Contains(except, zone) })
	if len(zones) == 0 {
		return nil, ""
	}
	behind = slices.MinFunc(zones, func(a, b string) int { return c[a] - c[b] })
	return slices.DeleteFunc(zones, func(zone string) bool { return c[zone]-c[behind] < 2 }), behind
}

// pair is the zones of two instances, of which one is yet to be removed. Either is "" once
// that one is sure to stay.
type pair struct{ old, new string }

// evenInAnyOrder reports whether the zones stay even whichever instance of each pair goes,
// and whenever. A removal cannot wait for its turn instead: its node holds a place under
// concurrency that the other may be queued for.
func (c census) evenInAnyOrder(pairs []pair) bool {
	for zone, n := range c {
		for _, p := range pairs {
			if p.old == zone || p.new == zone {
				n--
			}
		}
		for other, most := range c {
			if other != zone && most-n >= 2 {
				return false
			}
		}
	}
	return true
}
