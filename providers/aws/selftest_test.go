package aws_test

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/wire"
	"github.com/cyclekit/kit/providers/selftest"
)

// oddity is a way in which AWS could differ from what the provider assumes.
type oddity struct {
	settings awssim.Settings
	lag      time.Duration
	deny     string
	// call may change a call, or act beside it. says is replaced by instead in each answer.
	call          func(*awssim.Cloud, url.Values)
	says, instead string
	want          string
}

func (o oddity) test(ctx context.Context, t *testing.T, confirm string) (selftest.Report, *awssim.Cloud) {
	o.settings.VendorDefaults, o.settings.DeregistrationDelay = true, -1
	sim := awssim.New(cloudsim.Timing{Boot: 5 * time.Second, Transition: time.Second, ReadLag: o.lag}, awssim.WithSettings(o.settings))
	t.Cleanup(sim.Close)
	sim.AddGroup(cloudsim.GroupSpec{Name: group, Size: 3, Zones: 2})
	sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
		if slices.Contains(call.Permissions, o.deny) {
			return cloudsim.Deny
		}
		return cloudsim.NoFault
	})
	cfg := sim.Config()
	cfg.HTTPClient = wire.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if form, _ := url.ParseQuery(string(body)); o.call != nil {
			o.call(sim, form)
			body = []byte(form.Encode())
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		sim.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, strings.ReplaceAll(answer.Body.String(), o.says, o.instead))
	}))
	return selftest.Run(ctx, aws.New(cfg, aws.WithMaintenance()), selftest.Options{Group: group, Confirm: confirm, Patience: 5 * time.Minute}), sim
}

func TestSelfTestFindsEachBrokenAssumption(t *testing.T) {
	on := func(action string, act func(*awssim.Cloud, url.Values)) func(*awssim.Cloud, url.Values) {
		return func(sim *awssim.Cloud, form url.Values) {
			if form.Get("Action") == action && form.Get("InstanceIds.member.1") != "i-00000000000000000" {
				act(sim, form)
			}
		}
	}
	launches := 0
	oddities := map[string]oddity{
		"Standby":   {settings: awssim.Settings{EKSCluster: "prod", WarmPool: true}, want: "Passed"},
		"Launch":    {settings: awssim.Settings{LoadBalancer: true}, want: "Passed"},
		"ReadsLag":  {lag: 30 * time.Second, want: "FAIL  Reads show a change within 20 seconds"},
		"Wording":   {says: "user request, shrinking", instead: "user request, reducing", want: "FAIL  Scaling activities tell that a decrement"},
		"NoWording": {says: "taken out of service", instead: "retired", want: "FAIL  Scaling activities tell that a termination"},
		"StandbyLaunchesNothing": {want: "FAIL  A surge is rolled back: Surge",
			call: on("EnterStandby", func(_ *awssim.Cloud, form url.Values) { form.Set("ShouldDecrementDesiredCapacity", "true") })},
		"TerminationDecrements": {want: "FAIL  A machine is terminated",
			call: on("TerminateInstanceInAutoScalingGroup", func(_ *awssim.Cloud, form url.Values) { form.Set("ShouldDecrementDesiredCapacity", "true") })},
		"ExitStandbyScalesIn": {want: "which no call named",
			call: on("ExitStandby", func(sim *awssim.Cloud, _ url.Values) { sim.Remove(sim.Machines()[1].ID) })},
		"TokensAreIgnored": {settings: awssim.Settings{LoadBalancer: true}, want: "FAIL  A surge is rolled back, with each call sent twice",
			call: on("LaunchInstances", func(_ *awssim.Cloud, form url.Values) {
				launches++
				form.Set("ClientToken", strings.Repeat("t", launches))
			})},
		"BoundsMove": {want: "FAIL  MinSize and MaxSize",
			call: on("ExitStandby", func(sim *awssim.Cloud, _ url.Values) { sim.SetLimits(group, 1, 9) })},
		"ResumptionDoesNothing": {want: "FAIL  AZRebalance is active",
			call: on("ResumeProcesses", func(_ *awssim.Cloud, form url.Values) { form.Set("ScalingProcesses.member.1", "Launch") })},
		"AccountInAnError": {deny: "autoscaling:ExitStandby", says: "The caller", instead: "arn:aws:sts::123456789012:assumed-role/x/me@example.com of 123456789012",
			want: "<redacted> of <redacted> is not authorized"},
	}
	for _, permission := range granted(t, "iam-policy.json") {
		o := oddity{deny: permission, want: permission, settings: awssim.Settings{EKSCluster: "prod", WarmPool: true}}
		if slices.Contains([]string{"autoscaling:LaunchInstances", "ec2:CreateFleet", "ssm:GetParameters"}, permission) {
			o.settings = awssim.Settings{LoadBalancer: true, Source: awssim.SSMParameter}
			o.want = strings.Replace(permission, "ec2:CreateFleet", "autoscaling:LaunchInstances", 1)
		}
		if permission == "ec2:DescribeLaunchTemplates" {
			o.settings = awssim.Settings{Source: awssim.MixedPolicy}
		}
		oddities[permission] = o
	}
	for name, o := range oddities {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				report, _ := o.test(t.Context(), t, group)
				lines := slices.DeleteFunc(strings.Split(report.String(), "\n"), func(line string) bool { return strings.HasPrefix(line, "ok") })
				if !strings.Contains(strings.Join(lines, "\n"), o.want) || strings.Contains(report.String(), "123456789012") {
					t.Errorf("want %q in:\n%s", o.want, report)
				}
			})
		})
	}
}

func TestSelfTestChangesNothingUnlessConfirmed(t *testing.T) {
	for confirm, fails := range map[string]bool{"": false, "another": true} {
		synctest.Test(t, func(t *testing.T) {
			report, sim := oddity{}.test(t.Context(), t, confirm)
			if report.Failed() != fails || slices.ContainsFunc(sim.Calls(), func(c cloudsim.Call) bool { return c.Kind == cloudsim.Mutation }) {
				t.Errorf("made the calls %+v:\n%s", sim.Calls(), report)
			}
		})
	}
}

func TestAnInterruptedSelfTestRollsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		report, _ := oddity{call: func(sim *awssim.Cloud, _ url.Values) {
			if slices.ContainsFunc(sim.Machines(), func(m cloudsim.Machine) bool { return m.Parked }) {
				interrupt()
			}
		}}.test(ctx, t, group)
		if !report.Failed() || !strings.Contains(report.String(), "ok    The group is left as it was found") {
			t.Error(report)
		}
	})
}

func TestSelfTestLeavesAZRebalanceActive(t *testing.T) {
	for name, fault := range map[string]func(resumptions int) cloudsim.Fault{
		"ResumptionIsDenied": func(int) cloudsim.Fault { return cloudsim.Deny },
		"ResumptionIsThrottled": func(resumptions int) cloudsim.Fault {
			if resumptions == 2 {
				return cloudsim.Throttle
			}
			return cloudsim.NoFault
		},
	} {
		t.Run(name, func(t *testing.T) {
			setup{timing: cloudsim.Timing{Boot: 4 * time.Minute, Transition: time.Second}, size: 2, zones: 2}.run(t, func(t *testing.T, w world) {
				resumptions := 0
				w.sim.Intercept(func(call cloudsim.Call) cloudsim.Fault {
					if call.Name != "ResumeProcesses" {
						return cloudsim.NoFault
					}
					resumptions++
					return fault(resumptions)
				})
				report := selftest.Run(t.Context(), w.provider, selftest.Options{Group: group, Confirm: group, Poll: 10 * time.Second})
				if report.Failed() || w.suspended() {
					t.Errorf("AZRebalance is suspended: %t\n%s", w.suspended(), report)
				}
			})
		})
	}
}
