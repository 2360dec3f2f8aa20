package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cyclekit/kit/internal/cli/progress"
	"github.com/cyclekit/kit/internal/cli/survey"
)

// withLocal gives the plan command its --local form, which needs no controller.
func (p *plugin) withLocal(plan *cobra.Command) *cobra.Command {
	local := plan.Flags().Bool("local", false, "Only read the cluster, with no CRD or controller; --selector then chooses nodes")
	plan.Long += `

With --local, it only reads, and cyclekit need not be installed. It says which
nodes could not be drained and why: of all nodes, or of those that --selector
or --nodes chooses.`
	plan.Example += "\n  kubectl cycle plan --local -l topology.kubernetes.io/zone=us-east-1a"
	check, run := plan.Args, plan.RunE
	plan.Args = func(cmd *cobra.Command, names []string) error {
		if !*local {
			return check(cmd, names)
		}
		if len(names) > 0 {
			return errors.New("--local knows no NodeGroups; choose nodes with --selector or --nodes")
		}
		return nil
	}
	plan.RunE = func(cmd *cobra.Command, names []string) error {
		if !*local {
			return run(cmd, names)
		}
		f, err := readLocalFlags(cmd)
		if err != nil {
			return err
		}
		return p.planLocally(cmd.Context(), f)
	}
	return plan
}

type localFlags struct {
	selector labels.Selector
	nodes    []string
	timeout  time.Duration
}

func readLocalFlags(cmd *cobra.Command) (f localFlags, err error) {
	flags := cmd.Flags()
	for _, name := range []string{"only-outdated", "concurrency", "max-surge"} {
		if flags.Changed(name) {
			return f, fmt.Errorf("--%s needs the controller, so it does not go with --local", name)
		}
	}
	if f.selector, err = labels.Parse(flags.Lookup("selector").Value.String()); err != nil {
		return f, fmt.Errorf("--selector: %w", err)
	}
	if f.nodes, err = flags.GetStringSlice("nodes"); err != nil {
		return f, err
	}
	if flags.Changed("nodes") && strings.TrimSpace(strings.Join(f.nodes, "")) == "" {
		return f, errors.New("--nodes is empty")
	}
	f.timeout, err = flags.GetDuration("timeout")
	return f, err
}

func (p *plugin) planLocally(ctx context.Context, f localFlags) error {
	if f.timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("%w after %v", errTimeout, f.timeout))
		defer cancel()
	}
	config, err := p.kube.ToRESTConfig()
	if err != nil {
		return err
	}
	config.QPS = -1
	if config.Timeout == 0 {
		config.Timeout = f.timeout // discovery takes no context
	}
	c, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	result, err := survey.Take(ctx, c, f.selector, f.nodes)
	if err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	if err := p.printSurvey(result); err != nil {
		return err
	}
	if slices.ContainsFunc(result.Nodes, func(n survey.Node) bool { return n.Blocked }) {
		return outcomeError("the plan has blockers")
	}
	return nil
}

func (p *plugin) printSurvey(s *survey.Survey) error {
	if p.format == formatText {
		_, err := io.WriteString(p.Out, progress.Survey(s, progress.Width(p.Out)))
		return err
	}
	data, err := json.MarshalIndent(s, "", "    ")
	data = escapeControls(string(data) + "\n")
	if err == nil && p.format == formatYAML {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = p.Out.Write(data)
	}
	return err
}
