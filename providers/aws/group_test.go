package aws_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func TestDriftOfEverySource(t *testing.T) {
	for source, want := range map[awssim.Source]string{
		awssim.LatestVersion:       "launches version 3",
		awssim.DefaultVersion:      "launches version 3",
		awssim.NumberedVersion:     "launches version 3",
		awssim.MixedPolicy:         "launches version 3",
		awssim.SSMParameter:        "launches ami-v3",
		awssim.LaunchConfiguration: "configuration workers-3",
	} {
		setup{settings: awssim.Settings{Source: source, EmptyFirstPage: true}}.run(t, func(t *testing.T, w world) {
			// The provider has v2 cached, by which the new instance would be outdated.
			w.sim.Publish(group, "v3")
			w.sim.Grow(group, 1)
			w.rounds(1)
			for i, id := range w.Members() {
				if drift := w.Group.Members[id].Drift; i < size && !strings.Contains(drift, want) || i == size && drift != "" {
					t.Errorf("source %q: instance %d has the drift %q", source, i, drift)
				}
			}
			if len(w.Members()) != size+1 {
				t.Errorf("source %q: read %v", source, w.Members())
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, tc := range map[string]struct {
		setup
		want       string
		canReplace bool
	}{
		"Weights":             {setup{settings: awssim.Settings{Weighted: true}}, "WeightedCapacity", false},
		"WeightsInZones":      {setup{settings: awssim.Settings{Weights: []int{2, 4}}}, "suspend-processes --auto-scaling-group-name workers", false},
		"OutdatedWarmPool":    {setup{settings: awssim.Settings{WarmPool: true}, limits: []int{0, size + 2}}, "holds 2 instances from an older template", false},
		"DegradedNodegroup":   {setup{settings: awssim.Settings{EKSCluster: "prod", EKSIssue: "AccessDenied"}}, "as DEGRADED: AccessDenied", false},
		"SpotMix":             {setup{settings: awssim.Settings{LoadBalancer: true, SpotPercent: 50}}, "mixes On-Demand and Spot", true},
		"Deleting":            {setup{settings: awssim.Settings{Deleting: true}}, "Delete in progress", false},
		"LaunchSuspended":     {setup{settings: awssim.Settings{Suspended: []string{"Launch"}}}, "Launch process", false},
		"TerminateSuspended":  {setup{settings: awssim.Settings{Suspended: []string{"Terminate"}}}, "Terminate process", false},
		"NoRegistration":      {setup{settings: awssim.Settings{LoadBalancer: true, Suspended: []string{"AddToLoadBalancer"}}}, "AddToLoadBalancer", false},
		"WarmPool":            {setup{settings: awssim.Settings{LoadBalancer: true, WarmPool: true}, current: true}, "warm pool", true},
		"LaunchConfiguration": {setup{settings: awssim.Settings{LoadBalancer: true, Source: awssim.LaunchConfiguration}}, "launch configuration", true},
		"Pinned":              {setup{settings: awssim.Settings{LoadBalancer: true}, limits: []int{size, size}}, "MaxSize equals", true},
	} {
		t.Run(name, func(t *testing.T) {
			tc.run(t, func(t *testing.T, w world) {
				wantError(t, w.Finish(t.Context(), w.begin(1)...), providers.Blocked, tc.want)
				if calls := w.calls(cloudsim.Mutation); calls != nil || tc.canReplace != (w.Group.ReplaceBlockers == nil) {
					t.Errorf("made the calls %v, with the ReplaceBlockers %q", calls, w.Group.ReplaceBlockers)
				}
			})
			if tc.opts = []aws.Option{aws.WithStandbyFallback()}; tc.canReplace {
				tc.run(t, func(t *testing.T, w world) { w.reach(providers.Surge, w.begin(1)...) })
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	for want, settings := range map[string]awssim.Settings{
		"":                    {},
		"suspend AZRebalance": {LoadBalancer: true, EKSCluster: "prod"},
		"maxNodeAge":          {MaxInstanceLifetime: 24 * time.Hour},
		"CapacityRebalance":   {SpotPercent: 100, CapacityRebalance: true},
		"another market":      {SpotPercent: 50},
	} {
		setup{settings: settings}.run(t, func(t *testing.T, w world) {
			if got := w.Group.Warnings; len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestBadConfiguration(t *testing.T) {
	const secret = "hush-hush"
	credentials := func(c awssdk.Credentials, err error) func(*awssdk.Config) {
		return func(cfg *awssdk.Config) {
			cfg.Credentials = awssdk.CredentialsProviderFunc(func(context.Context) (awssdk.Credentials, error) { return c, err })
		}
	}
	arn := func(region, account string) string {
		return "arn:aws:autoscaling:" + region + ":" + account + ":autoScalingGroup:0:autoScalingGroupName/" + group
	}
	sim := awssim.New(cloudsim.Timing{}, awssim.WithSettings(awssim.Settings{VendorDefaults: true}))
	defer sim.Close()
	sim.AddGroup(cloudsim.GroupSpec{Name: group, Size: 1})

	for name, tc := range map[string]struct {
		group  string
		change func(*awssdk.Config)
		kind   providers.Kind
		want   string
	}{
		"WrongKey": {group, credentials(awssdk.Credentials{AccessKeyID: secret, SecretAccessKey: secret, SessionToken: secret}, nil),
			providers.Denied, "does not accept these credentials"},
		"NoCredentials":   {group, credentials(awssdk.Credentials{}, errors.New("process printed "+secret)), providers.Denied, "no usable AWS credentials"},
		"WrongRegion":     {group, func(c *awssdk.Config) { c.Region = "eu-west-1" }, providers.NotFound, `"workers" in region eu-west-1`},
		"NoRegion":        {group, func(c *awssdk.Config) { c.Region = "" }, providers.NotFound, "AWS_REGION"},
		"ARNOtherRegion":  {arn("eu-west-1", "123456789012"), nil, providers.NotFound, "configured for us-east-1"},
		"ARNOtherAccount": {arn(awssim.Region, "999999999999"), nil, providers.NotFound, "another account"},
		"Malformed":       {"arn:aws:s3:::bucket", nil, providers.NotFound, "is not the name or ARN"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := sim.LoopbackConfig()
			if tc.change != nil {
				tc.change(&cfg)
			}
			_, err := aws.New(cfg).ReadGroup(t.Context(), tc.group)
			wantError(t, err, tc.kind, tc.want)
			if strings.Contains(err.Error(), secret) {
				t.Errorf("the error holds a credential: %v", err)
			}
		})
	}
	g, err := aws.New(sim.LoopbackConfig()).ReadGroup(t.Context(), arn(awssim.Region, "123456789012"))
	if err != nil || g.ID != group {
		t.Errorf("reading by ARN gave %+v, %v", g, err)
	}
}

func TestALargeGroupIsLookedUpOnce(t *testing.T) {
	setup{settings: awssim.Settings{Source: awssim.SSMParameter}}.run(t, func(t *testing.T, w world) {
		w.sim.Grow(group, 5000-size)
		w.rounds(1)
		before := len(w.calls(cloudsim.OtherRead))
		w.sim.Publish(group, "v3")
		time.Sleep(10 * time.Second)
		w.rounds(1)
		drifted := 0
		for _, m := range w.Group.Members {
			if m.Drift != "" {
				drifted++
			}
		}
		if reads := w.calls(cloudsim.OtherRead)[before:]; drifted != 5000 || strings.Contains(strings.Join(reads, " "), "DescribeInstances") {
			t.Errorf("%d instances drifted, after the reads %v", drifted, reads)
		}
	})
}
