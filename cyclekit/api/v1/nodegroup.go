package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// NodeGroup describes some cloud groups once, so that their outdated and broken
// nodes are reported, and replaced if it says so.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ng,categories=cyclekit
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Outdated",type=integer,JSONPath=`.status.outdated`
// +kubebuilder:printcolumn:name="Unhealthy",type=integer,JSONPath=`.status.unhealthy`
// +kubebuilder:printcolumn:name="Rollout",type=string,JSONPath=`.status.conditions[?(@.type=="RollingOut")].reason`
// +kubebuilder:printcolumn:name="Repair",type=string,JSONPath=`.status.conditions[?(@.type=="Repairing")].reason`
// +kubebuilder:printcolumn:name="Request",type=string,JSONPath=`.status.activeRequest`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type NodeGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the template for the group's requests, and says when to make one.
	Spec NodeGroupSpec `json:"spec"`

	// Status says what state the nodes are in, and what is being done about it.
	// +optional
	Status NodeGroupStatus `json:"status,omitzero"`
}

// NodeGroupList is a list of NodeGroups.
//
// +kubebuilder:object:root=true
type NodeGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NodeGroup `json:"items"`
}

// NodeGroupSpec is the template for a group's requests, and says when to make one.
type NodeGroupSpec struct {
	CycleSpec `json:",inline"`

	// NodeSelector narrows the NodeGroup to nodes with these labels.
	// +kubebuilder:validation:XValidation:rule="(!has(self.matchLabels) || size(self.matchLabels) <= 64) && (!has(self.matchExpressions) || size(self.matchExpressions) <= 64)",message="at most 64 labels and 64 expressions"
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="an operator is In or NotIn with values, or Exists or DoesNotExist without"
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`

	// MaxFailedCycleNodeRequests is how many failed requests of one purpose the
	// group may have before no new one is generated. With 0, one failure stops it.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	MaxFailedCycleNodeRequests int32 `json:"maxFailedCycleNodeRequests,omitempty"`

	// Priority orders rollouts across NodeGroups. Lower goes first, and equal ones
	// go together.
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// Automation says when requests are generated.
	// +kubebuilder:default={}
	// +optional
	Automation Automation `json:"automation,omitzero"`
}

// Action is what to do about a node that needs replacing.
// +kubebuilder:validation:Enum=Report;Cycle
type Action string

const (
	// ActionReport only counts it in status.
	ActionReport Action = "Report"
	// ActionCycle also generates a request.
	ActionCycle Action = "Cycle"
)

// Automation says when requests are generated.
type Automation struct {
	// Outdated is Report or Cycle, for nodes that differ from their group's
	// template, run an old revision of an OnDelete DaemonSet, have a maintenance
	// notice, or are past maxNodeAge or maxKubeletSkew.
	// +kubebuilder:default=Report
	// +optional
	Outdated Action `json:"outdated,omitempty"`

	// MaxNodeAge is the age from which a node is outdated. The default is none.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero; leave it out for none"
	// +optional
	MaxNodeAge Duration `json:"maxNodeAge,omitempty"`

	// MaxKubeletSkew is how many minor versions behind the API server make a node
	// outdated. It is not cycled while a replacement would be no newer. The default is no limit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	MaxKubeletSkew int32 `json:"maxKubeletSkew,omitempty"`

	// Soak is how long NodeGroups of a later priority wait after a rollout of this one has
	// succeeded. The default is no time.
	// +optional
	Soak Duration `json:"soak,omitempty"`

	// Windows are when outdated nodes may be started. The default is always. They
	// do not apply to repairs.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// Unhealthy is Report or Cycle, for nodes with one of unhealthyConditions.
	// +kubebuilder:default=Report
	// +optional
	Unhealthy Action `json:"unhealthy,omitempty"`

	// UnhealthyConditions say when a node is broken. The default is Ready being
	// False or Unknown for 30m.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	UnhealthyConditions []UnhealthyCondition `json:"unhealthyConditions,omitempty"`

	// MaxUnhealthy holds repairs and generated rollouts while more nodes than this are
	// unhealthy: a count, or a percent rounded up.
	// +kubebuilder:default="20%"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 10000 : self.matches('^([0-9]{1,4}|([0-9]{1,2}|100)%)$')",message="must be a count from 0 to 10000 or a percent from 0% to 100%"
	// +optional
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
}

// Window is a weekly stretch of local time.
type Window struct {
	// Days are those on which the window opens, such as Sat, Saturday or Mon-Fri. The
	// default is every day.
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:MaxLength=24
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^(?i)(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?)( ?- ?(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?))?$')",message="must be a day such as Sat or Saturday, or a range such as Mon-Fri"
	// +optional
	Days []string `json:"days,omitempty"`

	// Start is when it opens, such as "22:00".
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9]$')",message="must be a time of day from 00:00 to 23:59, such as 22:00"
	Start string `json:"start"`

	// End is when it closes. A time that is not after start is on the next day.
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$')",message="must be a time of day from 00:00 to 24:00, such as 04:00"
	End string `json:"end"`

	// TimeZone is an IANA name such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self != 'Local' && !self.contains(':') && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",message="must be an IANA time zone such as Europe/Berlin"
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// UnhealthyCondition is a Node condition that marks the node as broken.
type UnhealthyCondition struct {
	// Type is the condition's, such as Ready or KernelDeadlock.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Type corev1.NodeConditionType `json:"type"`

	// Status is "True", "False" or "Unknown", in quotes.
	// +kubebuilder:validation:Enum="True";"False";"Unknown"
	Status corev1.ConditionStatus `json:"status"`

	// For is how long it must have held.
	// +kubebuilder:default="30m"
	// +optional
	For Duration `json:"for,omitempty"`
}

// Types of a NodeGroup's conditions. Their reasons say why, or why not.
const (
	// ConditionValid is true if the spec can be used, its cloud groups were read, and nothing
	// would have its requests refused.
	ConditionValid = "Valid"
	// ConditionRollingOut is true while a rollout is working on the group.
	ConditionRollingOut = "RollingOut"
	// ConditionRepairing is true while a repair is working on the group.
	ConditionRepairing = "Repairing"
)

// NodeGroupStatus says what state a group's nodes are in.
type NodeGroupStatus struct {
	// Groups are the canonical ids of the cloud groups.
	// +kubebuilder:validation:MaxItems=65
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Groups []string `json:"groups,omitempty"`

	// Nodes is how many nodes the NodeGroup covers.
	// +optional
	Nodes int32 `json:"nodes"`

	// Outdated is how many of them are outdated.
	// +optional
	Outdated int32 `json:"outdated"`

	// OutdatedReasons are the commonest reasons for that.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	OutdatedReasons []NodeCount `json:"outdatedReasons,omitempty"`

	// Unhealthy is how many of them have one of unhealthyConditions, or have not
	// been free of it for long enough to count as recovered.
	// +optional
	Unhealthy int32 `json:"unhealthy"`

	// UnhealthyReasons are the commonest reasons for that.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	UnhealthyReasons []NodeCount `json:"unhealthyReasons,omitempty"`

	// ActiveRequest names the request that is working on the group, a repair
	// before a rollout.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ActiveRequest string `json:"activeRequest,omitempty"`

	// Message says what is being done, or why nothing is.
	// +optional
	Message Message `json:"message,omitempty"`

	// ClosedGate is what withholds a request that is needed, a repair before a rollout.
	// +optional
	ClosedGate *ClosedGate `json:"closedGate,omitempty"`

	// RolledOutAt is when the last rollout that replaced a node ended, from which automation.soak counts. One
	// that was generated only for age or maintenance does not set it.
	// +optional
	RolledOutAt *metav1.Time `json:"rolledOutAt,omitempty"`

	// History has the latest replaced nodes, oldest first. It outlives their requests.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	History []Replacement `json:"history,omitempty"`

	// Conditions are Valid, RollingOut and Repairing.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// NodeCount is how many nodes something holds for.
type NodeCount struct {
	// Reason is what holds.
	Reason Message `json:"reason"`
	// Nodes is how many it holds for.
	Nodes int32 `json:"nodes"`
}
