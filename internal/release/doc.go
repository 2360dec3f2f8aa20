// Package release tests what a release promises: its API, its manual, and that it
// installs and runs outside the checkout.
package release
