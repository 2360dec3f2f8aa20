package clusterapi_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

type fields = kubecloud.Fields

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onWeb runs a test on the deployment "web", whose set is web-0001 and whose Machine is web-0001-0002.
func onWeb(t *testing.T, test func(*testing.T, kubecloud.Store, providers.CloudProvider)) {
	synctest.Test(t, func(t *testing.T) {
		cloud, provider, err := kubecloud.StandIn(kubecloud.MachineDeployment, cloudsim.Timing{})
		must(t, err)
		cloud.AddGroup(cloudsim.GroupSpec{Name: "web", Size: 1})
		cloud.Close() // so that the objects stay as the test leaves them
		synctest.Wait()
		test(t, cloud.Store, provider)
	})
}

func TestWhatIsRefusedByName(t *testing.T) {
	nest := kubecloud.Nest
	topology := nest([]fields{{"name": "md", "replicas": 1}}, "spec", "topology", "workers", "machineDeployments")
	for _, c := range []struct {
		group                             string
		cluster, deployment, set, machine fields
		want                              string
	}{
		{group: "web", want: "surge [] replace [] busy  warnings []"},
		{group: "web-0001", want: "Blocked: MachineSet default/web-0001 belongs to MachineDeployment web"},
		{group: "a/b/c", want: "NotFound"},
		{group: "pool", machine: nest("pool", "metadata", "labels", "cluster.x-k8s.io/pool-name"), want: "Blocked: pool is a MachinePool"},
		{group: "cp", machine: nest("cp", "metadata", "labels", "cluster.x-k8s.io/control-plane-name"), want: "Blocked: cp is a control plane"},
		{group: "web", deployment: nest("other", "spec", "clusterName"), want: "Blocked: MachineDeployment default/web belongs to Cluster other"},
		{group: "web", deployment: nest("RollingUpdate", "spec", "rollout", "strategy", "type"), want: "replace [MachineDeployment default/web rolls by itself; set spec.rollout.strategy.type to OnDelete] busy  "},
		{group: "web", deployment: fields{"spec": fields{"rollout": nil, "template": nest("v2", "spec", "version")}}, want: "busy Cluster API is rolling out"},
		{group: "web", deployment: nest(true, "spec", "paused"), want: "replace [MachineDeployment default/web or its Cluster is paused]"},
		{group: "web", deployment: nest("", "metadata", "annotations", "cluster.x-k8s.io/paused"), want: "busy MachineDeployment default/web or its Cluster is paused"},
		{group: "web", cluster: nest(true, "spec", "paused"), want: "or its Cluster is paused"},
		{group: "web", set: nest("", "metadata", "annotations", "cluster.x-k8s.io/paused"), want: "busy MachineSet web-0001 of MachineDeployment default/web is paused"},
		{group: "web", cluster: topology, deployment: nest("md", "metadata", "labels", "topology.cluster.x-k8s.io/deployment-name"), want: "or use TerminateFirst] replace []"},
		{group: "web", deployment: nest("9", "metadata", "annotations", "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"), want: "may pass its maximum of 9"},
	} {
		onWeb(t, func(t *testing.T, store kubecloud.Store, provider providers.CloudProvider) {
			must(t, store.Patch(kubecloud.Clusters, kubecloud.Cluster, c.cluster))
			must(t, store.Patch(kubecloud.MachineDeployments, "web", c.deployment))
			must(t, store.Patch(kubecloud.MachineSets, "web-0001", c.set))
			must(t, store.Patch(kubecloud.Machines, "web-0001-0002", c.machine))
			g, err := provider.ReadGroup(t.Context(), c.group)
			got := fmt.Sprint(providers.KindOf(err), ": ", err)
			if err == nil {
				got = fmt.Sprintf("surge %v replace %v busy %s warnings %v", g.SurgeBlockers, g.ReplaceBlockers, g.Busy, g.Warnings)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSweepLiftsOnlyWhatLostReplacementsHaveLeft(t *testing.T) {
	onWeb(t, func(t *testing.T, store kubecloud.Store, provider providers.CloudProvider) {
		must(t, store.Patch(kubecloud.MachineDeployments, "web", kubecloud.Nest(fields{
			"surge.clusterapi.cyclekit.dev/1": "lost", "surge.clusterapi.cyclekit.dev/2": "live",
			"cluster.x-k8s.io/paused": "cyclekit", "clusterapi.cyclekit.dev/paused-for": "lost", "theirs": "lost",
		}, "metadata", "annotations")))
		const hooks = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/"
		must(t, store.Patch(kubecloud.Machines, "web-0001-0002", kubecloud.Nest(fields{hooks + "cyclekit": "lost", hooks + "theirs": ""}, "metadata", "annotations")))
		must(t, store.Patch(kubecloud.MachineSets, "web-0001", kubecloud.Nest(fields{
			"cluster.x-k8s.io/paused": "cyclekit", "clusterapi.cyclekit.dev/set-paused-for": "lost",
		}, "metadata", "annotations")))

		must(t, provider.(providers.Sweeper).Sweep(t.Context(), func(old string) bool { return old == "live" }))
		got := fmt.Sprint(store.Get(kubecloud.MachineDeployments, "web").GetAnnotations(), store.Get(kubecloud.Machines, "web-0001-0002").GetAnnotations())
		if want := "map[surge.clusterapi.cyclekit.dev/2:live theirs:lost] map[" + hooks + "theirs:]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if left := store.Get(kubecloud.MachineSets, "web-0001").GetAnnotations(); strings.Contains(fmt.Sprint(left), "paused") {
			t.Errorf("the set still has %v", left)
		}
	})
}
