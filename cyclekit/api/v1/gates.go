package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Stage is a point at which a request stops starting nodes for a while.
type Stage struct {
	// Nodes is how many nodes are done at the end of the stage, those of earlier stages
	// and canaries included: a count, or a percent of the chosen nodes, rounded down to
	// at least 1.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 10000 : self.matches('^([1-9][0-9]{0,3}|([1-9][0-9]?|100)%)$')",message="must be a count from 1 to 10000 or a percent from 1% to 100%"
	Nodes intstr.IntOrString `json:"nodes"`

	// Soak is how long the new nodes, their checks and the moved workloads must then be
	// healthy. The default is no time.
	// +optional
	Soak Duration `json:"soak,omitempty"`

	// Approval also waits until the request's approvedStage has reached this stage.
	// +optional
	Approval bool `json:"approval,omitempty"`
}

// StageStatus is how far a request has come through its stages.
type StageStatus struct {
	// Passed is how many stages are behind it.
	// +optional
	Passed int32 `json:"passed,omitempty"`
	// Replaced is how many new nodes count toward the stages.
	// +optional
	Replaced int32 `json:"replaced,omitempty"`
	// Repeated is set once the next has had to replace one more node, as its new ones were removed.
	// +optional
	Repeated bool `json:"repeated,omitempty"`
	// Soaked is set once the soak of the next is over.
	// +optional
	Soaked bool `json:"soaked,omitempty"`
	// Nodes are the latest new nodes, which a soak watches.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	Nodes []string `json:"nodes,omitempty"`
	// Agents are the DaemonSets, as namespace/name, that have to work on those.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=317
	// +optional
	Agents []string `json:"agents,omitempty"`
	// Workloads are the latest that were moved, which a soak watches too.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Workloads []MovedWorkload `json:"workloads,omitempty"`
}

// ZoneOrder is how a request goes through zones.
// +kubebuilder:validation:Enum=Spread;OneAtATime
type ZoneOrder string

const (
	// ZoneOrderSpread has the nodes in flight in different zones.
	ZoneOrderSpread ZoneOrder = "Spread"
	// ZoneOrderOneAtATime finishes a zone before it starts a node in the next.
	ZoneOrderOneAtATime ZoneOrder = "OneAtATime"
)

// OnFailure is what a request does when a gate's query returns a series.
// +kubebuilder:validation:Enum=Pause;Fail
type OnFailure string

const (
	// OnFailurePause starts no node until the query returns none.
	OnFailurePause OnFailure = "Pause"
	// OnFailureFail halts the request.
	OnFailureFail OnFailure = "Fail"
)

// Gate keeps nodes from starting while a query returns any series, as an alert rule
// would fire, or cannot be asked.
type Gate struct {
	// Name is how status and metrics refer to it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Prometheus is the query, and whom to ask.
	Prometheus PrometheusQuery `json:"prometheus"`

	// OnFailure is Pause, which reopens by itself, or Fail, which halts the request on a
	// series. Both only wait while the query cannot be asked.
	// +kubebuilder:default=Pause
	// +optional
	OnFailure OnFailure `json:"onFailure,omitempty"`
}

// PrometheusQuery is an instant query.
type PrometheusQuery struct {
	// URL is the server's base URL. Its host is a Service's name ending in .svc or
	// .svc.cluster.local, or a host that the controller allows.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://.+')",message="must be a URL that begins with http:// or https://"
	URL string `json:"url"`

	// Query is PromQL that returns nothing while all is well.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`

	// SecretName names a Secret in the request's namespace, with a bearer token under
	// the key token, or TLS material under ca.crt, tls.crt and tls.key.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`
}

// ClosedGate is what keeps the next node from starting.
type ClosedGate struct {
	// Reason is the kind of gate, such as Frozen, Soaking or QueryFiring.
	// +kubebuilder:validation:MaxLength=128
	Reason string `json:"reason"`
	// Name tells it from others of its kind, if there can be several.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Message says why it is closed.
	Message Message `json:"message"`
	// AskedEvery is the longest that it goes without being asked again.
	// +optional
	AskedEvery Duration `json:"askedEvery,omitempty"`
	// Until is when it opens if nothing changes, where that is known.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
}
