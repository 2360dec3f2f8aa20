package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/progress"
)

func (p *plugin) planCommand() *cobra.Command {
	var c choice
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "plan (NODEGROUP... | -l SELECTOR | --all)",
		Short: "Show what start would do, and what would block it",
		Long: `Show what start would do, and what would block it.

The controller makes the plan, so this creates a dry-run request and deletes it
again. No node or machine is touched. The exit code is 2 if there are blockers.`,
		Example:           "  kubectl cycle plan workers && kubectl cycle start workers",
		ValidArgsFunction: p.completeNodeGroups,
		RunE:              p.connected(func(cmd *cobra.Command, names []string) error { return p.plan(cmd.Context(), &c, names, timeout) }),
	}
	c.addFlags(cmd)
	cmd.Flags().DurationVar(&timeout, "timeout", 2*time.Minute, "How long to wait for the controller; 0 is for ever")
	return cmd
}

func (p *plugin) plan(ctx context.Context, c *choice, names []string, timeout time.Duration) (err error) {
	groups, err := p.nodeGroups(ctx, c, names)
	if err != nil {
		return err
	}
	requests, err := p.dryRuns(ctx, c, groups, timeout)
	defer func() { err = errors.Join(err, p.discard(ctx, requests)) }()
	if err != nil {
		return err
	}
	if p.format == formatText {
		var texts []string
		for i, r := range requests {
			texts = append(texts, "NodeGroup "+progress.Clean(groups[i].Name)+"\n"+progress.Plan(r, progress.Width(p.Out)))
		}
		err = p.print(texts)
	} else {
		err = p.encode(names, requests)
	}
	for i, r := range requests {
		err = errors.Join(err, succeeded(r), unblocked(groups[i].Name, r))
	}
	return err
}

// dryRuns has each group planned. What it returns has to be discarded, after an error too.
func (p *plugin) dryRuns(ctx context.Context, c *choice, groups []v1.NodeGroup, timeout time.Duration) (requests []*v1.CycleNodeRequest, err error) {
	for i := range groups {
		r := c.request(p.namespace(), &groups[i])
		r.GenerateName, r.Spec.DryRun = r.GenerateName+"plan-", true
		// An interrupted call could leave a request whose name we never learn.
		whole, cancel := uninterrupted(ctx)
		err := p.client.Create(whole, r)
		cancel()
		if err != nil {
			return requests, fmt.Errorf("asking for a plan of NodeGroup %s: %w", groups[i].Name, err)
		}
		requests = append(requests, r)
	}
	if err = p.follow(ctx, requests, timeout, nil); errors.Is(err, errTimeout) && requests[0].Status.Phase == "" {
		err = fmt.Errorf("%w; is a controller running for namespace %s?", err, p.namespace())
	}
	return requests, err
}

func unblocked(group string, r *v1.CycleNodeRequest) error {
	plan := r.Status.Plan
	if plan != nil && (r.Status.Progress.Blocked > 0 || slices.ContainsFunc(plan.Findings, func(f v1.Finding) bool { return f.Blocks })) {
		return outcomeError("the plan for " + group + " has blockers")
	}
	return nil
}

// discard deletes dry runs, after an interrupt too.
func (p *plugin) discard(ctx context.Context, requests []*v1.CycleNodeRequest) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	var errs []error
	for _, r := range requests {
		if err := p.client.Delete(ctx, r, client.Preconditions{UID: &r.UID}); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("deleting the dry run %s: %w", r.Name, err))
		}
	}
	return errors.Join(errs...)
}

func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
}
