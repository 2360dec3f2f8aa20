package pace

import (
	"time"

	"github.com/cyclekit/kit/providers"
)

// Maintenance is announced days ahead, so it is read seldom.
const noticesMaxAge, noticesRetry = 5 * time.Minute, time.Minute

// Notices holds the maintenance notices of each region or zone, which its groups share.
// The zero value is ready for use.
type Notices struct{ places Cache[notices] }

type notices struct {
	byMachine map[string]providers.Maintenance
	err       error
}

// Load returns the notices of a place. With an error it returns the last that were read.
func (n *Notices) Load(place string, fetch func() (map[string]providers.Maintenance, error)) (map[string]providers.Maintenance, error) {
	last, age, ok := n.places.Get(place)
	if ok && (age < noticesRetry || last.err == nil && age < noticesMaxAge) {
		return last.byMachine, last.err
	}
	found, err := fetch()
	if err != nil {
		found = last.byMachine
	}
	n.places.Put(place, notices{found, err})
	return found, err
}
