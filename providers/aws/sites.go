package aws

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cyclekit/kit/providers"
)

// expiryWindow renews a role's credentials before a call can be caught by their end.
const expiryWindow = 5 * time.Minute

var (
	rolePattern   = regexp.MustCompile(`^arn:aws[-a-z]*:iam::(\d{12}):role/[\w+=,.@/-]+$`)
	regionPattern = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)
)

type place struct{ account, region string }

// clients are the settings of the provider's own, from which each site's are made.
type clients struct {
	autoscaling autoscaling.Options
	ec2         ec2.Options
	eks         eks.Options
	sts         sts.Options
}

func newProvider(c clients, opts []Option) *Provider {
	p := &Provider{sites: map[place]*site{}, sts: sts.New(c.sts, func(o *sts.Options) {
		o.APIOptions = append(slices.Clone(o.APIOptions), renewing(o.Credentials))
	})}
	for _, opt := range opts {
		opt.apply(&p.settings)
	}
	p.home = c.site(p.settings, "", nil)

	credentials := map[string]awssdk.CredentialsProvider{"": nil}
	for _, role := range slices.Compact(slices.Sorted(slices.Values(p.settings.roles))) {
		switch match := rolePattern.FindStringSubmatch(role); {
		case match == nil:
			p.invalid = fmt.Errorf("%q is not the ARN of a role: write arn:aws:iam::ACCOUNT:role/NAME", role)
		case credentials[match[1]] != nil:
			p.invalid = fmt.Errorf("account %s has several roles: give it one", match[1])
		default:
			assumed := stscreds.NewAssumeRoleProvider(p.sts, role, func(o *stscreds.AssumeRoleOptions) {
				o.RoleSessionName, o.Duration = "cyclekit", time.Hour
			})
			credentials[match[1]] = awssdk.NewCredentialsCache(assumed, func(o *awssdk.CredentialsCacheOptions) { o.ExpiryWindow = expiryWindow })
		}
	}
	for _, region := range p.settings.regions {
		if !regionPattern.MatchString(region) {
			p.invalid = fmt.Errorf("%q is not an AWS region, such as eu-west-1", region)
		}
	}
	for account, assumed := range credentials {
		for _, region := range append([]string{p.home.region()}, p.settings.regions...) {
			p.sites[place{account, region}] = c.site(p.settings, region, assumed)
		}
	}
	p.sites[place{"", p.home.region()}] = p.home
	return p
}

// site returns clients that make no retries. With no region they are the provider's own.
func (c clients) site(s settings, region string, assumed awssdk.CredentialsProvider) *site {
	if region != "" {
		c.autoscaling.Region, c.ec2.Region, c.eks.Region = region, region, region
	}
	if assumed != nil {
		c.autoscaling.Credentials, c.ec2.Credentials, c.eks.Credentials = assumed, assumed, assumed
	}
	return &site{
		settings: s, away: region != "",
		autoscaling: autoscaling.New(c.autoscaling, func(o *autoscaling.Options) {
			o.Retryer, o.RetryMaxAttempts, o.APIOptions = awssdk.NopRetryer{}, 0, append(o.APIOptions, renewing(o.Credentials))
		}),
		ec2: ec2.New(c.ec2, func(o *ec2.Options) {
			o.Retryer, o.RetryMaxAttempts, o.APIOptions = awssdk.NopRetryer{}, 0, append(o.APIOptions, renewing(o.Credentials))
		}),
		eks: eks.New(c.eks, func(o *eks.Options) {
			o.Retryer, o.RetryMaxAttempts, o.APIOptions = awssdk.NopRetryer{}, 0, append(o.APIOptions, renewing(o.Credentials))
		}),
	}
}

func (s *site) region() string { return s.autoscaling.Options().Region }

// locate returns the site that a name leads to. Only the provider's options decide
// which role is assumed.
func (p *Provider) locate(ctx context.Context, name string) (*site, groupRef, error) {
	ref, err := parseName(name)
	switch {
	case p.invalid != nil:
		return nil, ref, providers.Errorf(providers.Blocked, "%w", p.invalid)
	case p.home.region() == "":
		return nil, ref, providers.Errorf(providers.NotFound, "no AWS region is configured: set AWS_REGION")
	case err != nil || ref.region == "":
		return p.home, ref, err
	}
	own, assumed := p.sites[place{"", ref.region}], p.sites[ref.place]
	if own == nil {
		return nil, ref, providers.Errorf(providers.NotFound,
			"%q is in region %q, and the provider is configured for %s: allow it with --aws-regions, or aws.WithRegions", name, ref.region, p.home.region())
	}
	if assumed == nil {
		return own, ref, nil
	}
	if own != p.home {
		return assumed, ref, nil
	}
	// A role in the provider's own account must not give a group a second ID, and so a second lock.
	account, err := p.ownAccount(ctx)
	if account == ref.account {
		return own, ref, nil
	}
	return assumed, ref, err
}

func (p *Provider) ownAccount(ctx context.Context) (string, error) {
	if account, _, ok := p.accounts.Get(""); ok {
		return account, nil
	}
	out, err := invoke(ctx, p.sts.GetCallerIdentity, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", err
	}
	p.accounts.Put("", awssdk.ToString(out.Account))
	return awssdk.ToString(out.Account), nil
}
