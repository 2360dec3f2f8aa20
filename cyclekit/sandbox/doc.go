// Package sandbox runs a throwaway Kubernetes cluster whose nodes are the
// machines of a simulated cloud, and checks from the outside that whatever
// cycles them keeps cyclekit's invariants. It listens on loopback only.
//
// # Control planes
//
// By default [Start] runs the real etcd, kube-apiserver, kube-controller-manager
// and kube-scheduler. It looks for them in the directory that KUBEBUILDER_ASSETS
// names, or else on PATH, and as a last resort has envtest download the first
// two. A small stand-in replaces the other two if either is missing.
//
// With [InMemory] there are no processes and no sockets, so the sandbox and a
// whole controller-runtime manager can run in the virtual time of
// testing/synctest; importing this package keeps client-go's error log from
// sleeping there. That API server has no authorization, admission, schema
// validation, CRD defaults or server-side apply, and keeps the two kinds of Event
// apart.
//
// The stand-in places pods by node selector, taints and pod count. It runs
// Deployments, ReplicaSets and DaemonSets, but not StatefulSets or Jobs, and
// keeps the status of disruption budgets.
//
// # Nodes
//
// Each running machine registers a Ready Node, whose boot ID is the machine's ID
// and whose address is 127.0.0.1. A machine that has the name of an existing Node
// takes it over. When a machine ends, its Node's readiness turns Unknown, and
// pods on it never finish terminating until the Node is deleted. No container is
// ever run.
package sandbox
