//go:build interop

package interop

import (
	"cmp"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	v1 "github.com/cyclekit/kit/cyclekit/api/v1"
	"github.com/cyclekit/kit/cyclekit/sandbox"
	"github.com/cyclekit/kit/internal/kubecloud"
	"github.com/cyclekit/kit/internal/rig"
	"github.com/cyclekit/kit/providers/cloudsim"
)

func init() { klog.SetLogger(log.Log) }

const (
	deploy  = "../../examples/deploy/"
	account = "system:serviceaccount:kube-system:cyclekit"
)

// setting describes a stage.
type setting struct {
	kind kubecloud.Kind
	// nodes is the size of the group "workers". With none there is no group, and no controller.
	nodes   int
	boot    time.Duration
	lingers bool
	// apart gives Cluster API a cluster of its own.
	apart   bool
	stopped bool
	// long is for one that mostly waits, and so does not wait for its turn as well.
	long    bool
	sandbox []sandbox.Option
	peer    []Option
}

// stage is a rig on a real peer. Its provider has only the permissions that we ship.
type stage struct {
	*rig.Rig
	kind       kubecloud.Kind
	world      *kubecloud.World
	cloud      *kubecloud.Cloud
	management *sandbox.Sandbox

	mu sync.Mutex
	// history has the latest form of each machine that there ever was.
	history map[string]cloudsim.Machine
}

// stages limits the scenarios that run at once. The flag -parallel cannot, as the checks of the
// conformance suite need it wide.
var stages = make(chan struct{}, 2)

func newStage(t *testing.T, set setting) *stage {
	t.Helper()
	if set.nodes > 0 && !set.long {
		stages <- struct{}{}
		t.Cleanup(func() { <-stages })
	}
	s := &stage{kind: set.kind, world: kubecloud.NewWorld(), history: map[string]cloudsim.Machine{}}
	s.world.Lingers = set.lingers
	options := append([]sandbox.Option{sandbox.WithPodTiming(500*time.Millisecond, 500*time.Millisecond)}, set.sandbox...)
	s.Rig = rig.On(t, s.world, nil, "", rig.Config{Zones: 2, Stopped: true, Sandbox: options})
	s.Patience, s.management = patience, s.Box
	if set.apart {
		var err error
		s.management, err = sandbox.Start(s.Ctx, kubecloud.NewWorld(), sandbox.WithStandIn(), sandbox.WithoutCRDs())
		s.Must(err)
		t.Cleanup(func() { s.Must(s.management.Stop()) })
	}
	peer, err := Start(s.Ctx, set.kind, s.world, s.management, s.Box, set.peer...)
	s.Must(err)
	t.Cleanup(func() {
		if t.Failed() && set.nodes > 0 {
			t.Logf("the end of the peer's log:\n%s", peer.Log())
		}
		s.Must(peer.Stop())
	})
	s.grant()
	if set.nodes == 0 {
		return s
	}
	t.Cleanup(s.world.Watch(func(m cloudsim.Machine) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.history[m.ID] = m
	}))
	s.cloud = s.world.NewCloud(set.kind, cloudsim.Timing{Boot: cmp.Or(set.boot, 2*time.Second)})
	t.Cleanup(s.cloud.Close)
	s.Provider, err = s.cloud.Provider(s.limited())
	s.Must(err)
	s.Cloud = s.cloud
	s.Group = s.AddGroup("workers", set.nodes)
	if !set.stopped {
		s.Start(nil)
	}
	return s
}

func (s *stage) provider() string { return strings.Split(string(s.kind), "-")[0] }

// grant applies the RBAC of the manifests that users install.
func (s *stage) grant() {
	apply := func(to *sandbox.Sandbox, args ...string) {
		out, err := exec.CommandContext(s.Ctx, "kubectl", args...).Output()
		s.Must(err)
		for document := range strings.SplitSeq(string(out), "\n---\n") {
			o := &unstructured.Unstructured{}
			s.Must(yaml.Unmarshal([]byte(document), o))
			if strings.HasPrefix(o.GetAPIVersion(), "rbac.") {
				s.Must(client.IgnoreAlreadyExists(to.Client().Create(s.Ctx, o)))
			}
		}
	}
	apply(s.Box, "kustomize", deploy+s.provider())
	if !s.kind.IsKarpenter() {
		apply(s.management, "kustomize", deploy+"clusterapi/management")
	}
}

func (s *stage) limited() *rest.Config {
	config := s.management.Config()
	config.Impersonate.UserName = account
	return config
}

// spec asks for the strategy that the kind of group takes.
func (s *stage) spec(spec *v1.CycleNodeRequestSpec) {
	if s.kind == kubecloud.StaticNodePool {
		rig.TerminateFirst(spec)
	}
}

func settings(edit func(*v1.CycleSettings)) rig.Spec {
	return func(s *v1.CycleNodeRequestSpec) { edit(&s.CycleSettings) }
}

func (s *stage) machinesEver(match func(cloudsim.Machine) bool) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.history {
		if match(m) {
			n++
		}
	}
	return n
}

// ends lets the peer come to rest, and checks the invariants, the machines, and that none
// of the provider's marks is left.
func (s *stage) ends(machines, originals int) sandbox.Report {
	s.Helper()
	time.Sleep(3 * time.Second)
	s.Expect(len(s.Cloud.Machines()) == machines && len(s.Originals()) == originals && len(s.Nodes()) == machines,
		"there are %d Nodes and %d machines, %d of them original; want %d and %d", len(s.Nodes()), len(s.Cloud.Machines()), len(s.Originals()), machines, originals)
	s.Expect(len(s.marks()) == 0, "left behind: %q", s.marks())
	return s.Check()
}

func (s *stage) marks() []string { return s.cloud.Marks(s.Group) }

// each runs a test on several kinds of group, side by side.
func each(t *testing.T, test func(*testing.T, kubecloud.Kind), kinds ...kubecloud.Kind) {
	t.Parallel()
	for _, kind := range append([]kubecloud.Kind{kubecloud.NodePool, kubecloud.MachineDeployment}, kinds...) {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}
