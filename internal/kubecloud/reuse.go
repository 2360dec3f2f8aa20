package kubecloud

import (
	"slices"
	"strings"

	"github.com/cyclekit/kit/providers/cloudsim"
)

// Marks lists the annotations of a group's objects that belong to work under way.
func (c *Cloud) Marks(id string) (found []string) {
	resources := []Resource{MachineDeployments, MachineSets, Machines}
	if c.kind.IsKarpenter() {
		resources = []Resource{NodeClaims, Nodes}
	}
	for _, r := range resources {
		for _, o := range c.Store.List(r, c.world.group(id).name) {
			for key := range o.GetAnnotations() {
				if slices.ContainsFunc([]string{"cyclekit", "do-not-disrupt", "paused"}, func(part string) bool { return strings.Contains(key, part) }) {
					found = append(found, r.Kind+" "+o.GetName()+" "+key)
				}
			}
		}
	}
	return found
}

// AtRest reports whether a group has just size machines, all running, and nothing under way.
func (c *Cloud) AtRest(id string, size int) bool {
	g, machines := c.world.group(id), c.Machines()
	actual, _ := c.Size(id)
	members := c.Store.List(c.kind.member(), g.name)
	return actual == size && len(machines) == size && len(members) == size && len(c.Marks(id)) == 0 &&
		!slices.ContainsFunc(machines, func(m cloudsim.Machine) bool { return m.Phase != cloudsim.Running }) &&
		!slices.ContainsFunc(members, func(m *Object) bool { return deleting(m) || annotation(m, deleteFirst) != "" })
}

// TakeOver is AddGroup from a closed cloud's group that is at rest, which spares a real controller
// the launches. Its machines count as running "v1" from now on. It reports whether they all did so
// before, and so are still outdated by what was last published.
func (c *Cloud) TakeOver(id string) (unchanged bool) {
	g := c.world.group(id)
	c.world.locked(func() {
		g.cloud, g.undisturbed, unchanged = c, 0, true
		for _, h := range c.world.hosts {
			if h.group == g && !h.ended() {
				g.undisturbed++
				unchanged, h.Image = unchanged && h.Image == "v1", "v1"
			}
		}
	})
	c.FailLaunches(id, "")
	if c.kind.IsKarpenter() {
		must(c.Store.Patch(nodeClasses, g.name, Nest(c.timing.Boot.String(), "spec", "nodeRegistrationDelay")))
	}
	if c.kind == MachineDeployment {
		c.removeEmptySets(g)
	}
	return unchanged
}

// removeEmptySets does for old sets what Cluster API does only once every Machine is up to date.
func (c *Cloud) removeEmptySets(g *group) {
	for _, set := range c.Store.List(MachineSets, g.name) {
		if name := set.GetName(); replicas(set) == 0 && annotation(set, createsNone) == "true" {
			_ = c.Store.Delete(MachineSets, name) // it may have gone already
			c.Store.Await(name+" to be gone", func() bool { return c.Store.Get(MachineSets, name) == nil })
		}
	}
}
