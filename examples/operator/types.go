package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const apiGroup = "quarantine.example.com"

// Quarantine keeps new pods off the nodes on which a condition is true.
type Quarantine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   QuarantineSpec   `json:"spec"`
	Status QuarantineStatus `json:"status,omitzero"`
}

// QuarantineSpec says which nodes are sick, and how many is too many.
type QuarantineSpec struct {
	Condition    corev1.NodeConditionType `json:"condition"`
	MaxUnhealthy intstr.IntOrString       `json:"maxUnhealthy"`
}

// QuarantineStatus has one condition, Enforced.
type QuarantineStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// QuarantineList is a list of Quarantines.
type QuarantineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Quarantine `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (q *Quarantine) DeepCopyObject() runtime.Object {
	out := *q
	out.ObjectMeta = *q.DeepCopy()
	out.Status.Conditions = slices.Clone(q.Status.Conditions)
	return &out
}

// DeepCopyObject implements runtime.Object.
func (l *QuarantineList) DeepCopyObject() runtime.Object {
	out := &QuarantineList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Quarantine))
	}
	return out
}

func addQuarantine(scheme *runtime.Scheme) {
	version := schema.GroupVersion{Group: apiGroup, Version: "v1"}
	scheme.AddKnownTypes(version, &Quarantine{}, &QuarantineList{})
	metav1.AddToGroupVersion(scheme, version)
}
