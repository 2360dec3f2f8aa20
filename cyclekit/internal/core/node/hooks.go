package node

import (
	"errors"
	"slices"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/internal/core/fact"
)

// hook holds the step until the embedding program's code has returned nil, and fails the node
// if that takes cyclingTimeout. For a node that is down it gets one try, as it may need that node.
func (p *pass) hook(hook fact.Hook) error {
	if !slices.Contains(p.Embedder.Hooks, hook) || slices.Contains(p.drain.hooked, hook) {
		return nil
	}
	err := p.check(string(hook), false, &fact.RunHook{Hook: hook, Request: p.orders.Request, Node: p.Spec.Node})
	answered := !errors.Is(err, fact.ErrNoAnswer)
	switch {
	case err == nil:
	case answered && p.oldIsDown():
		p.Tell(fact.Log{Message: "Going on after a hook has failed, as the node is down", Err: err, Values: []string{"node", p.Spec.Node.Name}})
	case p.Clocks.Run(clockHook, p.orders.Cycling):
		return p.fail(v1.ReasonHookFailed, "the hook %s did not succeed in %s: %v", hook, p.orders.Cycling, err)
	default:
		return holdFor("the hook %s: %v", hook, err)
	}
	p.Clocks.Reset(clockHook)
	p.drain.hooked = append(p.drain.hooked, hook)
	return nil
}
