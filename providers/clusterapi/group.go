package clusterapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cyclekit/kit/providers"
)

func (s *snapshot) group() (group *providers.Group, err error) {
	group = &providers.Group{
		ID: s.owner.Namespace + "/" + s.owner.Name, Size: s.owner.Spec.Replicas,
		Members: make(map[string]providers.Member, len(s.machines)), Busy: s.busy(), Warnings: s.warnings(),
	}
	zones := sets.New[string]()
	for i := range s.machines {
		m := s.member(&s.machines[i])
		group.Members[m.ID] = m
		zones.Insert(m.Zone)
	}
	if zone := s.owner.Spec.Template.Spec.FailureDomain; zone != "" {
		zones = sets.New(zone)
	}
	group.Zones = sets.List(zones.Delete(""))
	group.SurgeBlockers, group.ReplaceBlockers = s.blockers()
	group.Data, err = json.Marshal(s.view())
	return group, err
}

func (s *snapshot) member(machine *machineObject) providers.Member {
	status := &machine.Status
	m := providers.Member{
		ID: machine.Name, ProviderID: machine.Spec.ProviderID, Zone: cmp.Or(status.FailureDomain, machine.Spec.FailureDomain),
		State: providers.Pending, CloudState: cmp.Or(status.Phase, "Pending"), Drift: s.drift(machine),
	}
	if m.ProviderID != "" {
		m.Incarnation = string(machine.UID)
	} else {
		m.LaunchError = cmp.Or(complaint(status.Conditions, "BootstrapConfigReady"), complaint(status.Conditions, "InfrastructureReady"))
	}
	if machine.DeletionTimestamp != nil {
		m.State = providers.Leaving
	} else if status.NodeRef.Name != "" {
		m.State = providers.InService
	}
	return m
}

func (s *snapshot) drift(machine *machineObject) string {
	// A lone set's Machines get no verdict, and do not say which templates they came from.
	if has, want := machine.Spec.Version, s.owner.Spec.Template.Spec.Version; s.lone && has != want {
		return fmt.Sprintf("has version %s, and the set launches %s", has, want)
	}
	if c := meta.FindStatusCondition(machine.Status.Conditions, "UpToDate"); c != nil && c.Status == metav1.ConditionFalse && c.Reason != "Updating" {
		return "Cluster API reports: " + cmp.Or(oneLine(c.Message), c.Reason)
	}
	return ""
}

// complaint returns the message of a condition that is false.
func complaint(conditions []metav1.Condition, name string) string {
	if c := meta.FindStatusCondition(conditions, name); c != nil && c.Status == metav1.ConditionFalse {
		return oneLine(c.Message)
	}
	return ""
}

// oneLine joins the bullets that Cluster API writes.
func oneLine(message string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimPrefix(message, "* "), "\n* ", "; ")), " ")
}
