// Package v1 is the cyclekit.dev/v1 API: [CycleNodeRequest] asks for nodes to be
// replaced, [NodeGroup] has such requests made automatically, [CycleFreeze] holds
// them all, and [CycleNodeStatus] is the controller's journal for one node.
//
// All validation is in the definitions that [CRDs] returns, so there is no
// webhook to run.
//
// +groupName=cyclekit.dev
// +kubebuilder:object:generate=true
package v1
