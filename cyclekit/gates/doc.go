// Package gates answers "may I do this now?" for automation that can do harm.
//
// An operator that retries a bad change for ever, or repairs every node because
// the network blinked, turns a fault into an outage. The checks that prevent this
// tend to be written inline, where they lose their counts at a restart, say yes
// when a read fails, and cannot tell anyone why nothing is happening.
//
// A [Gate] returns a [Decision], and a denial says why and when to ask again. It
// fits a status condition and a RequeueAfter as it is. A gate that cannot tell
// denies.
//
//   - [Breaker] stops a key that keeps failing, and later lets one trial through.
//   - [Threshold] limits a count that is read from the cluster, and so survives
//     restarts.
//   - [UnhealthyShare] holds back while too much of a fleet is sick.
//   - [Windows] allows only at certain local times of the week.
//   - [All] and [Any] combine gates, and [Cached] shares one check among callers.
//
// Everything here is safe for concurrent use and starts no goroutine. Time is the
// time package's, so tests can use testing/synctest.
package gates
