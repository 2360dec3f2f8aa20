package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/internal/cli/progress"
)

// completionTimeout keeps an unreachable cluster from freezing the shell.
const completionTimeout = 3 * time.Second

// completions offers the names that list returns, but for those already given.
func (p *plugin) completions(list func(context.Context) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if p.connect() != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		names, _ := list(ctx) // a shell has nowhere to show an error
		var offers []cobra.Completion
		for _, name := range names {
			if strings.HasPrefix(name, typed) && !slices.Contains(given, name) {
				offers = append(offers, progress.Clean(name))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func (p *plugin) completeNodeGroups(cmd *cobra.Command, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return p.completions(func(ctx context.Context) (names []string, err error) {
		groups, err := p.nodeGroups(ctx, &choice{}, nil)
		for i := range groups {
			names = append(names, groups[i].Name)
		}
		return names, err
	})(cmd, given, typed)
}

// completeRequests offers those that offer accepts, or all if it is nil.
func (p *plugin) completeRequests(offer func(*v1.CycleNodeRequest) bool) cobra.CompletionFunc {
	return p.completions(func(ctx context.Context) (names []string, err error) {
		requests, err := p.requests(ctx, nil)
		for _, r := range requests {
			if offer == nil || offer(r) {
				names = append(names, r.Name)
			}
		}
		return names, err
	})
}

func (p *plugin) completeFlags(root *cobra.Command) {
	for flag, complete := range map[string]cobra.CompletionFunc{
		"output": cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp),
		"context": func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			config, _ := p.kube.ToRawKubeConfigLoader().RawConfig() // an unreadable one has no contexts
			return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
		},
	} {
		cobra.CheckErr(root.RegisterFlagCompletionFunc(flag, complete))
	}
}
