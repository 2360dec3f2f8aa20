package fact

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/drain"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/marks"
	"github.com/cyclekit/kit/cyclekit/internal/settings"
	"github.com/cyclekit/kit/providers"
)

// Effect is one piece of I/O. Whoever performs it fills in the fields after the blank
// line, and then hands it back with its error. An object that is not there is nil, and
// no error.
type Effect interface{ Result() *Outcome }

// Outcome is set when an effect is handed back.
type Outcome struct {
	Done bool
	Err  error
	At   time.Time
}

// Result implements Effect.
func (o *Outcome) Result() *Outcome { return o }

// Ping finds out whether the API server answers.
type Ping struct{ Outcome }

// SaveJournal is journal.Store's Save.
type SaveJournal struct {
	Outcome
	// Journal is a copy, whose metadata and traceParent are brought up to date.
	Journal *v1.CycleNodeStatus
}

// RemoveJournal is journal.Store's Remove, of a copy.
type RemoveJournal struct {
	Outcome
	Journal *v1.CycleNodeStatus
}

// ReadJournal reads one live.
type ReadJournal struct {
	Outcome
	Name string

	Journal *v1.CycleNodeStatus
}

// ReadNode reads one live.
type ReadNode struct {
	Outcome
	Name string
	// Cached is the UID that the cache had under that name.
	Cached types.UID

	Node *corev1.Node
}

// ListNodes lists live those with a label's value, or all if Label is empty.
type ListNodes struct {
	Outcome
	Label, Value string

	Nodes []*corev1.Node
}

// Mark edits each Node, with a write that fails if it has changed. It then reads the Node
// and tries again, as it does if the edit would change nothing. A Node that has gone or
// has another UID is left out, and one that fails does not stop the rest.
type Mark struct {
	Outcome
	Nodes []*corev1.Node
	Edit  marks.Edit
	// Exact is for an edit that is right only for these very versions: nothing is read.
	Exact bool

	// Marked are the versions that it left. Of a whole fleet, they are left to the watch.
	Marked []*corev1.Node
}

// DeleteNode deletes this very version of a Node.
type DeleteNode struct {
	Outcome
	Node *corev1.Node
}

// ListPods lists a node's pods, live or from a watch. The watch wakes the asker for each
// change from then on.
type ListPods struct {
	Outcome
	Node    string
	Watched bool

	Pods []corev1.Pod
}

// Evict is drain.Drainer's. Its progress is valid beside an error.
type Evict struct {
	Outcome
	Pods     []corev1.Pod
	Settings settings.Settings
	// Gentle is for a surplus, and Force deletes pods whatever their budgets say.
	Gentle, Force bool
	// StuckAfter, if not nil, is how long past its grace period a pod counts as gone.
	StuckAfter *time.Duration
	// Since is when the first pod was moved off the node, or zero.
	Since time.Time

	Progress drain.Progress
}

// EvictAgent evicts a DaemonSet's pod, so that it is made anew.
type EvictAgent struct {
	Outcome
	Pod *corev1.Pod
}

// RestoreLabels is drain.Drainer's.
type RestoreLabels struct {
	Outcome
	Pods []corev1.Pod
}

// Inspect is drain.Drainer's.
type Inspect struct {
	Outcome
	Pods     []corev1.Pod
	Settings settings.Settings

	Findings []drain.Finding
}

// InspectNode is drain.Drainer's, from a list of volumes that was begun after a time.
type InspectNode struct {
	Outcome
	Node  *corev1.Node
	After time.Time

	Findings []drain.Finding
}

// PodVolumes is what a pod's volumes ask of a node.
type PodVolumes struct {
	Drivers    []string
	Affinities []*corev1.NodeSelector
}

// ReadVolumes reads those of a pod.
type ReadVolumes struct {
	Outcome
	Pod *corev1.Pod

	Volumes PodVolumes
}

// ListDrivers names the CSI drivers that have registered on a node.
type ListDrivers struct {
	Outcome
	Node string

	Drivers []string
}

// CollectEvidence describes a Node and a pod that is failing: one of Workload if that is set,
// or else one on the Node. What it has found is valid beside an error.
type CollectEvidence struct {
	Outcome
	Node     string
	Workload Workload

	Evidence v1.Evidence
}

// FindZonalPod describes one of some pods that cannot leave its zone, if there is one.
type FindZonalPod struct {
	Outcome
	Pods []corev1.Pod

	Message string
}

// ListVolumes is drain.Drainer's AttachedVolumes.
type ListVolumes struct {
	Outcome
	Node string
	Pods []corev1.Pod

	Volumes []string
}

// ReadWorkload reads one live. One that is gone, or going, has no replicas.
type ReadWorkload struct {
	Outcome
	Workload Workload

	Version string
	// Replicas are wanted, Pods exist, and Ready are ready.
	Replicas, Pods, Ready int32
	// Uncounted is set if nothing says how many pods it wants, so that Replicas is only Pods.
	Uncounted bool
	// Stopping are the terminating pods that Pods leaves out, if they were counted one by one.
	Stopping int32
	// Neighbours are the other such owners in its namespace, as the same list of pods has shown them.
	Neighbours []*ReadWorkload
	// Deployment owns it, if it is a ReplicaSet.
	Deployment string
	// RestartedAt is that of a Deployment's last rolling restart.
	RestartedAt time.Time
}

// ReadDaemonSet reads one from the cache.
type ReadDaemonSet struct {
	Outcome
	Namespace, Name string

	DaemonSet *appsv1.DaemonSet
}

// FindBehind looks at one node, or at all if Node is empty.
type FindBehind struct {
	Outcome
	Node string

	Behind Behind
}

// ReadRequest reads one live.
type ReadRequest struct {
	Outcome
	Name string
	// Cached is the UID that the cache had under that name.
	Cached types.UID

	Request *v1.CycleNodeRequest
}

// ListRequests lists live those of the namespace, or of all.
type ListRequests struct {
	Outcome
	AllNamespaces bool

	Requests []*v1.CycleNodeRequest
}

// PatchRequest changes a request's metadata, or its status, from Before to After.
type PatchRequest struct {
	Outcome
	Before *v1.CycleNodeRequest
	// After is a copy, which becomes what is stored.
	After  *v1.CycleNodeRequest
	Status bool
	// Unlocked makes the change even if the request is no longer at Before's version.
	Unlocked bool
}

// CreateRequest creates one.
type CreateRequest struct {
	Outcome
	// Request becomes what is stored.
	Request *v1.CycleNodeRequest
}

// DeleteRequest deletes the one with this name and UID.
type DeleteRequest struct {
	Outcome
	Request *v1.CycleNodeRequest
}

// ReadNodeGroup reads one live.
type ReadNodeGroup struct {
	Outcome
	Name string

	NodeGroup *v1.NodeGroup
}

// PatchNodeGroup changes a NodeGroup's status, if it is still at Before's version.
type PatchNodeGroup struct {
	Outcome
	Before *v1.NodeGroup
	// After is a copy, which becomes what is stored.
	After *v1.NodeGroup
}

// ValidateChecks fails if a request's HTTP checks or queries could never be made.
type ValidateChecks struct {
	Outcome
	Settings settings.Settings
}

// ListFreezes lists them live. There are none if their CRD is missing.
type ListFreezes struct {
	Outcome
	Began Moment

	Items []v1.CycleFreeze
	// Forbidden is set if the controller may not look.
	Forbidden bool
}

// ReadVersion asks the API server for its version.
type ReadVersion struct {
	Outcome

	Version string
}

// Plan inspects the pods of a dry run's nodes.
type Plan struct {
	Outcome
	Settings settings.Settings
	// Nodes are in the order that they would go.
	Nodes   []v1.PlannedNode
	Objects []*corev1.Node
	// Findings are those known already.
	Findings []v1.Finding
	// LastInZone are the nodes that would leave their zone empty.
	LastInZone []string
	// KeepsNames is set if each replacement is to have its old node's name.
	KeepsNames bool

	Plan    *v1.Plan
	Blocked int32
}

// Probe runs HTTP checks in the background: Trigger on one node, or else each of Health
// on each node.
type Probe struct {
	Outcome
	Nodes   []*corev1.Node
	Health  []v1.HealthCheck
	Trigger *v1.PreTerminationCheck

	// Node and Check are the indexes of those that its error is about.
	Node, Check int
}

// Query asks the queries of some gates, in the background.
type Query struct {
	Outcome
	Gates []v1.Gate
	Began time.Time

	// Answers has one for each gate.
	Answers []QueryAnswer
}

// QueryAnswer is what one query has returned.
type QueryAnswer struct {
	// Series has the labels of one, if there were any.
	Series string
	Err    error
}

// AskGate asks the embedding program's gates whether a request may start a node, in the background.
type AskGate struct {
	Outcome
	Request *v1.CycleNodeRequest

	Decision gates.Decision
}

// Hook is a point at which the embedding program's code runs.
type Hook string

// The hooks.
const (
	BeforeDrain       Hook = "before the drain"
	BeforeTermination Hook = "before the termination"
)

// RunHook runs one for a node, in the background.
type RunHook struct {
	Outcome
	Hook    Hook
	Request *v1.CycleNodeRequest
	Node    v1.NodeIdentity
}

// ReadGroup is the provider's. It runs in the background.
type ReadGroup struct {
	Outcome
	Name  string
	Began Moment

	Group *providers.Group
}

// SweepCloud is the provider's Sweep.
type SweepCloud struct{ Outcome }

// Step is the provider's. One with an intent is the only effect that launches or ends a machine.
// It must not be sent after Expires, nor by a controller that has been deposed.
type Step struct {
	Outcome
	Step    providers.Step
	Expires time.Time

	// Answer is valid beside an error.
	Answer providers.Result
	// Unsent is set if the provider was not called.
	Unsent bool
}
