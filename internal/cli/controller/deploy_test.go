package controller

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func apply(r *rig.Rig, source resource.FilenameOptions, opts ...client.ApplyOption) {
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &source).Flatten().Do().Infos()
	r.Must(err)
	for _, info := range infos {
		obj := client.ApplyConfigurationFromUnstructured(info.Object.(*unstructured.Unstructured))
		r.Must(r.Client.Apply(r.Ctx, obj, append(opts, client.FieldOwner("test"), client.ForceOwnership)...))
	}
}

// replicas runs a process for each Ready pod of the Deployment, with that pod's
// arguments, and stops it when the pod is evicted. So the controller drains its own nodes.
type replicas struct {
	*launcher
	running map[types.UID]*process
	all     []*process
}

func (c *replicas) sync() {
	serving := map[types.UID]bool{}
	for _, pod := range c.Pods(client.MatchingLabels{"app.kubernetes.io/name": "cyclekit"}) {
		if serving[pod.UID] = pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil; !serving[pod.UID] || c.running[pod.UID] != nil {
			continue
		}
		var args []string
		for _, arg := range pod.Spec.Containers[0].Args {
			args = append(args, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", pod.Namespace))
		}
		c.running[pod.UID] = c.start(args...)
		c.all = append(c.all, c.running[pod.UID])
		c.Until("its probes", func() bool { return get(c.Ctx, c.running[pod.UID].probes, "/readyz") != "" })
	}
	for uid, p := range c.running {
		if !serving[uid] {
			c.Expect(p.end(syscall.SIGTERM) == nil, "a replica did not shut down cleanly")
			delete(c.running, uid)
		}
	}
}

func TestDeployedAsItsServiceAccountItCyclesItsOwnNodes(t *testing.T) {
	for overlay, cloud := range map[string]rig.Cloud{"aws": rig.AWSStandby, "gcp": rig.GCPRegional} {
		t.Run(overlay, func(t *testing.T) {
			r := rig.New(t, rig.Config{
				Cloud: cloud, Nodes: 3, Zones: 3, Timing: cloudsim.Timing{Boot: 500 * time.Millisecond}, Stopped: true,
				Sandbox: []sandbox.Option{sandbox.WithPodTiming(200*time.Millisecond, 500*time.Millisecond)},
			})
			apply(r, resource.FilenameOptions{Kustomize: filepath.Join(deploy, overlay)})
			apply(r, resource.FilenameOptions{Filenames: []string{filepath.Join(deploy, "samples")}}, client.DryRunAll)
			r.Deploy(sandbox.Workload{Name: "web", Replicas: 4, MaxUnavailable: "2", Labels: map[string]string{"traffic": "on"}},
				sandbox.Workload{Name: "single"}, sandbox.Workload{Name: "agent", DaemonSet: true})
			c := &replicas{launcher: newLauncher(r, "system:serviceaccount:kube-system:cyclekit"), running: map[types.UID]*process{}}

			r.Apply("plan", func(s *v1.CycleNodeRequestSpec) { s.DryRun = true })
			r.Until("the plan", func() bool { c.sync(); return r.Request("plan").Status.Phase == v1.PhasePlanned })
			r.Cloud.Publish(r.Group, "v2")
			group := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "workers"}}
			group.Spec.NodeGroupName, group.Spec.Automation.Outdated, group.Spec.Automation.MaxNodeAge = r.Group, v1.ActionReport, "1s"
			r.Must(r.Client.Create(r.Ctx, group))
			r.Apply("all", rig.Concurrency(2), func(s *v1.CycleNodeRequestSpec) {
				s.CycleSettings.SingleReplica, s.CycleSettings.LabelsToRemove = v1.SingleReplicaRestart, []string{"traffic"}
			})
			r.Until("the cycle", func() bool { c.sync(); return r.Request("all").Status.Phase.Ended() })
			r.Succeeds("all")
			report := r.Check()
			r.Expect(len(r.Originals()) == 0 && report.LowestReady["default/single"] == 1, "left are %v, and the fewest Ready were %v", r.Originals(), report.LowestReady)
			r.Must(r.Client.Get(r.Ctx, client.ObjectKeyFromObject(group), group))
			r.Expect(group.Status.Nodes > 0, "the NodeGroup has no status: %+v", group.Status)

			leaders := slices.DeleteFunc(slices.Clone(c.all), func(p *process) bool { return !p.leads() })
			r.Expect(len(c.all) >= 4 && len(leaders) >= 2, "%d replicas ran and %d led", len(c.all), len(leaders))
			for _, p := range c.all {
				r.Expect(!strings.Contains(p.log(), "forbidden"), "a permission is missing")
				r.Expect(!strings.Contains(p.log(), awssim.SecretAccessKey), "a credential was logged")
			}
		})
	}
}
