package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// control is a change to a request that is under way.
type control struct {
	// change returns a merge patch of a request's spec, and what that does to it.
	change func(*v1.CycleNodeRequest) (spec, done string)
	// check says why the change makes no sense for a request.
	check func(*v1.CycleNodeRequest) error
}

func always(spec, done string) func(*v1.CycleNodeRequest) (string, string) {
	return func(*v1.CycleNodeRequest) (string, string) { return spec, done }
}

func (p *plugin) pauseCommand() *cobra.Command {
	return p.controlCommand("pause", "Start no new node; those in flight go on",
		control{always(`{"paused":true}`, "paused"), going}, func(r *v1.CycleNodeRequest) bool { return underWay(r) && !r.Spec.Paused })
}

func (p *plugin) resumeCommand() *cobra.Command {
	return p.controlCommand("resume", "Go on with paused requests",
		control{always(`{"paused":false}`, "resumed"), going}, func(r *v1.CycleNodeRequest) bool { return underWay(r) && r.Spec.Paused })
}

const targetsUse = " (REQUEST|NODEGROUP)..."

func (p *plugin) controlCommand(name, short string, c control, offer func(*v1.CycleNodeRequest) bool) *cobra.Command {
	return &cobra.Command{
		Use: name + targetsUse, Short: short, Args: someRequest, ValidArgsFunction: p.completeRequests(offer),
		RunE: p.connected(func(cmd *cobra.Command, names []string) error {
			names, requests, err := p.control(cmd.Context(), names, c)
			return errors.Join(err, p.encode(names, requests))
		}),
	}
}

func (p *plugin) cancelCommand() *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "cancel" + targetsUse, Short: "Roll back the nodes in flight, and stop", Args: someRequest, ValidArgsFunction: p.completeRequests(underWay),
		RunE: p.connected(func(cmd *cobra.Command, names []string) error {
			names, requests, err := p.control(cmd.Context(), names, control{always(`{"cancel":true}`, "told to cancel"), cancellable})
			if wait && len(requests) > 0 {
				return errors.Join(err, p.watch(cmd.Context(), names, requests, timeout, cancelled))
			}
			return errors.Join(err, p.encode(names, requests))
		}),
	}
	addWaitFlags(cmd, &wait, &timeout)
	return cmd
}

func someRequest(_ *cobra.Command, names []string) error {
	if len(names) == 0 {
		return errors.New("name a request or a NodeGroup; kubectl cycle status lists the requests")
	}
	return nil
}

func going(r *v1.CycleNodeRequest) error {
	if r.Status.Phase.Ended() {
		return fmt.Errorf("request %s has already ended %s", r.Name, r.Status.Phase)
	}
	if r.Spec.Cancel || r.DeletionTimestamp != nil || r.Status.Phase == v1.PhaseHealing {
		return fmt.Errorf("request %s is stopping for good", r.Name)
	}
	return nil
}

func cancellable(r *v1.CycleNodeRequest) error {
	if r.Status.Phase.Ended() && r.Status.Phase != v1.PhaseCancelled {
		return going(r)
	}
	return nil
}

func cancelled(r *v1.CycleNodeRequest) error {
	if r.Status.Phase == v1.PhaseCancelled {
		return nil
	}
	return badOutcome(r)
}

// control returns the requests that it changed, and names unless one of those is a NodeGroup's.
// One bad name does not keep the others from being stopped.
func (p *plugin) control(ctx context.Context, names []string, c control) (_ []string, changed []*v1.CycleNodeRequest, err error) {
	for _, name := range distinct(names) {
		t, failure := p.target(ctx, name)
		if failure == nil && t.group != nil {
			names = nil
			t.requests, failure = changeable(t, c)
		}
		err = errors.Join(err, failure)
		for _, r := range t.requests {
			failure := p.change(ctx, r, c)
			if err = errors.Join(err, failure); failure == nil {
				changed = withRequest(changed, r)
			}
		}
	}
	return names, changed, err
}

// changeable returns those of a NodeGroup's requests that c makes sense for, or why there is none.
func changeable(t target, c control) (requests []*v1.CycleNodeRequest, err error) {
	err = fmt.Errorf("NodeGroup %s has no request under way; kubectl cycle freeze keeps any from starting a node", t.group.Name)
	for _, r := range t.requests {
		if !underWay(r) {
			continue
		}
		if err = c.check(r); err == nil {
			requests = append(requests, r)
		}
	}
	if len(requests) > 0 {
		return requests, nil
	}
	return nil, err
}

func (p *plugin) change(ctx context.Context, r *v1.CycleNodeRequest, c control) error {
	if err := c.check(r); err != nil {
		return err
	}
	spec, done := c.change(r)
	// No version is given: the controller writes status all the time.
	if err := p.client.Patch(ctx, r, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))); err != nil {
		return err
	}
	if r.Status.Phase.Ended() || r.Status.Phase == v1.PhaseHealing {
		if err := c.check(r); err != nil {
			return err
		}
	}
	p.say("%s %s", resourceName(r), done)
	return nil
}
