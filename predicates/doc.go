// Package predicates wakes a controller when a status condition really changes.
//
// Every kubelet rewrites the timestamps in its Node's conditions as a heartbeat.
// A controller that watches Nodes reconciles each of those, and so does one that
// compares the conditions with DeepEqual. GenerationChangedPredicate errs the
// other way, and hides status altogether.
//
// The predicates here pass an update when a condition appears, vanishes or
// changes its status. Timestamps, the order of conditions and resyncs never count.
// Options narrow the conditions, or add their reason, message or generation.
//
// # Other events
//
// Create, delete and generic events pass, whatever the object's conditions are,
// since a controller learns of existing objects from the creates at its start.
// [IgnoreCreate], [IgnoreDelete] and [IgnoreGeneric] drop them. An informer that
// was out of touch reports a deletion and a new object of the same name as one
// update. That passes too, unless both creates and deletes are ignored.
//
// An event whose object is nil or of another type never passes. So attach a
// predicate to one watch with builder.WithPredicates, and not to all of them with
// WithEventFilter. To see changes to the spec as well, combine it with
// predicate.GenerationChangedPredicate in a predicate.Or.
//
// The predicates keep no state and are safe for concurrent use.
package predicates
