// Package bench measures what docs/performance.md reports. Times are benchmarks.
// Counts in virtual time do not depend on the machine, so those are tests.
package bench
