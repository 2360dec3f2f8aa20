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

	// Spec says which nodes to replace, and how. Only paused, cancel, approvedStage,
	// cycleSettings.concurrency and cycleSettings.maxSurge can be changed.
	Spec CycleNodeRequestSpec `json:"spec"`

	// Status says how far the request has come.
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

// The rules that freeze the spec take empty and absent for the same, at every
// depth, since a Go client drops empty fields when it writes an object back. They
// compare no optional values: the API server cannot bound the cost of that. The
// selector's lists have no limit in the schema, so its rule is split to fit.
//
// An empty nodeNames is refused only at creation, since requests were once stored with
// it. Its tag is omitzero, so that a Go client sends the empty list and is refused too.

// CycleNodeRequestSpec says which nodes to replace, and how.
//
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !has(self.nodeNames) || size(self.nodeNames) > 0",optionalOldSelf=true,message="nodeNames is empty; name a node, or leave it out for every node"
// +kubebuilder:validation:XValidation:rule="!has(self.maxNodeAge) || self.?onlyOutdated.orValue(false)",message="maxNodeAge needs onlyOutdated: true"
// +kubebuilder:validation:XValidation:rule="(has(self.nodeGroupName) ? self.nodeGroupName : \"\") == (has(oldSelf.nodeGroupName) ? oldSelf.nodeGroupName : \"\")",message="nodeGroupName cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.nodeGroupsList) ? self.nodeGroupsList : []) == (has(oldSelf.nodeGroupsList) ? oldSelf.nodeGroupsList : [])",message="nodeGroupsList cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="has(self.selector) == has(oldSelf.selector)",message="selector cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.nodeNames) ? self.nodeNames : []) == (has(oldSelf.nodeNames) ? oldSelf.nodeNames : [])",message="nodeNames cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.onlyOutdated) ? self.onlyOutdated : false) == (has(oldSelf.onlyOutdated) ? oldSelf.onlyOutdated : false)",message="onlyOutdated cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.maxNodeAge) ? self.maxNodeAge : \"\") == (has(oldSelf.maxNodeAge) ? oldSelf.maxNodeAge : \"\")",message="maxNodeAge cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.purpose == oldSelf.purpose",message="purpose cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.dryRun) ? self.dryRun : false) == (has(oldSelf.dryRun) ? oldSelf.dryRun : false)",message="dryRun cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.healthChecks) ? self.healthChecks.map(c, [dyn([c.endpoint, c.waitPeriod, c.?regexMatch.orValue(\"\"), c.?tls.?rootCA.orValue(\"\"), c.?tls.?crt.orValue(\"\"), c.?tls.?key.orValue(\"\"), c.?tls.?secretName.orValue(\"\")]), dyn(c.?validStatusCodes.orValue([]))]) : []) == (has(oldSelf.healthChecks) ? oldSelf.healthChecks.map(c, [dyn([c.endpoint, c.waitPeriod, c.?regexMatch.orValue(\"\"), c.?tls.?rootCA.orValue(\"\"), c.?tls.?crt.orValue(\"\"), c.?tls.?key.orValue(\"\"), c.?tls.?secretName.orValue(\"\")]), dyn(c.?validStatusCodes.orValue([]))]) : [])",message="healthChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.preTerminationChecks) ? self.preTerminationChecks.map(c, [dyn([c.triggerEndpoint, c.?tls.?rootCA.orValue(\"\"), c.?tls.?crt.orValue(\"\"), c.?tls.?key.orValue(\"\"), c.?tls.?secretName.orValue(\"\")]), dyn(c.?validStatusCodes.orValue([])), dyn([c.healthCheck.endpoint, c.healthCheck.waitPeriod, c.healthCheck.?regexMatch.orValue(\"\"), c.healthCheck.?tls.?rootCA.orValue(\"\"), c.healthCheck.?tls.?crt.orValue(\"\"), c.healthCheck.?tls.?key.orValue(\"\"), c.healthCheck.?tls.?secretName.orValue(\"\")]), dyn(c.healthCheck.?validStatusCodes.orValue([]))]) : []) == (has(oldSelf.preTerminationChecks) ? oldSelf.preTerminationChecks.map(c, [dyn([c.triggerEndpoint, c.?tls.?rootCA.orValue(\"\"), c.?tls.?crt.orValue(\"\"), c.?tls.?key.orValue(\"\"), c.?tls.?secretName.orValue(\"\")]), dyn(c.?validStatusCodes.orValue([])), dyn([c.healthCheck.endpoint, c.healthCheck.waitPeriod, c.healthCheck.?regexMatch.orValue(\"\"), c.healthCheck.?tls.?rootCA.orValue(\"\"), c.healthCheck.?tls.?crt.orValue(\"\"), c.healthCheck.?tls.?key.orValue(\"\"), c.healthCheck.?tls.?secretName.orValue(\"\")]), dyn(c.healthCheck.?validStatusCodes.orValue([]))]) : [])",message="preTerminationChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.skipInitialHealthChecks) ? self.skipInitialHealthChecks : false) == (has(oldSelf.skipInitialHealthChecks) ? oldSelf.skipInitialHealthChecks : false)",message="skipInitialHealthChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.skipPreTerminationChecks) ? self.skipPreTerminationChecks : false) == (has(oldSelf.skipPreTerminationChecks) ? oldSelf.skipPreTerminationChecks : false)",message="skipPreTerminationChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.validationOptions.skipMissingNamedNodes) ? self.validationOptions.skipMissingNamedNodes : false) == (has(oldSelf.validationOptions.skipMissingNamedNodes) ? oldSelf.validationOptions.skipMissingNamedNodes : false)",message="validationOptions.skipMissingNamedNodes cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.method == oldSelf.cycleSettings.method",message="cycleSettings.method cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.strategy == oldSelf.cycleSettings.strategy",message="cycleSettings.strategy cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.scaleUpTimeout == oldSelf.cycleSettings.scaleUpTimeout",message="cycleSettings.scaleUpTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.cyclingTimeout == oldSelf.cycleSettings.cyclingTimeout",message="cycleSettings.cyclingTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.volumeDetachTimeout == oldSelf.cycleSettings.volumeDetachTimeout",message="cycleSettings.volumeDetachTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.recoveryTimeout == oldSelf.cycleSettings.recoveryTimeout",message="cycleSettings.recoveryTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.repairDrainTimeout == oldSelf.cycleSettings.repairDrainTimeout",message="cycleSettings.repairDrainTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.loadBalancerGrace) ? self.cycleSettings.loadBalancerGrace : \"\") == (has(oldSelf.cycleSettings.loadBalancerGrace) ? oldSelf.cycleSettings.loadBalancerGrace : \"\")",message="cycleSettings.loadBalancerGrace cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.maxBlockedNodes == oldSelf.cycleSettings.maxBlockedNodes",message="cycleSettings.maxBlockedNodes cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.allowUnmanagedPods) ? self.cycleSettings.allowUnmanagedPods : false) == (has(oldSelf.cycleSettings.allowUnmanagedPods) ? oldSelf.cycleSettings.allowUnmanagedPods : false)",message="cycleSettings.allowUnmanagedPods cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.allowLocalVolumes) ? self.cycleSettings.allowLocalVolumes : false) == (has(oldSelf.cycleSettings.allowLocalVolumes) ? oldSelf.cycleSettings.allowLocalVolumes : false)",message="cycleSettings.allowLocalVolumes cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.forceAfterTimeout) ? self.cycleSettings.forceAfterTimeout : false) == (has(oldSelf.cycleSettings.forceAfterTimeout) ? oldSelf.cycleSettings.forceAfterTimeout : false)",message="cycleSettings.forceAfterTimeout cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.deleteUnreadyAfter) ? self.cycleSettings.deleteUnreadyAfter : \"\") == (has(oldSelf.cycleSettings.deleteUnreadyAfter) ? oldSelf.cycleSettings.deleteUnreadyAfter : \"\")",message="cycleSettings.deleteUnreadyAfter cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.labelsToRemove) ? self.cycleSettings.labelsToRemove : []) == (has(oldSelf.cycleSettings.labelsToRemove) ? oldSelf.cycleSettings.labelsToRemove : [])",message="cycleSettings.labelsToRemove cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.ignorePodsLabels) ? self.cycleSettings.ignorePodsLabels : {}) == (has(oldSelf.cycleSettings.ignorePodsLabels) ? oldSelf.cycleSettings.ignorePodsLabels : {})",message="cycleSettings.ignorePodsLabels cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.ignoreNamespaces) ? self.cycleSettings.ignoreNamespaces : []) == (has(oldSelf.cycleSettings.ignoreNamespaces) ? oldSelf.cycleSettings.ignoreNamespaces : [])",message="cycleSettings.ignoreNamespaces cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="self.cycleSettings.singleReplica == oldSelf.cycleSettings.singleReplica",message="cycleSettings.singleReplica cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="has(self.cycleSettings.canary) == has(oldSelf.cycleSettings.canary) && (!has(self.cycleSettings.canary) || self.cycleSettings.canary == oldSelf.cycleSettings.canary)",message="cycleSettings.canary cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.surgePods) ? self.cycleSettings.surgePods : false) == (has(oldSelf.cycleSettings.surgePods) ? oldSelf.cycleSettings.surgePods : false)",message="cycleSettings.surgePods cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.zoneOrder) ? self.cycleSettings.zoneOrder : \"Spread\") == (has(oldSelf.cycleSettings.zoneOrder) ? oldSelf.cycleSettings.zoneOrder : \"Spread\")",message="cycleSettings.zoneOrder cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.maxKubeletSkew) ? self.maxKubeletSkew : 0) == (has(oldSelf.maxKubeletSkew) ? oldSelf.maxKubeletSkew : 0)",message="maxKubeletSkew cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.cycleSettings.stages) ? self.cycleSettings.stages.map(s, [dyn(s.nodes), dyn(s.?soak.orValue(\"\")), dyn(s.?approval.orValue(false))]) : []) == (has(oldSelf.cycleSettings.stages) ? oldSelf.cycleSettings.stages.map(s, [dyn(s.nodes), dyn(s.?soak.orValue(\"\")), dyn(s.?approval.orValue(false))]) : [])",message="cycleSettings.stages cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.gates) ? self.gates.map(g, [g.name, g.onFailure, g.prometheus.url, g.prometheus.query, g.prometheus.?secretName.orValue(\"\")]) : []) == (has(oldSelf.gates) ? oldSelf.gates.map(g, [g.name, g.onFailure, g.prometheus.url, g.prometheus.query, g.prometheus.?secretName.orValue(\"\")]) : [])",message="gates cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.healthChecks) ? self.healthChecks.map(c, c.?secretName.orValue(\"\")) : []) == (has(oldSelf.healthChecks) ? oldSelf.healthChecks.map(c, c.?secretName.orValue(\"\")) : [])",message="healthChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="(has(self.preTerminationChecks) ? self.preTerminationChecks.map(c, [c.?secretName.orValue(\"\"), c.healthCheck.?secretName.orValue(\"\")]) : []) == (has(oldSelf.preTerminationChecks) ? oldSelf.preTerminationChecks.map(c, [c.?secretName.orValue(\"\"), c.healthCheck.?secretName.orValue(\"\")]) : [])",message="preTerminationChecks cannot be changed; cancel this request and make another"
// +kubebuilder:validation:XValidation:rule="!has(self.maxKubeletSkew) || self.?onlyOutdated.orValue(false)",message="maxKubeletSkew needs onlyOutdated: true"
type CycleNodeRequestSpec struct {
	CycleSpec `json:",inline"`

	// Selector narrows the request to nodes with these labels.
	// +kubebuilder:validation:XValidation:rule="(!has(self.matchLabels) || size(self.matchLabels) <= 64) && (!has(self.matchExpressions) || size(self.matchExpressions) <= 64)",message="at most 64 labels and 64 expressions"
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="an operator is In or NotIn with values, or Exists or DoesNotExist without"
	// +kubebuilder:validation:XValidation:rule="(has(self.matchLabels) ? self.matchLabels : {}) == (has(oldSelf.matchLabels) ? oldSelf.matchLabels : {})",message="selector cannot be changed; cancel this request and make another"
	// +kubebuilder:validation:XValidation:rule="(has(self.matchExpressions) ? self.matchExpressions.map(e, [e.key, e.operator]) : []) == (has(oldSelf.matchExpressions) ? oldSelf.matchExpressions.map(e, [e.key, e.operator]) : [])",message="selector cannot be changed; cancel this request and make another"
	// +kubebuilder:validation:XValidation:rule="(has(self.matchExpressions) ? self.matchExpressions.map(e, e.?values.orValue([])) : []) == (has(oldSelf.matchExpressions) ? oldSelf.matchExpressions.map(e, e.?values.orValue([])) : [])",message="selector cannot be changed; cancel this request and make another"
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// NodeNames narrows the request to these nodes. An empty list is refused, while
	// null, or nil in Go, is the same as leaving it out.
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	NodeNames []string `json:"nodeNames,omitzero"`

	// OnlyOutdated narrows the request to nodes that differ from their group's
	// template, run an old revision of an OnDelete DaemonSet, have a maintenance notice,
	// or are past maxNodeAge or maxKubeletSkew. Finding none is a success; an outdated replacement is a failure.
	// +optional
	OnlyOutdated bool `json:"onlyOutdated,omitempty"`

	// MaxNodeAge is the age from which onlyOutdated counts a node as outdated. The
	// default is none.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero; leave it out for none"
	// +optional
	MaxNodeAge Duration `json:"maxNodeAge,omitempty"`

	// MaxKubeletSkew is how many minor versions behind the API server make a node
	// outdated, if the newest node of its group is ahead of it. The default is no limit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	MaxKubeletSkew int32 `json:"maxKubeletSkew,omitempty"`

	// Purpose is Rollout or Repair. A repair does not queue behind a rollout, does
	// not wait for blockers to clear, skips the initial and pre-termination checks,
	// and terminates a node that is not Ready after repairDrainTimeout.
	// +kubebuilder:default=Rollout
	// +optional
	Purpose Purpose `json:"purpose,omitempty"`

	// Paused starts no new node. Those in flight go on, and so do their deadlines.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// ApprovedStage approves the stages up to this one, counted from 1. It may be set
	// ahead, and skips no soak.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	ApprovedStage int32 `json:"approvedStage,omitempty"`

	// Cancel rolls back the nodes in flight and ends the request.
	// +optional
	Cancel bool `json:"cancel,omitempty"`

	// DryRun only writes to status.plan what would happen.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}
