// Package gitops runs the health checks of examples/deploy/gitops in the engines that
// Argo CD and Flux use.
package gitops
