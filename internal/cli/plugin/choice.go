package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

// choice holds the flags that say what to cycle. Plan and start share them, so
// that a plan is of the request that start would make.
type choice struct {
	selector                  string
	all, onlyOutdated, repair bool
	nodes                     []string
	concurrency, maxSurge     string
}

func (c *choice) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&c.selector, "selector", "l", "", "Choose the NodeGroups with these labels")
	flags.BoolVar(&c.all, "all", false, "Choose every NodeGroup")
	flags.StringSliceVar(&c.nodes, "nodes", nil, "Only these nodes of one NodeGroup")
	flags.BoolVar(&c.onlyOutdated, "only-outdated", false, "Only the nodes that are outdated")
	flags.StringVar(&c.concurrency, "concurrency", "", "Nodes cordoned at once, a count or a percent (default: the NodeGroup's)")
	flags.StringVar(&c.maxSurge, "max-surge", "", "Extra machines at once, a count or a percent (default: the NodeGroup's)")
	cmd.Args = c.check
}

func (c *choice) check(cmd *cobra.Command, names []string) error {
	ways := 0
	for _, used := range []bool{len(names) > 0, strings.TrimSpace(c.selector) != "", c.all} {
		if used {
			ways++
		}
	}
	switch {
	case ways != 1:
		return errors.New("choose NodeGroups in one way: by name, with --selector, or with --all")
	case cmd.Flags().Changed("nodes") && strings.TrimSpace(strings.Join(c.nodes, "")) == "":
		// As from a script's query that matched nothing, which must not widen to all nodes.
		return errors.New("--nodes is empty")
	case len(c.nodes) > 0 && len(names) != 1:
		return errors.New("--nodes needs one NodeGroup, by name")
	}
	return nil
}

// nodeGroups returns the chosen ones, of which there is at least one, by priority.
func (p *plugin) nodeGroups(ctx context.Context, c *choice, names []string) ([]v1.NodeGroup, error) {
	var list v1.NodeGroupList
	for _, name := range distinct(names) {
		var group v1.NodeGroup
		if err := p.client.Get(ctx, client.ObjectKey{Name: name}, &group); err != nil {
			return nil, err
		}
		list.Items = append(list.Items, group)
	}
	if len(names) == 0 {
		selector, err := labels.Parse(c.selector)
		if err != nil {
			return nil, fmt.Errorf("--selector: %w", err)
		}
		if err := p.client.List(ctx, &list, client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, err
		}
	}
	if len(list.Items) == 0 {
		return nil, errors.New("no NodeGroup matches")
	}
	slices.SortStableFunc(list.Items, func(a, b v1.NodeGroup) int { return cmp.Compare(a.Spec.Priority, b.Spec.Priority) })
	return list.Items, nil
}

func (c *choice) request(namespace string, group *v1.NodeGroup) *v1.CycleNodeRequest {
	// The API server keeps only 58 characters of a prefix, and plan adds some.
	prefix := strings.TrimRight(group.Name[:min(len(group.Name), 50)], ".-") + "-"
	r := &v1.CycleNodeRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: prefix},
		Spec: v1.CycleNodeRequestSpec{
			CycleSpec: *group.Spec.CycleSpec.DeepCopy(), Selector: group.Spec.NodeSelector.DeepCopy(),
			NodeNames: slices.Clone(c.nodes), OnlyOutdated: c.onlyOutdated,
		},
	}
	if c.onlyOutdated {
		r.Spec.MaxNodeAge, r.Spec.MaxKubeletSkew = group.Spec.Automation.MaxNodeAge, group.Spec.Automation.MaxKubeletSkew
	}
	if c.repair {
		// The dead node may be the very thing that keeps a gate closed.
		r.Spec.Purpose, r.Spec.Gates, r.Spec.CycleSettings.Canary = v1.PurposeRepair, nil, nil
	}
	if c.concurrency != "" {
		r.Spec.CycleSettings.Concurrency = ptr.To(intstr.Parse(c.concurrency))
	}
	if c.maxSurge != "" {
		r.Spec.CycleSettings.MaxSurge = ptr.To(intstr.Parse(c.maxSurge))
	}
	return r
}

// distinct keeps the first of each name.
func distinct(names []string) []string {
	var kept []string
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}
