package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/aws/awssim"
	"github.com/cyclekit/kit/providers/cloudsim"
)

const podsANode, podsAWorkload = 30, 100

// crowded starts an in-memory cluster with 30 pods a node, in Deployments of 100
// that each have a budget.
func crowded(b *testing.B, cfg rig.Config) *rig.Rig {
	cfg.Zones, cfg.Sandbox = 3, []sandbox.Option{sandbox.InMemory()}
	r := rig.New(b, cfg)
	r.Patience = time.Hour
	var deploys errgroup.Group
	deploys.SetLimit(16)
	for i := range cfg.Nodes * podsANode / podsAWorkload {
		deploys.Go(func() error {
			return r.Box.Deploy(r.Ctx, sandbox.Workload{Name: fmt.Sprint("app", i), Namespace: fmt.Sprint("team", i%30), Replicas: podsAWorkload, MaxUnavailable: "25%"})
		})
	}
	r.Must(deploys.Wait())
	return r
}

func BenchmarkPlan(b *testing.B) {
	r := crowded(b, rig.Config{Nodes: 1000})
	const samples = 5
	var listing, planning time.Duration
	var size, runs int
	for b.Loop() {
		for range samples {
			began := time.Now()
			r.Must(r.Client.List(r.Ctx, &corev1.PodList{}))
			listing += time.Since(began)

			runs++
			name := fmt.Sprint("plan", runs)
			planning += timed(r, name, func(s *v1.CycleNodeRequestSpec) { s.DryRun = true })
			request := r.Ends(name, v1.PhasePlanned, "", "30000 pods")
			size = sizeOf(r, request)
		}
	}
	b.ReportMetric(planning.Seconds()/listing.Seconds(), "x-list")
	b.ReportMetric(planning.Seconds()/float64(runs), "s/plan")
	atMost(b, 32, float64(size)/1024, "KiB/request")
}

func sizeOf(r *rig.Rig, request *v1.CycleNodeRequest) int {
	encoded, err := json.Marshal(request)
	r.Must(err)
	return len(encoded)
}

// BenchmarkScale runs the built controller in a process of its own, so that its
// memory and CPU time are not the simulators'.
func BenchmarkScale(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "cyclekit-controller")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../../cmd/cyclekit-controller").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			r := crowded(b, rig.Config{Cloud: rig.AWSStandby, Nodes: nodes, Timing: cloudsim.Timing{Boot: 5 * time.Second}, Stopped: true})
			kubeconfig, err := r.Box.Kubeconfig()
			r.Must(err)
			path := filepath.Join(b.TempDir(), "kubeconfig")
			r.Must(os.WriteFile(path, kubeconfig, 0o600))
			cmd := exec.CommandContext(r.Ctx, binary, "--provider=aws", "--kubeconfig="+path, "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0")
			cmd.Env = r.Cloud.(*awssim.Cloud).Env()
			r.Must(cmd.Start())

			runs, largest := 0, 0
			for ; b.Loop(); runs++ {
				name := fmt.Sprint("run", runs)
				r.Apply(name, rig.Concurrency(100))
				for request := r.Request(name); !request.Status.Phase.Ended(); request = r.Request(name) {
					largest = max(largest, sizeOf(r, request))
					time.Sleep(time.Second)
				}
				r.Succeeds(name)
			}
			atMost(b, 150, peakMiB(r, cmd.Process.Pid), "MiB-resident")
			r.Must(cmd.Process.Signal(syscall.SIGTERM))
			r.Must(cmd.Wait())
			report, replaced := r.Check(), float64(runs*nodes)
			atMost(b, math.Inf(1), (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()*1000/replaced, "cpu-ms/node")
			atMost(b, writesGoal, float64(report.Writes-report.EvictionWrites)/replaced, "writes/node")
			atMost(b, 6, float64(len(r.Cloud.Calls()))/replaced, "calls/node")
			atMost(b, 32, float64(largest)/1024, "KiB/request")
		})
	}
}

// peakMiB needs Linux. The rusage of a child would start at its parent's own size.
func peakMiB(r *rig.Rig, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	r.Must(err)
	kiB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]), 64)
	r.Must(err)
	return kiB / 1024
}
