package karpenter

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	apiVersion = "karpenter.sh/v1"
	poolsPath  = "/apis/" + apiVersion + "/nodepools"
	claimsPath = "/apis/" + apiVersion + "/nodeclaims"
	nodesPath  = "/api/v1/nodes"
	eventsPath = "/api/v1/events"

	labelPool         = "karpenter.sh/nodepool"
	labelCapacityType = "karpenter.sh/capacity-type"
	poolHash          = "karpenter.sh/nodepool-hash"
	poolHashVersion   = "karpenter.sh/nodepool-hash-version"
	doNotDisrupt      = "karpenter.sh/do-not-disrupt"
	// shieldedFor goes with a doNotDisrupt of ours, and names the NodeClaim being replaced.
	shieldedFor = "karpenter.cyclekit.dev/shielded-for"
)

type nodePool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas   *int
		Limits     corev1.ResourceList
		Disruption struct{ Budgets []budget }
		Template   struct {
			Metadata struct{ Labels, Annotations map[string]string }
			Spec     templateSpec
		}
	}
	Status struct{ Conditions []metav1.Condition }
}

type budget struct {
	Nodes, Schedule string
	Reasons         []string
}

// templateSpec is what we read of the spec that a pool gives its NodeClaims.
type templateSpec struct {
	Requirements []requirement
	NodeClassRef struct{ Group, Kind, Name string }
	ExpireAfter  string
	// whole also has the fields that we do not know, to be copied.
	whole map[string]any
}

func (s *templateSpec) UnmarshalJSON(data []byte) error {
	type known templateSpec
	if err := json.Unmarshal(data, (*known)(s)); err != nil {
		return err
	}
	return json.Unmarshal(data, &s.whole)
}

type nodeClaim struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ Resources json.RawMessage }
	Status            struct {
		ProviderID, NodeName string
		Capacity             corev1.ResourceList
		Conditions           []metav1.Condition
	}
}
