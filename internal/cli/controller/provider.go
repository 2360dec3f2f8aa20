package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"google.golang.org/api/option"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/gcp"
)

func newProvider(ctx context.Context, f flags) (providers.CloudProvider, error) {
	if f.provider == "gcp" {
		return newGCP(ctx, f)
	}
	cfg, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("configuring the AWS SDK: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("the AWS region is not set: set AWS_REGION")
	}
	var opts []aws.Option
	if f.awsStandbyFallback {
		opts = append(opts, aws.WithStandbyFallback())
	}
	return aws.New(cfg, opts...), nil
}

func newGCP(ctx context.Context, f flags) (providers.CloudProvider, error) {
	var sdk []option.ClientOption
	if f.gcpEndpoint != "" {
		sdk = append(sdk, option.WithEndpoint(f.gcpEndpoint))
	}
	if strings.HasPrefix(f.gcpEndpoint, "http://") {
		sdk = append(sdk, option.WithoutAuthentication())
	}
	var opts []gcp.Option
	if f.gcpAllowGKE {
		opts = append(opts, gcp.WithGKE())
	}
	return gcp.New(ctx, sdk, opts...)
}
