package v1_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
)

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestDefaults(t *testing.T) {
	want := v1.CycleSpec{NodeGroupName: "workers", CycleSettings: v1.CycleSettings{
		Method: v1.MethodDrain, Strategy: v1.StrategySurge, SingleReplica: v1.SingleReplicaEvict,
		Concurrency: ptr.To(intstr.FromInt32(1)), MaxBlockedNodes: 3,
		ScaleUpTimeout: "12m", CyclingTimeout: "1h", VolumeDetachTimeout: "6m", RecoveryTimeout: "10m", RepairDrainTimeout: "5m",
	}}
	request := store[v1.CycleNodeRequest](t, object(t, kindRequest, "nodeGroupName: workers"))
	same(t, v1.CycleNodeRequestSpec{CycleSpec: want, Purpose: v1.PurposeRollout}, request.Spec)

	group := store[v1.NodeGroup](t, object(t, kindNodeGroup, "nodeGroupName: workers"))
	same(t, v1.NodeGroupSpec{CycleSpec: want, Automation: v1.Automation{
		Outdated: v1.ActionReport, Unhealthy: v1.ActionReport, MaxUnhealthy: ptr.To(intstr.FromString("20%")),
	}}, group.Spec)

	group = store[v1.NodeGroup](t, object(t, kindNodeGroup, `nodeGroupName: workers, cycleSettings: {canary: {}},
		healthChecks: [{endpoint: "http://a.b.svc"}], automation: {unhealthyConditions: [{type: Ready, status: Unknown}]}`))
	same(t, &v1.Canary{Nodes: 1, Soak: "5m"}, group.Spec.CycleSettings.Canary)
	same(t, "5m", group.Spec.HealthChecks[0].WaitPeriod)
	same(t, "30m", group.Spec.Automation.UnhealthyConditions[0].For)
}

func TestNodeGroupAsPeopleTypeIt(t *testing.T) {
	group := store[v1.NodeGroup](t, parse(t, `
apiVersion: cyclekit.dev/v1
kind: NodeGroup
metadata:
  name: typed
spec:
  nodeGroupName: projects/shop/zones/europe-west1-b/instanceGroupManagers/workers
  nodeSelector:
  cycleSettings:
  healthChecks:
  automation:
    outdated: Cycle
    maxNodeAge: 720h
    maxUnhealthy: 0
    windows:
      - days: [sat, Sunday, MON]
        start: 22:00
        end: 4:00
        timeZone: Europe/Berlin
      - {start: "00:00", end: "24:00", timeZone: UTC}
      - {start: "00:00", end: "01:00", timeZone: ""}
`))
	same(t, v1.Automation{
		Outdated: v1.ActionCycle, Unhealthy: v1.ActionReport, MaxNodeAge: "720h", MaxUnhealthy: ptr.To(intstr.FromInt32(0)),
		Windows: []v1.Window{
			{Days: []string{"sat", "Sunday", "MON"}, Start: "22:00", End: "4:00", TimeZone: "Europe/Berlin"},
			{Start: "00:00", End: "24:00", TimeZone: "UTC"},
			{Start: "00:00", End: "01:00"},
		},
	}, group.Spec.Automation)
	same(t, v1.MethodDrain, group.Spec.CycleSettings.Method)
}

func TestCyclopsManifests(t *testing.T) {
	for file, typed := range map[string]client.Object{
		"cyclops-request.yaml": &v1.CycleNodeRequest{}, "cyclops-nodegroup.yaml": &v1.NodeGroup{},
	} {
		t.Run(file, func(t *testing.T) {
			c := server(t)
			manifest := strings.Replace(load(t, file), "atlassian.com/v1", v1.GroupVersion.String(), 1)
			must(t, yaml.UnmarshalStrict([]byte(manifest), typed))
			apply := func() error {
				return c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(parse(t, manifest)), client.FieldOwner("test"))
			}
			must(t, c.Create(t.Context(), parse(t, manifest)))
			deleteAfter(t, typed)
			must(t, apply())
			must(t, c.Get(t.Context(), client.ObjectKeyFromObject(typed), typed))
			must(t, c.Update(t.Context(), typed))
			must(t, c.Delete(t.Context(), typed))
			must(t, apply())
		})
	}
}

func journal(name, since string) string {
	return fmt.Sprintf(`{apiVersion: cyclekit.dev/v1, kind: CycleNodeStatus, metadata: {name: %s, namespace: default},
		spec: {version: 1, requestName: %[1]s, requestUID: u, group: g, strategy: Surge, node: {machineID: m, name: %[1]s}},
		status: {step: Surging, since: %q}}`, name, since)
}

func TestLongestDottedName(t *testing.T) {
	name := strings.Repeat("abc.", 63) + "z"
	request, group := object(t, kindRequest, "nodeGroupName: workers, nodeNames: ["+name+"]"), object(t, kindNodeGroup, "nodeGroupName: workers")
	request.SetName(name)
	group.SetName(name)
	same(t, []string{name}, store[v1.CycleNodeRequest](t, request).Spec.NodeNames)
	same(t, name, store[v1.CycleNodeStatus](t, parse(t, journal(name, "2026-01-02T03:04:05.000000Z"))).Spec.RequestName)
	stored := store[v1.NodeGroup](t, group)
	stored.Status.ActiveRequest = name
	must(t, server(t).Status().Update(t.Context(), stored))
}

func TestJournalThatGoCannotDecodeIsRefused(t *testing.T) {
	for _, since := range []string{"2026-01-02T03:04:05Z", "2026-01-02t03:04:05.000000z", "2026-02-30T03:04:05.000000Z", "2026-01-02T24:04:05.000000Z", "now"} {
		wantRefusal(t, server(t).Create(t.Context(), parse(t, journal("edited", since))), "status.since")
	}
	overflowing := strings.Replace(journal("edited", "2026-01-02T03:04:05.000000Z"), "version: 1", "version: 4294967297", 1)
	wantRefusal(t, server(t).Create(t.Context(), parse(t, overflowing)), "spec.version")
	must(t, server(t).List(t.Context(), &v1.CycleNodeStatusList{}))
}
