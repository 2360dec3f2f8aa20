package gcpsim_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/option"
	"k8s.io/utils/ptr"

	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/gcp/gcpsim"
	"github.com/cyclekit/kit/providers/internal/wire/wiretest"
)

const name, zoneA = "workers", "us-central1-a"

// world is one group, whose first machines go round the zones in turn.
type world struct {
	*testing.T
	sim      *gcpsim.Cloud
	options  []option.ClientOption
	regional *compute.RegionInstanceGroupManagersClient
	group    string
	first    []cloudsim.Machine

	mu     sync.Mutex
	chosen []string
}

// run tests a group with the vendor's defaults, in a slow cloud and an instant one.
func run(t *testing.T, s gcpsim.Settings, size, zones int, test func(*world)) {
	s.VendorDefaults = true
	for title, timing := range map[string]cloudsim.Timing{"Instant": {}, "Slow": {Boot: 5 * time.Second, Transition: time.Second, ReadLag: time.Second}} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := &world{T: t, sim: gcpsim.New(timing, gcpsim.WithSettings(s), gcpsim.WithSpreadGroups())}
				defer w.sim.Close()
				w.options = append(w.sim.ClientOptions(), option.WithHTTPClient(wiretest.Client(w.sim)))
				w.regional = must(compute.NewRegionInstanceGroupManagersRESTClient(t.Context(), w.options...))
				w.group = w.sim.AddGroup(cloudsim.GroupSpec{Name: name, Size: size, Zones: zones})
				w.first = w.sim.Machines()
				w.sim.Watch(w.observe)
				test(w)
			})
		})
	}
}

func settle() { time.Sleep(30 * time.Second) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (w *world) observe(m cloudsim.Machine) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.Phase == cloudsim.Terminating && m.ChosenFor != "" {
		i := slices.IndexFunc(w.first, func(f cloudsim.Machine) bool { return f.ID == m.ID })
		w.chosen = append(w.chosen, strings.TrimSpace(fmt.Sprint(i, " ", m.ChosenFor, " ", m.ProvokedBy)))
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

// create reports whether createInstances succeeded.
func (w *world) create() bool {
	op := must(w.regional.CreateInstances(w.Context(), &computepb.CreateInstancesRegionInstanceGroupManagerRequest{
		Project: gcpsim.Project, Region: gcpsim.Region, InstanceGroupManager: name,
		RegionInstanceGroupManagersCreateInstancesRequestResource: &computepb.RegionInstanceGroupManagersCreateInstancesRequest{
			Instances: []*computepb.PerInstanceConfig{{Name: ptr.To("extra")}},
		},
	}))
	settle()
	return op.Poll(w.Context()) == nil
}

func (w *world) delete(m cloudsim.Machine) {
	must(w.regional.DeleteInstances(w.Context(), &computepb.DeleteInstancesRegionInstanceGroupManagerRequest{
		Project: gcpsim.Project, Region: gcpsim.Region, InstanceGroupManager: name,
		RegionInstanceGroupManagersDeleteInstancesRequestResource: &computepb.RegionInstanceGroupManagersDeleteInstancesRequest{
			Instances: []string{"zones/" + m.Zone + "/instances/" + m.NodeName},
		},
	}))
}

func (w *world) templates() (names []string) {
	for m, err := range w.regional.ListManagedInstances(w.Context(), &computepb.ListManagedInstancesRegionInstanceGroupManagersRequest{
		Project: gcpsim.Project, Region: gcpsim.Region, InstanceGroupManager: name,
	}).All() {
		names = append(names, path.Base(must(m, err).GetVersion().GetInstanceTemplate()))
	}
	return names
}

func TestRedistribution(t *testing.T) {
	run(t, gcpsim.Settings{}, 5, 3, func(w *world) {
		manager := must(w.regional.Get(w.Context(), &computepb.GetRegionInstanceGroupManagerRequest{Project: gcpsim.Project, Region: gcpsim.Region, InstanceGroupManager: name}))
		w.equal(manager.GetUpdatePolicy().GetInstanceRedistributionType(), "PROACTIVE")
		w.equal(w.create(), false)
		w.delete(w.first[2])
		w.victims("0 Rebalance instanceGroupManagers.deleteInstances")
		w.equal(len(w.sim.Machines()), 4)
	})
}

func TestNoRedistribution(t *testing.T) {
	run(t, gcpsim.Settings{NoRedistribution: true}, 5, 3, func(w *world) {
		w.delete(w.first[2])
		w.victims()
		w.equal(w.create(), true)
	})
}

func TestAutoscalerUndoesASurge(t *testing.T) {
	run(t, gcpsim.Settings{NoRedistribution: true, Autoscaler: true}, 3, 3, func(w *world) {
		autoscalers := must(compute.NewRegionAutoscalersRESTClient(w.Context(), w.options...))
		for _, mode := range []string{"ON", "ONLY_SCALE_OUT", "OFF"} {
			w.sim.Configure(w.group, func(s *gcpsim.Settings) { s.AutoscalerMode = mode })
			got := must(autoscalers.Get(w.Context(), &computepb.GetRegionAutoscalerRequest{Project: gcpsim.Project, Region: gcpsim.Region, Autoscaler: name}))
			w.equal(got.GetAutoscalingPolicy().GetMode(), mode)
			w.equal(w.create(), mode == "OFF")
		}
		w.sim.Configure(w.group, func(s *gcpsim.Settings) { s.AutoscalerMode = "" })
		w.victims()
		time.Sleep(10 * time.Minute)
		w.victims("0 ScaleIn instanceGroupManagers.createInstances")
		w.delete(w.first[1])
		settle()
		w.equal(len(w.sim.Machines()), 3)
	})
}

func TestProactiveUpdates(t *testing.T) {
	run(t, gcpsim.Settings{ProactiveUpdates: true}, 3, 2, func(w *world) {
		w.sim.Publish(w.group, "v2")
		w.victims("0 Update", "1 Update", "2 Update")
		w.equal(w.templates(), slices.Repeat([]string{"workers-v2"}, 3))
	})
}

func TestRepairKeepsTheTemplate(t *testing.T) {
	run(t, gcpsim.Settings{}, 2, 2, func(w *world) {
		w.sim.Publish(w.group, "v2")
		w.sim.Kill(w.first[0].ID)
		w.victims()
		w.equal(w.templates(), []string{"workers-v1", "workers-v1"})
	})
}

func TestMaintenance(t *testing.T) {
	for terminate, want := range map[bool][]string{false: nil, true: {"0 Maintenance"}} {
		run(t, gcpsim.Settings{TerminateOnMaintenance: terminate}, 2, 1, func(w *world) {
			at := time.Now().Add(time.Hour)
			for _, m := range w.first {
				w.sim.ScheduleMaintenance(m.ID, at)
			}
			w.sim.ScheduleMaintenance(w.first[1].ID, time.Time{})
			instances := must(compute.NewInstancesRESTClient(w.Context(), w.options...))
			var starts []string
			for vm, err := range instances.List(w.Context(), &computepb.ListInstancesRequest{Project: gcpsim.Project, Zone: zoneA, MaxResults: ptr.To(uint32(1))}).All() {
				starts = append(starts, must(vm, err).GetResourceStatus().GetUpcomingMaintenance().GetWindowStartTime())
			}
			w.equal(starts, []string{at.UTC().Format(time.RFC3339), ""})
			vm := must(instances.Get(w.Context(), &computepb.GetInstanceRequest{Project: gcpsim.Project, Zone: zoneA, Instance: w.first[0].NodeName}))
			w.equal(vm.GetScheduling().GetOnHostMaintenance() == "MIGRATE", !terminate)
			time.Sleep(time.Hour)
			w.victims(want...)
		})
	}
}

func TestGKE(t *testing.T) {
	run(t, gcpsim.Settings{GKECluster: "prod", GKEPool: "pool"}, 1, 1, func(w *world) {
		const location = "projects/" + gcpsim.Project + "/locations/" + gcpsim.Region
		w.sim.AddGroup(cloudsim.GroupSpec{Name: "more", Size: 1})
		gke := must(container.NewService(w.Context(), w.options...)).Projects.Locations
		state := func() string {
			operations := must(gke.Operations.List(location).Do()).Operations
			last := operations[len(operations)-1]
			return must(gke.Clusters.NodePools.Get(location+"/clusters/prod/nodePools/pool").Do()).Status + " " + last.OperationType + " " + last.Status
		}
		w.equal(must(gke.Clusters.Get(location + "/clusters/prod").Do()).NodePools[0].Locations, []string{zoneA, "us-central1-b"})

		w.sim.UpgradeNodePool(w.group, "v2")
		w.equal(state(), "RECONCILING UPGRADE_NODES RUNNING")
		time.Sleep(10 * time.Minute)
		w.equal(state(), "RUNNING UPGRADE_NODES DONE")
		w.victims("0 Update", "-1 Update")
		actual, undisturbed := w.sim.Size(w.group)
		w.equal([]int{actual, undisturbed}, []int{1, 1})

		broken := w.sim.Machines()[0]
		w.sim.RepairNode(broken.ID)
		w.equal(state(), "RUNNING AUTO_REPAIR_NODES RUNNING")
		time.Sleep(5 * time.Minute)
		w.equal(state(), "RUNNING AUTO_REPAIR_NODES DONE")
		repaired := w.sim.Machines()[1]
		w.equal([]bool{repaired.NodeName == broken.NodeName, repaired.ID == broken.ID}, []bool{true, false})
	})
}
