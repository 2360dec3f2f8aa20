// Package notify tells people when a request starts, replaces a node, meets a blocked one
// or ends, so that nobody has to watch it.
//
// Pass a [Notifier] to cyclekit.WithNotifier. It is called from a goroutine of its
// own, so a slow or dead receiver never delays a cycle. A notice is delivered at
// most once.
package notify

import (
	"context"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// Kind is what has happened. Later releases may add kinds.
type Kind string

const (
	// Started requests have chosen their nodes.
	Started Kind = "Started"
	// Blocked requests have met a node that cannot be drained.
	Blocked Kind = "Blocked"
	// Replaced requests have replaced one more node. A crash can repeat this notice.
	Replaced Kind = "Replaced"
	// Ended requests are in an end phase.
	Ended Kind = "Ended"
)

// Notice is one piece of news about a request.
type Notice struct {
	// Kind is what has happened.
	Kind Kind
	// Request is a copy of the request as it was then.
	Request *v1.CycleNodeRequest
	// Message gives the details. It can quote what users and clouds wrote, so show
	// it as plain text.
	Message string
	// Cluster is the name given to cyclekit.WithClusterName, or "".
	Cluster string
	// Record is the node's, if the kind is [Replaced].
	Record *v1.Replacement
}

// Notifier delivers notices.
type Notifier interface {
	// Notify delivers one notice, and gives up when ctx ends. An error is logged,
	// and the notice is not sent again.
	Notify(ctx context.Context, n Notice) error
}

// Func is a function that is a [Notifier].
type Func func(ctx context.Context, n Notice) error

// Notify calls f.
func (f Func) Notify(ctx context.Context, n Notice) error { return f(ctx, n) }
