package v1

import "k8s.io/apimachinery/pkg/util/intstr"

// CycleSpec is what requests and NodeGroups have in common: which cloud groups
// to work on, and how.
//
// +kubebuilder:validation:XValidation:rule="(has(self.nodeGroupName) && size(self.nodeGroupName) > 0) || (has(self.nodeGroupsList) && size(self.nodeGroupsList) > 0)",message="name a cloud group in nodeGroupName or nodeGroupsList"
type CycleSpec struct {
	// NodeGroupName is a cloud group: an Auto Scaling group's name on AWS, a
	// managed instance group's projects/... path or URL on GCP.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	NodeGroupName string `json:"nodeGroupName,omitempty"`

	// NodeGroupsList names more cloud groups. The union with nodeGroupName counts.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	NodeGroupsList []string `json:"nodeGroupsList,omitempty"`

	// CycleSettings say how nodes are replaced.
	// +kubebuilder:default={}
	// +optional
	CycleSettings CycleSettings `json:"cycleSettings,omitzero"`

	// HealthChecks must pass on a new node before it counts as a replacement.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	HealthChecks []HealthCheck `json:"healthChecks,omitempty"`

	// PreTerminationChecks run on an old node after its cordon and before its drain.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	PreTerminationChecks []PreTerminationCheck `json:"preTerminationChecks,omitempty"`

	// Gates keep nodes from starting while their queries return series.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Gates []Gate `json:"gates,omitempty"`

	// SkipInitialHealthChecks leaves out the run of healthChecks on the chosen
	// nodes that otherwise comes first.
	// +optional
	SkipInitialHealthChecks bool `json:"skipInitialHealthChecks,omitempty"`

	// SkipPreTerminationChecks leaves out preTerminationChecks.
	// +optional
	SkipPreTerminationChecks bool `json:"skipPreTerminationChecks,omitempty"`

	// ValidationOptions relax the checks on the chosen nodes.
	// +kubebuilder:default={}
	// +optional
	ValidationOptions ValidationOptions `json:"validationOptions,omitzero"`
}

// ValidationOptions relax the checks on the chosen nodes.
type ValidationOptions struct {
	// SkipMissingNamedNodes ignores entries of nodeNames that do not exist, which
	// otherwise fail the request.
	// +optional
	SkipMissingNamedNodes bool `json:"skipMissingNamedNodes,omitempty"`
}

// Method is how a node's do-not-disrupt pods are treated.
// +kubebuilder:validation:Enum=Drain;Wait
type Method string

const (
	// MethodDrain evicts pods straight away. A do-not-disrupt pod blocks its node.
	MethodDrain Method = "Drain"
	// MethodWait cordons the node, lets do-not-disrupt pods finish, then drains.
	MethodWait Method = "Wait"
)

// Strategy is the order in which machines come and go.
// +kubebuilder:validation:Enum=Surge;TerminateFirst
type Strategy string

const (
	// StrategySurge has the replacement Ready before the old node is cordoned.
	StrategySurge Strategy = "Surge"
	// StrategyTerminateFirst drains and terminates the old node first. It needs no
	// spare machine, lowers capacity meanwhile, and cannot be rolled back.
	StrategyTerminateFirst Strategy = "TerminateFirst"
)

// SingleReplica is how the pod of a one-replica Deployment is moved.
// +kubebuilder:validation:Enum=Evict;Restart
type SingleReplica string

const (
	// SingleReplicaEvict evicts it like any other, so it is down for a moment.
	SingleReplicaEvict SingleReplica = "Evict"
	// SingleReplicaRestart moves it by the Deployment's own rolling update.
	SingleReplicaRestart SingleReplica = "Restart"
)

// CycleSettings say how nodes are replaced.
type CycleSettings struct {
	// Method is Drain, under which a do-not-disrupt pod blocks its node, or Wait,
	// which cordons the node and lets such pods finish first.
	// +kubebuilder:default=Drain
	// +optional
	Method Method `json:"method,omitempty"`

	// Strategy is Surge, which has the replacement Ready first, or TerminateFirst,
	// which needs no spare machine but lowers capacity and cannot be rolled back.
	// +kubebuilder:default=Surge
	// +optional
	Strategy Strategy `json:"strategy,omitempty"`

	// Concurrency is how many nodes may be cordoned at once: a count, or a percent
	// of the chosen nodes, rounded down to at least 1. A node whose kubelet has stopped for
	// its machine's termination may no longer count, here or against maxSurge.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 10000 : self.matches('^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$')",message="must be a count from 1 to 10000 or a percent from 1% to 100%; write 100% for all nodes at once"
	// +optional
	Concurrency *intstr.IntOrString `json:"concurrency,omitempty"`

	// MaxSurge is how many extra machines may exist at once, as a count or percent.
	// Above concurrency, machines boot while others drain. The default is concurrency.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 10000 : self.matches('^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$')",message="must be a count from 1 to 10000 or a percent from 1% to 100%; write strategy: TerminateFirst for no extra machine"
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// ScaleUpTimeout is how long a replacement has to become usable.
	// +kubebuilder:default="12m"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero"
	// +optional
	ScaleUpTimeout Duration `json:"scaleUpTimeout,omitempty"`

	// CyclingTimeout is how long one node has to drain, and how long a blocked node
	// is waited for.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero"
	// +optional
	CyclingTimeout Duration `json:"cyclingTimeout,omitempty"`

	// VolumeDetachTimeout is how long a drained node's volumes have to detach. The
	// cycle then goes on.
	// +kubebuilder:default="6m"
	// +optional
	VolumeDetachTimeout Duration `json:"volumeDetachTimeout,omitempty"`

	// RecoveryTimeout is how long moved workloads have to be Ready again. The
	// request then halts.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero"
	// +optional
	RecoveryTimeout Duration `json:"recoveryTimeout,omitempty"`

	// RepairDrainTimeout is how long a repair drains a node that is not Ready
	// before it terminates the machine.
	// +kubebuilder:default="5m"
	// +optional
	RepairDrainTimeout Duration `json:"repairDrainTimeout,omitempty"`

	// LoadBalancerGrace is the least time from excluding a node from load
	// balancers, at its cordon, to terminating it. The default is none.
	// +optional
	LoadBalancerGrace Duration `json:"loadBalancerGrace,omitempty"`

	// MaxBlockedNodes halts the request once this many nodes have blocked mid-drain
	// and been restored. It bounds the tries of nodes that a budget seems to block.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=25
	// +optional
	MaxBlockedNodes int32 `json:"maxBlockedNodes,omitempty"`

	// AllowUnmanagedPods evicts pods that no controller will recreate. Otherwise
	// they block their node.
	// +optional
	AllowUnmanagedPods bool `json:"allowUnmanagedPods,omitempty"`

	// AllowLocalVolumes gives up the data of persistent volumes that live on a node.
	// Otherwise each blocks its node. A pod that claims one may never be scheduled again,
	// so its workload is not waited for.
	// +optional
	AllowLocalVolumes bool `json:"allowLocalVolumes,omitempty"`

	// ForceAfterTimeout deletes the pods that are left at cyclingTimeout, whatever
	// their budgets and do-not-disrupt annotations say.
	// +optional
	ForceAfterTimeout bool `json:"forceAfterTimeout,omitempty"`

	// DeleteUnreadyAfter deletes a pod whose budget refuses its eviction once it
	// has been unready for this long. The default is never.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="must be above zero; leave it out for never"
	// +optional
	DeleteUnreadyAfter Duration `json:"deleteUnreadyAfter,omitempty"`

	// LabelsToRemove are label keys taken off a pod just before its eviction, and
	// put back if that is refused. A key that the pod's budget or owner selects on
	// blocks the node.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=317
	// +optional
	LabelsToRemove []string `json:"labelsToRemove,omitempty"`

	// IgnorePodsLabels names pods that method Wait does not wait for: those with
	// any of these label keys set to one of its values.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	IgnorePodsLabels map[string]LabelValues `json:"ignorePodsLabels,omitempty"`

	// IgnoreNamespaces names namespaces whose pods method Wait does not wait for.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=63
	// +optional
	IgnoreNamespaces []string `json:"ignoreNamespaces,omitempty"`

	// SingleReplica is Evict, or Restart to move the pod of a one-replica
	// Deployment with no downtime, by that Deployment's own rolling update.
	// +kubebuilder:default=Evict
	// +optional
	SingleReplica SingleReplica `json:"singleReplica,omitempty"`

	// SurgePods moves a Deployment's pod whose budget leaves no room by having an extra
	// pod Ready first. The Deployment itself is not changed.
	// +optional
	SurgePods bool `json:"surgePods,omitempty"`

	// Canary cycles a few nodes first and watches them before the rest start.
	// +optional
	Canary *Canary `json:"canary,omitempty"`

	// Stages come after the canaries. Once a stage's nodes are done, no other starts
	// until it has soaked and been approved. After the last, the rest follow.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Stages []Stage `json:"stages,omitempty"`

	// ZoneOrder is Spread, the default, or OneAtATime, which finishes a zone before it
	// starts a node in the next.
	// +optional
	ZoneOrder ZoneOrder `json:"zoneOrder,omitempty"`
}

// LabelValues are values of one label.
// +kubebuilder:validation:MaxItems=64
// +kubebuilder:validation:items:MaxLength=63
type LabelValues []string

// Canary cycles a few nodes first and watches them before the rest start.
type Canary struct {
	// Nodes is how many nodes go first.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=20
	// +optional
	Nodes int32 `json:"nodes,omitempty"`

	// Soak is how long each canary, its checks and the workloads moved for it must
	// stay healthy. Under Surge its old machine is kept meanwhile.
	// +kubebuilder:default="5m"
	// +optional
	Soak Duration `json:"soak,omitempty"`
}
