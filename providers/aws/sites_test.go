package aws_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/drive"
	"github.com/cyclekit/kit/providers/internal/wire"
)

const ownAccount, otherAccount, otherRegion = "123456789012", "444455556666", "eu-west-1"

func arnOf(region, account, uuid string) string {
	return "arn:aws:autoscaling:" + region + ":" + account + ":autoScalingGroup:" + uuid + ":autoScalingGroupName/" + group
}

func roleIn(account string) string { return "arn:aws:iam::" + account + ":role/cyclekit" }

// estate is a group of one name in the provider's own account, in another, and in another region.
type estate struct {
	own, other, abroad *awssim.Cloud
	provider           *aws.Provider
}

func withEstate(t *testing.T, test func(*testing.T, estate), opts ...aws.Option) {
	synctest.Test(t, func(t *testing.T) {
		start := func(account string, size int) *awssim.Cloud {
			sim := awssim.New(slow, awssim.WithAccount(account), awssim.WithSettings(awssim.Settings{VendorDefaults: true, EKSCluster: "prod"}))
			t.Cleanup(sim.Close)
			sim.AddGroup(cloudsim.GroupSpec{Name: group, Size: size})
			return sim
		}
		e := estate{own: start(ownAccount, 1), other: start(otherAccount, 2), abroad: start(ownAccount, 3)}
		cfg := e.own.Config()
		cfg.HTTPClient = wire.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			switch signature := r.Header.Get("Authorization"); {
			case strings.Contains(signature+string(body), otherAccount):
				e.other.ServeHTTP(w, r)
			case strings.Contains(signature, otherRegion):
				r.Header.Set("Authorization", strings.Replace(signature, otherRegion, awssim.Region, 1))
				e.abroad.ServeHTTP(w, r)
			default:
				e.own.ServeHTTP(w, r)
			}
		}))
		e.provider = aws.New(cfg, opts...)
		test(t, e)
	})
}

func TestNamesakesHaveOneIDEach(t *testing.T) {
	withEstate(t, func(t *testing.T, e estate) {
		away := arnOf(awssim.Region, otherAccount, "*")
		for name, want := range map[string]struct {
			id   string
			size int
		}{
			group:                                   {group, 1},
			arnOf(awssim.Region, ownAccount, "0"):   {group, 1},
			"eks:prod/workers":                      {group, 1},
			arnOf(awssim.Region, otherAccount, "0"): {away, 2},
			away:                                    {away, 2},
			"arn:aws:eks:us-east-1:" + otherAccount + ":nodegroup/prod/workers/0": {away, 2},
			arnOf(otherRegion, ownAccount, "0"):                                   {arnOf(otherRegion, ownAccount, "*"), 3},
		} {
			g, err := e.provider.ReadGroup(t.Context(), name)
			if err == nil && len(g.Parts) == 1 {
				g, err = e.provider.ReadGroup(t.Context(), g.Parts[0])
			}
			if err != nil || g.ID != want.id || g.Size != want.size {
				t.Errorf("%s: got %+v, %v; want %+v", name, g, err, want)
			}
		}
		for name, want := range map[string]string{
			arnOf(awssim.Region, "999999999999", "0"):              "no role is configured for account 999999999999",
			arnOf(awssim.Region, "999999999999", "0") + "-missing": "no role is configured for account 999999999999",
			arnOf("ap-south-1", otherAccount, "0"):                 "--aws-regions",
			"eks:prod/missing":                                     "No node group found",
			"eks:prod":                                             "eks:CLUSTER/NODEGROUP",
		} {
			_, err := e.provider.ReadGroup(t.Context(), name)
			wantError(t, err, providers.NotFound, want)
		}
	}, aws.WithRoles(roleIn(otherAccount)), aws.WithRegions(otherRegion))
}

func TestARoleInTheOwnAccountGivesNoSecondID(t *testing.T) {
	withEstate(t, func(t *testing.T, e estate) {
		if g, err := e.provider.ReadGroup(t.Context(), arnOf(awssim.Region, ownAccount, "0")); err != nil || g.ID != group {
			t.Errorf("got %+v, %v", g, err)
		}
	}, aws.WithRoles(roleIn(ownAccount)))
}

func TestCredentialsThatExpireAreRenewed(t *testing.T) {
	withEstate(t, func(t *testing.T, e estate) {
		d, err := drive.New(t.Context(), e.provider, e.other, arnOf(awssim.Region, otherAccount, "0"))
		must(t, err)
		defer d.Close()
		r := d.Begin(d.Members()[0], providers.Surge)
		for _, goal := range []providers.Goal{providers.Surge, providers.Retire} {
			e.other.ExpireCredentials()
			d.Aim(r, goal)
			must(t, d.Finish(t.Context(), r))
		}
		assumed := slices.DeleteFunc(e.other.Calls(), func(c cloudsim.Call) bool { return c.Name != "AssumeRole" })
		if len(assumed) < 3 || !slices.Equal(assumed[0].Permissions, granted(t, "iam-policy-accounts.json")) || len(e.own.Calls()) > 1 {
			t.Errorf("the role was assumed by %+v, and the own account got %+v", assumed, e.own.Calls())
		}
	}, aws.WithRoles(roleIn(otherAccount)))
}

func TestOneAccountHoldsUpNoOther(t *testing.T) {
	withEstate(t, func(t *testing.T, e estate) {
		e.other.Intercept(func(cloudsim.Call) cloudsim.Fault { time.Sleep(10 * time.Second); return cloudsim.Deny })
		failure := make(chan error)
		go func() {
			_, err := e.provider.ReadGroup(t.Context(), arnOf(awssim.Region, otherAccount, "0"))
			failure <- err
		}()
		synctest.Wait()
		began := time.Now()
		if _, err := e.provider.ReadGroup(t.Context(), group); err != nil || time.Since(began) > 0 {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
		wantError(t, <-failure, providers.Denied, "sts:AssumeRole")
		time.Sleep(time.Minute)
	}, aws.WithRoles(roleIn(otherAccount)))
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, opt := range map[string]aws.Option{
		"not the ARN of a role": aws.WithRoles("cyclekit"),
		"has several roles":     aws.WithRoles(roleIn(otherAccount), roleIn(otherAccount)+"2"),
		"not an AWS region":     aws.WithRegions("example.com/"),
	} {
		withEstate(t, func(t *testing.T, e estate) {
			_, err := e.provider.ReadGroup(t.Context(), group)
			if wantError(t, err, providers.Blocked, want); e.provider.Validate() == nil {
				t.Error("Validate passes")
			}
		}, opt)
	}
}
