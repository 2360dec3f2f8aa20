package bench

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

const deadlock corev1.NodeConditionType = "KernelDeadlock"

// handsFree creates a NodeGroup that cycles outdated nodes, and deadlocked ones at once.
func handsFree(r *rig.Rig, name, cloudGroup string) {
	g := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: name}}
	g.Spec.NodeGroupName, g.Spec.CycleSettings.Concurrency = cloudGroup, ptr.To(intstr.FromInt32(100))
	g.Spec.Automation = v1.Automation{
		Outdated: v1.ActionCycle, Unhealthy: v1.ActionCycle,
		UnhealthyConditions: []v1.UnhealthyCondition{{Type: deadlock, Status: corev1.ConditionTrue, For: "0"}},
	}
	r.Must(r.Client.Create(r.Ctx, g))
}

func awaitNodeGroup(r *rig.Rig, what string, done func(v1.NodeGroupStatus) bool) (status v1.NodeGroupStatus) {
	r.Until(what, func() bool {
		g := &v1.NodeGroup{}
		r.Must(r.Client.Get(r.Ctx, client.ObjectKey{Name: "workers"}, g))
		status = g.Status
		return done(status)
	})
	return status
}

// nodeGroupLoop returns how often this process has reconciled NodeGroups, and for how
// long by the clock, waits included.
func nodeGroupLoop(r *rig.Rig) (reconciles int, seconds float64) {
	families, err := metrics.Registry.Gather()
	r.Must(err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_time_seconds" && m.GetLabel()[0].GetValue() == "cyclekit-nodegroups" {
				return int(m.GetHistogram().GetSampleCount()), m.GetHistogram().GetSampleSum()
			}
		}
	}
	return 0, 0
}

func healthComputations(r *rig.Rig, reader sdkmetric.Reader) int64 {
	var collected metricdata.ResourceMetrics
	r.Must(reader.Collect(r.Ctx, &collected))
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			if m.Name == "cyclekit_health_computations" {
				return m.Data.(metricdata.Sum[int64]).DataPoints[0].Value
			}
		}
	}
	return 0
}

func BenchmarkFleetHealth(b *testing.B) {
	const nodes, sick = 5000, 1500
	var byHeartbeats, byOutage int
	var computations int64
	for b.Loop() {
		reader := sdkmetric.NewManualReader()
		r := rig.New(b, rig.Config{
			Nodes: nodes, Zones: 3, Sandbox: []sandbox.Option{sandbox.InMemory()},
			Options: []cyclekit.Option{cyclekit.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))},
		})
		handsFree(r, "workers", r.Group)
		awaitNodeGroup(r, "the nodes to be counted", func(s v1.NodeGroupStatus) bool { return s.Nodes == nodes })
		// Just after a scheduled read of the cloud, a minute is left before the next.
		time.Sleep(2 * time.Second)
		reads := r.Calls(cloudsim.GroupRead)
		r.Until("a scheduled read", func() bool { return r.Calls(cloudsim.GroupRead) > reads })
		time.Sleep(time.Second)

		start, _ := nodeGroupLoop(r)
		machines := r.Cloud.Machines()
		for _, m := range machines {
			r.Must(r.Box.Heartbeat(r.Ctx, m.NodeName))
		}
		time.Sleep(15 * time.Second) // longer than any wake-up is put off
		calm, _ := nodeGroupLoop(r)

		for _, m := range machines[:sick] {
			r.Must(r.Box.SetNodeCondition(r.Ctx, m.NodeName, deadlock, corev1.ConditionTrue))
		}
		awaitNodeGroup(r, "the outage to be seen", func(s v1.NodeGroupStatus) bool { return s.Unhealthy == sick })
		time.Sleep(15 * time.Second)
		end, _ := nodeGroupLoop(r)
		byHeartbeats, byOutage, computations = calm-start, end-calm, healthComputations(r, reader)

		var requests v1.CycleNodeRequestList
		r.Must(r.Client.List(r.Ctx, &requests))
		r.Expect(len(requests.Items) == 0 && r.Calls(cloudsim.Mutation) == 0, "the outage led to a replacement")
		r.Expect(byHeartbeats == 0, "heartbeats caused %d reconciles", byHeartbeats)
		r.Expect(computations >= 1 && computations <= 5, "the outage caused %d computations", computations)
		r.Must(r.Controller.Stop())
	}
	b.ReportMetric(float64(byHeartbeats), "reconciles/heartbeats")
	b.ReportMetric(float64(byOutage), "reconciles/outage")
	b.ReportMetric(float64(computations), "computations/outage")
}

// attributed counts the group reads that the NodeGroup loop makes itself.
type attributed struct {
	providers.CloudProvider
	reads atomic.Int64
}

func (p *attributed) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	if bytes.Contains(debug.Stack(), []byte("cyclekit/internal/fleet.")) {
		p.reads.Add(1)
	}
	return p.CloudProvider.ReadGroup(ctx, name)
}

// BenchmarkFleetRollout reports what the NodeGroup loop adds to a rollout.
func BenchmarkFleetRollout(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			r := rig.New(b, rig.Config{Nodes: nodes, Zones: 3, Timing: cloudsim.Timing{Boot: time.Second}, Sandbox: []sandbox.Option{sandbox.InMemory()}, Stopped: true})
			provider := &attributed{CloudProvider: r.Provider}
			r.Provider, r.Patience = provider, time.Hour
			r.Start(nil)
			handsFree(r, "workers", r.Group)
			reconcilesBefore, secondsBefore := nodeGroupLoop(r)
			runs := 0
			for ; b.Loop(); runs++ {
				r.Cloud.Publish(r.Group, fmt.Sprint("image", runs))
				r.Succeeds(awaitNodeGroup(r, "a request", func(s v1.NodeGroupStatus) bool { return s.ActiveRequest != "" }).ActiveRequest)
				awaitNodeGroup(r, "the group to rest", func(s v1.NodeGroupStatus) bool { return s.ActiveRequest == "" && s.Outdated == 0 })
			}
			reconciles, seconds := nodeGroupLoop(r)
			writes, replaced := r.Check().WritesByKind, float64(runs*nodes)
			r.Expect(provider.reads.Load() > 0, "no read was attributed to the NodeGroup")
			b.ReportMetric(float64(reconciles-reconcilesBefore)/replaced, "reconciles/node")
			b.ReportMetric((seconds-secondsBefore)*1000/replaced, "wall-ms/node")
			b.ReportMetric(float64(writes["patch nodegroups/status"]+writes["create cyclenoderequests"])/replaced, "writes/node")
			b.ReportMetric(float64(provider.reads.Load())/replaced, "reads/node")
		})
	}
}

func TestIdleNodeGroups(t *testing.T) {
	const groups, idle = 200, 30 * time.Minute
	rig.Virtual(t, rig.Config{Nodes: 1, Stopped: true}, func(r *rig.Rig) {
		for i := range groups {
			name := fmt.Sprint("group", i)
			handsFree(r, name, r.AddGroup(name, 1))
		}
		r.Start(nil)
		time.Sleep(5 * time.Minute)
		writes, starting := r.Check().Writes, len(r.Cloud.Calls())
		time.Sleep(idle)

		busiest := func(calls []cloudsim.Call) int {
			perSecond := map[int64]int{}
			for _, call := range calls {
				perSecond[call.At.Unix()]++
			}
			return slices.Max(slices.Collect(maps.Values(perSecond)))
		}
		calls := r.Cloud.Calls()
		writes = r.Check().Writes - writes
		rate, atStart, atRest := float64(len(calls)-starting)/idle.Seconds(), busiest(calls[:starting]), busiest(calls[starting:])
		r.Logf("%d idle NodeGroups: %d writes, %.2f cloud reads a second; the busiest second has %d at the start and %d later", groups, writes, rate, atStart, atRest)
		r.Expect(writes == 0 && rate <= 1.05 && atStart <= 20 && atRest <= 8, "that is not quiet, paced and spread")
	})
}
