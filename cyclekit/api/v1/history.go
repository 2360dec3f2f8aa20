package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Replacement is the record of one replaced node.
type Replacement struct {
	// At is when its replacement was complete.
	At metav1.Time `json:"at"`
	// Took is how long it was in flight, if that is known.
	// +optional
	Took Duration `json:"took,omitempty"`
	// Node is the old node.
	// +kubebuilder:validation:MaxLength=253
	Node string `json:"node"`
	// MachineID is the old machine.
	// +kubebuilder:validation:MaxLength=256
	MachineID string `json:"machineID"`
	// NewNode took its place, unless a scale-in had removed that.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	NewNode string `json:"newNode,omitempty"`
	// NewMachineID is the new machine.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	NewMachineID string `json:"newMachineID,omitempty"`
	// Why says what was wrong with the old node.
	// +optional
	Why Message `json:"why,omitempty"`
	// Request names the request.
	// +kubebuilder:validation:MaxLength=253
	Request string `json:"request"`
	// RequestUID tells requests of one name apart.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +optional
	RequestUID types.UID `json:"requestUID,omitempty"`
	// RequestedBy is that request's status.requestedBy.
	// +optional
	RequestedBy Message `json:"requestedBy,omitempty"`
	// ForcedPods are the first of the pods, as namespace/name, that were deleted or ended
	// with the machine, and not evicted.
	// +kubebuilder:validation:MaxItems=10
	// +kubebuilder:validation:items:MaxLength=317
	// +optional
	ForcedPods []string `json:"forcedPods,omitempty"`
}
