package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CycleNodeRequest asks for the nodes of some cloud groups to be replaced.
// Deleting one that is under way rolls back its nodes in flight first.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=cnr,categories=cyclekit
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Done",type=integer,JSONPath=`.status.progress.done`
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.status.progress.total`
// +kubebuilder:printcolumn:name="In flight",type=integer,JSONPath=`.status.progress.inFlight`
// +kubebuilder:printcolumn:name="Blocked",type=integer,JSONPath=`.status.progress.blocked`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.nodeGroupName`,priority=1
// +kubebuilder:printcolumn:name="Purpose",type=string,JSONPath=`.spec.purpose`,priority=1
type CycleNodeRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which nodes to replace, and how. Only paused, cancel,
	// cycleSettings.concurrency and cycleSettings.maxSurge can be changed.
	Spec CycleNodeRequestSpec `json:"spec"`

	// Status says how far the request has come. Its size does not depend on the
	// number of nodes.
	// +optional
	Status CycleNodeRequestStatus `json:"status,omitzero"`
}

// CycleNodeRequestList is a list of requests.
//
// +kubebuilder:object:root=true
type CycleNodeRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CycleNodeRequest `json:"items"`
}

// Purpose is why nodes are replaced.
// +kubebuilder:validation:Enum=Rollout;Repair
type Purpose string

const (
	// PurposeRollout replaces working nodes. Rollouts of one group queue.
	PurposeRollout Purpose = "Rollout"
	// PurposeRepair replaces broken nodes, beside any rollout.
	PurposeRepair Purpose = "Repair"
)

// CycleNodeRequestSpec says which nodes to replace, and how.
//
// +kubebuilder:validation:XValidation:rule="!has(self.maxNodeAge) || self.?onlyOutdated.orValue(false)",message="maxNodeAge needs onlyOutdated: true"
// +kubebuilder:validation:XValidation:rule="self.?nodeGroupName.orValue('') == oldSelf.?nodeGroupName.orValue('')",message="nodeGroupName cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?nodeGroupsList.orValue([]) == oldSelf.?nodeGroupsList.orValue([])",message="nodeGroupsList cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?selector == oldSelf.?selector",message="selector cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?nodeNames.orValue([]) == oldSelf.?nodeNames.orValue([])",message="nodeNames cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?onlyOutdated.orValue(false) == oldSelf.?onlyOutdated.orValue(false)",message="onlyOutdated cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?maxNodeAge == oldSelf.?maxNodeAge",message="maxNodeAge cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?purpose == oldSelf.?purpose",message="purpose cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?dryRun.orValue(false) == oldSelf.?dryRun.orValue(false)",message="dryRun cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?healthChecks.orValue([]) == oldSelf.?healthChecks.orValue([])",message="healthChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?preTerminationChecks.orValue([]) == oldSelf.?preTerminationChecks.orValue([])",message="preTerminationChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?skipInitialHealthChecks.orValue(false) == oldSelf.?skipInitialHealthChecks.orValue(false)",message="skipInitialHealthChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?skipPreTerminationChecks.orValue(false) == oldSelf.?skipPreTerminationChecks.orValue(false)",message="skipPreTerminationChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?validationOptions.?skipMissingNamedNodes.orValue(false) == oldSelf.?validationOptions.?skipMissingNamedNodes.orValue(false)",message="validationOptions.skipMissingNamedNodes cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?method == oldSelf.?cycleSettings.?method",message="cycleSettings.method cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?strategy == oldSelf.?cycleSettings.?strategy",message="cycleSettings.strategy cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?scaleUpTimeout == oldSelf.?cycleSettings.?scaleUpTimeout",message="cycleSettings.scaleUpTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?cyclingTimeout == oldSelf.?cycleSettings.?cyclingTimeout",message="cycleSettings.cyclingTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?volumeDetachTimeout == oldSelf.?cycleSettings.?volumeDetachTimeout",message="cycleSettings.volumeDetachTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?recoveryTimeout == oldSelf.?cycleSettings.?recoveryTimeout",message="cycleSettings.recoveryTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?repairDrainTimeout == oldSelf.?cycleSettings.?repairDrainTimeout",message="cycleSettings.repairDrainTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?loadBalancerGrace == oldSelf.?cycleSettings.?loadBalancerGrace",message="cycleSettings.loadBalancerGrace cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?maxBlockedNodes == oldSelf.?cycleSettings.?maxBlockedNodes",message="cycleSettings.maxBlockedNodes cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?allowUnmanagedPods.orValue(false) == oldSelf.?cycleSettings.?allowUnmanagedPods.orValue(false)",message="cycleSettings.allowUnmanagedPods cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?forceAfterTimeout.orValue(false) == oldSelf.?cycleSettings.?forceAfterTimeout.orValue(false)",message="cycleSettings.forceAfterTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?deleteUnreadyAfter == oldSelf.?cycleSettings.?deleteUnreadyAfter",message="cycleSettings.deleteUnreadyAfter cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?labelsToRemove.orValue([]) == oldSelf.?cycleSettings.?labelsToRemove.orValue([])",message="cycleSettings.labelsToRemove cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?ignorePodsLabels.orValue({}) == oldSelf.?cycleSettings.?ignorePodsLabels.orValue({})",message="cycleSettings.ignorePodsLabels cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?ignoreNamespaces.orValue([]) == oldSelf.?cycleSettings.?ignoreNamespaces.orValue([])",message="cycleSettings.ignoreNamespaces cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?singleReplica == oldSelf.?cycleSettings.?singleReplica",message="cycleSettings.singleReplica cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.?cycleSettings.?canary == oldSelf.?cycleSettings.?canary",message="cycleSettings.canary cannot be changed; cancel this request and make another"
type CycleNodeRequestSpec struct {
	CycleSpec `json:",inline"`

	// Selector narrows the request to nodes with these labels.
	// +kubebuilder:validation:XValidation:rule="(!has(self.matchLabels) || size(self.matchLabels) <= 64) && (!has(self.matchExpressions) || size(self.matchExpressions) <= 64)",message="at most 64 labels and 64 expressions"
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// NodeNames narrows the request to these nodes.
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	NodeNames []string `json:"nodeNames,omitempty"`

	// OnlyOutdated narrows the request to nodes that differ from their group's
	// template, run an old revision of an OnDelete DaemonSet, or are older than
	// maxNodeAge. Finding none is a success; an outdated replacement is a failure.
	// +optional
	OnlyOutdated bool `json:"onlyOutdated,omitempty"`

	// MaxNodeAge is the age from which onlyOutdated counts a node as outdated. The
	// default is none.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero; leave it out for none"
	// +optional
	MaxNodeAge Duration `json:"maxNodeAge,omitempty"`

	// Purpose is Rollout or Repair. A repair does not queue behind a rollout, does
	// not wait for blockers to clear, skips the initial and pre-termination checks,
	// and terminates a node that is not Ready after repairDrainTimeout.
	// +kubebuilder:default=Rollout
	// +optional
	Purpose Purpose `json:"purpose,omitempty"`

	// Paused starts no new node. Those in flight go on, and so do their deadlines.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Cancel rolls back the nodes in flight and ends the request.
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// DryRun only writes to status.plan what would happen.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}
