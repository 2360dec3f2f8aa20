package aws_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/aws"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// released is what the first release's policy grants.
var released = []string{
	"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScalingActivities", "ec2:DescribeInstances", "ec2:DescribeLaunchTemplateVersions",
	"autoscaling:EnterStandby", "autoscaling:ExitStandby", "autoscaling:LaunchInstances", "autoscaling:SetDesiredCapacity",
	"autoscaling:TerminateInstanceInAutoScalingGroup", "autoscaling:UpdateAutoScalingGroup", "ec2:CreateFleet", "ssm:GetParameters",
}

func allowOnly(permissions []string) func(cloudsim.Call) cloudsim.Fault {
	return func(call cloudsim.Call) cloudsim.Fault {
		if slices.ContainsFunc(call.Permissions, func(p string) bool { return !slices.Contains(permissions, p) }) {
			return cloudsim.Deny
		}
		return cloudsim.NoFault
	}
}

func granted(t *testing.T, file string) (actions []string) {
	data, err := os.ReadFile("../../examples/deploy/aws/" + file)
	must(t, err)
	var policy struct{ Statement []struct{ Action []string } }
	must(t, json.Unmarshal(data, &policy))
	for _, statement := range policy.Statement {
		actions = append(actions, statement.Action...)
	}
	slices.Sort(actions)
	return actions
}

// exercise replaces one instance, and rolls back a surge that cannot launch.
func (w world) exercise() {
	w.t.Helper()
	started := w.begin(1)
	w.reach(providers.Surge, started...)
	w.reach(providers.Retire, started...)
	w.sim.FailLaunches(group, "no stock")
	started = w.begin(1)
	w.rounds(10)
	w.reach(providers.RollBack, started...)
	w.sim.FailLaunches(group, "")
	w.wantSettled(size)
}

func TestIAMPolicyGrantsExactlyWhatIsCalled(t *testing.T) {
	used := map[string]bool{}
	for _, s := range []setup{
		{settings: awssim.Settings{LoadBalancer: true, Source: awssim.SSMParameter}},
		{settings: awssim.Settings{EKSCluster: "prod", WarmPool: true, Source: awssim.MixedPolicy}, limits: []int{size, size}, current: true, opts: []aws.Option{aws.WithMaintenance()}},
	} {
		s.run(t, func(t *testing.T, w world) {
			w.exercise()
			for _, call := range w.sim.Calls() {
				for _, permission := range call.Permissions {
					used[permission] = true
				}
			}
		})
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(used)), granted(t, "iam-policy.json")); diff != "" {
		t.Errorf("-used +granted:\n%s", diff)
	}
}

func TestTheReleasedPolicyIsEnoughWithWarnings(t *testing.T) {
	s := setup{settings: awssim.Settings{EKSCluster: "prod", WarmPool: true}, limits: []int{0, size + 2}, current: true}
	s.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(released))
		cloudOf{Cloud: w.sim, kind: kind{settings: s.settings}}.Publish(group, "v2")
		w.Poll, w.Patience = 5*time.Second, 2*time.Hour
		w.rounds(5)
		// With no word from EKS, drift is taken for its update until that has stalled.
		if !strings.Contains(w.Group.Busy, "grant eks:DescribeNodegroup") {
			t.Errorf("the group is busy with %q", w.Group.Busy)
		}
		time.Sleep(time.Hour)
		w.exercise()
		w.rounds(1)
		for _, missing := range []string{"DescribeInstanceRefreshes", "DescribeNodegroup", "DescribeWarmPool", "SetInstanceProtection", "SuspendProcesses"} {
			if !strings.Contains(strings.Join(w.Group.Warnings, " "), missing) {
				t.Errorf("no warning names %s: %q", missing, w.Group.Warnings)
			}
		}
	})
}

func TestADeniedParameterLeavesTheGroupReadable(t *testing.T) {
	setup{settings: awssim.Settings{Source: awssim.SSMParameter}}.run(t, func(t *testing.T, w world) {
		w.sim.Intercept(allowOnly(released[:len(released)-1]))
		time.Sleep(time.Minute)
		r := w.begin(1)[0]
		w.rounds(60)
		if r.Done() || !strings.Contains(r.Last.Message, "cannot tell whether") || w.Group.Members[r.Old.ID].Drift == "" {
			t.Errorf("the surge is at %+v, and the old instance is %+v", r.Last, w.Group.Members[r.Old.ID])
		}
		w.reach(providers.RollBack, r)
		w.wantSettled(size)
	})
}
