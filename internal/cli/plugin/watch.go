package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func (p *plugin) watchCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "watch [REQUEST|NODEGROUP...]",
		Short: "Follow requests until they end",
		Long: `Follow the named requests until they end, or all that are under way.

Interrupting this does not stop them. The exit code is 2 unless all succeed.`,
		ValidArgsFunction: p.completeRequests(underWay),
		RunE: p.connected(func(cmd *cobra.Command, names []string) error {
			groups, requests, err := p.targets(cmd.Context(), names)
			if err != nil {
				return err
			}
			if len(names) == 0 {
				requests = slices.DeleteFunc(requests, func(r *v1.CycleNodeRequest) bool { return !underWay(r) })
			}
			if len(requests) == 0 {
				// Not a success: the one that the caller means may just have failed.
				return fmt.Errorf("no request is under way in namespace %s", p.namespace())
			}
			if len(groups) > 0 {
				names = nil // a NodeGroup gives a List
			}
			return p.watch(cmd.Context(), names, requests, timeout, succeeded)
		}),
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 0, timeoutUsage)
	return cmd
}

const timeoutUsage = "Stop waiting after this long, and leave the requests running (default: never)"

func addWaitFlags(cmd *cobra.Command, wait *bool, timeout *time.Duration) {
	cmd.Flags().BoolVar(wait, "wait", false, "Follow the requests until they end")
	cmd.Flags().DurationVar(timeout, "timeout", 0, timeoutUsage)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *timeout != 0 && !*wait {
			return errors.New("--timeout needs --wait")
		}
		return nil
	}
}

func underWay(r *v1.CycleNodeRequest) bool { return !settled(r) && !r.Spec.DryRun }

// watch shows requests until they end, and then judges each.
func (p *plugin) watch(ctx context.Context, names []string, requests []*v1.CycleNodeRequest, timeout time.Duration, judge func(*v1.CycleNodeRequest) error) error {
	if err := p.follow(ctx, requests, timeout, p.text()); err != nil {
		return errors.Join(fmt.Errorf("%w; only the watching has stopped", err), p.encode(names, requests))
	}
	err := p.encode(names, requests)
	for _, r := range requests {
		err = errors.Join(err, judge(r))
	}
	return err
}
