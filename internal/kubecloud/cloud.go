package kubecloud

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/cyclekit/kit/providers"
	"github.com/cyclekit/kit/providers/cloudsim"
	"github.com/cyclekit/kit/providers/clusterapi"
	"github.com/cyclekit/kit/providers/karpenter"
)

// Kind is a kind of group.
type Kind string

// The kinds. A MachineSet is one that no deployment owns.
const (
	NodePool          Kind = "karpenter"
	StaticNodePool    Kind = "karpenter-static"
	MachineDeployment Kind = "clusterapi"
	MachineSet        Kind = "clusterapi-set"
)

// IsKarpenter reports whose kind it is.
func (k Kind) IsKarpenter() bool { return k == NodePool || k == StaticNodePool }

func (k Kind) owner() Resource {
	return map[Kind]Resource{NodePool: NodePools, StaticNodePool: NodePools, MachineDeployment: MachineDeployments, MachineSet: MachineSets}[k]
}

func (k Kind) member() Resource {
	if k.IsKarpenter() {
		return NodeClaims
	}
	return Machines
}

// Cloud is a [cloudsim.Cloud] with groups of one kind. An API server's reads do not lag, so
// it ignores ReadLag. Cluster API's groups have one zone.
type Cloud struct {
	// Store reaches the objects.
	Store Store

	world  *World
	kind   Kind
	timing cloudsim.Timing

	// mu is taken under the world's lock.
	mu        sync.Mutex
	intercept func(cloudsim.Call) cloudsim.Fault
	calls     []cloudsim.Call
	mutation  string
	timers    map[*time.Timer]bool // nil once closed
}

var _ cloudsim.Cloud = (*Cloud)(nil)

// NewCloud returns one with no groups.
func (w *World) NewCloud(kind Kind, timing cloudsim.Timing) *Cloud {
	return &Cloud{Store: w.store, world: w, kind: kind, timing: timing, timers: map[*time.Timer]bool{}}
}

// Provider returns one whose calls to config's server are this cloud's.
func (c *Cloud) Provider(config *rest.Config) (providers.CloudProvider, error) {
	config = rest.CopyConfig(config)
	config.Wrap(c.Wrap)
	if c.kind.IsKarpenter() {
		return karpenter.New(config)
	}
	return clusterapi.New(config, Namespace, Cluster)
}

// Machines implements [cloudsim.Observer].
func (c *Cloud) Machines() (all []cloudsim.Machine) {
	c.world.locked(func() { all = c.world.living(c) })
	return all
}

// Watch implements [cloudsim.Observer].
func (c *Cloud) Watch(fn func(cloudsim.Machine)) (stop func()) {
	return c.world.Watch(func(m cloudsim.Machine) {
		for _, g := range c.world.groups { // watchers run under the lock
			if g.id == m.Group && g.cloud == c {
				fn(m)
			}
		}
	})
}

// Size implements [cloudsim.Observer].
func (c *Cloud) Size(group string) (actual, undisturbed int) { return c.world.Size(group) }

// AddGroup implements [cloudsim.Cloud].
func (c *Cloud) AddGroup(spec cloudsim.GroupSpec) string {
	spec.Zones, spec.Image = max(spec.Zones, 1), cmp.Or(spec.Image, "v1")
	g := &group{name: spec.Name, id: spec.Name, cloud: c, filling: true}
	if !c.kind.IsKarpenter() {
		g.id = Namespace + "/" + g.name
	}
	if c.kind != NodePool {
		g.undisturbed = spec.Size
	}
	c.world.locked(func() { c.world.groups[g.name] = g })
	if c.kind.IsKarpenter() {
		c.addPool(g, spec)
	} else {
		c.addScalable(g, spec)
	}
	c.world.locked(func() { g.filling = false })
	return g.id
}

// awaitMembers waits until a group has n members, which all pass a test.
func (c *Cloud) awaitMembers(g *group, n int, what string, test func(*Object) bool) {
	c.Store.Await(g.name+" to be "+what, func() bool {
		members := c.Store.List(c.kind.member(), g.name)
		for _, m := range members {
			if !test(m) {
				return false
			}
		}
		return len(members) >= n
	})
}

// Publish implements [cloudsim.Cloud]. It returns once the drift has been reported.
func (c *Cloud) Publish(id, image string) {
	if g := c.world.group(id); c.kind.IsKarpenter() {
		c.publishToPool(g, image)
	} else {
		c.publishToScalable(g, image)
	}
}

// Grow implements [cloudsim.Cloud].
func (c *Cloud) Grow(id string, n int) {
	g := c.world.group(id)
	if c.kind == NodePool {
		c.addClaims(g, n)
		return
	}
	c.world.locked(func() { g.undisturbed += n })
	c.scale(c.kind.owner(), g.name, n, nil)
}

// scale changes replicas as an autoscaler does, along with any annotations.
func (c *Cloud) scale(r Resource, name string, by int, annotations Fields) {
	must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		o := c.Store.Get(r, name)
		metadata := Fields{"resourceVersion": o.GetResourceVersion()}
		if annotations != nil {
			metadata["annotations"] = annotations
		}
		return c.Store.Patch(r, name, Fields{"metadata": metadata, "spec": Fields{"replicas": max(replicas(o)+by, 0)}})
	}))
}

// find returns a machine that has not ended, and its object's name.
func (c *Cloud) find(machineID string) (name string, found *host) {
	c.world.locked(func() {
		for n, h := range c.world.hosts {
			if h.ID == machineID && !h.ended() {
				name, found = n, h
			}
		}
	})
	return name, found
}

// Remove implements [cloudsim.Cloud].
func (c *Cloud) Remove(machineID string) bool {
	name, h := c.find(machineID)
	// It could not lift its own pause without lifting the other.
	if h == nil || annotation(c.Store.Get(c.kind.owner(), h.group.name), paused) != "" {
		return false
	}
	c.world.locked(func() {
		if c.kind != NodePool || h.surgeFor != "" { // for the rest, end does it
			h.group.undisturbed--
		}
		c.world.end(h)
	})
	if c.kind.IsKarpenter() {
		c.removeClaim(h.group, name)
	} else {
		c.removeMachine(h.group, name)
	}
	return true
}

// Kill implements [cloudsim.Cloud]. The object is deleted at once, as a health check would
// do in time. A NodePool with no replicas refills nothing.
func (c *Cloud) Kill(machineID string) {
	if name, h := c.find(machineID); h != nil {
		c.world.locked(func() { c.world.end(h) })
		_ = c.Store.Delete(c.kind.member(), name) // it may have gone already
	}
}

// FailLaunches implements [cloudsim.Cloud].
func (c *Cloud) FailLaunches(id, reason string) {
	g := c.world.group(id)
	if c.kind.IsKarpenter() {
		must(c.Store.Patch(nodeClasses, g.name, Nest(reason, "metadata", "annotations", launchError)))
		return
	}
	c.world.locked(func() { g.launchError = reason })
	for _, server := range c.Store.List(Servers, g.name) {
		c.world.observeServer(server, false)
	}
}

// after runs fn in a goroutine of its own, unless the cloud is closed first.
func (c *Cloud) after(d time.Duration, fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timers == nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(d, func() {
		c.mu.Lock()
		delete(c.timers, timer)
		c.mu.Unlock()
		fn()
	})
	c.timers[timer] = true
}

// Close implements [cloudsim.Cloud]. The objects stay.
func (c *Cloud) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for timer := range c.timers {
		timer.Stop()
	}
	c.timers = nil
}
