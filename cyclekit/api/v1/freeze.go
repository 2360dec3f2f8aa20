package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CycleFreeze keeps every rollout from starting a node, manual ones included. Nodes in
// flight are finished. Deleting it ends the freeze.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cfz,categories=cyclekit
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Repairs too",type=boolean,JSONPath=`.spec.includeRepairs`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
type CycleFreeze struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says why, and for how long.
	// +kubebuilder:default={}
	// +optional
	Spec CycleFreezeSpec `json:"spec"`
}

// CycleFreezeList is a list of freezes.
//
// +kubebuilder:object:root=true
type CycleFreezeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CycleFreeze `json:"items"`
}

// CycleFreezeSpec says why nothing may start, and for how long.
type CycleFreezeSpec struct {
	// Reason is quoted by each request and NodeGroup that waits.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Reason string `json:"reason,omitempty"`

	// Until is when the freeze ends by itself, such as 2030-01-02T08:00:00Z. The default
	// is never.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9-]{10}T[0-9:]{8}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$') && timestamp(self) > timestamp('2000-01-01T00:00:00Z')",message="must be a time with its zone, such as 2030-01-02T08:00:00Z or 2030-01-02T09:00:00+01:00"
	// +optional
	Until *metav1.Time `json:"until,omitempty"`

	// IncludeRepairs holds repairs too.
	// +optional
	IncludeRepairs bool `json:"includeRepairs,omitempty"`
}
