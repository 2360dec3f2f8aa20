package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Times have a pattern and integers a range, because the formats date-time and
// int32 admit values that Go cannot decode. One such object would stop an
// informer for all the others.

// CycleNodeStatus is the controller's journal for one node in flight. Each cloud
// call is saved here before it is made. It is for reading only, and is removed
// when the node has been replaced or restored.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=cns,categories=cyclekit
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.spec.node.name`
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=`.status.step`
// +kubebuilder:printcolumn:name="Replacement",type=string,JSONPath=`.status.replacement.machineID`
// +kubebuilder:printcolumn:name="Request",type=string,JSONPath=`.spec.requestName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CycleNodeStatus struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which node is being replaced, and for whom.
	Spec CycleNodeStatusSpec `json:"spec"`
	// Status is how far that has come. It is no subresource, so that one write
	// creates a whole journal.
	Status CycleNodeStatusStatus `json:"status"`
}

// CycleNodeStatusList is a list of journals.
//
// +kubebuilder:object:root=true
type CycleNodeStatusList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CycleNodeStatus `json:"items"`
}

// CycleNodeStatusSpec says which node is being replaced, and for whom.
type CycleNodeStatusSpec struct {
	// Version is the journal's format. A controller leaves alone one that it does
	// not know.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Version int32 `json:"version"`
	// RequestName is the request's name.
	// +kubebuilder:validation:MaxLength=253
	RequestName string `json:"requestName"`
	// RequestUID is the request's UID.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	RequestUID types.UID `json:"requestUID"`
	// Group is the canonical id of the cloud group.
	// +kubebuilder:validation:MaxLength=512
	Group string `json:"group"`
	// Strategy is the one that the node was started with.
	Strategy Strategy `json:"strategy"`
	// Canary is set if the replacement has to soak.
	// +optional
	Canary bool `json:"canary,omitempty"`
	// Staged is set if a stage's soak has to know of the replacement and the moved workloads.
	// +optional
	Staged bool `json:"staged,omitempty"`
	// Why says what is wrong with the old node.
	// +optional
	Why Message `json:"why,omitempty"`
	// Node is the old node.
	Node NodeIdentity `json:"node"`
	// Agents are the DaemonSets, as namespace/name, that worked on the old node.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=317
	// +optional
	Agents []string `json:"agents,omitempty"`
	// Taints are the keys of the old node's taints. Any other on the new node is
	// taken to be a start-up taint.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=317
	// +optional
	Taints []string `json:"taints,omitempty"`
	// NewSince is when the youngest Node had been created at the start. Older ones
	// cannot be the replacement.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}Z$`
	// +optional
	NewSince *metav1.Time `json:"newSince,omitempty"`
	// NotNew are the members that existed at the start and that newSince does not
	// rule out.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	NotNew []string `json:"notNew,omitempty"`
	// Unclaimed are the members that existed at the start and that another node in
	// flight could still claim. They are candidates if no new member is.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	Unclaimed []string `json:"unclaimed,omitempty"`
	// TraceParent is the W3C trace context of the node's span.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	TraceParent string `json:"traceParent,omitempty"`
}

// NodeIdentity tells a node and its machine from later ones of the same name.
type NodeIdentity struct {
	// MachineID names the machine within its group.
	// +kubebuilder:validation:MaxLength=256
	MachineID string `json:"machineID"`
	// Incarnation tells apart machines with one id, in clouds that reuse ids.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Incarnation string `json:"incarnation,omitempty"`
	// ProviderID is the Node's, in canonical form.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	ProviderID string `json:"providerID,omitempty"`
	// Zone is where the machine runs.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Zone string `json:"zone,omitempty"`
	// Name is the Node's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// UID is the Node's.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +optional
	UID types.UID `json:"uid,omitempty"`
	// BootID is the one that the kubelet reported.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	BootID string `json:"bootID,omitempty"`
}

// Step is what is being done to a node in flight.
// +kubebuilder:validation:MaxLength=32
type Step string

// The steps of one node. Under Surge they run in this order, without Joining.
// TerminateFirst starts at Queued and has Recovering and Soaking last. So do a
// repair and a node that is not Ready.
const (
	// StepSurging waits for the replacement to be launched and usable.
	StepSurging Step = "Surging"
	// StepQueued waits for room under concurrency.
	StepQueued Step = "Queued"
	// StepDraining cordons the node, runs its pre-termination checks and moves its pods.
	StepDraining Step = "Draining"
	// StepDetaching waits for its volumes to detach.
	StepDetaching Step = "Detaching"
	// StepRecovering waits for the moved workloads to be Ready.
	StepRecovering Step = "Recovering"
	// StepSoaking watches a canary.
	StepSoaking Step = "Soaking"
	// StepConfirming waits out loadBalancerGrace and checks everything once more, live.
	StepConfirming Step = "Confirming"
	// StepTerminating ends the old machine. There is no way back from here.
	StepTerminating Step = "Terminating"
	// StepJoining waits for a replacement that was launched after the termination.
	StepJoining Step = "Joining"
	// StepRollingBack restores the old node and removes the replacement.
	StepRollingBack Step = "RollingBack"
	// StepKeepingBoth leaves both machines in service, as neither can be removed.
	StepKeepingBoth Step = "KeepingBoth"
	// StepFinished has only the marks and the journal left to remove.
	StepFinished Step = "Finished"
)

// CycleNodeStatusStatus is how far one node has come.
type CycleNodeStatusStatus struct {
	// Step is what is being done.
	Step Step `json:"step"`
	// Since is when that began. No deadline is counted from it.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	Since metav1.MicroTime `json:"since"`
	// Clocks say how much of each time limit is used up.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Clocks []Clock `json:"clocks,omitempty"`
	// Lost is how often the replacement was lost or stopped serving, so that the node
	// went back to waiting for one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Lost int32 `json:"lost,omitempty"`
	// Replacement is the new machine, once it is claimed.
	// +optional
	Replacement *NodeIdentity `json:"replacement,omitempty"`
	// ProviderState is the cloud provider's own record, as JSON.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	ProviderState string `json:"providerState,omitempty"`
	// Intent is the latest cloud call that was saved in order to be made.
	// +optional
	Intent *Intent `json:"intent,omitempty"`
	// CordonedAt is when the old node was cordoned.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	// +optional
	CordonedAt *metav1.MicroTime `json:"cordonedAt,omitempty"`
	// ChecksSince is when health checks on the replacement began.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	// +optional
	ChecksSince *metav1.MicroTime `json:"checksSince,omitempty"`
	// PreTermination has an entry for each pre-termination check.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	PreTermination []CheckProgress `json:"preTermination,omitempty"`
	// Workloads own the pods that are moved off the old node.
	// +kubebuilder:validation:MaxItems=2048
	// +optional
	Workloads []MovedWorkload `json:"workloads,omitempty"`
	// Surplus is the machine that is being drained in order to remove it again.
	// +optional
	Surplus *NodeIdentity `json:"surplus,omitempty"`
	// SurplusSince is when that drain began.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	// +optional
	SurplusSince *metav1.MicroTime `json:"surplusSince,omitempty"`
	// RecoverLast is set if the workloads are checked after the termination.
	// +optional
	RecoverLast bool `json:"recoverLast,omitempty"`
	// Retired is set once the old machine has been seen gone.
	// +optional
	Retired bool `json:"retired,omitempty"`
	// Failure says why the node is not being replaced as planned.
	// +optional
	Failure *Failure `json:"failure,omitempty"`
	// Evidence is what the replacement looked like then.
	// +optional
	Evidence *Evidence `json:"evidence,omitempty"`
	// ForcedPods are the first of those that were not left to an eviction.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=317
	// +optional
	ForcedPods []string `json:"forcedPods,omitempty"`
	// Leftover names the machines that clean-up could not deal with.
	// +optional
	Leftover Message `json:"leftover,omitempty"`
}

// Clock is the time that has counted toward one limit. Only time in which the
// controller could see and act does.
type Clock struct {
	// Name says what is being waited for.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Milliseconds is how long it has been. It may be behind, but is never ahead.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9000000000000
	Milliseconds int64 `json:"milliseconds"`
}

// Intent is a cloud call that may have been made.
type Intent struct {
	// Call is the provider's name for it.
	// +kubebuilder:validation:MaxLength=256
	Call string `json:"call"`
	// Expires is the time from which it is no longer sent. It is not reversed
	// before then, unless its outcome is known.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	Expires metav1.MicroTime `json:"expires"`
	// Answered is set if the cloud's answer was seen.
	// +optional
	Answered bool `json:"answered,omitempty"`
}

// CheckProgress is how far one pre-termination check has come.
type CheckProgress struct {
	// TriggeredAt is when its POST was accepted.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	// +optional
	TriggeredAt *metav1.MicroTime `json:"triggeredAt,omitempty"`
	// Passed is set once its health check has.
	// +optional
	Passed bool `json:"passed,omitempty"`
}

// MovedWorkload owns pods that are moved off a node.
type MovedWorkload struct {
	// Kind is Deployment, ReplicaSet, StatefulSet, ReplicationController or Job, or any
	// other as Kind.group.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// Namespace is the workload's.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Name is the workload's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Baseline is how many of its pods were Ready before any node in flight moved one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Baseline int32 `json:"baseline"`
	// Evictions are when its pods were evicted from this node.
	// +kubebuilder:validation:MaxItems=2048
	// +kubebuilder:validation:items:Type=string
	// +kubebuilder:validation:items:Pattern=`^[0-9-]{10}T[0-9:]{8}[.][0-9]{6}Z$`
	// +optional
	Evictions []metav1.MicroTime `json:"evictions,omitempty"`
	// Recovered is set once it has been seen Ready again.
	// +optional
	Recovered bool `json:"recovered,omitempty"`
	// Left is set once a pod of it that has come back to the node is to end with the machine.
	// +optional
	Left bool `json:"left,omitempty"`
}

// Failure says why a node is not being replaced as planned.
type Failure struct {
	// Reason is the kind of failure.
	Reason Reason `json:"reason"`
	// Message gives the details.
	Message Message `json:"message"`
}
