// Package ratelimiters decides how soon a failed reconcile is tried again.
//
// By default controller-runtime retries after 5ms and doubles that up to 1000s.
// That makes ten calls to a struggling cloud API in the first three seconds, and
// after a long outage leaves an object untouched for over sixteen minutes. All
// keys retry in step, and nothing limits their total.
//
// Start from [Exponential], [FastSlow] or [CloudAPI], and put what
// [Builder.Build] returns in controller.Options.RateLimiter. That is also how to
// set the ceiling: it is the second argument of Exponential. [Builder.Schedule]
// shows the delays that you will get.
//
// # What each return of Reconcile does
//
// The limiter keeps a count of failures for each key, and its delay grows with
// that count. A test runs every row against a real controller.
//
//	Reconcile returns           Next run                Failure count
//	-----------------           --------                -------------
//	Result{}, nil               at the next event       reset
//	RequeueAfter > 0, nil       after RequeueAfter      reset
//	RequeueAfter < 0, nil       at the next event       reset
//	Requeue, nil                after the limiter       one more
//	Requeue and After, nil      after RequeueAfter      reset
//	Result{}, err               after the limiter       one more
//	RequeueAfter > 0, err       after the limiter       one more
//	TerminalError               at the next event       kept
//	wrapped TerminalError       at the next event       kept
//	joined TerminalError        at the next event       kept
//	a panic                     after the limiter       one more
//	Priority, nil               at the next event       reset
//	Priority, err               after the limiter       one more
//	timed out, nil              at the next event       reset
//	timed out, ctx.Err()        after the limiter       one more
//
// So waiting for something that is expected to take time is not a failure: return
// RequeueAfter and no error. Requeue is deprecated. Priority sets the order among
// keys that are due, and never a delay. ReconciliationTimeout only cancels the
// context, and what is then returned decides.
//
// # Events do not wait
//
// A watch event runs its key at once, whatever the limiter said, and keeps the
// count. A reconciler that writes a new status on each failure therefore wakes
// itself, and never backs off. Filter such events with a predicate, or wrap the
// reconciler in [MinInterval].
//
// An event also cancels a pending RequeueAfter, so return it on every pass.
//
// # The default limiter
//
// With the priority queue, which is the default, it is Exponential(5ms, 1000s)
// and nothing else. With UsePriorityQueue set to false it also has a bucket of
// 10 a second with a burst of 100, and a RequeueAfter outlives an event.
package ratelimiters
