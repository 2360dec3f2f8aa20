// Package cyclekit replaces a cluster's outdated or broken nodes without losing
// capacity, breaking a disruption budget or leaking a machine.
//
// [Setup] adds the whole controller to a controller-runtime manager. It obeys
// CycleNodeRequests and NodeGroups, whose types and CRDs are in package
// [github.com/cyclekit/kit/cyclekit/api/v1]. The cloud is whichever provider it is
// given, so this package compiles no cloud SDK.
//
// The controller is a good guest. It keeps a private, trimmed cache of Nodes, leaves
// the manager's cache alone, and watches pods only on the nodes in flight. It needs
// the permissions in examples/deploy/base/rbac.yaml.
package cyclekit
