package e2e

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/clusterapi"
)

const keepOff = "example.com/keep-off"

type shielder struct{ providers.CloudProvider }

func (shielder) Shields() []string { return []string{keepOff} }

func TestAProvidersShieldIsSetAndLifted(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2, Stopped: true}, func(r *rig.Rig) {
		r.Provider = shielder{r.Provider}
		r.Start(nil)
		theirs, autoscaled := &r.Nodes()[0], &r.Nodes()[1]
		r.Change(theirs, func() { metav1.SetMetaDataAnnotation(&theirs.ObjectMeta, keepOff, "theirs") })
		r.Change(autoscaled, func() {
			metav1.SetMetaDataAnnotation(&autoscaled.ObjectMeta, "cluster-autoscaler.kubernetes.io/scale-down-disabled", "true")
		})
		r.Apply("cycle", rig.Concurrency(1), rig.MaxSurge(2), func(s *v1.CycleNodeRequestSpec) { s.CycleSettings.LoadBalancerGrace = "10m" })
		r.AwaitStep("cycle", v1.StepConfirming)
		time.Sleep(time.Minute)
		r.Expect(len(r.Nodes()) == 4, "there are %d nodes, want 4", len(r.Nodes()))
		for _, node := range r.Nodes() {
			r.Expect(node.Annotations[keepOff] != "", "node %s is not shielded", node.Name)
		}
		r.Edit("cycle", rig.Cancel)
		r.Ends("cycle", v1.PhaseCancelled, v1.ReasonCancelled)
		r.Expect(r.Node(theirs.Name).Annotations[keepOff] == "theirs", "somebody else's shield was changed")
		r.Expect(r.Node(autoscaled.Name).Annotations[keepOff] == "", "our shield was left")
	})
}

// initializing shows the machines that were not there at first as Pending, until it is done.
type initializing struct {
	shielder
	first map[string]providers.Member
	done  *atomic.Bool
}

func (p initializing) ReadGroup(ctx context.Context, name string) (*providers.Group, error) {
	group, err := p.shielder.ReadGroup(ctx, name)
	if err != nil || p.done.Load() {
		return group, err
	}
	for id, m := range group.Members {
		if _, old := p.first[id]; !old {
			m.State = providers.Pending
			group.Members[id] = m
		}
	}
	return group, nil
}

// Karpenter copies the annotations of a pool's template to a Node some time after that has registered.
func TestAShieldFromTheGroupsTemplateStays(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 1, Stopped: true}, func(r *rig.Rig) {
		group, err := r.Provider.ReadGroup(r.Ctx, r.Group)
		r.Must(err)
		provider, old := initializing{shielder{r.Provider}, group.Members, &atomic.Bool{}}, r.Nodes()[0].Name
		r.Provider = provider
		r.Start(nil)
		r.Apply("cycle")
		time.Sleep(5 * time.Minute)
		nodes := slices.DeleteFunc(r.Nodes(), func(n corev1.Node) bool { return n.Name == old })
		r.Expect(len(nodes) == 1, "there are %d new nodes, want 1", len(nodes))
		r.Change(&nodes[0], func() { metav1.SetMetaDataAnnotation(&nodes[0].ObjectMeta, keepOff, "true") })
		provider.done.Store(true)
		r.Succeeds("cycle")
		r.Expect(r.Node(nodes[0].Name).Annotations[keepOff] == "true", "the template's shield was lifted")
	})
}

type sweeper struct {
	providers.CloudProvider
	sweep func(underWay func(string) bool) error
}

func (s sweeper) Sweep(_ context.Context, underWay func(string) bool) error { return s.sweep(underWay) }

func TestAProviderSweepsWhatNoJournalAccountsFor(t *testing.T) {
	rig.Virtual(t, rig.Config{Nodes: 2}, func(r *rig.Rig) {
		busy, idle := r.Nodes()[0].Name, r.Nodes()[1].Name
		r.Apply("cycle", rig.Named(busy))
		r.AwaitStep("cycle", v1.StepSurging)
		time.Sleep(time.Second)
		var sweeps atomic.Int32
		r.Provider = sweeper{r.Provider, func(underWay func(string) bool) error {
			r.Expect(underWay(busy) && !underWay(idle), "under way: %s %t, %s %t", busy, underWay(busy), idle, underWay(idle))
			if sweeps.Add(1) == 1 {
				return errors.New("try again")
			}
			return nil
		}}
		r.Restart()
		r.Succeeds("cycle")
		r.Expect(sweeps.Load() == 2, "it swept %d times, want a failure and a retry", sweeps.Load())
	})
}

// vetoed is Cluster API behind an admission policy that forbids lowering the replicas.
type vetoed struct{ *clusterapi.Provider }

func (v vetoed) Step(ctx context.Context, step providers.Step) (providers.Result, error) {
	if step.Intent == "remove a replica" {
		return providers.Result{}, providers.Errorf(providers.Blocked, "a policy forbids it")
	}
	return v.Provider.Step(ctx, step)
}

func TestANodeThatIsGivenUpLeavesNoHook(t *testing.T) {
	deletesNodes := []sandbox.Option{sandbox.WithCloudNodeCleanup()} // as the real Cluster API does
	rig.Virtual(t, rig.Config{Cloud: rig.ClusterAPI, Nodes: 1, Stopped: true, Sandbox: deletesNodes}, func(r *rig.Rig) {
		r.Provider = vetoed{r.Provider.(*clusterapi.Provider)}
		r.Start(nil)
		old := r.Nodes()[0].Name
		r.Cloud.Publish(r.Group, "v2")
		r.Apply("cycle")
		r.Ends("cycle", v1.PhaseFailed, v1.ReasonCleanupIncomplete)
		time.Sleep(time.Minute)
		r.Expect(r.Cloud.(*kubecloud.Cloud).Store.Get(kubecloud.Machines, old) == nil, "the hook still holds the Machine")
	})
}
