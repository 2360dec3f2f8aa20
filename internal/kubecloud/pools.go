package kubecloud

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/cyclekit/kit/providers/cloudsim"
)

const (
	labelImage   = "sim.cyclekit.dev/image"
	labelEdition = "sim.cyclekit.dev/edition"
	launchError  = "sim.cyclekit.dev/launch-error"
	labelPool    = "karpenter.sh/nodepool"
	poolHash     = "karpenter.sh/nodepool-hash"
	shieldedFor  = "karpenter.cyclekit.dev/shielded-for"
	kwok         = "kwok://"
)

func in(key string, values ...string) Fields {
	return Fields{"key": key, "operator": "In", "values": values}
}

// addPool adds one that is set up as the manual says.
func (c *Cloud) addPool(g *group, spec cloudsim.GroupSpec) {
	for i := range spec.Zones {
		g.zones = append(g.zones, fmt.Sprintf("test-zone-%c", 'a'+i))
	}
	pool := Fields{
		"disruption": Fields{"consolidateAfter": "Never", "budgets": []Fields{{"nodes": "0", "reasons": []string{"Drifted"}}, {"nodes": "100%"}}},
		"template": Fields{
			"metadata": Fields{"labels": Fields{LabelGroup: g.name, labelImage: spec.Image}},
			"spec": Fields{
				"expireAfter":  "Never",
				"nodeClassRef": Fields{"group": "karpenter.kwok.sh", "kind": nodeClasses.Kind, "name": g.name},
				"requirements": []Fields{
					in(corev1.LabelInstanceTypeStable, "c-16x-amd64-linux"), in("karpenter.sh/capacity-type", "on-demand"), in(corev1.LabelTopologyZone, g.zones...),
				},
			},
		},
	}
	if c.kind == StaticNodePool {
		pool["replicas"] = spec.Size
	}
	must(c.Store.Create(nodeClasses, g.name, Fields{}))
	must(c.Store.Create(NodePools, g.name, Fields{"spec": pool}))
	c.Store.Await(g.name+" to be Ready", func() bool {
		pool := c.Store.Get(NodePools, g.name)
		return status(pool, "Ready") == "True" && annotation(pool, poolHash) != ""
	})
	if c.kind == NodePool {
		c.addClaims(g, spec.Size)
	}
	c.awaitMembers(g, spec.Size, "initialized", func(claim *Object) bool { return status(claim, "Initialized") == "True" })
	must(c.Store.Patch(nodeClasses, g.name, Nest(c.timing.Boot.String(), "spec", "nodeRegistrationDelay")))
}

// addClaims does what Karpenter does for pods that have no room.
func (c *Cloud) addClaims(g *group, n int) {
	pool := c.Store.Get(NodePools, g.name)
	for i := range n {
		must(c.Store.Create(NodeClaims, g.name+"-"+rand.String(5), claimFor(pool, g.zones[i%len(g.zones)])))
	}
}

func claimFor(pool *Object, zone string) Fields {
	labels, spec := maps.Clone(field[Fields](pool, "spec", "template", "metadata", "labels")), maps.Clone(field[Fields](pool, "spec", "template", "spec"))
	labels[labelPool] = pool.GetName()
	requirements := []any{in(corev1.LabelTopologyZone, zone)}
	for _, r := range spec["requirements"].([]any) {
		if r.(Fields)["key"] != corev1.LabelTopologyZone {
			requirements = append(requirements, r)
		}
	}
	spec["requirements"] = requirements
	return Fields{"metadata": Fields{"labels": labels, "annotations": pool.GetAnnotations(), "ownerReferences": ownedBy(pool)}, "spec": spec}
}

func ownedBy(o *Object) []Fields {
	return []Fields{{"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "name": o.GetName(), "uid": o.GetUID(), "controller": true}}
}

func (c *Cloud) publishToPool(g *group, image string) {
	// The machines that a cloud has taken over may have this image's label already.
	var edition string
	c.world.locked(func() { g.images++; edition = fmt.Sprint(g.images) })
	must(c.Store.Patch(NodePools, g.name, Nest(Fields{labelImage: image, labelEdition: edition}, "spec", "template", "metadata", "labels")))
	c.awaitMembers(g, 0, "drifted", func(claim *Object) bool {
		return label(claim, labelEdition) == edition || status(claim, "Drifted") == "True" || status(claim, "Launched") != "True" || deleting(claim)
	})
}

// removeClaim has to keep a static pool from refilling the place, and from choosing a victim.
func (c *Cloud) removeClaim(g *group, name string) {
	if c.kind == StaticNodePool {
		must(c.Store.Patch(NodePools, g.name, Nest(fmt.Sprint(replicas(c.Store.Get(NodePools, g.name))-1), "spec", "limits", "nodes")))
		c.Store.Await(g.name+" to be limited", func() bool { return caughtUp(c.Store.Get(NodePools, g.name)) })
	}
	_ = c.Store.Delete(NodeClaims, name) // it may have gone already
	if c.kind == StaticNodePool {
		c.Store.Await(name+" to be terminating", func() bool {
			claim := c.Store.Get(NodeClaims, name)
			return claim == nil || caughtUp(claim)
		})
		c.scale(NodePools, g.name, -1, nil)
		must(c.Store.Patch(NodePools, g.name, Nest(nil, "spec", "limits")))
	}
}

// caughtUp reports whether a controller has worked on an object's present generation.
func caughtUp(o *Object) bool {
	for _, c := range field[[]any](o, "status", "conditions") {
		if c.(Fields)["observedGeneration"] == o.GetGeneration() {
			return true
		}
	}
	return false
}

func (w *World) observeClaim(claim *Object, gone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name, providerID := claim.GetName(), field[string](claim, "status", "providerID")
	g, h := w.groups[label(claim, LabelGroup)], w.hosts[name]
	if g != nil && providerID != "" && (h == nil || h.ID != string(claim.GetUID())) {
		surgeFor := annotation(claim, shieldedFor)
		if g.cloud.kind == NodePool && surgeFor == "" {
			g.undisturbed++
		}
		h = w.launch(name, g, cloudsim.Machine{
			ID: string(claim.GetUID()), ProviderID: providerID, NodeName: strings.TrimPrefix(providerID, kwok),
			Zone: label(claim, corev1.LabelTopologyZone), Image: label(claim, labelImage),
		})
		if h.surgeFor = surgeFor; w.nodes[h.NodeName] {
			w.enter(h, cloudsim.Running)
		}
	}
	if deleting(claim) || gone {
		w.doom(name)
	}
	if gone {
		delete(w.named, name)
	}
	switch {
	case h == nil || h.ID != string(claim.GetUID()):
	case gone:
		w.release(h)
	case annotation(claim, shieldedFor) == "":
		w.unshield(h)
	}
}

// unshield makes a replacement one of its pool's own. If others have ended the old machine, it
// has taken that one's place.
func (w *World) unshield(h *host) {
	if old := w.hosts[h.surgeFor]; old != nil && old.ended() && !old.EndedByProvider && !h.ended() {
		h.group.undisturbed++
	}
	h.surgeFor = ""
}

// observeNode starts the kubelet of a Node that kwok has made.
func (w *World) observeNode(node *Object, gone bool) {
	orphan := false
	w.locked(func() {
		first := !w.nodes[node.GetName()]
		w.nodes[node.GetName()] = true
		for _, h := range w.hosts {
			switch {
			case !first && !gone || h.NodeName != node.GetName():
			case gone:
				w.end(h)
			case h.ended():
				orphan = true
			case h.Phase == cloudsim.Booting:
				w.enter(h, cloudsim.Running)
			}
		}
	})
	if orphan { // kwok registers even a machine that has been terminated
		_ = w.store.Delete(Nodes, node.GetName()) // it may have gone already
	}
}
