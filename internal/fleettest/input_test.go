package fleettest

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// The in-memory API server has no schema, so it stores what a real one would refuse.
func TestABadNodeGroupSaysSoAndHarmsNoOther(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		outdate(r, r.Group)
		bad := map[string]struct {
			edit         edit
			reason, says string
		}{
			"zone":  {windows(v1.Window{Start: "1:00", End: "2:00", TimeZone: "Mars/Olympus"}), "InvalidSpec", "Mars/Olympus"},
			"day":   {windows(v1.Window{Start: "1:00", End: "2:00", Days: []string{"Caturday"}}), "InvalidSpec", "Caturday"},
			"limit": {maxUnhealthy("many"), "InvalidSpec", "maxUnhealthy"},
			"selector": {func(s *v1.NodeGroupSpec) {
				s.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"a b": "c"}}
			}, "InvalidSpec", "nodeSelector"},
			"unnamed": {on(" "), "InvalidSpec", "nodeGroupName"},
			"unknown": {func(s *v1.NodeGroupSpec) { s.NodeGroupsList = []string{r.Group + "-typo"} }, "CloudGroupNotFound", "-typo"},
		}
		for name, c := range bad {
			declare(r, name, rollsOut, c.edit)
		}
		declare(r, "workers", rollsOut)
		r.Succeeds(active(r, "workers"))
		time.Sleep(time.Minute)
		writes := statusWrites(r)
		time.Sleep(time.Hour)
		for name, c := range bad {
			s := expectReason(r, name, v1.ConditionValid, c.reason)
			r.Expect(strings.Contains(string(s.Message), c.says), "%s says %q, without %q", name, s.Message, c.says)
		}
		r.Expect(statusWrites(r) == writes, "their status was written %d more times", statusWrites(r)-writes)
		expectRequests(r, 1)
	})
}

func TestAnOverlapStopsOnlyTheNewcomer(t *testing.T) {
	rig.Virtual(t, rig.Config{}, func(r *rig.Rig) {
		other := r.AddGroup("other", 1)
		declare(r, "edited", rollsOut, on(other))
		time.Sleep(time.Minute)
		declare(r, "workers", rollsOut)
		time.Sleep(100 * time.Millisecond)
		declare(r, "a-copy", rollsOut, priority(-1))
		time.Sleep(time.Minute)
		amend(r, "edited", func(s *v1.NodeGroupSpec) { s.NodeGroupsList = []string{r.Group} })
		for range 3 {
			time.Sleep(time.Minute)
			expectReason(r, "workers", v1.ConditionValid, "Valid")
			expectReason(r, "edited", v1.ConditionValid, "Overlaps")
			r.Expect(strings.Contains(string(expectReason(r, "a-copy", v1.ConditionValid, "Overlaps").Message), "workers"), "it does not name the other")
			r.Restart()
		}
		r.Cloud.Publish(r.Group, "v2")
		r.Succeeds(active(r, "workers"))
		expectRequests(r, 1)

		r.Must(r.Client.Delete(r.Ctx, nodeGroup(r, "edited")))
		r.Must(r.Client.Delete(r.Ctx, nodeGroup(r, "workers")))
		time.Sleep(3 * time.Second)
		expectReason(r, "a-copy", v1.ConditionValid, "Valid")
	})
}

func TestACloudThatCannotBeReadIsReportedOnlyIfThatLasts(t *testing.T) {
	rig.OnEachCloud(t, rig.Config{}, func(r *rig.Rig) {
		declare(r, "workers", rollsOut)
		time.Sleep(time.Minute)
		writes, refused := statusWrites(r), make(chan struct{}, 1)
		r.Cloud.Intercept(func(cloudsim.Call) cloudsim.Fault {
			select {
			case refused <- struct{}{}:
				return cloudsim.Throttle
			default:
				return cloudsim.NoFault
			}
		})
		time.Sleep(5 * time.Minute)
		r.Expect(len(refused) == 1 && statusWrites(r) == writes, "one throttled call changed the status")

		r.Cloud.Intercept(func(cloudsim.Call) cloudsim.Fault { return cloudsim.Throttle })
		time.Sleep(time.Hour)
		s := expectReason(r, "workers", v1.ConditionValid, "CloudUnreadable")
		r.Expect(s.Nodes == 3 && statusWrites(r) == writes+1, "after %d writes the status is %+v", statusWrites(r)-writes, s)
		r.Cloud.Intercept(nil)
		time.Sleep(2 * time.Minute)
		expectReason(r, "workers", v1.ConditionValid, "Valid")
	})
}

func TestSetupRefusesBadFleetOptions(t *testing.T) {
	rig.Virtual(t, rig.Config{Stopped: true}, func(r *rig.Rig) {
		for says, option := range map[string]cyclekit.Option{
			"cut-off":           cyclekit.WithClusterMaxUnhealthy(intstr.FromString("101%")),
			"finished requests": cyclekit.WithRequestRetention(0),
		} {
			mgr, err := manager.New(r.Box.Config(), manager.Options{Scheme: runtime.NewScheme(), Metrics: metricsserver.Options{BindAddress: "0"}})
			r.Must(err)
			err = cyclekit.Setup(mgr, r.Provider, option)
			r.Expect(err != nil && strings.Contains(err.Error(), says), "Setup returned %v, without %q", err, says)
		}
	})
}

// Only the real API server checks names, labels and the schemas of what is written.
func TestTheLongestNamesWorkOnARealAPIServer(t *testing.T) {
	r := rig.New(t, rig.Config{Nodes: 2, Sandbox: []sandbox.Option{sandbox.WithStandIn()}})
	r.Patience = time.Minute
	other := r.AddGroup("other", 2)
	stem := strings.Repeat("a", 35) + "." + strings.Repeat("b.", 108)
	drifted, broken := stem+"1", stem+"2"
	r.Cloud.Publish(r.Group, "v2")
	setDeadlock(r, corev1.ConditionTrue, nodesOf(r, other)[0])
	declare(r, drifted, rollsOut, windows(v1.Window{Start: "00:00", End: "24:00"}), func(s *v1.NodeGroupSpec) { s.Automation.MaxNodeAge = "720h" })
	declare(r, broken, repairs, on(other), deadlockedFor("1s"))
	r.Until("both requests", func() bool { return len(requests(r)) == 2 })
	for _, name := range names(r) {
		r.Succeeds(name)
	}
	awaitReason(r, drifted, v1.ConditionRollingOut, "UpToDate")
	awaitReason(r, broken, v1.ConditionRepairing, "Healthy")
	expectRequests(r, 2)
	r.Expect(len(drifted) == 253 && len(r.Originals()) == 1, "names of %d characters left %v", len(drifted), r.Originals())
	r.Check()
}
