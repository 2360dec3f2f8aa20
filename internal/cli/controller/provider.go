package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"
	"unicode"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"google.golang.org/api/option"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/gcp"
)

// cloudFlags configure the provider, for the controller and the self-test alike.
type cloudFlags struct {
	maintenance, awsStandbyFallback, gcpAllowGKE bool
	awsRoles, awsRegions, gcpProjects            []string
	gcpEndpoint                                  string
}

func (f *cloudFlags) register(set *flag.FlagSet) {
	list := func(into *[]string, name, usage string) {
		set.Func(name, usage, func(value string) error {
			items := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
			if *into = append(*into, items...); len(items) == 0 {
				return errors.New("the list is empty")
			}
			return nil
		})
	}
	set.BoolVar(&f.maintenance, "maintenance-notices", false, "read the cloud's maintenance notices, so that a node with one counts as outdated")
	set.BoolVar(&f.awsStandbyFallback, "aws-standby-fallback", false, "surge by standby where a group behind a load balancer cannot use LaunchInstances")
	list(&f.awsRoles, "aws-roles", "comma-separated `ARNs` of roles to assume, one for each other account")
	list(&f.awsRegions, "aws-regions", "comma-separated `regions` to allow beside AWS_REGION")
	set.BoolVar(&f.gcpAllowGKE, "gcp-allow-gke", false, "work on groups that belong to a GKE node pool")
	list(&f.gcpProjects, "gcp-projects", "comma-separated `IDs` of the only projects to work in (default: any)")
	set.StringVar(&f.gcpEndpoint, "gcp-endpoint", "", "another `URL` for Compute Engine and GKE; no credentials are sent to an http one")
}

func (f flags) newProvider(ctx context.Context) (providers.CloudProvider, error) {
	switch f.provider {
	case "karpenter":
		return newKarpenter(f)
	case "clusterapi":
		return newClusterAPI(f)
	}
	return newCloud(ctx, f.provider, f.cloudFlags)
}

func newCloud(ctx context.Context, cloud string, f cloudFlags) (providers.CloudProvider, error) {
	if cloud == "gcp" {
		return newGCP(ctx, f)
	}
	// Without a margin, credentials can expire while a call is on its way.
	cfg, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithCredentialsCacheOptions(func(o *awssdk.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute }))
	if err != nil {
		return nil, fmt.Errorf("configuring the AWS SDK: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("the AWS region is not set: set AWS_REGION")
	}
	opts := []aws.Option{aws.WithRoles(f.awsRoles...), aws.WithRegions(f.awsRegions...)}
	if f.awsStandbyFallback {
		opts = append(opts, aws.WithStandbyFallback())
	}
	if f.maintenance {
		opts = append(opts, aws.WithMaintenance())
	}
	provider := aws.New(cfg, opts...)
	return provider, provider.Validate()
}

func newGCP(ctx context.Context, f cloudFlags) (providers.CloudProvider, error) {
	var sdk []option.ClientOption
	if f.gcpEndpoint != "" {
		sdk = append(sdk, option.WithEndpoint(f.gcpEndpoint))
	}
	if strings.HasPrefix(f.gcpEndpoint, "http://") {
		sdk = append(sdk, option.WithoutAuthentication())
	}
	opts := []gcp.Option{gcp.WithProjects(f.gcpProjects...)}
	if f.gcpAllowGKE {
		opts = append(opts, gcp.WithGKE())
	}
	if f.maintenance {
		opts = append(opts, gcp.WithMaintenance())
	}
	return gcp.New(ctx, sdk, opts...)
}
