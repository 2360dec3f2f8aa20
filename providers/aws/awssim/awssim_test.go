package awssim_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/internal/wire/wiretest"
)

const (
	zoneA, zoneB, zoneC = "us-east-1a", "us-east-1b", "us-east-1c"
	group               = "eks-workers"
)

// world is one group, whose first machines go round the zones in turn.
type world struct {
	*testing.T
	sim    *awssim.Cloud
	config awssdk.Config
	as     *autoscaling.Client
	ids    []string

	mu     sync.Mutex
	chosen []string
}

// run tests a group with the vendor's defaults, in a slow cloud and an instant one.
func run(t *testing.T, s awssim.Settings, size, zones int, test func(*world)) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	s.VendorDefaults = true
	for name, timing := range map[string]cloudsim.Timing{"Instant": {}, "Slow": {Boot: 5 * time.Second, Transition: time.Second, ReadLag: time.Second}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &world{T: t, sim: awssim.New(timing, awssim.WithSettings(s))}
				defer w.sim.Close()
				w.config = w.sim.Config()
				w.config.HTTPClient, w.config.RetryMaxAttempts = wiretest.Client(w.sim), 1
				w.as = autoscaling.NewFromConfig(w.config)
				w.sim.AddGroup(cloudsim.GroupSpec{Name: group, Size: size, Zones: zones})
				for _, m := range w.sim.Machines() {
					w.ids = append(w.ids, m.ID)
				}
				w.sim.Watch(w.observe)
				settle()
				test(w)
			})
		})
	}
}

func settle() { time.Sleep(30 * time.Second) }

func (w *world) observe(m cloudsim.Machine) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.EndedByProvider != (m.ProvokedBy != "") && m.ChosenFor != "" {
		w.Errorf("EndedByProvider and ProvokedBy disagree in %+v", m)
	}
	if m.Phase == cloudsim.Terminating && m.ChosenFor != "" {
		w.chosen = append(w.chosen, strings.TrimSpace(fmt.Sprint(slices.Index(w.ids, m.ID), " ", m.ChosenFor, " ", m.ProvokedBy)))
	}
}

// victims checks the cloud's choices so far, each as "position reason call".
func (w *world) victims(want ...string) {
	w.Helper()
	settle()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.equal(w.chosen, want)
}

func (w *world) equal(got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("(-want +got):\n%s", diff)
	}
}

func (w *world) ok(_ any, err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func code(_ any, err error) string {
	if e := smithy.APIError(nil); errors.As(err, &e) {
		return e.ErrorCode()
	}
	return fmt.Sprint(err)
}

func (w *world) group() types.AutoScalingGroup {
	return must(w.as.DescribeAutoScalingGroups(w.Context(), &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{group}})).AutoScalingGroups[0]
}

func (w *world) instance(id string) ec2types.Instance {
	filters := []ec2types.Filter{{Name: ptr.To("instance-id"), Values: []string{id}}}
	return must(ec2.NewFromConfig(w.config).DescribeInstances(w.Context(), &ec2.DescribeInstancesInput{Filters: filters})).Reservations[0].Instances[0]
}

func (w *world) activity(status types.ScalingActivityStatusCode, words ...string) {
	w.Helper()
	var all []string
	for _, a := range must(w.as.DescribeScalingActivities(w.Context(), &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: ptr.To(group)})).Activities {
		text := *a.Cause + awssdk.ToString(a.StatusMessage)
		if a.StatusCode == status && !slices.ContainsFunc(words, func(s string) bool { return !strings.Contains(text, s) }) {
			return
		}
		all = append(all, text)
	}
	w.Errorf("no activity is %s with %q among %q", status, words, all)
}

func (w *world) launch(zone string) (*autoscaling.LaunchInstancesOutput, error) {
	return w.as.LaunchInstances(w.Context(), &autoscaling.LaunchInstancesInput{
		AutoScalingGroupName: ptr.To(group), RequestedCapacity: ptr.To(int32(1)), AvailabilityZones: []string{zone}, RetryStrategy: "none",
	})
}

func (w *world) standby(id string) {
	w.ok(w.as.EnterStandby(w.Context(), &autoscaling.EnterStandbyInput{AutoScalingGroupName: ptr.To(group), InstanceIds: []string{id}, ShouldDecrementDesiredCapacity: ptr.To(false)}))
	settle()
}

func (w *world) exitStandby(id string) (any, error) {
	return w.as.ExitStandby(w.Context(), &autoscaling.ExitStandbyInput{AutoScalingGroupName: ptr.To(group), InstanceIds: []string{id}})
}

func (w *world) desire(n int32) {
	w.ok(w.as.SetDesiredCapacity(w.Context(), &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: ptr.To(group), DesiredCapacity: &n}))
}

func (w *world) protect(on bool, ids ...string) {
	w.ok(w.as.SetInstanceProtection(w.Context(), &autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: ptr.To(group), InstanceIds: ids, ProtectedFromScaleIn: &on}))
}

func (w *world) resume() {
	w.ok(w.as.ResumeProcesses(w.Context(), &autoscaling.ResumeProcessesInput{AutoScalingGroupName: ptr.To(group)}))
}

func (w *world) refreshStatus() string {
	return string(must(w.as.DescribeInstanceRefreshes(w.Context(), &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: ptr.To(group)})).InstanceRefreshes[0].Status)
}

func TestRebalanceAtAGapOfTwo(t *testing.T) {
	run(t, awssim.Settings{}, 5, 3, func(w *world) {
		w.sim.SetLimits(group, 0, 6)
		w.ok(w.launch(zoneA))
		w.victims("0 Rebalance LaunchInstances")
		w.activity("Successful", "launched to balance instances in zones", "shrinking the capacity")
		w.equal(*w.group().DesiredCapacity, int32(6))
		w.equal(len(w.group().Instances), 6)
	})
}

func TestNoRebalanceAtAGapOfOne(t *testing.T) {
	run(t, awssim.Settings{}, 5, 3, func(w *world) {
		w.standby(w.ids[2])
		w.ok(w.launch(zoneC))
		w.ok(w.launch(zoneA))
		w.victims()
	})
}

func TestPlainGroupNeverRebalances(t *testing.T) {
	run(t, awssim.Settings{}, 5, 3, func(w *world) {
		w.sim.Configure(group, func(s *awssim.Settings) { s.VendorDefaults = false })
		w.ok(w.launch(zoneA))
		w.victims()
	})
}

func TestRebalanceAfterAnOutsideChangeBlamesNoCall(t *testing.T) {
	run(t, awssim.Settings{RebalanceDelay: time.Minute}, 6, 3, func(w *world) {
		w.ok(w.launch(zoneA))
		w.sim.Remove(w.ids[2])
		w.victims()
		time.Sleep(time.Minute)
		w.victims("0 Rebalance")
	})
}

func TestRebalanceWhenAZoneRecovers(t *testing.T) {
	run(t, awssim.Settings{FullZones: []string{zoneA}}, 6, 3, func(w *world) {
		w.equal(*must(w.launch(zoneA)).Errors[0].ErrorCode, "InsufficientInstanceCapacity")
		w.standby(w.ids[0])
		w.victims()
		w.sim.Configure(group, func(s *awssim.Settings) { s.FullZones = nil })
		w.victims("1 Rebalance EnterStandby")
	})
}

func TestSuspendedRebalance(t *testing.T) {
	run(t, awssim.Settings{}, 5, 3, func(w *world) {
		w.ok(w.as.SuspendProcesses(w.Context(), &autoscaling.SuspendProcessesInput{AutoScalingGroupName: ptr.To(group), ScalingProcesses: []string{"AZRebalance"}}))
		settle()
		w.equal(*w.group().SuspendedProcesses[0].ProcessName, "AZRebalance")
		w.sim.Remove(w.ids[2])
		w.victims()
		w.resume()
		w.victims("0 Rebalance ResumeProcesses")
	})
}

func TestSuspendedLaunchAndTerminate(t *testing.T) {
	run(t, awssim.Settings{Suspended: []string{"Launch", "Terminate"}}, 3, 1, func(w *world) {
		w.standby(w.ids[0])
		w.equal(len(w.group().Instances), 3)
		w.equal(code(w.exitStandby(w.ids[0])), "ValidationError")
		w.desire(1)
		w.victims()
		w.resume()
		w.victims("1 ScaleIn SetDesiredCapacity")
	})
}

func TestTerminationPolicies(t *testing.T) {
	for policy, want := range map[string]string{"Default": "1", "NewestInstance": "-1"} {
		run(t, awssim.Settings{TerminationPolicy: policy}, 3, 3, func(w *world) {
			w.sim.Publish(group, "v2")
			w.ok(w.launch(zoneB))
			settle()
			w.desire(3)
			w.victims(want + " ScaleIn SetDesiredCapacity")
			w.activity("Successful", "changing the desired capacity from 4 to 3", "shrinking the capacity from 4 to 3")
		})
	}
}

func TestProtectionDefersAScaleIn(t *testing.T) {
	run(t, awssim.Settings{}, 3, 1, func(w *world) {
		w.protect(true, w.ids...)
		w.desire(2)
		w.victims()
		w.equal(*w.group().Instances[0].ProtectedFromScaleIn, true)
		w.activity("Cancelled", "protected from scale-in")
		w.protect(false, w.ids[2])
		w.victims("2 ScaleIn SetDesiredCapacity")
	})
}

func TestDeadStandbyInstanceStaysListed(t *testing.T) {
	run(t, awssim.Settings{}, 2, 1, func(w *world) {
		for _, id := range w.ids {
			w.standby(id)
			w.sim.Kill(id)
		}
		settle()
		listed := w.group().Instances[0]
		w.equal(fmt.Sprint(listed.LifecycleState, " ", *listed.HealthStatus, " ", w.instance(w.ids[0]).State.Name), "Standby Healthy terminated")
		w.ok(w.exitStandby(w.ids[0]))
		w.ok(w.as.TerminateInstanceInAutoScalingGroup(w.Context(), &autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &w.ids[1], ShouldDecrementDesiredCapacity: ptr.To(false)}))
		w.victims()
		w.equal([]int{len(w.group().Instances), len(w.sim.Machines())}, []int{3, 3})
		w.equal(w.instance(w.ids[1]).State.Name, ec2types.InstanceStateNameTerminated)
	})
}

func TestDeregistrationAndHooks(t *testing.T) {
	run(t, awssim.Settings{LoadBalancer: true, StuckLaunchHook: true}, 1, 1, func(w *world) {
		w.standby(w.ids[0])
		w.equal(w.group().Instances[0].LifecycleState, types.LifecycleStateEnteringStandby)
		time.Sleep(5 * time.Minute)
		w.equal(w.group().Instances[0].LifecycleState, types.LifecycleStateStandby)
		w.equal(w.group().Instances[1].LifecycleState, types.LifecycleStatePendingWait)
		time.Sleep(time.Hour)
		w.victims("-1 Repair")
		w.activity("Cancelled", "abandoned")
	})
}

func TestRefresh(t *testing.T) {
	run(t, awssim.Settings{Source: awssim.NumberedVersion}, 2, 1, func(w *world) {
		w.equal([]bool{w.sim.StartRefresh(group, "v2"), w.sim.StartRefresh(group, "")}, []bool{true, false})
		time.Sleep(time.Minute)
		w.victims("0 Update")
		g := w.group()
		w.equal([]string{w.refreshStatus(), *g.LaunchTemplate.Version, *g.Instances[1].LaunchTemplate.Version}, []string{"InProgress", "1", "2"})
		time.Sleep(5 * time.Minute)
		w.equal([]string{w.refreshStatus(), *w.group().LaunchTemplate.Version}, []string{"Successful", "2"})
	})
}

func TestRefreshFailsOnStandby(t *testing.T) {
	run(t, awssim.Settings{Source: awssim.NumberedVersion}, 1, 1, func(w *world) {
		w.standby(w.ids[0])
		w.sim.StartRefresh(group, "v2")
		time.Sleep(time.Hour)
		w.equal(w.refreshStatus(), "InProgress")
		time.Sleep(5 * time.Minute)
		w.equal([]string{w.refreshStatus(), *w.group().LaunchTemplate.Version}, []string{"Failed", "1"})
	})
}

func TestWarmPoolKeepsItsTemplate(t *testing.T) {
	run(t, awssim.Settings{WarmPool: true}, 1, 1, func(w *world) {
		w.sim.SetLimits(group, 0, 3)
		w.sim.Publish(group, "v2")
		pool := must(w.as.DescribeWarmPool(w.Context(), &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: ptr.To(group)})).Instances
		w.equal(len(pool), 2)
		w.standby(w.ids[0])
		drawn := w.group().Instances[1]
		w.equal([]string{*drawn.InstanceId, *drawn.LaunchTemplate.Version}, []string{*pool[0].InstanceId, "1"})
	})
}

func TestWeights(t *testing.T) {
	run(t, awssim.Settings{Weights: []int{1, 4}}, 3, 1, func(w *world) {
		w.equal(*w.group().DesiredCapacity, int32(6))
		w.standby(w.ids[0])
		w.equal(*w.group().Instances[3].WeightedCapacity, "4")
		w.standby(w.ids[2])
		w.equal(len(w.group().Instances), 4)
		w.victims()
	})
}

func TestSpot(t *testing.T) {
	for rebalance, early := range map[bool][]string{false: nil, true: {"1 Interruption"}} {
		run(t, awssim.Settings{SpotPercent: 50, CapacityRebalance: rebalance}, 2, 1, func(w *world) {
			w.equal(*w.group().MixedInstancesPolicy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity, int32(50))
			w.equal(w.instance(w.ids[1]).InstanceLifecycle, ec2types.InstanceLifecycleTypeSpot)
			w.equal(code(w.launch(zoneA)), "UnsupportedOperation")
			w.equal([]bool{w.sim.Interrupt(w.ids[0]), w.sim.Interrupt(w.ids[1])}, []bool{false, true})
			w.victims(early...)
			time.Sleep(2 * time.Minute)
			w.victims("1 Interruption")
			w.equal(len(w.sim.Machines()), 2)
		})
	}
}

func TestMaxInstanceLifetime(t *testing.T) {
	run(t, awssim.Settings{MaxInstanceLifetime: 24 * time.Hour}, 2, 1, func(w *world) {
		w.victims()
		time.Sleep(25 * time.Hour)
		w.victims("0 Update", "1 Update")
	})
}

func TestCredentialsExpire(t *testing.T) {
	run(t, awssim.Settings{}, 1, 1, func(w *world) {
		assume := func(account string) (*sts.AssumeRoleOutput, error) {
			return sts.NewFromConfig(w.config).AssumeRole(w.Context(), &sts.AssumeRoleInput{RoleArn: ptr.To("arn:aws:iam::" + account + ":role/cycler"), RoleSessionName: ptr.To("test")})
		}
		w.equal(code(assume("210987654321")), "AccessDenied")
		for _, expire := range []func(){func() { time.Sleep(time.Hour) }, w.sim.ExpireCredentials} {
			session, config := must(assume("123456789012")).Credentials, w.config
			config.Credentials = awssdk.CredentialsProviderFunc(func(context.Context) (awssdk.Credentials, error) {
				return awssdk.Credentials{AccessKeyID: *session.AccessKeyId, SecretAccessKey: *session.SecretAccessKey, SessionToken: *session.SessionToken}, nil
			})
			w.ok(autoscaling.NewFromConfig(config).DescribeAutoScalingGroups(w.Context(), nil))
			expire()
			w.equal(code(autoscaling.NewFromConfig(config).DescribeAutoScalingGroups(w.Context(), nil)), "ExpiredToken")
			w.equal(code(ec2.NewFromConfig(config).DescribeInstanceStatus(w.Context(), nil)), "RequestExpired")
		}
	})
}

func TestSecondAccount(t *testing.T) {
	run(t, awssim.Settings{}, 1, 1, func(w *world) {
		other := awssim.New(cloudsim.Timing{}, awssim.WithAccount("210987654321"))
		defer other.Close()
		other.AddGroup(cloudsim.GroupSpec{Name: group, Size: 1})
		w.config.HTTPClient = wiretest.Client(other)
		w.equal(*must(sts.NewFromConfig(w.config).GetCallerIdentity(w.Context(), nil)).Account, "210987654321")
		w.equal(other.Machines()[0].ID == w.ids[0], false)
	})
}

func TestEKSUpdate(t *testing.T) {
	run(t, awssim.Settings{EKSCluster: "prod"}, 2, 2, func(w *world) {
		describe := func(name string) (*eks.DescribeNodegroupOutput, error) {
			return eks.NewFromConfig(w.config).DescribeNodegroup(w.Context(), &eks.DescribeNodegroupInput{ClusterName: ptr.To("prod"), NodegroupName: &name})
		}
		state := func() string {
			g := w.group()
			return fmt.Sprint(must(describe("workers")).Nodegroup.Status, " ", *g.DesiredCapacity, *g.MaxSize, " ", *g.LaunchTemplate.Version)
		}
		w.equal(code(describe("other")), "ResourceNotFoundException")
		w.sim.SetLimits(group, 0, 3)
		w.sim.UpdateNodegroup(group, "v2")
		settle()
		w.equal(state(), "UPDATING 6 7 2")
		time.Sleep(10 * time.Minute)
		w.equal(state(), "ACTIVE 2 3 2")
		w.victims("0 Update", "1 Update", "-1 ScaleIn", "-1 ScaleIn", "-1 ScaleIn", "-1 ScaleIn")
		w.sim.Configure(group, func(s *awssim.Settings) { s.EKSIssue = "AccessDenied" })
		w.equal(state(), "DEGRADED 2 3 2")
	})
}

func TestScheduledEvents(t *testing.T) {
	run(t, awssim.Settings{}, 3, 1, func(w *world) {
		at := time.Now().Add(time.Hour)
		w.sim.ScheduleEvent(w.ids[0], "instance-retirement", at)
		w.sim.ScheduleEvent(w.ids[1], "instance-retirement", at)
		w.sim.ScheduleEvent(w.ids[1], "", time.Time{})
		statuses := must(ec2.NewFromConfig(w.config).DescribeInstanceStatus(w.Context(), &ec2.DescribeInstanceStatusInput{
			Filters: []ec2types.Filter{{Name: ptr.To("event.code"), Values: []string{"instance-retirement"}}},
		})).InstanceStatuses
		w.equal(len(statuses), 2)
		w.equal(*statuses[0].Events[0].NotBefore, at)
		w.equal(strings.HasPrefix(*statuses[1].Events[0].Description, "[Canceled]"), true)
		time.Sleep(time.Hour)
		w.victims("0 Maintenance")
	})
}
