// Package kit is the front page of cyclekit, a toolkit for Kubernetes operators and
// a node-cycling controller that is made of it. It has no code of its own.
//
// # The toolkit
//
// Each package stands alone, and none compiles a cloud SDK.
//
//   - [github.com/cyclekit/kit/ratelimiters] builds work queue limiters, and explains what each return of Reconcile causes.
//   - [github.com/cyclekit/kit/predicates] passes changes of conditions and drops heartbeats.
//   - [github.com/cyclekit/kit/cyclekit/gates] says whether to act: failure thresholds, fleet health and time windows.
//   - [github.com/cyclekit/kit/cyclekit/startup] runs controllers for as long as their CRDs exist.
//   - [github.com/cyclekit/kit/cyclekit/kitmetrics] shows what those do as OpenTelemetry metrics.
//   - [github.com/cyclekit/kit/cyclekit/drain] empties a node without blocking.
//
// # The controller
//
//   - [github.com/cyclekit/kit/cyclekit] adds it to a manager in one call.
//   - [github.com/cyclekit/kit/cyclekit/api/v1] has its types and CRDs.
//   - [github.com/cyclekit/kit/providers] is its contract with a cloud; the back ends are below that.
//   - [github.com/cyclekit/kit/cyclekit/sandbox] runs a throwaway cluster to test it on.
package kit
