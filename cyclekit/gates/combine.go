package gates

import (
	"context"
	"errors"
	"slices"
	"time"
)

// All allows if every gate does, and so if there are none. It asks them in order
// and returns the first denial. Put a [Cache] or a [Breaker]'s gate last, so that
// what it gives out is not wasted on a later denial.
func All(gates ...Gate) Gate {
	gates = slices.Clone(gates)
	return meter(func(ctx context.Context) reading {
		all := allow(unlimited)
		for _, g := range gates {
			r := read(ctx, g)
			if !r.Allowed {
				return r
			}
			all.allowance, all.until = min(all.allowance, r.allowance), earlier(all.until, r.until)
		}
		return all
	})
}

// Any allows if one of the gates does, even if another cannot tell. It asks them
// in order and stops at the first that allows. Otherwise it returns the denial
// that ends soonest, and all the errors. With no gates it denies.
func Any(gates ...Gate) Gate {
	gates = slices.Clone(gates)
	return meter(func(ctx context.Context) reading {
		soonest := deny(ReasonDenied, "there is no gate that could allow it", recheckAfter)
		var errs []error
		var until time.Time
		for i, g := range gates {
			r := read(ctx, g)
			if r.Allowed {
				return r
			}
			if i == 0 || r.RetryAfter < soonest.RetryAfter {
				soonest = r
			}
			errs, until = append(errs, r.err), earlier(until, r.until)
		}
		soonest.err, soonest.until = errors.Join(errs...), until
		return soonest
	})
}
