// Package sim runs the core against a model cluster and a model cloud, and judges what
// happens to them.
//
// One goroutine does everything in simulated time, so a [History] always gives the same
// run. [Generate] makes one from a seed, [Shrink] cuts a failing one down, and [Explore]
// tries every small one. A history prints as a script:
//
//	setup cloud=byCount machines=2 lag=5s
//	at 0s rollout concurrency=2
//	at Draining#1+2s blink target=new for=20s
//	at write#7 lose-answer
//	expect Successful
//
// The models stand in for the shell, the providers and package drain too. Those are
// tested by internal/faults.
package sim
