package fact

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/notify"
)

// Report is an effect that has no answer and cannot fail.
type Report interface{ report() }

// Event is a Kubernetes Event.
type Event struct {
	Object, Related      runtime.Object
	Warning              bool
	Reason, Action, Note string
}

// Notice is for the notifier.
type Notice struct{ notify.Notice }

// Replaced is the record of one node, for the log, the notifier and its NodeGroup.
type Replaced struct {
	Record v1.Replacement
	// Group is the cloud's. Request is nil if it no longer exists.
	Group   string
	Request *v1.CycleNodeRequest
}

// Log is a line of the log, which is an error if Err is set.
type Log struct {
	Message string
	Err     error
	// Values are keys and values in turn.
	Values []string
}

// Began says that this process has taken up a request or a node.
type Began struct {
	// Request names the one that it is, or is part of.
	Request string
	// Node and Step are empty for a request.
	Node string
	Step v1.Step
	// TraceParent is the stored one, if there is one.
	TraceParent string
}

// Stepped says that a node has left a step.
type Stepped struct {
	From, To v1.Step
	// Exit is the row of the table of steps.
	Exit string
	Took time.Duration
}

// Ended says that a request or a node needs nothing more, watches included.
type Ended struct{ Problem string }

// Watch has the asker woken once a workload has moved on from a version. It ends the
// asker's earlier one, and with no workload does only that.
type Watch struct {
	Workload Workload
	Version  string
}

// Denied says that a NodeGroup's request was needed and withheld.
type Denied struct {
	NodeGroup string
	Purpose   v1.Purpose
	Reason    string
}

// HealthComputed says that a cut-off was worked out afresh.
type HealthComputed struct{}

func (Event) report()          {}
func (Notice) report()         {}
func (Replaced) report()       {}
func (Log) report()            {}
func (Began) report()          {}
func (Stepped) report()        {}
func (Ended) report()          {}
func (Watch) report()          {}
func (Denied) report()         {}
func (HealthComputed) report() {}
