package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Phase is where a request is in its life.
// +kubebuilder:validation:MaxLength=32
type Phase string

const (
	// PhasePending requests wait for their groups, or are choosing their nodes.
	PhasePending Phase = "Pending"
	// PhaseCycling requests are replacing nodes.
	PhaseCycling Phase = "Cycling"
	// PhasePaused requests start no new node.
	PhasePaused Phase = "Paused"
	// PhaseHealing requests are rolling back and cleaning up.
	PhaseHealing Phase = "Healing"
	// PhaseSuccessful requests have seen every chosen machine gone.
	PhaseSuccessful Phase = "Successful"
	// PhaseFailed requests have a reason and a message that say why.
	PhaseFailed Phase = "Failed"
	// PhaseCancelled requests were stopped on purpose.
	PhaseCancelled Phase = "Cancelled"
	// PhasePlanned requests are finished dry runs.
	PhasePlanned Phase = "Planned"
)

// Ended reports whether p is final. It is set only once clean-up is done.
func (p Phase) Ended() bool {
	return p == PhaseSuccessful || p == PhaseFailed || p == PhaseCancelled || p == PhasePlanned
}

// Types of a request's conditions.
const (
	// ConditionAccepted is false for a request outside the controller's namespace.
	ConditionAccepted = "Accepted"
	// ConditionFinished is true in every end phase.
	ConditionFinished = "Finished"
	// ConditionSuccessful is true in the phase Successful.
	ConditionSuccessful = "Successful"
	// ConditionFailed is true in the phase Failed.
	ConditionFailed = "Failed"
	// ConditionSuperseded is true of a failed request once a later one has succeeded on the
	// same groups. It then counts against no NodeGroup.
	ConditionSuperseded = "Superseded"
)

// Reason says why a request stopped short.
// +kubebuilder:validation:MaxLength=64
type Reason string

const (
	// ReasonInvalidRequest means that the spec names something that is not there or
	// cannot be used. Nothing was touched.
	ReasonInvalidRequest Reason = "InvalidRequest"
	// ReasonCloudRefused means that the cloud denied a call, or that a setting of
	// the group rules the cycle out.
	ReasonCloudRefused Reason = "CloudRefused"
	// ReasonClusterRefused means that the API server kept refusing a call.
	ReasonClusterRefused Reason = "ClusterRefused"
	// ReasonInitialChecksFailed means that a health check failed on an old node.
	ReasonInitialChecksFailed Reason = "InitialChecksFailed"
	// ReasonReplacementFailed means that a new node did not become or stay usable.
	ReasonReplacementFailed Reason = "ReplacementFailed"
	// ReasonReplacementOutdated means that a new node was outdated too.
	ReasonReplacementOutdated Reason = "ReplacementOutdated"
	// ReasonPreTerminationCheckFailed means that such a check ran out of time.
	ReasonPreTerminationCheckFailed Reason = "PreTerminationCheckFailed"
	// ReasonWorkloadsNotRecovered means that moved workloads did not come back.
	ReasonWorkloadsNotRecovered Reason = "WorkloadsNotRecovered"
	// ReasonCanaryFailed means that a canary or its workloads went bad.
	ReasonCanaryFailed Reason = "CanaryFailed"
	// ReasonStageFailed means that new nodes or moved workloads were bad for too much of a soak.
	ReasonStageFailed Reason = "StageFailed"
	// ReasonGateFailed means that the query of a gate with onFailure: Fail returned a series.
	ReasonGateFailed Reason = "GateFailed"
	// ReasonHookFailed means that a hook of the program that embeds the controller kept failing.
	ReasonHookFailed Reason = "HookFailed"
	// ReasonNodesBlocked means that some nodes could not be drained.
	ReasonNodesBlocked Reason = "NodesBlocked"
	// ReasonNodesNotReplaced means that someone removed a chosen Node, or its label,
	// while its machine kept running.
	ReasonNodesNotReplaced Reason = "NodesNotReplaced"
	// ReasonJournalUnreadable means that a journal is damaged or from a later release.
	ReasonJournalUnreadable Reason = "JournalUnreadable"
	// ReasonCleanupIncomplete means that the machines in status.leftovers need a person.
	ReasonCleanupIncomplete Reason = "CleanupIncomplete"
	// ReasonCancelled means that the request was cancelled or deleted.
	ReasonCancelled Reason = "Cancelled"
	// ReasonWindowClosed means that the time allowed for the request ran out.
	ReasonWindowClosed Reason = "WindowClosed"
	// ReasonTemplateChanged means that a new template was published, which has yet to go through the
	// stages or the earlier priorities.
	ReasonTemplateChanged Reason = "TemplateChanged"
)

// Message is text for people.
// +kubebuilder:validation:MaxLength=2048
type Message string

// CycleNodeRequestStatus says how far a request has come.
type CycleNodeRequestStatus struct {
	// Phase is Pending, Cycling, Paused or Healing, and at the end Successful,
	// Failed, Cancelled or Planned. An end phase never changes.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Reason says why the request is healing, has failed or was cancelled.
	// +optional
	Reason Reason `json:"reason,omitempty"`

	// Message says what the request is waiting for, or how it ended.
	// +optional
	Message Message `json:"message,omitempty"`

	// Conditions are Accepted, Finished, Successful, Failed and Superseded.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Groups are the canonical ids of the cloud groups.
	// +kubebuilder:validation:MaxItems=65
	// +kubebuilder:validation:items:MaxLength=512
	// +optional
	Groups []string `json:"groups,omitempty"`

	// RequestedBy is the NodeGroup that generated the request, or else its annotation
	// cyclekit.dev/requested-by, or else the program that wrote its spec.
	// +optional
	RequestedBy Message `json:"requestedBy,omitempty"`

	// ClosedGate is what keeps the next node from starting, if anything does.
	// +optional
	ClosedGate *ClosedGate `json:"closedGate,omitempty"`

	// Stage is how far the request has come through its stages.
	// +optional
	Stage *StageStatus `json:"stage,omitempty"`

	// Evidence is what the first replacement that failed looked like.
	// +optional
	Evidence *Evidence `json:"evidence,omitempty"`

	// StartedAt is when the request locked its groups. It holds them until it ends.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`

	// ChosenAt is when the last of the chosen nodes had been labelled.
	// +optional
	ChosenAt *metav1.Time `json:"chosenAt,omitempty"`

	// Chosen is the controller's record of the chosen machines, as digests of about
	// five bytes each. The request succeeds only once none of them exists.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	Chosen string `json:"chosen,omitempty"`

	// Clocks say how much of each time limit is used up.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Clocks []Clock `json:"clocks,omitempty"`

	// FinishedAt is when the request ended.
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`

	// Progress counts the chosen nodes.
	// +optional
	Progress Progress `json:"progress,omitzero"`

	// CurrentNodes are some of the nodes in flight, the longest waiting first.
	// +kubebuilder:validation:MaxItems=12
	// +optional
	CurrentNodes []NodeProgress `json:"currentNodes,omitempty"`

	// BlockedNodes are some of the nodes that cannot be drained, restored ones first.
	// +kubebuilder:validation:MaxItems=25
	// +optional
	BlockedNodes []BlockedNode `json:"blockedNodes,omitempty"`

	// PassedCanaries are the old nodes whose replacements have passed their soak.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	PassedCanaries []string `json:"passedCanaries,omitempty"`

	// Leftovers name machines that clean-up could not deal with.
	// +kubebuilder:validation:MaxItems=25
	// +optional
	Leftovers []Message `json:"leftovers,omitempty"`

	// Warnings name what makes this cycle riskier without ruling it out.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Warnings []Message `json:"warnings,omitempty"`

	// Plan is the result of a dry run.
	// +optional
	Plan *Plan `json:"plan,omitempty"`

	// TraceParent is the W3C trace context of the request's trace.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	TraceParent string `json:"traceParent,omitempty"`
}

// Progress counts the chosen nodes.
type Progress struct {
	// Total is how many nodes were chosen.
	// +optional
	Total int32 `json:"total"`
	// Done is how many of them are gone or skipped.
	// +optional
	Done int32 `json:"done"`
	// Skipped is how many no longer matched the spec when their turn came.
	// +optional
	Skipped int32 `json:"skipped,omitempty"`
	// InFlight is how many are being replaced or rolled back.
	// +optional
	InFlight int32 `json:"inFlight"`
	// Blocked is how many are known not to drain.
	// +optional
	Blocked int32 `json:"blocked"`
}

// NodeProgress is one node in flight.
type NodeProgress struct {
	// Name is the old node's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Step is what is being done to it.
	Step Step `json:"step"`
	// Since is when that step began.
	Since metav1.Time `json:"since"`
	// Replacement is the new node's name, once it has joined.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Replacement string `json:"replacement,omitempty"`
	// Waiting says what the step is waiting for.
	// +optional
	Waiting Message `json:"waiting,omitempty"`
}

// BlockedNode is a node that cannot be drained.
type BlockedNode struct {
	// Name is the node's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Since is when it was first found blocked.
	Since metav1.Time `json:"since"`
	// Restored is set if it blocked mid-drain and was put back into service. It is
	// not tried again.
	// +optional
	Restored bool `json:"restored,omitempty"`
	// Message names what blocks it.
	Message Message `json:"message"`
}

// Plan is what a request would do.
type Plan struct {
	// Nodes are the first of the chosen nodes, in the order that they would go.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Nodes []PlannedNode `json:"nodes,omitempty"`
	// Pods is how many pods would move, over all nodes.
	Pods int32 `json:"pods"`
	// Stages is how many nodes would be done at the end of each stage.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Stages []int32 `json:"stages,omitempty"`
	// Zones are the first zones in the order that they would go, under OneAtATime.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	// +optional
	Zones []string `json:"zones,omitempty"`
	// Estimate is how long it would take, with its soaks but with no wait for an approval,
	// a gate or a blocked node.
	// +optional
	Estimate Duration `json:"estimate,omitempty"`
	// EstimateBasis says how long one node is taken to need, and why.
	// +optional
	EstimateBasis Message `json:"estimateBasis,omitempty"`
	// Findings are what would block or hurt, blockers first. Pods with one cause
	// share a finding.
	// +kubebuilder:validation:MaxItems=40
	// +optional
	Findings []Finding `json:"findings,omitempty"`
	// OmittedFindings is how many more findings there are.
	// +optional
	OmittedFindings int32 `json:"omittedFindings,omitempty"`
}

// PlannedNode is one node of a plan.
type PlannedNode struct {
	// Name is the node's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Zone is where it runs.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Zone string `json:"zone,omitempty"`
	// Pods is how many pods would move off it.
	Pods int32 `json:"pods"`
	// Blocked is set if it cannot be drained as things stand.
	// +optional
	Blocked bool `json:"blocked,omitempty"`
}

// Finding is something that would block or hurt a request.
type Finding struct {
	// Reason is the kind of finding, such as BudgetNeverAllows.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// Blocks is set if it would keep nodes from being replaced.
	// +optional
	Blocks bool `json:"blocks,omitempty"`
	// Forecast is set if that is only what a budget suggests. Each such node gets a try.
	// +optional
	Forecast bool `json:"forecast,omitempty"`
	// Node is the first node that it concerns, if any.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`
	// Count is how many pods or groups it concerns.
	Count int32 `json:"count"`
	// Message describes the first case.
	Message Message `json:"message"`
	// Remedy says what to do about it.
	// +optional
	Remedy Message `json:"remedy,omitempty"`
}
