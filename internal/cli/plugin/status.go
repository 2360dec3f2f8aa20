package plugin

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cyclekit/kit/internal/cli/progress"
)

func (p *plugin) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [REQUEST...]",
		Short: "Show how far requests have come",
		Long: `Show how far the named requests have come, or all of them.

The exit code is 2 if one that is named has ended without success.`,
		ValidArgsFunction: p.completeRequests(nil),
		RunE:              p.connected(func(cmd *cobra.Command, names []string) error { return p.status(cmd.Context(), names) }),
	}
}

func (p *plugin) status(ctx context.Context, names []string) error {
	requests, err := p.requests(ctx, names)
	switch {
	case err != nil:
		return err
	case p.format != formatText:
		err = p.encode(names, requests)
	case len(requests) == 0:
		p.say("There are no requests in namespace %s.", p.namespace())
	default:
		err = p.describe(requests, progress.Status)
	}
	for _, r := range requests {
		if len(names) > 0 && settled(r) {
			err = errors.Join(err, succeeded(r))
		}
	}
	return err
}
