package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

const freezeKind, freezePrefix = "CycleFreeze", "cyclefreeze.cyclekit.dev/"

func (p *plugin) freezeCommand() *cobra.Command {
	var length, until string
	freeze := &v1.CycleFreeze{}
	cmd := &cobra.Command{
		Use:   "freeze [NAME]",
		Short: "Keep every rollout in the cluster from starting a node; those in flight go on",
		Example: `  kubectl cycle freeze --reason "incident 4711"
  kubectl cycle freeze holidays --until 2030-01-02T08:00:00Z --include-repairs`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, names []string) (err error) {
			// Each freeze is an object of its own, so that nobody's can shorten another's.
			if freeze.Name = strings.Join(names, ""); freeze.Name == "" {
				freeze.GenerateName = "freeze-"
			}
			if freeze.Spec.Until, err = freezeEnd(length, until, time.Now()); err != nil {
				return err
			}
			p.sign(cmd.Context(), &freeze.ObjectMeta)
			if err := p.client.Create(cmd.Context(), freeze); err != nil {
				return err
			}
			if p.say("%s%s created", freezePrefix, freeze.Name); p.format == formatText {
				return nil
			}
			freeze.SetGroupVersionKind(v1.GroupVersion.WithKind(freezeKind))
			freeze.ManagedFields = nil
			return p.encodeObject(freeze)
		}),
	}
	cmd.Flags().StringVar(&freeze.Spec.Reason, "reason", "", "Why, which each request that waits quotes")
	cmd.Flags().StringVar(&length, "for", "", "End by itself after this long, such as 90m or 3d (default: never)")
	cmd.Flags().StringVar(&until, "until", "", "End by itself at this time, such as 2030-01-02T08:00:00Z")
	cmd.Flags().BoolVar(&freeze.Spec.IncludeRepairs, "include-repairs", false, "Hold repairs too")
	cmd.MarkFlagsMutuallyExclusive("for", "until")
	return cmd
}

// freezeEnd returns nil for a freeze without end.
func freezeEnd(length, until string, now time.Time) (*metav1.Time, error) {
	if length != "" {
		d := v1.Duration(length).Or(0)
		if d < time.Second {
			return nil, fmt.Errorf("--for must be a duration such as 90m, 12h or 3d, not %q", length)
		}
		return &metav1.Time{Time: now.Add(d)}, nil
	}
	if until == "" {
		return nil, nil //nolint:nilnil // No end is the default.
	}
	end, err := time.Parse(time.RFC3339, until)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--until must be a time with its zone, such as 2030-01-02T08:00:00Z, not %q", until)
	case !end.After(now):
		return nil, fmt.Errorf("--until %s has passed", until)
	}
	return &metav1.Time{Time: end}, nil
}

func (p *plugin) unfreezeCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:               "unfreeze [NAME... | --all]",
		Short:             "End the named freezes, or the only one",
		ValidArgsFunction: p.completions(p.freezes),
		RunE:              p.connected(func(cmd *cobra.Command, names []string) error { return p.unfreeze(cmd.Context(), names, all) }),
	}
	cmd.Flags().BoolVar(&all, "all", false, "End every freeze, whoever called it")
	return cmd
}

// freezes returns the names of those that hold.
func (p *plugin) freezes(ctx context.Context) (names []string, err error) {
	var list v1.CycleFreezeList
	err = p.client.List(ctx, &list)
	for i := range list.Items {
		if until := list.Items[i].Spec.Until; until == nil || until.After(time.Now()) {
			names = append(names, list.Items[i].Name)
		}
	}
	return names, err
}

func (p *plugin) unfreeze(ctx context.Context, names []string, all bool) error {
	holding, err := p.freezes(ctx)
	switch {
	case err != nil:
		return err
	case len(names) > 0 && all:
		return errors.New("choose freezes by name or with --all, not both")
	case len(names) > 0:
	case len(holding) == 0:
		p.say("No freeze holds.")
	case len(holding) > 1 && !all:
		return fmt.Errorf("%d freezes hold, so name yours or give --all: %s", len(holding), strings.Join(holding, ", "))
	default:
		names = slices.Clone(holding)
	}
	for _, name := range distinct(names) {
		name = strings.TrimPrefix(name, freezePrefix)
		failure := p.client.Delete(ctx, &v1.CycleFreeze{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if err = errors.Join(err, failure); failure == nil {
			p.say("%s%s deleted", freezePrefix, name)
			holding = slices.DeleteFunc(holding, func(other string) bool { return other == name })
		}
	}
	if len(holding) > 0 {
		p.say("Still frozen by %s", strings.Join(holding, ", "))
	}
	return err
}
