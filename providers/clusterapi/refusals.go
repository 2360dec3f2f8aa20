package clusterapi

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s *snapshot) rollsItself() bool {
	return !s.lone && s.owner.Spec.Rollout.Strategy.Type != "OnDelete"
}

func (s *snapshot) ending() bool {
	return s.owner.DeletionTimestamp != nil || s.cluster.DeletionTimestamp != nil
}

// frozen describes a pause that is not ours, or returns "".
func (s *snapshot) frozen() string {
	byOthers := func(o *scalable, key string) bool {
		value, has := o.Annotations[paused]
		return has && (value != ourPause || o.Annotations[key] == "")
	}
	if byOthers(&s.owner, pausedFor) || s.owner.Spec.Paused || s.cluster.Spec.Paused || metav1.HasAnnotation(s.cluster.ObjectMeta, paused) {
		return fmt.Sprintf("%s or its Cluster is paused", s)
	}
	for i := range s.sets {
		if !s.lone && byOthers(&s.sets[i], setPausedFor) {
			return fmt.Sprintf("MachineSet %s of %s is paused", s.sets[i].Name, s)
		}
	}
	return ""
}

func (s *snapshot) busy() string {
	outdated := func(m machineObject) bool { return s.isOld(s.setOf(&m)) }
	switch {
	case s.frozen() != "":
		return s.frozen()
	case s.rollsItself() && slices.ContainsFunc(s.machines, outdated):
		return fmt.Sprintf("Cluster API is rolling out %s", s)
	}
	return ""
}

func (s *snapshot) blockers() (surge, replace []string) {
	switch {
	case s.ending():
		replace = append(replace, fmt.Sprintf("%s or its Cluster is being deleted", s))
	case s.frozen() != "":
		replace = append(replace, s.frozen())
	}
	if s.rollsItself() {
		replace = append(replace, fmt.Sprintf("%s rolls by itself; set spec.rollout.strategy.type to OnDelete", s))
	}
	surge = slices.Clone(replace)
	for _, entry := range s.cluster.Spec.Topology.Workers.MachineDeployments {
		if entry.Name == s.owner.Labels[labelTopology] && entry.Replicas != nil {
			surge = append(surge, fmt.Sprintf("%s gets replicas from the Cluster's topology; unset them there, or use TerminateFirst", s))
		}
	}
	return surge, replace
}

func (s *snapshot) warnings() []string {
	if limit := s.owner.Annotations[autoscalerMax]; limit != "" {
		return []string{fmt.Sprintf("%s is autoscaled, and a surge may pass its maximum of %s", s, limit)}
	}
	return nil
}
