package aws_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cyclekit/kit/internal/mototest"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/wire"
	"github.com/cyclekit/kit/providers/selftest"
)

type answer struct {
	status int
	body   string
}

// proxy stands between the provider and moto. It may change a call, make others, or answer itself.
type proxy func(call url.Values, forward func(url.Values) answer) answer

func (p proxy) before(t *testing.T, moto *mototest.Server) *aws.Provider {
	cfg := moto.Config()
	// An idle connection would keep virtual time from passing.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	cfg.HTTPClient = wire.Client(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		call, _ := url.ParseQuery(string(body))
		a := p(call, func(call url.Values) answer {
			if call.Get("Action") == "DescribeInstanceRefreshes" { // moto lacks it
				return answer{http.StatusOK, "<Response><DescribeInstanceRefreshesResult/></Response>"}
			}
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, *cfg.BaseEndpoint, strings.NewReader(call.Encode()))
			req.Header = r.Header.Clone() // moto finds the service in the signature's scope.
			resp, err := client.Do(req)
			if err != nil {
				return answer{status: http.StatusBadGateway}
			}
			defer func() { _ = resp.Body.Close() }()
			body, _ := io.ReadAll(resp.Body)
			return answer{resp.StatusCode, string(body)}
		})
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, a.body)
	}))
	return aws.New(cfg, aws.WithMaintenance())
}

func denying(permission string) proxy {
	service, action, _ := strings.Cut(permission, ":")
	return func(call url.Values, forward func(url.Values) answer) answer {
		switch {
		case call.Get("Action") != action:
			return forward(call)
		case service == "ec2":
			return answer{http.StatusForbidden, "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></Errors></Response>"}
		}
		return answer{http.StatusForbidden, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"}
	}
}

func decrementing(action string) proxy {
	return func(call url.Values, forward func(url.Values) answer) answer {
		if call.Get("Action") == action {
			call.Set("ShouldDecrementDesiredCapacity", "true")
		}
		return forward(call)
	}
}

func resumingNothing(call url.Values, forward func(url.Values) answer) answer {
	if call.Get("Action") == "ResumeProcesses" {
		call.Set("ScalingProcesses.member.1", "Launch")
	}
	return forward(call)
}

// alsoCalling follows a termination with another call on the group.
func alsoCalling(group, action, parameter, value string) proxy {
	return func(call url.Values, forward func(url.Values) answer) answer {
		if call.Get("Action") == "TerminateInstanceInAutoScalingGroup" {
			defer forward(url.Values{"Action": {action}, "Version": call["Version"], "AutoScalingGroupName": {group}, parameter: {value}})
		}
		return forward(call)
	}
}

// lagging repeats the answers from before the first termination, for a while after it.
func lagging(lag time.Duration) proxy {
	var mu sync.Mutex
	var until time.Time
	last := map[string]answer{}
	return func(call url.Values, forward func(url.Values) answer) answer {
		mu.Lock()
		defer mu.Unlock()
		action := call.Get("Action")
		if a, ok := last[action]; ok && time.Now().Before(until) {
			return a
		}
		if last[action] = forward(call); action == "TerminateInstanceInAutoScalingGroup" && until.IsZero() {
			until = time.Now().Add(lag)
		}
		return last[action]
	}
}

// selfTestFindsEachBrokenAssumption leaves out what moto breaks by itself, and what needs
// LaunchInstances, EKS, a mixed policy or an SSM image. It runs in virtual time, which stands
// still during a call, so a slow machine changes nothing.
func selfTestFindsEachBrokenAssumption(t *testing.T, moto *mototest.Server) {
	const terminated = "A machine is terminated and its place refilled"
	type oddity struct {
		proxy
		// The test is interrupted after the check last, and has to report want.
		last, want string
	}
	run := func(name, group string, o oddity) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				opts := selftest.Options{Group: group, Confirm: group, Poll: 11 * time.Second, Patience: 90 * time.Second, Progress: func(c selftest.Check) {
					if c.Name == o.last {
						interrupt()
					}
				}}
				if report := selftest.Run(ctx, o.before(t, moto), opts).String(); !strings.Contains(report, o.want) {
					t.Errorf("want %q in:\n%s", o.want, report)
				}
			})
		})
	}

	group := moto.AddGroup(cloudsim.GroupSpec{Name: "denied", Size: 1, Zones: 2})
	client := autoscaling.NewFromConfig(moto.Config())
	_, err := client.ResumeProcesses(t.Context(), &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &group, ScalingProcesses: []string{"AZRebalance"}})
	must(t, err)
	_, err = client.PutWarmPool(t.Context(), &autoscaling.PutWarmPoolInput{AutoScalingGroupName: &group, MinSize: awssdk.Int32(0)})
	must(t, err)
	for permission, want := range map[string]string{
		"autoscaling:DescribeAutoScalingGroups":           "FAIL  The group can be read",
		"ec2:DescribeLaunchTemplateVersions":              "FAIL  The group can be read",
		"autoscaling:TerminateInstanceInAutoScalingGroup": "FAIL  A machine is terminated",
		"autoscaling:DescribeScalingActivities":           "FAIL  ",
		"autoscaling:EnterStandby":                        "FAIL  ",
		"autoscaling:ExitStandby":                         "FAIL  ",
		"autoscaling:SetDesiredCapacity":                  "FAIL  ",
		"autoscaling:UpdateAutoScalingGroup":              "FAIL  ",
		"ec2:DescribeInstances":                           "FAIL  ",
		"ec2:DescribeInstanceStatus":                      "FAIL  ",
		"autoscaling:DescribeInstanceRefreshes":           "warn  ",
		"autoscaling:DescribeWarmPool":                    "warn  ",
		"autoscaling:SetInstanceProtection":               "warn  ",
		"autoscaling:SuspendProcesses":                    "warn  ",
		"autoscaling:ResumeProcesses":                     "warn  ",
	} {
		o := oddity{proxy: denying(permission), want: want}
		if strings.HasSuffix(want, " ") {
			o.last, o.want = permission, want+permission
		}
		run(permission, group, o)
	}
	run("resume", group, oddity{resumingNothing, "AZRebalance is resumed", "FAIL  AZRebalance is active"})

	for name, o := range map[string]oddity{
		"lag":       {lagging(30 * time.Second), terminated, "FAIL  Reads show a change within 20 seconds"},
		"standby":   {decrementing("EnterStandby"), "A surge is rolled back", "FAIL  A surge is rolled back: Surge"},
		"decrement": {decrementing("TerminateInstanceInAutoScalingGroup"), terminated, "FAIL  A machine is terminated"},
		"scale-in":  {alsoCalling("scale-in", "SetDesiredCapacity", "DesiredCapacity", "1"), terminated, "which no call named"},
		"bounds":    {alsoCalling("bounds", "UpdateAutoScalingGroup", "MaxSize", "9"), terminated, "FAIL  MinSize and MaxSize"},
	} {
		run(name, moto.AddGroup(cloudsim.GroupSpec{Name: name, Size: 2}), o)
	}
}
