// Package drain empties a node without blocking the reconciler that asks for it.
//
// kubectl's drain sleeps until the pods are gone, which ties up a worker for up
// to an hour and forgets everything on a restart. A [Drainer] keeps no state: each
// call does what can be done now and reports what is left, so call it again from
// the next reconcile. Cordon the node first, and call [Drainer.Abandon] if you give up.
//
// Pods leave by the Eviction API, under their disruption budgets, in two waves:
// ordinary pods, and then system-critical ones that those may depend on.
// DaemonSet, mirror and finished pods stay. A pod that nothing would recreate,
// or that is annotated do-not-disrupt and has started, blocks the drain unless an option says
// otherwise: it stays while the rest of its wave is evicted. [Drainer.Inspect]
// finds such pods beforehand and changes nothing.
//
// A budget that allows nothing is only a forecast, and the eviction is tried all the same:
// some operators make room once they see one refused.
//
// If the machine is to be destroyed, add [WithLocalVolumesKept], and consider
// [WithBlockedPodsFirst], [WithPodSurge] and [WithHostSpreadEased].
package drain
