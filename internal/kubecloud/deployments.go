package kubecloud

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cyclekit/kit/providers/cloudsim"
)

const (
	paused       = "cluster.x-k8s.io/paused"
	deleteFirst  = "cluster.x-k8s.io/delete-machine"
	labelCluster = "cluster.x-k8s.io/cluster-name"
	zone         = "zone-a"
)

// addScalable adds a MachineDeployment or a MachineSet that is set up as the manual says.
func (c *Cloud) addScalable(g *group, spec cloudsim.GroupSpec) {
	labels := Fields{LabelGroup: g.name, labelCluster: Cluster}
	machine := c.addTemplate(g, spec.Image)
	machine["clusterName"], machine["failureDomain"], machine["bootstrap"] = Cluster, zone, Fields{"dataSecretName": "none"}
	scalable := Fields{
		"clusterName": Cluster, "replicas": spec.Size, "selector": Fields{"matchLabels": labels},
		"template": Fields{"metadata": Fields{"labels": labels}, "spec": machine},
	}
	if c.kind == MachineDeployment {
		scalable["rollout"] = Nest("OnDelete", "strategy", "type")
	}
	must(c.Store.Create(c.kind.owner(), g.name, Fields{"metadata": Fields{"labels": labels}, "spec": scalable}))
	c.awaitMembers(g, spec.Size, "running", hasNode)
}

// addTemplate returns the part of a Machine's spec that goes with an image.
func (c *Cloud) addTemplate(g *group, image string) Fields {
	var n int
	c.world.locked(func() { g.images++; n = g.images })
	name := fmt.Sprintf("%s-%d", g.name, n)
	must(c.Store.Create(ServerTemplates, name, Nest(image, "spec", "template", "spec", "image")))
	machine := Fields{"infrastructureRef": Fields{"apiGroup": ServerTemplates.GroupVersionResource().Group, "kind": ServerTemplates.Kind, "name": name}}
	if c.kind == MachineSet { // whose Machines show no other drift
		machine["version"] = fmt.Sprintf("v1.34.%d", n)
	}
	return machine
}

func (c *Cloud) publishToScalable(g *group, image string) {
	// Under OnDelete, a set that becomes old is cut down to the Machines that its status has counted.
	c.Store.Await(g.name+" to be counted", func() bool {
		return !slices.ContainsFunc(c.Store.List(MachineSets, g.name), func(set *Object) bool {
			return annotation(set, createsNone) != "true" && int(field[int64](set, "status", "replicas")) < replicas(set)
		})
	})
	before := c.Store.List(Machines, g.name)
	must(c.Store.Patch(c.kind.owner(), g.name, Nest(c.addTemplate(g, image), "spec", "template", "spec")))
	c.awaitMembers(g, 0, "outdated", func(m *Object) bool {
		earlier := slices.ContainsFunc(before, func(o *Object) bool { return o.GetUID() == m.GetUID() })
		return c.kind == MachineSet || !earlier || deleting(m) || status(m, "UpToDate") == "False"
	})
}

// removeMachine marks a Machine and lowers the replicas, as cluster-autoscaler does. Where that
// would take another Machine, it takes more care than cluster-autoscaler.
func (c *Cloud) removeMachine(g *group, name string) {
	machine := c.Store.Get(Machines, name)
	if machine == nil || c.Store.Patch(Machines, name, Nest("yes", "metadata", "annotations", deleteFirst)) != nil {
		c.scale(c.kind.owner(), g.name, -1, nil)
		return
	}
	// If another's deletion takes the lowering, a health check finds the dead machine in the end.
	c.after(2*time.Minute, func() { _ = c.Store.Delete(Machines, name) })
	set := machine.GetOwnerReferences()[0].Name
	sets := slices.DeleteFunc(oldestFirst(c.Store.List(MachineSets, g.name)), func(s *Object) bool { return replicas(s) == 0 })
	if len(sets) == 0 || sets[0].GetName() == set {
		c.scale(c.kind.owner(), g.name, -1, nil)
		return
	}
	c.scale(MachineDeployments, g.name, 0, Fields{paused: "true"})
	c.Store.Await(g.name+" to be paused", func() bool { return status(c.Store.Get(MachineDeployments, g.name), "Paused") == "True" })
	c.scale(MachineSets, set, -1, nil)
	c.Store.Await(set+" to be lowered", func() bool { return caughtUp(c.Store.Get(MachineSets, set)) })
	c.scale(MachineDeployments, g.name, -1, Fields{paused: nil})
}

func oldestFirst(objects []*Object) []*Object {
	created := func(o *Object) string { return field[string](o, "metadata", "creationTimestamp") }
	slices.SortFunc(objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(created(a), created(b)), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}
