package gates

import "context"

// Observed is g, and tells observe of each decision, for a log or a metric. Unlike a
// [Func] around g, it lets a [Cache] see how long a decision holds and for how many.
func Observed(g Gate, observe func(context.Context, Decision)) Gate {
	return meter(func(ctx context.Context) reading {
		r := read(ctx, g)
		if observe != nil {
			observe(ctx, r.Decision)
		}
		return r
	})
}
