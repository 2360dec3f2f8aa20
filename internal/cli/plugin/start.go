package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

type startFlags struct {
	choice
	name         string
	wait, dryRun bool
	timeout      time.Duration
}

func (p *plugin) startCommand() *cobra.Command {
	var f startFlags
	cmd := &cobra.Command{
		Use:   "start (NODEGROUP... | -l SELECTOR | --all)",
		Short: "Create a request for each chosen NodeGroup",
		Example: `  kubectl cycle start workers --wait
  kubectl cycle start -l tier=web --only-outdated --concurrency 25%
  kubectl cycle start workers --dry-run -o yaml > request.yaml`,
		ValidArgsFunction: p.completeNodeGroups,
		RunE:              p.connected(func(cmd *cobra.Command, names []string) error { return p.start(cmd.Context(), &f, names) }),
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&f.name, "name", "", "The request's name (default: the NodeGroup's, with a random suffix)")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "Have the API server check the requests, but create none")
	addWaitFlags(cmd, &f.wait, &f.timeout)
	cmd.MarkFlagsMutuallyExclusive("dry-run", "wait")
	return cmd
}

func (p *plugin) start(ctx context.Context, f *startFlags, names []string) error {
	if f.name != "" && len(names) != 1 {
		return errors.New("--name needs one NodeGroup, by name")
	}
	groups, err := p.nodeGroups(ctx, &f.choice, names)
	if err != nil {
		return err
	}
	// None is started unless all would be accepted.
	requests := make([]*v1.CycleNodeRequest, len(groups))
	for i := range groups {
		requests[i] = f.request(p.namespace(), &groups[i])
		if f.name != "" {
			requests[i].Name, requests[i].GenerateName = f.name, ""
		}
		if err := p.client.Create(ctx, requests[i].DeepCopy(), client.DryRunAll); err != nil {
			return fmt.Errorf("checking the request for NodeGroup %s: %w", groups[i].Name, err)
		}
	}
	for i, r := range requests {
		if f.dryRun {
			p.say("a request for NodeGroup %s would be created", groups[i].Name)
			continue
		}
		p.sign(ctx, &r.ObjectMeta)
		if err := p.client.Create(ctx, r); err != nil {
			return fmt.Errorf("creating the request for NodeGroup %s: %w", groups[i].Name, err)
		}
		p.say("%s created", resourceName(r))
	}
	if f.wait {
		return p.watch(ctx, names, requests, f.timeout, succeeded)
	}
	return p.encode(names, requests)
}

// sign says on a new object who has asked for it. If the API server will not tell, the history
// names this program instead.
func (p *plugin) sign(ctx context.Context, object *metav1.ObjectMeta) {
	var review authenticationv1.SelfSubjectReview
	if p.client.Create(ctx, &review) == nil && review.Status.UserInfo.Username != "" {
		metav1.SetMetaDataAnnotation(object, v1.AnnotationRequestedBy, review.Status.UserInfo.Username)
	}
}
