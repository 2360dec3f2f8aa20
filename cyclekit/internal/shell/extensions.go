package shell

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/gates"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

const gateTimeout = 30 * time.Second

// Extensions are the embedding program's own code.
type Extensions struct {
	Gates []gates.Gate
	Hooks []Hook
}

// Hook is code to run at one point of each node's steps.
type Hook struct {
	At  fact.Hook
	Run func(context.Context, *corev1.Node) error
}

func (x Extensions) embedder() fact.Embedder {
	e := fact.Embedder{Gate: len(x.Gates) > 0}
	for _, h := range x.Hooks {
		e.Hooks = append(e.Hooks, h.At)
	}
	return e
}

type requestKey struct{}

// RequestOf returns the request that an extension is called for, or nil. It must not be changed.
func RequestOf(ctx context.Context) *v1.CycleNodeRequest {
	r, _ := ctx.Value(requestKey{}).(*v1.CycleNodeRequest)
	return r
}

func (s *Shell) askGate(ctx context.Context, e *fact.AskGate) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, requestKey{}, e.Request), gateTimeout)
	defer cancel()
	e.Decision, _ = gates.All(gates.Func(func(ctx context.Context) (_ gates.Decision, err error) {
		defer panicAsError(ctx, &err)
		return gates.All(s.Extensions.Gates...).Check(ctx)
	})).Check(ctx) // an error comes with a denial that quotes it
}

// panicAsError keeps a bug in an extension from ending the controller at each start, which
// would leave a node cordoned for good.
func panicAsError(ctx context.Context, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it has panicked: %v", cause)
		log.FromContext(ctx).Error(*err, "A gate or a hook has failed", "stack", string(debug.Stack()))
	}
}

func (s *Shell) runHook(ctx context.Context, e *fact.RunHook) (err error) {
	defer panicAsError(ctx, &err)
	node, err := get[corev1.Node](ctx, s.Cluster.Live, "node", "", e.Node.Name)
	if err != nil {
		return err
	}
	if node == nil {
		node = &corev1.Node{Spec: corev1.NodeSpec{ProviderID: e.Node.ProviderID}}
		node.Name = e.Node.Name
	}
	// A hook changes the world, which a deposed controller must not.
	if err := s.Cluster.Fence.Check(ctx); err != nil {
		return fmt.Errorf("checking for another controller: %w", err)
	}
	for _, h := range s.Extensions.Hooks {
		if h.At != e.Hook {
			continue
		}
		if err := h.Run(context.WithValue(ctx, requestKey{}, e.Request), node.DeepCopy()); err != nil {
			return err
		}
	}
	return nil
}
