package kubecloud

import (
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
)

// standIn plays Karpenter or Cluster API, on objects in memory. Its Nodes are its own, and
// not those of a sandbox. Its writes fail only if others have removed the object.
type standIn struct {
	*memory
	cloud *Cloud
	due   atomic.Bool

	// mu is held for a pass over all objects.
	mu sync.Mutex
	// since is when each object, by UID, began to wait.
	since map[string]time.Time
	// cloning has the sets whose controller is creating Machines.
	cloning map[string]bool
	names   int
}

// StandIn returns a cloud and its provider, which need no socket and no process.
func StandIn(kind Kind, timing cloudsim.Timing) (*Cloud, providers.CloudProvider, error) {
	world := NewWorld()
	s := &standIn{memory: &memory{objects: map[Resource]map[string]*stored{}}, since: map[string]time.Time{}, cloning: map[string]bool{}}
	world.Connect(s)
	s.cloud = world.NewCloud(kind, timing)
	s.changed = func(r Resource, o *Object, gone bool) {
		world.Observe(r, o, gone)
		if !s.due.Swap(true) {
			s.cloud.after(timing.Transition/4, func() { s.due.Store(false); s.pass() })
		}
	}
	if !kind.IsKarpenter() {
		must(s.Create(Clusters, Cluster, Fields{}))
	}
	provider, err := s.cloud.Provider(&rest.Config{Host: "http://127.0.0.1:0", Transport: s.memory}) // never dialled
	return s.cloud, provider, err
}

// Await hurries the controllers, so that no time passes.
func (s *standIn) Await(what string, done func() bool) {
	for range 10000 { // most are for another goroutine to finish telling of a change
		if done() {
			return
		}
		s.pass()
	}
	panic("kubecloud: waited in vain for " + what)
}

// pass takes the controllers of owned objects first, so that each hop costs a pass.
func (s *standIn) pass() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range []struct {
		Resource
		reconcile func(*Object)
	}{
		{NodeClaims, s.claim}, {NodePools, s.pool}, {Machines, s.machine}, {MachineSets, s.set}, {MachineDeployments, s.deployment},
	} {
		for _, o := range s.List(c.Resource, "") {
			c.reconcile(o)
		}
	}
}

// waited reports whether d has passed since it was first asked about key.
func (s *standIn) waited(key string, d time.Duration) bool {
	if _, begun := s.since[key]; !begun {
		if s.since[key] = time.Now(); d > 0 {
			s.cloud.after(d, s.pass)
		}
	}
	return time.Since(s.since[key]) >= d
}

func condition(o *Object, name string, holds bool, reason string) Fields {
	return Fields{"type": name, "status": map[bool]string{true: "True", false: "False"}[holds], "reason": reason, "observedGeneration": o.GetGeneration()}
}
