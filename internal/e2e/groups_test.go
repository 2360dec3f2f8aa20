package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
)

func on(name string) rig.Spec { return func(s *v1.CycleNodeRequestSpec) { s.NodeGroupName = name } }

func TestAManagedGroupIsNamedAsItsUsersKnowIt(t *testing.T) {
	for cloud, name := range map[rig.Cloud]string{rig.AWSManaged: rig.Nodegroup, rig.GCPManaged: rig.NodePool} {
		rig.Virtual(t, rig.Config{Cloud: cloud, Nodes: 2, Zones: 2}, func(r *rig.Rig) {
			want := []string{r.Group}
			if cloud == rig.GCPManaged {
				want = append(want, r.AddGroup("workers-b", 2))
			}
			r.Deploy(web(4))
			r.Apply("all", on(name))
			got := r.Succeeds("all").Status.Groups
			r.Expect(slices.Equal(got, want) && len(r.Originals()) == 0, "it locked %v, and left %v", got, r.Originals())
		})
	}
}

func TestCancellingInUnevenZonesProvokesNoRebalance(t *testing.T) {
	for _, cloud := range []rig.Cloud{rig.AWSStandby, rig.AWSLaunch} {
		rig.Virtual(t, rig.Config{Cloud: cloud, Nodes: 7, Zones: 3}, func(r *rig.Rig) {
			r.Deploy(web(7))
			r.Apply("all", rig.Concurrency(4), with(func(s *v1.CycleSettings) { s.LoadBalancerGrace = "10m" }))
			time.Sleep(3 * time.Minute)
			r.Edit("all", rig.Cancel)
			r.Ends("all", v1.PhaseCancelled, v1.ReasonCancelled)
			r.Expect(len(r.Originals()) == 7, "left are %v", r.Originals())
		})
	}
}

func TestTheCheckerFindsAnEndThatACallProvoked(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Config{Cloud: rig.AWSStandby, Nodes: 2, Zones: 2, Stopped: true, Sandbox: []sandbox.Option{sandbox.InMemory()}})
	size := int32(1)
	_, err := autoscaling.NewFromConfig(r.Cloud.(*awssim.Cloud).Config()).SetDesiredCapacity(r.Ctx,
		&autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: &r.Group, DesiredCapacity: &size})
	r.Must(err)
	report, err := r.Box.Report(r.Ctx)
	r.Must(err)
	r.Expect(slices.ContainsFunc(report.Violations, func(v sandbox.Violation) bool {
		return v.Invariant == sandbox.Pods && strings.Contains(v.Message, "because of the call SetDesiredCapacity")
	}), "the violations are %v", report.Violations)
}
