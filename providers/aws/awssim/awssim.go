// Package awssim simulates EC2 Auto Scaling over HTTP, so that tests can run
// the real AWS SDK with no account.
//
// Where AWS does not document a behaviour, the simulator takes the worse case:
// a repeated termination decrements again, a decrement for an instance on
// standby costs another instance, a scale-in takes the oldest instance,
// LaunchInstances needs room under MaxSize, and a token replays its failure.
//
// A plain group only keeps its size. With [Settings.VendorDefaults] it also
// acts by itself as one on AWS does, and may terminate instances that no call
// named. [cloudsim.Machine] tells why, and which call provoked it.
package awssim

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"net/http"
	"slices"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/fleet"
	"github.com/cyclekit/kit/providers/internal/wire"
)

// The region and the only credentials that the simulator accepts.
const (
	Region          = "us-east-1"
	AccessKeyID     = "SIMULATEDACCESSKEY"
	SecretAccessKey = "simulated-secret-access-key"
)

const defaultAccount = "123456789012"

// steering keeps the embedded field out of the exported API.
type steering = cloudsim.Cloud

// Cloud is one simulated account. It implements [cloudsim.Cloud], and serves
// the Auto Scaling, EC2, EKS and STS APIs as an [http.Handler].
type Cloud struct {
	steering
	fleet    *fleet.Fleet
	listener wire.Listener
	defaults Settings
	account  string

	// The fleet's lock guards these.
	groups   map[string]*autoScalingGroup
	launches map[string]launch
	notices  map[string]*notice
	// sessions are when each assumed role's access key expires.
	sessions map[string]time.Time
}

var (
	_ cloudsim.Cloud = (*Cloud)(nil)
	_ http.Handler   = (*Cloud)(nil)
)

// Source is where a group finds what to launch, and so what Publish changes.
type Source string

// The sources. All but SSMParameter and LaunchConfiguration publish by adding a
// version to a launch template.
const (
	LatestVersion       Source = ""
	DefaultVersion      Source = "DefaultVersion"
	NumberedVersion     Source = "NumberedVersion"
	MixedPolicy         Source = "MixedPolicy"
	SSMParameter        Source = "SSMParameter"
	LaunchConfiguration Source = "LaunchConfiguration"
)

// Settings are a group's configuration. The zero value is a plain group that
// follows the latest version of a launch template.
type Settings struct {
	// VendorDefaults makes the group behave as one on AWS does. It rebalances its
	// zones, follows its termination policy, honours protection and suspended
	// processes, keeps listing an instance that dies on standby, waits for its load
	// balancer, and fills its warm pool.
	VendorDefaults bool

	// Source is where the group finds what to launch.
	Source Source
	// LoadBalancer attaches a target group.
	LoadBalancer bool
	// WarmPool gives the group a warm pool. It is empty unless VendorDefaults is set,
	// and then holds MaxSize less the desired capacity, up to 100 instances.
	WarmPool bool
	// Weighted makes the group count its capacity in vCPUs. It is only reported.
	Weighted bool
	// Autoscaled tags the group for cluster-autoscaler.
	Autoscaled bool
	// Deleting reports the group as being deleted.
	Deleting bool
	// Suspended names the suspended processes. Without VendorDefaults they are only reported.
	Suspended []string
	// Hooks shows booting and terminating instances as waiting on a lifecycle hook.
	Hooks bool
	// EmptyFirstPage answers each read of the group with an empty page first.
	EmptyFirstPage bool
	// EKSCluster makes the group a managed node group of that cluster. The node
	// group has the group's name, less any prefix "eks-".
	EKSCluster string
	// EKSIssue, such as AccessDenied, reports the node group as DEGRADED.
	EKSIssue string

	// The rest take effect only with VendorDefaults.

	// RebalanceDelay is how long zones may differ by two before the group acts.
	// AWS promises no delay, and the default is none.
	RebalanceDelay time.Duration
	// FullZones are the zones that have no capacity.
	FullZones []string
	// TerminationPolicy is OldestInstance or NewestInstance. With any other, the
	// oldest template goes first. All choose within the fullest zone.
	TerminationPolicy string
	// ProtectNewInstances protects instances from scale-in as they are launched.
	ProtectNewInstances bool
	// DeregistrationDelay is how long an instance takes to leave the LoadBalancer.
	// The default is 300 seconds, and a negative value is none.
	DeregistrationDelay time.Duration
	// StuckLaunchHook holds new instances in Pending:Wait for an hour, and then
	// abandons them.
	StuckLaunchHook bool
	// TerminationHook is how long instances stay in Terminating:Wait.
	TerminationHook time.Duration
	// Weights gives the group one instance type of each weight, launched in turn.
	// Its sizes are then in those units, except for [cloudsim.GroupSpec.Size].
	Weights []int
	// SpotPercent is the share of the group that runs on Spot Instances.
	SpotPercent int
	// CapacityRebalance launches a replacement as soon as [Cloud.Interrupt] warns.
	CapacityRebalance bool
	// MaxInstanceLifetime replaces instances of that age, a tenth of the group at a time.
	MaxInstanceLifetime time.Duration
}

// Option changes a new [Cloud].
type Option interface{ apply(*Cloud) }

type optionFunc func(*Cloud)

func (f optionFunc) apply(c *Cloud) { f(c) }

// WithSettings gives every new group these settings.
func WithSettings(s Settings) Option { return optionFunc(func(c *Cloud) { c.defaults = s }) }

// WithAccount sets the account's ID, which is 123456789012 by default. Its
// instances get other names than those of the default account.
func WithAccount(id string) Option { return optionFunc(func(c *Cloud) { c.account = id }) }

// New returns an account with no groups. Close it after use.
func New(timing cloudsim.Timing, opts ...Option) *Cloud {
	c := &Cloud{
		account:  defaultAccount,
		groups:   map[string]*autoScalingGroup{},
		launches: map[string]launch{},
		notices:  map[string]*notice{},
		sessions: map[string]time.Time{},
	}
	for _, opt := range opts {
		opt.apply(c)
	}
	offset, domain := 0, "ec2.internal"
	if c.account != defaultAccount {
		offset, domain = int(crc32.ChecksumIEEE([]byte(c.account))>>2), c.account+".ec2.internal"
	}
	c.fleet = fleet.New(timing, fleet.Flavor{
		Describe: func(spec cloudsim.GroupSpec) (string, []string) {
			zones := make([]string, spec.Zones)
			for i := range zones {
				zones[i] = fmt.Sprintf("%s%c", Region, 'a'+i)
			}
			return spec.Name, zones
		},
		MemberName: func(_ *fleet.Group, serial int) string { return fmt.Sprintf("i-%08x%09x", offset, serial) },
		Identify: func(_ *fleet.Group, m *fleet.Member) (id, providerID, nodeName string) {
			node := fmt.Sprintf("ip-10-%d-%d-%d.%s", m.Serial>>16&255, m.Serial>>8&255, m.Serial&255, domain)
			return m.Name, "aws:///" + m.Zone + "/" + m.Name, node
		},
		Added: func(g *fleet.Group) {
			a := &autoScalingGroup{Group: g, Settings: c.defaults, launched: map[string]*fleet.Member{}}
			a.Suspended = slices.Clone(a.Suspended)
			c.groups[g.ID] = a
			a.setRules()
			g.SetLimits(0, math.MaxInt16)
			a.fillWarmPool()
		},
	})
	c.steering = c.fleet
	return c
}

// Configure changes a group's settings.
func (c *Cloud) Configure(group string, change func(*Settings)) {
	c.fleet.Edit(group, func(g *fleet.Group) {
		a := c.groups[g.ID]
		change(&a.Settings)
		a.setRules()
		a.fillWarmPool()
		g.Review()
	})
}

// SetLimits sets a group's MinSize and MaxSize, which start far apart. It
// leaves the desired capacity alone, and reads show it after the read lag.
func (c *Cloud) SetLimits(group string, minSize, maxSize int) {
	c.fleet.Edit(group, func(g *fleet.Group) {
		g.SetLimits(minSize, maxSize)
		c.groups[g.ID].fillWarmPool()
	})
}

// Limits returns a group's MinSize and MaxSize.
func (c *Cloud) Limits(group string) (minSize, maxSize int) {
	c.fleet.Edit(group, func(g *fleet.Group) { minSize, maxSize = g.Bounds().Min, g.Bounds().Max })
	return minSize, maxSize
}

// Config returns an SDK configuration that reaches the simulator inside this
// process, with no socket. It works in a testing/synctest bubble.
func (c *Cloud) Config() awssdk.Config { return config("http://127.0.0.1", wire.Client(c)) }

// LoopbackConfig returns an SDK configuration that reaches the simulator at [Cloud.URL].
func (c *Cloud) LoopbackConfig() awssdk.Config {
	server := c.listener.Start(c)
	return config(server.URL, server.Client())
}

// URL starts serving on a loopback port, if need be, and returns the address.
func (c *Cloud) URL() string { return c.listener.Start(c).URL }

// Env returns the environment variables that point another process at [Cloud.URL].
func (c *Cloud) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + c.URL(),
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + AccessKeyID,
		"AWS_SECRET_ACCESS_KEY=" + SecretAccessKey,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Close stops the simulator's timers and its listener.
func (c *Cloud) Close() {
	c.fleet.Close()
	c.listener.Close()
}

func config(url string, client *http.Client) awssdk.Config {
	return awssdk.Config{
		Region:       Region,
		BaseEndpoint: &url,
		HTTPClient:   client,
		Credentials: awssdk.CredentialsProviderFunc(func(context.Context) (awssdk.Credentials, error) {
			return awssdk.Credentials{AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}, nil
		}),
	}
}
