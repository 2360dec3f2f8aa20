// Package aws replaces the instances of EC2 Auto Scaling groups.
//
// It surges by moving the old instance to standby, so that the group launches
// another without any change to its desired capacity. Behind a load balancer,
// where standby would take the old instance out of service too early, it calls
// LaunchInstances instead.
//
// It is tested against simulators and moto, and has not yet run against a real
// AWS account.
package aws

import (
	"regexp"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// Provider is the [providers.CloudProvider] for one account and region. A group
// is named by its name or its ARN, and its canonical ID is its name.
type Provider struct {
	autoscaling *autoscaling.Client
	ec2         *ec2.Client
	settings    settings

	reads pace.Reads
	// templates is keyed by template and version, and the others by group.
	templates    pace.Cache[template]
	sources      pace.Cache[*types.AutoScalingGroup]
	images       pace.Cache[map[string]string]
	members      pace.Cache[map[string]providers.Member]
	launchErrors pace.Cache[string]
}

var _ providers.CloudProvider = (*Provider)(nil)

// Option changes how a [Provider] works.
type Option interface{ apply(*settings) }

type settings struct{ standbyFallback bool }

type optionFunc func(*settings)

func (f optionFunc) apply(s *settings) { f(s) }

// WithStandbyFallback surges by standby where a group behind a load balancer
// cannot use LaunchInstances. The old instance then leaves the load balancer
// before its replacement exists. Without it, such a surge is refused.
func WithStandbyFallback() Option {
	return optionFunc(func(s *settings) { s.standbyFallback = true })
}

// New returns a provider that uses the region, credentials and endpoint in cfg.
func New(cfg awssdk.Config, opts ...Option) *Provider {
	return NewFromClients(autoscaling.NewFromConfig(cfg), ec2.NewFromConfig(cfg), opts...)
}

// NewFromClients returns a provider that uses the caller's own clients. It turns
// the SDK's retries off for its own calls, since a retry could deliver a
// mutation twice.
func NewFromClients(autoScaling *autoscaling.Client, compute *ec2.Client, opts ...Option) *Provider {
	p := &Provider{
		autoscaling: autoscaling.New(autoScaling.Options(), func(o *autoscaling.Options) {
			o.Retryer, o.RetryMaxAttempts = awssdk.NopRetryer{}, 0
		}),
		ec2: ec2.New(compute.Options(), func(o *ec2.Options) {
			o.Retryer, o.RetryMaxAttempts = awssdk.NopRetryer{}, 0
		}),
	}
	for _, opt := range opts {
		opt.apply(&p.settings)
	}
	return p
}

var providerIDPattern = regexp.MustCompile(`^(?:aws://[^/]*/(?:[^/]*/)?)?(i-[0-9a-z]+)$`)

// CanonicalProviderID implements [providers.CloudProvider]. It accepts
// aws:///ZONE/ID, aws:////ID, aws:///ID and a bare instance ID. The canonical
// form is aws:///ID, as not every spelling has the zone.
func (p *Provider) CanonicalProviderID(providerID string) (string, error) {
	if match := providerIDPattern.FindStringSubmatch(providerID); match != nil {
		return providerIDOf(match[1]), nil
	}
	if strings.Contains(providerID, "fargate-") {
		return "", providers.Errorf(providers.NotFound, "provider ID %q is a Fargate task, which belongs to no Auto Scaling group", providerID)
	}
	return "", providers.Errorf(providers.NotFound, "provider ID %q is not of the form aws:///ZONE/INSTANCE-ID", providerID)
}

func providerIDOf(instanceID string) string { return "aws:///" + instanceID }
