package kubecloud

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

const createsNone = "cluster.x-k8s.io/disable-machine-create"

// Annotations of the Cluster that give the stand-in the real controllers' troubles.
const (
	// CloneTime is how long a set takes from deciding on a Machine to creating it.
	CloneTime = "sim.cyclekit.dev/clone-time"
	// Failing makes a deployment's controller fail before it writes any set. Its conditions go on.
	Failing = "sim.cyclekit.dev/failing"
)

func (s *standIn) owned(r Resource, by *Object) []*Object {
	return oldestFirst(slices.DeleteFunc(s.List(r, label(by, LabelGroup)), func(o *Object) bool { return ownerOf(o) != by.GetName() }))
}

func ownerOf(o *Object) string {
	for _, owner := range field[[]any](o, "metadata", "ownerReferences") {
		return owner.(Fields)["name"].(string)
	}
	return ""
}

func sameTemplate(a, b *Object) bool {
	return reflect.DeepEqual(field[Fields](a, "spec", "template"), field[Fields](b, "spec", "template"))
}

func (s *standIn) childName(of *Object) string {
	s.names++
	return fmt.Sprintf("%s-%04d", of.GetName(), s.names)
}

// pauses reports whether a controller does no more than show that it is paused, or no longer.
func (s *standIn) pauses(r Resource, o *Object) bool {
	stop := annotation(o, paused) != ""
	if !stop && status(o, "Paused") != "True" {
		return false
	}
	_ = s.Patch(r, o.GetName(), Nest([]Fields{condition(o, "Paused", stop, "Paused")}, "status", "conditions"))
	return true
}

func (s *standIn) deployment(d *Object) {
	if s.pauses(MachineDeployments, d) {
		return
	}
	if annotation(s.Get(Clusters, Cluster), Failing) != "" {
		_ = s.Patch(MachineDeployments, d.GetName(), Nest([]Fields{condition(d, "ScalingUp", false, "NotScalingUp")}, "status", "conditions"))
		return
	}
	sets := s.owned(MachineSets, d)
	newest := slices.IndexFunc(sets, func(set *Object) bool { return sameTemplate(set, d) })
	if newest < 0 {
		spec := merge(field[Fields](d, "spec"), Fields{"replicas": 0, "rollout": nil})
		_ = s.Create(MachineSets, s.childName(d), Fields{"metadata": Fields{"labels": d.GetLabels(), "ownerReferences": ownedBy(d)}, "spec": spec})
		return
	}
	plan := planOnDelete
	if field[string](d, "spec", "rollout", "strategy", "type") != "OnDelete" {
		plan = planRollingUpdate
	}
	for i, n := range plan(replicas(d), sets, newest) {
		_ = s.Patch(MachineSets, sets[i].GetName(), Fields{"metadata": Nest(fmt.Sprint(i != newest), "annotations", createsNone), "spec": Fields{"replicas": n}})
	}
	_ = s.Patch(MachineDeployments, d.GetName(), Nest(d.GetGeneration(), "status", "observedGeneration"))
}

func (s *standIn) set(set *Object) {
	name := set.GetName()
	if s.cloning[name] || s.pauses(MachineSets, set) {
		return
	}
	machines := s.owned(Machines, set)
	if lacks := replicas(set) - len(machines); lacks > 0 && annotation(set, createsNone) != "true" {
		if slow, err := time.ParseDuration(annotation(s.Get(Clusters, Cluster), CloneTime)); err == nil {
			s.createLater(set, lacks, slow)
			return
		}
		s.createMachines(set, lacks)
	}
	slices.SortStableFunc(machines, func(a, b *Object) int { return cmp.Compare(deletionRank(a), deletionRank(b)) })
	for _, m := range machines[:max(len(machines)-replicas(set), 0)] {
		_ = s.Delete(Machines, m.GetName())
	}
	machines = s.owned(Machines, set)
	status := Fields{"replicas": len(machines), "observedGeneration": set.GetGeneration(), "conditions": []Fields{condition(set, "ScalingUp", false, "NotScalingUp")}}
	status["availableReplicas"] = len(slices.DeleteFunc(machines, func(m *Object) bool { return deleting(m) || !hasNode(m) }))
	_ = s.Patch(MachineSets, name, Nest(status, "status"))
}

// createLater keeps a set's controller busy, and blind to any change, until the Machines are there.
func (s *standIn) createLater(set *Object, n int, after time.Duration) {
	s.cloning[set.GetName()] = true
	s.cloud.after(after, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.cloning, set.GetName())
		s.createMachines(set, n)
	})
}

func (s *standIn) createMachines(set *Object, n int) {
	for range n {
		name, spec := s.childName(set), field[Fields](set, "spec", "template", "spec")
		template := s.Get(ServerTemplates, field[string](set, "spec", "template", "spec", "infrastructureRef", "name"))
		_ = s.Create(Machines, name, Fields{
			"metadata": Fields{"labels": set.GetLabels(), "ownerReferences": ownedBy(set), "finalizers": []string{"machine.cluster.x-k8s.io"}}, "spec": spec,
		})
		_ = s.Create(Servers, name, Fields{"metadata": Fields{"labels": set.GetLabels()}, "spec": field[Fields](template, "spec", "template", "spec")})
	}
}

func hasNode(m *Object) bool { return field[string](m, "status", "nodeRef", "name") != "" }

func deletionRank(m *Object) int {
	return slices.Index([]bool{deleting(m), annotation(m, deleteFirst) != "", !hasNode(m), true}, true)
}

func (s *standIn) machine(m *Object) {
	name := m.GetName()
	server, set := s.Get(Servers, name), s.Get(MachineSets, ownerOf(m))
	conditions := []any{condition(m, "Deleting", deleting(m), "Deleting")}
	if d := s.Get(MachineDeployments, ownerOf(set)); d != nil {
		conditions = append(conditions, condition(m, "UpToDate", sameTemplate(set, d), "NotUpToDate"))
	}
	for _, c := range field[[]any](server, "status", "conditions") {
		conditions = append(conditions, merge(c.(Fields), Fields{"type": "InfrastructureReady"}))
	}
	patch := Nest(conditions, "status", "conditions")
	if id := field[string](server, "spec", "providerID"); id != "" {
		patch["spec"] = Fields{"providerID": id}
	}
	if field[bool](server, "status", "running") {
		patch = merge(patch, Nest(name, "status", "nodeRef", "name"))
	}
	_ = s.Patch(Machines, name, patch)

	for key := range m.GetAnnotations() {
		if strings.HasPrefix(key, "pre-terminate.delete.hook.machine.cluster.x-k8s.io") {
			return
		}
	}
	if deleting(m) && server != nil {
		_ = s.Delete(Servers, name)
	} else if deleting(m) {
		_ = s.Patch(Machines, name, Nest(nil, "metadata", "finalizers"))
	}
}
