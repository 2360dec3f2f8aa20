package v1

// Evidence is what a failed replacement looked like before its rollback. It has no logs,
// and no output of probes or hooks.
type Evidence struct {
	// MachineID names the new machine.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	MachineID string `json:"machineID,omitempty"`
	// Node is that machine's, if it had joined.
	// +optional
	Node *NodeEvidence `json:"node,omitempty"`
	// Pod is one that was not Ready, if there was one.
	// +optional
	Pod *PodEvidence `json:"pod,omitempty"`
}

// NodeEvidence is what a Node reported.
type NodeEvidence struct {
	// Name is the Node's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Ready is set if it was.
	// +optional
	Ready bool `json:"ready,omitempty"`
	// Image is its operating system, with the versions of its kernel, runtime and kubelet.
	// +optional
	Image Message `json:"image,omitempty"`
	// Conditions are its conditions, with their reasons and messages.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Conditions []Message `json:"conditions,omitempty"`
	// Taints are its taints.
	// +optional
	Taints Message `json:"taints,omitempty"`
}

// PodEvidence is how a pod was failing.
type PodEvidence struct {
	// Name is the pod's, as namespace/name.
	// +kubebuilder:validation:MaxLength=317
	Name string `json:"name"`
	// Node is where it was, unless it had not been scheduled.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`
	// Container is the first that was not ready.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Container string `json:"container,omitempty"`
	// State is that container's, such as CrashLoopBackOff, or else the pod's.
	State Message `json:"state"`
	// LastState is why that container last ended, such as OOMKilled.
	// +optional
	LastState Message `json:"lastState,omitempty"`
	// ExitCode is the one that it ended with.
	// +optional
	ExitCode *int32 `json:"exitCode,omitempty"`
	// Restarts is how often it had been restarted.
	// +optional
	Restarts int32 `json:"restarts,omitempty"`
	// Events are the pod's latest, oldest first.
	// +kubebuilder:validation:MaxItems=5
	// +optional
	Events []Message `json:"events,omitempty"`
}
