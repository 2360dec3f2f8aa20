// Package e2e tests the whole controller from the outside, as its users meet it.
// Most tests run in virtual time on an in-memory cluster, and every one ends with
// the sandbox's check of the invariants.
package e2e
