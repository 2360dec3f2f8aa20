// Package aws replaces the instances of EC2 Auto Scaling groups, those of EKS
// managed node groups included.
//
// It surges by moving the old instance to standby, so that the group launches
// another without any change to its desired capacity. Behind a load balancer,
// where standby would take the old instance out of service too early, it calls
// LaunchInstances instead. AZRebalance would answer uneven zones by terminating
// an instance with no drain, so it is suspended around each call that changes
// a zone's count, and resumed once the zones are even.
//
// It is tested against simulators and moto, and has not yet run against a real
// AWS account.
package aws

import (
	"regexp"
	"strings"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/internal/pace"
)

// Provider is the [providers.CloudProvider] for AWS. A group is named by its name or
// its ARN, and an EKS managed node group also by its own ARN or as eks:CLUSTER/NODEGROUP.
//
// In the provider's own account and region, a group's canonical ID is its name. In
// those of [WithRoles] and [WithRegions] it is its ARN, with * for the UUID.
type Provider struct {
	home     *site
	settings settings
	// sites are the others, with "" for the provider's own account.
	sites    map[place]*site
	sts      *sts.Client
	accounts pace.Cache[string]
	// invalid is what is wrong with the options.
	invalid error
}

// site is one region of one account.
type site struct {
	autoscaling *autoscaling.Client
	ec2         *ec2.Client
	eks         *eks.Client
	settings    settings
	// away is set if groups' IDs are ARNs.
	away bool

	reads   pace.Reads
	surveys pace.Surveys
	notices pace.Notices
	// templates is keyed by template and version, nodegroups by name, and the others by group.
	templates    pace.Cache[template]
	nodegroups   pace.Cache[[]string]
	sources      pace.Cache[*types.AutoScalingGroup]
	images       pace.Cache[map[string]string]
	members      pace.Cache[map[string]providers.Member]
	launchErrors pace.Cache[string]
	standbys     pace.Cache[standbys]
	unsettled    pace.Cache[time.Time]
	unguarded    pace.Cache[bool]
	unlisted     pace.Cache[bool]
	unpaused     pace.Cache[bool]
	// resumed is set if our last call resumed AZRebalance, and unresumable if a self-test was denied that.
	resumed, unresumable pace.Cache[bool]
	// launches has when each group last had one.
	launches pace.Cache[bool]
}

var _ providers.CloudProvider = (*Provider)(nil)

// Option changes how a [Provider] works.
type Option interface{ apply(*settings) }

type settings struct {
	standbyFallback, maintenance bool
	roles, regions               []string
}

type optionFunc func(*settings)

func (f optionFunc) apply(s *settings) { f(s) }

// WithStandbyFallback surges by standby where a group behind a load balancer
// cannot use LaunchInstances. The old instance then leaves the load balancer
// before its replacement exists. Without it, such a surge is refused.
func WithStandbyFallback() Option {
	return optionFunc(func(s *settings) { s.standbyFallback = true })
}

// WithMaintenance reports EC2's scheduled events in [providers.Member.Maintenance]. It
// needs ec2:DescribeInstanceStatus, and costs one call for each region in five minutes.
func WithMaintenance() Option { return optionFunc(func(s *settings) { s.maintenance = true }) }

// WithRoles reaches the groups of other accounts by assuming these IAM roles, one for
// each account. Such a group is named by its ARN.
func WithRoles(roleARNs ...string) Option {
	return optionFunc(func(s *settings) { s.roles = append(s.roles, roleARNs...) })
}

// WithRegions allows groups in these regions beside the provider's own, in every
// account. Such a group is named by its ARN.
func WithRegions(regions ...string) Option {
	return optionFunc(func(s *settings) { s.regions = append(s.regions, regions...) })
}

// New returns a provider that uses the region, credentials and endpoint in cfg.
func New(cfg awssdk.Config, opts ...Option) *Provider {
	return newProvider(clients{
		autoscaling.NewFromConfig(cfg).Options(), ec2.NewFromConfig(cfg).Options(),
		eks.NewFromConfig(cfg).Options(), sts.NewFromConfig(cfg).Options(),
	}, opts)
}

// NewFromClients returns a provider that uses the caller's own clients. It turns
// the SDK's retries off for its own calls, since a retry could deliver a
// mutation twice. EKS and STS are reached as Auto Scaling is, at any endpoint of its own.
func NewFromClients(autoScaling *autoscaling.Client, compute *ec2.Client, opts ...Option) *Provider {
	o := autoScaling.Options()
	cfg := awssdk.Config{Region: o.Region, Credentials: o.Credentials, HTTPClient: o.HTTPClient, BaseEndpoint: o.BaseEndpoint}
	return newProvider(clients{o, compute.Options(), eks.NewFromConfig(cfg).Options(), sts.NewFromConfig(cfg).Options()}, opts)
}

// Validate returns what is wrong with the options, with which every read would fail.
func (p *Provider) Validate() error { return p.invalid }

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
