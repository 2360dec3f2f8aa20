// Package kubecloud is a simulated cloud for the back ends whose machines are
// Kubernetes objects.
//
// It steers and watches through those objects alone. So the same code serves the real
// Karpenter and Cluster API, which package interop starts, and the stand-ins here,
// which keep virtual time.
package kubecloud
