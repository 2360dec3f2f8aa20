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
	spec, done string
	// check says why the change makes no sense for a request.
	check func(*v1.CycleNodeRequest) error
}

func (p *plugin) pauseCommand() *cobra.Command {
	return p.controlCommand("pause", "Start no new node; those in flight go on",
		control{`{"paused":true}`, "paused", going}, func(r *v1.CycleNodeRequest) bool { return underWay(r) && !r.Spec.Paused })
}

func (p *plugin) resumeCommand() *cobra.Command {
	return p.controlCommand("resume", "Go on with paused requests",
		control{`{"paused":false}`, "resumed", going}, func(r *v1.CycleNodeRequest) bool { return underWay(r) && r.Spec.Paused })
}

func (p *plugin) controlCommand(name, short string, c control, offer func(*v1.CycleNodeRequest) bool) *cobra.Command {
	return &cobra.Command{
		Use: name + " REQUEST...", Short: short, Args: someRequest, ValidArgsFunction: p.completeRequests(offer),
		RunE: p.connected(func(cmd *cobra.Command, names []string) error {
			requests, err := p.control(cmd.Context(), names, c)
			return errors.Join(err, p.encode(names, requests))
		}),
	}
}

func (p *plugin) cancelCommand() *cobra.Command {
	var wait bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "cancel REQUEST...", Short: "Roll back the nodes in flight, and stop", Args: someRequest, ValidArgsFunction: p.completeRequests(underWay),
		RunE: p.connected(func(cmd *cobra.Command, names []string) error {
			requests, err := p.control(cmd.Context(), names, control{`{"cancel":true}`, "told to cancel", cancellable})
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
		return errors.New("name a request; kubectl cycle status lists them")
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

// control returns the requests that it changed. One bad name does not keep the
// others from being stopped.
func (p *plugin) control(ctx context.Context, names []string, c control) (changed []*v1.CycleNodeRequest, err error) {
	for _, name := range distinct(names) {
		r, failure := p.change(ctx, name, c)
		if err = errors.Join(err, failure); failure == nil {
			changed = append(changed, r)
			p.say("%s %s", resourceName(r), c.done)
		}
	}
	return changed, err
}

func (p *plugin) change(ctx context.Context, name string, c control) (*v1.CycleNodeRequest, error) {
	found, err := p.requests(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	r := found[0]
	if err := c.check(r); err != nil {
		return nil, err
	}
	// No version is given: the controller writes status all the time.
	if err := p.client.Patch(ctx, r, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+c.spec+`}`))); err != nil {
		return nil, err
	}
	return r, c.check(r)
}
