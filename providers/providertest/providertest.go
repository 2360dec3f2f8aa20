// Package providertest checks a back end against the contract in package
// providers.
//
// The suite replaces machines in a simulated cloud while it repeats steps,
// loses requests and replies, drops unsaved State, lags reads, changes the
// group from outside and rolls back from every point. Throughout, it checks that
// no step mutates without an Intent or more than once, and that no running
// machine is terminated without a drain, by a call or by the cloud because of one. At the end, the group must have its
// own size and nothing left over.
//
// Each failure names the rule, the call that broke it, and what was expected.
//
// Unless [Backend.Settle] is set it runs in the virtual time of testing/synctest, so
// the provider must reach its cloud without a socket, for example through an
// [net/http.RoundTripper]. Package cloudmodel is a cloud to test against.
package providertest

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
)

// Backend is what the suite tests.
type Backend struct {
	// New returns a provider and a new, empty cloud behind it. The suite closes
	// the cloud.
	New func(cloudsim.Timing) (providers.CloudProvider, cloudsim.Cloud, error)
	// Zones is how many zones each group spans. The default is 1.
	Zones int
	// NoSurge is for a kind of group on which the goal Surge is refused. The suite then
	// checks that the refusal changes nothing, and runs the scenarios of the goal Replace.
	NoSurge bool
	// NoReplace is the same for the goal Replace.
	NoReplace bool
	// AnyProviderID is for a provider that serves any cloud, and so refuses no scheme.
	AnyProviderID bool
	// Settle is for a cloud that keeps real time. The checks then run as parallel subtests,
	// and each ends by watching its group stay as it should be for this long.
	Settle time.Duration
}

// Run runs the suite, with one subtest for each scenario and kind of trouble.
func Run(t *testing.T, backend Backend) {
	t.Helper()
	for _, c := range checks(backend) {
		t.Run(c.name, func(t *testing.T) {
			if backend.Settle > 0 {
				t.Parallel()
			}
			if err := c.run(t, backend); err != nil {
				t.Error(err)
			}
		})
	}
}

// check is one scenario under one kind of trouble.
type check struct {
	name     string
	scenario scenario
	trouble  trouble
}

func checks(backend Backend) []check {
	var all []check
	for _, s := range scenarios(backend) {
		for _, trouble := range troubles() {
			all = append(all, check{s.name + "/" + trouble.name, s, trouble})
			if s.calmOnly {
				break
			}
		}
	}
	return all
}

func (c check) run(t *testing.T, backend Backend) (err error) {
	play := func(t *testing.T) {
		r := &rig{ctx: t.Context(), backend: backend, trouble: c.trouble}
		defer r.close()
		if err = r.reset(); err != nil {
			err = &drive.Breach{Rule: "A new group can be read", Call: "Backend.New, then ReadGroup", Err: unexpected(err)}
			return
		}
		if err = c.scenario.run(r); err != nil && !errors.As(err, new(*drive.Breach)) {
			err = &drive.Breach{Rule: c.scenario.rule, Call: cmp.Or(r.call, r.lastCalls()), Err: unexpected(err)}
		}
	}
	if backend.Settle > 0 {
		play(t)
	} else {
		synctest.Test(t, play)
	}
	return err
}

// unexpected adds what was wanted to an error of the provider's own. The suite's say so already.
func unexpected(err error) error {
	if kind := providers.KindOf(err); kind != "" {
		return fmt.Errorf("%w (an error of kind %s); want no error that ends the replacement", err, kind)
	}
	return err
}
