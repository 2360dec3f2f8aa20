package cyclekit

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
	"github.com/cyclekit/kit/cyclekit/internal/shell"
)

// WithGate lets no node start, for a rollout or a repair, while gate denies. Nodes in
// flight go on. It is asked once for each node, when nothing else holds that back, and after a
// denial when its RetryAfter or an hour has passed. The request's status quotes the denial. A
// check has 30 seconds. Several gates must all allow, and are asked in the order given.
func WithGate(gate gates.Gate) Option {
	return option(func(c *config) { c.extensions.Gates = append(c.extensions.Gates, gate) })
}

// Hook is your own code for an old node. The node goes on once it returns nil. After an error it
// is called again in two seconds, and at the request's cyclingTimeout the request halts. For a node
// that is down it gets one try.
//
// A call has five minutes. A restart may repeat it, and a node whose hook has run can still be rolled
// back. If the Node has been deleted, it has only its name and providerID.
type Hook func(ctx context.Context, node *corev1.Node) error

// WithBeforeDrain runs hook once a node is cordoned, before its pre-termination checks and its
// first eviction. Several run in the order given.
func WithBeforeDrain(hook Hook) Option { return withHook(fact.BeforeDrain, hook) }

// WithBeforeTermination runs hook once a node is drained, at the last moment at which it can be
// rolled back. Several run in the order given.
func WithBeforeTermination(hook Hook) Option { return withHook(fact.BeforeTermination, hook) }

func withHook(at fact.Hook, hook Hook) Option {
	return option(func(c *config) {
		c.extensions.Hooks, c.nilHook = append(c.extensions.Hooks, shell.Hook{At: at, Run: hook}), c.nilHook || hook == nil
	})
}

// RequestOf returns a copy of the request for which a gate or a hook is being called, or nil.
func RequestOf(ctx context.Context) *v1.CycleNodeRequest { return shell.RequestOf(ctx).DeepCopy() }
