package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func (p *plugin) replaceCommand() *cobra.Command {
	var f startFlags
	var group string
	cmd := &cobra.Command{
		Use:   "replace NODE",
		Short: "Replace one node, with the settings of its NodeGroup",
		Long: `Replace one node, with the settings of its NodeGroup.

Only the controller knows which cloud group a node is in. If several NodeGroups
could cover the node, this asks it with a dry run for each.`,
		Example: "  kubectl cycle replace node-7 --wait",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.connected(func(cmd *cobra.Command, names []string) (err error) {
			f.nodes = []string{strings.TrimPrefix(names[0], "node/")}
			if group == "" {
				if group, err = p.nodeGroupOf(cmd.Context(), f.nodes[0]); err != nil {
					return err
				}
			}
			return p.start(cmd.Context(), &f, []string{group})
		}),
	}
	cmd.Flags().StringVar(&group, "nodegroup", "", "The node's NodeGroup (default: found out)")
	cmd.Flags().BoolVar(&f.repair, "repair", false, "Treat the node as broken, so that it is replaced even if it has lost contact")
	addWaitFlags(cmd, &f.wait, &f.timeout)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("nodegroup", p.completeNodeGroups))
	return cmd
}

func (p *plugin) nodeGroupOf(ctx context.Context, name string) (string, error) {
	var node corev1.Node
	if err := p.client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return "", err
	}
	var list v1.NodeGroupList
	if err := p.client.List(ctx, &list); err != nil {
		return "", err
	}
	groups := slices.DeleteFunc(list.Items, func(g v1.NodeGroup) bool {
		selector, err := metav1.LabelSelectorAsSelector(g.Spec.NodeSelector)
		return g.Spec.NodeSelector != nil && (err != nil || !selector.Matches(labels.Set(node.Labels)))
	})
	if len(groups) == 1 {
		return groups[0].Name, nil // its request fails if the node is not in the group
	}
	covering, err := p.covering(ctx, groups, name)
	switch {
	case err != nil:
		return "", err
	case len(covering) == 0:
		return "", fmt.Errorf("no NodeGroup is known to cover node %s; name one with --nodegroup", name)
	case len(covering) > 1:
		return "", fmt.Errorf("the NodeGroups %s all cover node %s; name one with --nodegroup", strings.Join(covering, ", "), name)
	}
	return covering[0], nil
}

// covering returns the NodeGroups whose dry run finds the node.
func (p *plugin) covering(ctx context.Context, groups []v1.NodeGroup, node string) (names []string, err error) {
	requests, err := p.dryRuns(ctx, &choice{nodes: []string{node}}, groups, 2*time.Minute)
	for i, r := range requests {
		if r.Status.Phase == v1.PhasePlanned && r.Status.Progress.Total > 0 {
			names = append(names, groups[i].Name)
		}
	}
	return names, errors.Join(err, p.discard(ctx, requests))
}
