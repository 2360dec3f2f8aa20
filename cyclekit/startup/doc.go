// Package startup keeps an operator alive while a CRD that it needs is missing.
//
// A controller-runtime manager that watches a kind which is not installed exits
// after two minutes, and takes every other controller with it. Waiting before
// the manager starts is no cure, since probes and webhooks are then not served.
//
// [Add] ties a set of controllers to the kinds that they need. The manager starts
// at once. The controllers start when their kinds are served, stop when one is
// removed, and start afresh when it is back, any number of times. [WaitForCRDs]
// is the plain blocking wait, for programs that have nothing else to do.
//
// # What the controllers share with the manager
//
// Each start gets a cache of its own for the kinds in needs, which is thrown away
// at the stop. It has the namespaces and selectors of the manager's cache, unless
// [WithCacheOptions] sets others. That holds for controller-runtime's own caches,
// and for a type that embeds one as a cache.Cache. With any other, a log line says
// that only the option applies.
//
// All other kinds are read from the manager's cache, so that there is no second
// copy of, say, every Pod. Event handlers are taken off its informers at the
// stop. Indexes cannot be, so an index on such a kind keeps the function that the
// first start gave it.
//
// Writes go through the manager's client, which remembers a kind's plural and
// scope. A CRD that comes back with different ones needs a new process.
//
// # Permissions
//
// None are required. With the right to watch customresourcedefinitions, a change
// is noticed at once. Without it, discovery is polled: twice a second while a kind
// is missing, and otherwise every ten seconds or when an informer loses its kind.
// An API server that cannot be reached never counts as a removal.
//
// # Webhooks and certificates
//
// A manager syncs the informers that exist before it starts while it holds its
// own lock. If one of them needs the process's own conversion webhook, and that
// is registered only once certificates exist, neither can go on. To avoid this,
// make the certificates and register the webhook in a step given to [After], and
// create indexes and controllers in the [SetupFunc]. Base readiness on the webhook
// server's StartedChecker and never on a [Group], because a Service sends nothing
// to a Pod that is not ready.
package startup
