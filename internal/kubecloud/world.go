package kubecloud

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cyclekit/kit/providers/cloudsim"
)

// World is every machine behind one cluster. It exists before the cluster does.
type World struct {
	// Lingers keeps a machine running until its controller has drained it once more. Otherwise
	// it is Terminating from a provider's call on, so that the checker judges that very moment.
	Lingers bool
	// Outside is for a provider in another process. Any deletion but ours is then taken for its call.
	Outside bool

	store Store

	mu     sync.Mutex
	groups map[string]*group
	// hosts are the latest machines, by the name of their NodeClaim or Machine.
	hosts map[string]*host
	// named are the objects that a provider has deleted, or is deleting.
	named map[string]bool
	// nodes are those that kwok has made for NodeClaims that we have yet to see launched.
	nodes    map[string]bool
	launches int
	watchers []*func(cloudsim.Machine)
}

// group is guarded by the world's lock.
type group struct {
	name, id    string
	cloud       *Cloud
	zones       []string
	images      int
	undisturbed int
	// filling is set while AddGroup's machines come, which boot at once.
	filling     bool
	launchError string
}

type host struct {
	cloudsim.Machine
	group  *group
	serial int
	// surgeFor names the NodeClaim that this one is shielded for.
	surgeFor string
	booting  bool
}

func (h *host) ended() bool {
	return h.Phase == cloudsim.Terminating || h.Phase == cloudsim.Terminated
}

// NewWorld returns one with no groups.
func NewWorld() *World {
	return &World{groups: map[string]*group{}, hosts: map[string]*host{}, named: map[string]bool{}, nodes: map[string]bool{}}
}

// Connect gives the world its cluster, whose changes must then go to Observe.
func (w *World) Connect(store Store) { w.store = store }

// Observe takes a change to a Node, a NodeClaim, a Machine or a Server.
func (w *World) Observe(r Resource, o *Object, gone bool) {
	switch r {
	case Nodes:
		w.observeNode(o, gone)
	case NodeClaims:
		w.observeClaim(o, gone)
	case Machines:
		w.observeMachine(o, gone)
	case Servers:
		w.observeServer(o, gone)
	}
}

func (w *World) locked(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fn()
}

// Machines implements [cloudsim.Observer].
func (w *World) Machines() (all []cloudsim.Machine) {
	w.locked(func() { all = w.living(nil) })
	return all
}

// living returns the machines of one cloud, or with nil of all.
func (w *World) living(of *Cloud) (all []cloudsim.Machine) {
	hosts := slices.DeleteFunc(slices.Collect(maps.Values(w.hosts)), func(h *host) bool {
		return h.Phase == cloudsim.Terminated || of != nil && h.group.cloud != of
	})
	slices.SortFunc(hosts, func(a, b *host) int { return cmp.Compare(a.serial, b.serial) })
	for _, h := range hosts {
		all = append(all, h.Machine)
	}
	return all
}

// Watch implements [cloudsim.Observer].
func (w *World) Watch(fn func(cloudsim.Machine)) (stop func()) {
	w.locked(func() {
		for _, m := range w.living(nil) {
			fn(m)
		}
		w.watchers = append(w.watchers, &fn)
	})
	return func() {
		w.locked(func() {
			w.watchers = slices.DeleteFunc(w.watchers, func(other *func(cloudsim.Machine)) bool { return other == &fn })
		})
	}
}

// Size implements [cloudsim.Observer]. A NodePool with no replicas has the size of its
// machines, and would have had those that others have launched and not ended.
func (w *World) Size(id string) (actual, undisturbed int) {
	g := w.group(id)
	if g.cloud.kind != NodePool {
		actual = replicas(w.store.Get(g.cloud.kind.owner(), g.name))
	}
	w.locked(func() {
		undisturbed = g.undisturbed
		for _, h := range w.hosts {
			if g.cloud.kind == NodePool && h.group == g && !h.ended() {
				actual++
			}
		}
	})
	return actual, undisturbed
}

func (w *World) group(id string) (found *group) {
	w.locked(func() {
		for _, g := range w.groups {
			if g.id == id {
				found = g
			}
		}
	})
	if found == nil {
		panic("kubecloud: no group " + id)
	}
	return found
}

// The methods below need the lock held.

func (w *World) launch(name string, g *group, m cloudsim.Machine) *host {
	w.launches++
	m.Group = g.id
	h := &host{Machine: m, group: g, serial: w.launches}
	w.hosts[name] = h
	w.enter(h, cloudsim.Booting)
	return h
}

func (w *World) enter(h *host, phase cloudsim.Phase) {
	h.Phase = phase
	for _, watcher := range w.watchers {
		(*watcher)(h.Machine)
	}
}

// doom follows the deletion of a machine's object. The machine runs on while its controller
// drains it, unless that would hide a provider's fault.
func (w *World) doom(name string) {
	h := w.hosts[name]
	if h == nil || h.ended() {
		return
	}
	if h.EndedByProvider = w.named[name] || w.Outside; !h.EndedByProvider {
		h.ChosenFor = cloudsim.ScaleIn
		// A group with a size ends nothing unasked, and Remove and Kill end the machine first.
		if h.group.cloud.kind != NodePool {
			h.ProvokedBy = h.group.cloud.lastMutation()
		}
	}
	if h.EndedByProvider && !w.Lingers || h.ProvokedBy != "" {
		w.end(h)
	}
}

func (w *World) end(h *host) {
	if h.ended() {
		return
	}
	if h.group.cloud.kind == NodePool && !h.EndedByProvider && h.surgeFor == "" {
		h.group.undisturbed--
	}
	w.enter(h, cloudsim.Terminating)
}

func (w *World) release(h *host) {
	if w.end(h); h.Phase != cloudsim.Terminated {
		w.enter(h, cloudsim.Terminated)
	}
}
