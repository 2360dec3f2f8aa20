package kubecloud

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const createsNone = "cluster.x-k8s.io/disable-machine-create"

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

// deployment follows the strategy OnDelete.
func (s *standIn) deployment(d *Object) {
	stop := annotation(d, paused) != ""
	if stop || status(d, "Paused") == "True" {
		_ = s.Patch(MachineDeployments, d.GetName(), Nest([]Fields{condition(d, "Paused", stop, "Paused")}, "status", "conditions"))
		return
	}
	sets := s.owned(MachineSets, d)
	newest := slices.IndexFunc(sets, func(set *Object) bool { return sameTemplate(set, d) })
	if newest < 0 {
		spec := merge(field[Fields](d, "spec"), Fields{"replicas": 0, "rollout": nil})
		_ = s.Create(MachineSets, s.childName(d), Fields{"metadata": Fields{"labels": d.GetLabels(), "ownerReferences": ownedBy(d)}, "spec": spec})
		return
	}
	for i, n := range planOnDelete(replicas(d), sets, newest) {
		_ = s.Patch(MachineSets, sets[i].GetName(), Fields{"metadata": Nest(fmt.Sprint(i != newest), "annotations", createsNone), "spec": Fields{"replicas": n}})
	}
	_ = s.Patch(MachineDeployments, d.GetName(), Nest(d.GetGeneration(), "status", "observedGeneration"))
}

// planOnDelete returns each set's replicas. The new set grows by what the deployment lacks, counting
// Machines that are being deleted. Old sets give up their empty places, and then any excess, oldest first.
func planOnDelete(want int, sets []*Object, newest int) []int {
	plan, counted, excess := make([]int, len(sets)), 0, -want
	for i, set := range sets {
		has := int(field[int64](set, "status", "replicas"))
		counted += max(replicas(set), has)
		if plan[i] = replicas(set); i != newest {
			plan[i] = min(plan[i], has)
		}
	}
	plan[newest] = min(plan[newest]+max(want-counted, 0), want)
	for _, n := range plan {
		excess += n
	}
	for i := range plan {
		if cut := min(plan[i], excess); i != newest && cut > 0 {
			plan[i], excess = plan[i]-cut, excess-cut
		}
	}
	return plan
}

func (s *standIn) set(set *Object) {
	machines := s.owned(Machines, set)
	for n := len(machines); n < replicas(set) && annotation(set, createsNone) != "true"; n++ {
		name, spec := s.childName(set), field[Fields](set, "spec", "template", "spec")
		template := s.Get(ServerTemplates, field[string](set, "spec", "template", "spec", "infrastructureRef", "name"))
		_ = s.Create(Machines, name, Fields{
			"metadata": Fields{"labels": set.GetLabels(), "ownerReferences": ownedBy(set), "finalizers": []string{"machine.cluster.x-k8s.io"}}, "spec": spec,
		})
		_ = s.Create(Servers, name, Fields{"metadata": Fields{"labels": set.GetLabels()}, "spec": field[Fields](template, "spec", "template", "spec")})
	}
	slices.SortStableFunc(machines, func(a, b *Object) int { return cmp.Compare(deletionRank(a), deletionRank(b)) })
	for _, m := range machines[:max(len(machines)-replicas(set), 0)] {
		_ = s.Delete(Machines, m.GetName())
	}
	_ = s.Patch(MachineSets, set.GetName(), Nest(Fields{
		"replicas": len(s.owned(Machines, set)), "conditions": []Fields{condition(set, "ScalingUp", false, "NotScalingUp")},
	}, "status"))
}

func deletionRank(m *Object) int {
	return slices.Index([]bool{deleting(m), annotation(m, deleteFirst) != "", field[string](m, "status", "nodeRef", "name") == "", true}, true)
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
