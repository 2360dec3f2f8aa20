package plugin

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cyclekit/kit/internal/cli/progress"
)

func (p *plugin) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [REQUEST|NODEGROUP...]",
		Short: "Show how far requests have come",
		Long: `Show how far the named requests have come, or all of them. For a NodeGroup,
show its state and its requests that are under way, or else its latest.

The exit code is 2 if one that is named has ended without success.`,
		ValidArgsFunction: p.completeRequests(nil),
		RunE:              p.connected(func(cmd *cobra.Command, names []string) error { return p.status(cmd.Context(), names) }),
	}
}

func (p *plugin) status(ctx context.Context, names []string) error {
	groups, requests, err := p.targets(ctx, names)
	switch {
	case err != nil:
		return err
	case p.format != formatText && len(groups) > 0:
		err = p.encode(nil, requests)
	case p.format != formatText:
		err = p.encode(names, requests)
	case len(requests) == 0 && len(groups) == 0:
		p.say("There are no requests in namespace %s.", p.namespace())
	default:
		var texts []string
		for _, g := range groups {
			texts = append(texts, progress.NodeGroup(g, progress.Width(p.Out)))
		}
		for _, r := range requests {
			texts = append(texts, progress.Status(r, progress.Width(p.Out)))
		}
		err = p.print(texts)
	}
	for _, r := range requests {
		if len(names) > 0 && settled(r) {
			err = errors.Join(err, succeeded(r))
		}
	}
	return err
}
