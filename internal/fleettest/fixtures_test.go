package fleettest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cyclekit/kit/cyclekit"
	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/rig"
)

const deadlock corev1.NodeConditionType = "KernelDeadlock"

type edit func(*v1.NodeGroupSpec)

func rollsOut(s *v1.NodeGroupSpec) { s.Automation.Outdated = v1.ActionCycle }
func repairs(s *v1.NodeGroupSpec)  { s.Automation.Unhealthy = v1.ActionCycle }

func on(cloudGroup string) edit { return func(s *v1.NodeGroupSpec) { s.NodeGroupName = cloudGroup } }
func priority(n int32) edit     { return func(s *v1.NodeGroupSpec) { s.Priority = n } }
func maxFailed(n int32) edit    { return func(s *v1.NodeGroupSpec) { s.MaxFailedCycleNodeRequests = n } }

func maxUnhealthy(limit string) edit {
	return func(s *v1.NodeGroupSpec) { s.Automation.MaxUnhealthy = ptr.To(intstr.Parse(limit)) }
}

func sickAfter(condition corev1.NodeConditionType, status corev1.ConditionStatus, d v1.Duration) edit {
	return func(s *v1.NodeGroupSpec) {
		s.Automation.UnhealthyConditions = append(s.Automation.UnhealthyConditions, v1.UnhealthyCondition{Type: condition, Status: status, For: d})
	}
}

func deadlockedFor(d v1.Duration) edit { return sickAfter(deadlock, corev1.ConditionTrue, d) }

func windows(all ...v1.Window) edit { return func(s *v1.NodeGroupSpec) { s.Automation.Windows = all } }

// declare creates a NodeGroup, for the first cloud group unless an edit says otherwise.
func declare(r *rig.Rig, name string, edits ...edit) {
	r.Helper()
	g := &v1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: name}}
	g.Spec.NodeGroupName = r.Group
	for _, edit := range edits {
		edit(&g.Spec)
	}
	r.Must(r.Client.Create(r.Ctx, g))
}

func amend(r *rig.Rig, name string, edit edit) {
	r.Helper()
	g := nodeGroup(r, name)
	r.Change(g, func() { edit(&g.Spec) })
}

func nodeGroup(r *rig.Rig, name string) *v1.NodeGroup {
	r.Helper()
	g := &v1.NodeGroup{}
	r.Must(r.Client.Get(r.Ctx, client.ObjectKey{Name: name}, g))
	return g
}

func reasonOf(g *v1.NodeGroup, condition string) string {
	return cmp.Or(meta.FindStatusCondition(g.Status.Conditions, condition), &metav1.Condition{}).Reason
}

// awaitReason returns a NodeGroup's status once a condition has a reason.
func awaitReason(r *rig.Rig, name, condition, reason string) (status v1.NodeGroupStatus) {
	r.Helper()
	r.Until(condition+" of "+name+" to be "+reason, func() bool {
		g := nodeGroup(r, name)
		status = g.Status
		return reasonOf(g, condition) == reason
	})
	return status
}

func expectReason(r *rig.Rig, name, condition, reason string) v1.NodeGroupStatus {
	r.Helper()
	g := nodeGroup(r, name)
	r.Expect(reasonOf(g, condition) == reason, "%s of %s is %q, not %s: %s", condition, name, reasonOf(g, condition), reason, g.Status.Message)
	return g.Status
}

// requests lists all of them, oldest first.
func requests(r *rig.Rig) []v1.CycleNodeRequest {
	r.Helper()
	var list v1.CycleNodeRequestList
	r.Must(r.Client.List(r.Ctx, &list))
	slices.SortFunc(list.Items, func(a, b v1.CycleNodeRequest) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return list.Items
}

func names(r *rig.Rig) (all []string) {
	r.Helper()
	for _, request := range requests(r) {
		all = append(all, request.Name)
	}
	return all
}

func expectRequests(r *rig.Rig, n int) []v1.CycleNodeRequest {
	r.Helper()
	all := requests(r)
	if len(all) != n {
		r.Fatalf("the requests are %v; want %d", names(r), n)
	}
	return all
}

// active returns the name of a NodeGroup's request once it has one.
func active(r *rig.Rig, name string) (request string) {
	r.Helper()
	r.Until(name+" to have a request", func() bool {
		request = nodeGroup(r, name).Status.ActiveRequest
		return request != "" && slices.Contains(names(r), request) && !r.Request(request).Status.Phase.Ended()
	})
	return request
}

// outdate publishes a good image, and waits until every cloud shows that.
func outdate(r *rig.Rig, cloudGroups ...string) {
	for _, id := range cloudGroups {
		r.Cloud.Publish(id, "v2")
	}
	time.Sleep(2 * time.Minute)
}

func publishBroken(r *rig.Rig, cloudGroup string) {
	r.Box.SetImage("broken", sandbox.ImageBehavior{NeverReady: true})
	r.Cloud.Publish(cloudGroup, "broken")
}

func nodesOf(r *rig.Rig, cloudGroup string) (nodes []string) {
	for _, m := range r.Cloud.Machines() {
		if m.Group == cloudGroup {
			nodes = append(nodes, m.NodeName)
		}
	}
	return nodes
}

func setDeadlock(r *rig.Rig, status corev1.ConditionStatus, nodes ...string) {
	r.Helper()
	for _, node := range nodes {
		r.Must(r.Box.SetNodeCondition(r.Ctx, node, deadlock, status))
	}
}

func events(r *rig.Rig, reason string) (n int) {
	var all eventsv1.EventList
	r.Must(r.Client.List(r.Ctx, &all))
	for _, e := range all.Items {
		if e.Reason == reason {
			n++
		}
	}
	return n
}

func logged(r *rig.Rig, part string) bool {
	return slices.ContainsFunc(r.Logged(), func(line string) bool { return strings.Contains(line, part) })
}

func statusWrites(r *rig.Rig) int { return r.Check().WritesByKind["patch nodegroups/status"] }

// metered starts a controller, and returns a way to read one of its metrics by labels
// such as "nodegroup=a,phase=Failed".
func metered(r *rig.Rig) func(metric string) map[string]int64 {
	reader := sdkmetric.NewManualReader()
	r.Start(nil, cyclekit.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))))
	return func(metric string) map[string]int64 {
		var collected metricdata.ResourceMetrics
		r.Must(reader.Collect(r.Ctx, &collected))
		series := map[string]int64{}
		for _, scope := range collected.ScopeMetrics {
			for _, m := range scope.Metrics {
				gauge, _ := m.Data.(metricdata.Gauge[int64])
				sum, _ := m.Data.(metricdata.Sum[int64])
				for _, point := range slices.Concat(gauge.DataPoints, sum.DataPoints) {
					if m.Name == metric {
						series[point.Attributes.Encoded(attribute.DefaultEncoder())] = point.Value
					}
				}
			}
		}
		return series
	}
}
